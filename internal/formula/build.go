package formula

import (
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
)

// builder turns expr's tree into nodes, refusing what the language lacks.
type builder struct {
	tree     tree
	hosts    map[string]Func
	builtins map[string]function // made at the first call
	inputs   []input
	slots    map[string]int
}

// scope is what surrounds a part of a formula.
type scope struct {
	depth    int
	optional bool // under the left of ??
	inBody   bool // # has a meaning
}

func (b *builder) build(n ast.Node, s scope) (*node, error) {
	tok := b.tree.token(n.Location())
	if s.depth++; s.depth > maxDepth {
		return nil, errorAt(tok.at, tooDeep)
	}
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return b.atom(tok, s)
	case *ast.StringNode:
		return mapKey(tok)
	case *ast.UnaryNode:
		return b.unary(n, tok, s)
	case *ast.BinaryNode:
		return b.binary(n, tok, s)
	case *ast.ConditionalNode:
		if n.Cond == n.Exp1 {
			return nil, errorAt(b.tree.token(n.Cond.Location()).at, "a choice is written condition ? a : b")
		}
		return b.fill(&node{op: "?", at: tok.at, run: (*evaluation).choose}, s, n.Cond, n.Exp1, n.Exp2)
	case *ast.MemberNode:
		return b.fill(operation(opIndex, tok.at), s, n.Node, n.Property)
	case *ast.SliceNode:
		return b.slice(n, tok, s)
	case *ast.ArrayNode:
		return b.collection(opList, tok, s, n.Nodes)
	case *ast.MapNode:
		var parts []ast.Node
		for _, pair := range n.Pairs {
			parts = append(parts, pair.(*ast.PairNode).Key, pair.(*ast.PairNode).Value)
		}
		return b.collection(opMap, tok, s, parts)
	case *ast.CallNode:
		return b.call(tok, s, n.Arguments)
	}
	return nil, errorAt(tok.at, "unexpected %s", describe(tok.text))
}

// fill builds args and adds them to parent.
func (b *builder) fill(parent *node, s scope, args ...ast.Node) (*node, error) {
	for _, arg := range args {
		child, err := b.build(arg, s)
		if err != nil {
			return nil, err
		}
		parent.args = append(parent.args, child)
	}
	return parent, nil
}

func operation(op string, at int) *node {
	return &node{op: op, at: at, fn: operator(op), run: (*evaluation).apply}
}

func (b *builder) atom(tok token, s scope) (*node, error) {
	switch word := tok.text; {
	case tok.kind == lexer.String:
		return literal(tok.at, tok.value), nil
	case tok.kind == lexer.Number:
		return number(tok.at, word)
	case word == "true", word == "false":
		return literal(tok.at, word == "true"), nil
	case word == "nil" && b.hosts != nil:
		return literal(tok.at, nil), nil
	case word == "nil":
		return nil, errorAt(tok.at, "no variable can hold nil; to allow for a missing one, write $x ?? 0")
	case word == "#", word == "#key", word == "#value", word == "#index":
		if !s.inBody {
			return nil, errorAt(tok.at, "%s has a meaning only in the second argument of map, filter, any, all, mapKeys or toMap", word)
		}
		return &node{op: word, at: tok.at, run: (*evaluation).element}, nil
	case word[0] == '#':
		return nil, errorAt(tok.at, "%s is not #, #key, #value or #index", describe(word))
	case word == "$", strings.Contains(word[1:], "$"):
		return nil, errorAt(tok.at, `%s is not a variable; write $name or var("any name")`, describe(word))
	case word[0] == '$':
		return b.variable(tok.at, word[1:], s)
	}
	return nil, errorAt(tok.at, "unknown word %s; a variable starts with $, text has quotes, and the bools are true and false", describe(tok.text))
}

func number(at int, text string) (*node, error) {
	t := coerce.Int
	if strings.ContainsAny(text, ".eE") {
		t = coerce.Float
	}
	v, err := coerce.To(t, text)
	switch {
	case err == nil:
		return literal(at, v.Any()), nil
	case strings.Trim(text, "0123456789.eE+-") != "", strings.ContainsAny(text[len(text)-1:], "eE+-"):
		return nil, errorAt(at, "%s is not a decimal number", describe(text))
	}
	return nil, errorAt(at, "no %v holds the number %s", t, describe(text))
}

func mapKey(tok token) (*node, error) {
	switch {
	case tok.kind == lexer.String:
		return literal(tok.at, tok.value), nil
	case tok.kind == lexer.Identifier && !strings.ContainsAny(tok.text, "$#"):
		return literal(tok.at, tok.text), nil
	}
	return nil, errorAt(tok.at, "the key %s needs quotes to be text, or parentheses to be computed", describe(tok.text))
}

func (b *builder) variable(at int, name string, s scope) (*node, error) {
	if err := limit.CheckName(name); err != nil {
		return nil, errorAt(at, "%v", err)
	}
	slot, seen := b.slots[name]
	if !seen {
		slot = len(b.inputs)
		b.slots[name] = slot
		b.inputs = append(b.inputs, input{name: name, optional: true})
	}
	b.inputs[slot].optional = b.inputs[slot].optional && s.optional
	return &node{op: opVariable, at: at, value: name, slot: slot, run: (*evaluation).read}, nil
}

func (b *builder) unary(n *ast.UnaryNode, tok token, s scope) (*node, error) {
	_, isAtom := n.Node.(*ast.IdentifierNode)
	switch operand := b.tree.token(n.Node.Location()); {
	case n.Operator == "not", n.Operator == "!":
		return b.fill(operation("not", tok.at), s, n.Node)
	case isAtom && operand.kind == lexer.Number:
		// The sign is read with the digits, or the smallest int could not be written.
		return number(tok.at, n.Operator+operand.text)
	case n.Operator == "-":
		return b.fill(operation(opNegate, tok.at), s, n.Node)
	}
	return nil, errorAt(tok.at, "unexpected %q", n.Operator)
}

func (b *builder) binary(n *ast.BinaryNode, tok token, s scope) (*node, error) {
	chain, left := &node{at: tok.at, run: (*evaluation).logic}, s
	switch op := n.Operator; {
	case op != tok.text: // expr made an && of its own
		return nil, errorAt(tok.at, "comparisons do not chain; write a < b and b < c")
	case op == "and", op == "&&":
		chain.op = "and"
	case op == "or", op == "||":
		chain.op = "or"
	case op == "??":
		chain.op, chain.run, left.optional = op, (*evaluation).fallBack, true
	default:
		return b.fill(operation(op, tok.at), s, n.Left, n.Right)
	}
	if _, err := b.fill(chain, left, n.Left); err != nil {
		return nil, err
	}
	if _, err := b.fill(chain, s, n.Right); err != nil {
		return nil, err
	}
	// These three mean the same however they are grouped.
	for i := 1; i >= 0; i-- {
		if chain.args[i].op == chain.op {
			chain.args = slices.Replace(chain.args, i, i+1, chain.args[i].args...)
		}
	}
	return chain, nil
}

func (b *builder) slice(n *ast.SliceNode, tok token, s scope) (*node, error) {
	out, err := b.fill(operation(opSlice, tok.at), s, n.Node)
	if err != nil {
		return nil, err
	}
	for i, bound := range []ast.Node{n.From, n.To} {
		if bound == nil {
			out.args = append(out.args, literal(tok.at, []int64{0, math.MaxInt64}[i]))
		} else if _, err := b.fill(out, s, bound); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// collection makes a list or map of literals once, so that a table inside a
// loop costs nothing and a key written twice is found before release.
func (b *builder) collection(op string, tok token, s scope, parts []ast.Node) (*node, error) {
	n, err := b.fill(operation(op, tok.at), s, parts...)
	if err != nil {
		return nil, err
	}
	values := make([]any, len(n.args))
	for i, arg := range n.args {
		if values[i] = arg.value; arg.op != opLiteral {
			return n, nil
		}
	}
	v, err := n.fn.call(values)
	if err != nil {
		return nil, errorAt(tok.at, "%v", err)
	}
	return literal(tok.at, v), nil
}
