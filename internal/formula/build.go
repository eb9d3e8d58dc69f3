package formula

import (
	"math"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
)

// builder turns syntax into nodes, refusing what the language lacks.
type builder struct {
	hosts    map[string]Func
	dialect  Dialect
	builtins map[string]function // made at the first call
	inputs   []Input
	slots    map[Input]int
}

// scope is what surrounds a part of a formula.
type scope struct {
	depth    int
	optional bool // under the left of ??
	inBody   bool // # has a meaning
}

func (b *builder) build(n *syntax, s scope) (*node, error) {
	if s.depth++; s.depth > maxDepth {
		return nil, errorAt(n.tok.at, tooDeep)
	}
	switch n.form {
	case atomForm:
		return b.atom(n.tok, s)
	case keyForm:
		return mapKey(n.tok)
	case unaryForm:
		return b.unary(n.tok, s, n.args[0])
	case binaryForm:
		return b.binary(n.tok, s, n.args[0], n.args[1])
	case choiceForm:
		return b.fill(&node{op: "?", at: n.tok.at, run: (*evaluation).choose}, s, n.args...)
	case fieldForm:
		return b.field(n.tok, s, n.args[0])
	case indexForm:
		return b.fill(operation(opIndex, n.tok.at), s, n.args...)
	case sliceForm:
		return b.slice(n.tok, s, n.args)
	case listForm:
		return b.collection(opList, n.tok, s, n.args)
	case mapForm:
		return b.collection(opMap, n.tok, s, n.args)
	}
	return b.call(n.tok, s, n.args)
}

// fill builds args and adds them to parent.
func (b *builder) fill(parent *node, s scope, args ...*syntax) (*node, error) {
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
	case tok.kind == textToken:
		return literal(tok.at, tok.value), nil
	case tok.kind == numberToken:
		return number(tok.at, word)
	case word == "true", word == "false":
		return literal(tok.at, word == "true"), nil
	case word == "nil" && b.hosts != nil:
		return literal(tok.at, nil), nil
	case word == "nil":
		return nil, errorAt(tok.at, "no variable can hold nil; to allow for a missing one, write $x ?? 0")
	case word == "#" && !s.inBody && b.dialect == InnerStep:
		return &node{op: "self", at: tok.at, run: (*evaluation).self}, nil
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
		return b.variable(tok.at, Own, word[1:], s)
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
	case tok.kind == textToken:
		return literal(tok.at, tok.value), nil
	case tok.kind == wordToken && !strings.ContainsAny(tok.text, "$#"):
		return literal(tok.at, tok.text), nil
	}
	return nil, errorAt(tok.at, "the key %s needs quotes to be text, or parentheses to be computed", describe(tok.text))
}

func (b *builder) variable(at int, where Where, name string, s scope) (*node, error) {
	if err := limit.CheckName(name); err != nil {
		return nil, errorAt(at, "%v", err)
	}
	slot, seen := b.slots[Input{Where: where, Name: name}]
	if !seen {
		slot = len(b.inputs)
		b.slots[Input{Where: where, Name: name}] = slot
		b.inputs = append(b.inputs, Input{where, name, true})
	}
	b.inputs[slot].Optional = b.inputs[slot].Optional && s.optional
	return &node{op: opVariable, at: at, value: name, where: where, slot: slot, run: (*evaluation).read}, nil
}

func (b *builder) unary(tok token, s scope, operand *syntax) (*node, error) {
	switch {
	case tok.text == "not", tok.text == "!":
		return b.fill(operation("not", tok.at), s, operand)
	case operand.form == atomForm && operand.tok.kind == numberToken:
		// The sign is read with the digits, or the smallest int could not be written.
		return number(tok.at, tok.text+operand.tok.text)
	case tok.text == "-":
		return b.fill(operation(opNegate, tok.at), s, operand)
	}
	return nil, errorAt(tok.at, "unexpected %q", tok.text)
}

func (b *builder) field(name token, s scope, of *syntax) (*node, error) {
	if b.dialect == flat {
		return nil, errorAt(name.at, badField)
	}
	n, err := b.fill(operation(opField, name.at), s, of)
	if err != nil {
		return nil, err
	}
	n.args = append(n.args, literal(name.at, name.text))
	return n, nil
}

func (b *builder) binary(tok token, s scope, first, second *syntax) (*node, error) {
	chain, left := &node{at: tok.at, run: (*evaluation).logic}, s
	switch op := tok.text; op {
	case "and", "&&":
		chain.op = "and"
	case "or", "||":
		chain.op = "or"
	case "??":
		chain.op, chain.run, left.optional = op, (*evaluation).fallBack, true
	default:
		return b.fill(operation(op, tok.at), s, first, second)
	}
	if _, err := b.fill(chain, left, first); err != nil {
		return nil, err
	}
	if _, err := b.fill(chain, s, second); err != nil {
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

func (b *builder) slice(tok token, s scope, args []*syntax) (*node, error) {
	out, err := b.fill(operation(opSlice, tok.at), s, args[0])
	if err != nil {
		return nil, err
	}
	for i, bound := range args[1:] {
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
func (b *builder) collection(op string, tok token, s scope, parts []*syntax) (*node, error) {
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
