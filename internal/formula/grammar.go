package formula

import (
	"math"
	"slices"
	"strings"
)

// form is how a node was written. The builder gives it its meaning.
type form uint8

const (
	literalForm  form = iota // text, a field's name, or a slice's missing bound
	numberForm               // perhaps badly written
	wordForm                 // a name, $variable or #element
	badKeyForm               // what cannot stand before the colon in a map
	unaryForm                // -a or +a
	operatorForm             // any other operator, or brackets
	callForm                 // name(a, b)
)

// How tightly each operator binds.
const (
	bindsChoice = iota
	bindsOr
	bindsAnd
	bindsComparison
	bindsSum
	bindsNot
	bindsProduct
	bindsSign
	bindsFallBack
)

var binaryOperators = [][]string{
	bindsOr:         {"or", "||"},
	bindsAnd:        {"and", "&&"},
	bindsComparison: {"==", "!=", "<", "<=", ">", ">=", "in", "contains", "startsWith", "endsWith"},
	bindsSum:        {"+", "-"},
	bindsProduct:    {"*", "/", "%"},
	bindsFallBack:   {"??"},
}

// binding returns how tightly a binary operator binds, or 0 if op is not one.
func binding(op string) int {
	for binds, ops := range binaryOperators {
		if slices.Contains(ops, op) {
			return binds
		}
	}
	return 0
}

func isOrdering(op string) bool { return op == "<" || op == "<=" || op == ">" || op == ">=" }

// parser reads tokens by precedence climbing. After its first error it sees
// only the end of the formula, so every loop stops.
type parser struct {
	tok   *token // the first that has not been read
	depth int    // of calls to expression
	err   error
}

func parseGrammar(first *token) (*node, error) {
	p := parser{tok: first}
	brackets := 0
	for tok := first; tok != nil; tok = tok.next {
		switch tok.text {
		case "(", "[", "{":
			brackets++
		case ")", "]", "}":
			brackets--
		}
		if brackets > maxDepth {
			p.fail(tok, tooDeep)
		}
	}
	root := p.expression(bindsChoice)
	if p.tok.kind != endToken {
		p.unexpected(p.tok)
	}
	return root, p.err
}

//go:noinline
func (p *parser) next() *token {
	tok := p.tok
	if tok.kind != endToken {
		p.tok = tok.next
	}
	return tok
}

//go:noinline
func (p *parser) accept(symbol string) bool {
	found := p.tok.text == symbol
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(p.tok)
	}
}

//go:noinline
func (p *parser) fail(tok *token, format string, args ...any) {
	if p.err == nil {
		p.err, p.tok = errorAt(tok.at, format, args...), &token{kind: endToken}
	}
}

func (p *parser) unexpected(tok *token) {
	switch tok.kind {
	case endToken:
		p.fail(tok, "the formula ends too soon")
	case textToken:
		p.fail(tok, "unexpected text %s", tok.value)
	default:
		p.fail(tok, "unexpected %s", tok.text)
	}
}

// operation returns the node of an operator that stands at tok. first is its first
// operand, or nil.
//
//go:noinline
func operation(op string, tok *token, first *node) *node {
	n := &node{form: operatorForm, op: op, at: tok.at}
	if first != nil {
		n.add(first)
	}
	return n
}

// expression reads operands joined by operators that bind at least as tightly as weakest.
func (p *parser) expression(weakest int) *node {
	// This only guards the stack. Each level is an operation or a parenthesis,
	// and each of those has its own limit.
	p.depth++
	if p.depth > 2*maxDepth+1 {
		p.fail(p.tok, tooDeep)
	}
	left := p.operand()
	for previous := ""; ; {
		op, negated := p.tok, p.tok.text == "not"
		if negated { // as in "not in"
			op = op.next
			if op.binds != bindsComparison || wordLength(op.text) == 0 {
				p.unexpected(op)
				break
			}
		}
		if op.binds < max(weakest, bindsOr) {
			break
		}
		p.tok = op.next
		if previous == "??" && op.text != "??" {
			p.fail(op, "%q after ?? needs parentheses, as in ($x ?? 0) + 1", verbatim(op.text))
		} else if isOrdering(previous) && isOrdering(op.text) {
			p.fail(op, "comparisons do not chain; write a < b and b < c")
		}
		left = operation(op.text, op, left)
		left.add(p.expression(op.binds + 1))
		if negated {
			left = operation("not", op, left)
		}
		previous = op.text
	}
	if mark := p.tok; weakest == bindsChoice && p.accept("?") {
		if p.tok.text == ":" {
			p.fail(mark, "a choice is written condition ? a : b")
		}
		left = operation("?", mark, left)
		left.add(p.expression(bindsChoice))
		p.expect(":")
		left.add(p.expression(bindsChoice))
	}
	p.depth--
	return left
}

func (p *parser) operand() *node {
	tok := p.next()
	n := operation(tok.text, tok, nil)
	switch text := tok.text; {
	case text == "not", text == "!":
		return operation("not", tok, p.expression(bindsNot))
	case text == "-", text == "+":
		n.form = unaryForm
		n.add(p.expression(bindsSign))
		return n
	case text == "(":
		n = p.expression(bindsChoice)
		p.expect(")")
	case text == "[":
		n.op = opList
		p.sequence(n, "]")
	case text == "{":
		n.op = opMap
		p.sequence(n, "}")
	case tok.kind == symbolToken, tok.kind == endToken:
		p.unexpected(tok)
	case p.accept("("):
		n.form = callForm
		p.sequence(n, ")")
	case tok.kind == textToken:
		n.setLiteral(tok.value)
	case tok.kind == numberToken:
		n.form = numberForm
	default:
		n.form = wordForm
	}
	return p.suffixes(n)
}

// sequence reads n's arguments, with commas between them and perhaps after the last.
// Those of a map are its keys and values in turn.
func (p *parser) sequence(n *node, closer string) {
	for p.err == nil && !p.accept(closer) {
		if n.op == opMap {
			n.add(p.mapKey())
			p.expect(":")
		}
		n.add(p.expression(bindsChoice))
		if !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *parser) mapKey() *node {
	if p.tok.text == "(" {
		return p.expression(bindsChoice)
	}
	tok := p.next()
	n := operation(tok.text, tok, nil)
	switch {
	case tok.kind == symbolToken, tok.kind == endToken:
		p.unexpected(tok)
	case tok.kind == textToken:
		n.setLiteral(tok.value)
	case tok.kind == wordToken && !strings.ContainsAny(tok.text, "$#"):
		n.setLiteral(tok.text)
	default:
		n.form = badKeyForm
	}
	return n
}

// suffixes reads the fields, indexes and slices that follow an operand.
func (p *parser) suffixes(n *node) *node {
	for {
		switch open := p.tok; {
		case p.accept("."):
			name := p.next()
			if name.kind != wordToken {
				p.fail(open, badField)
			}
			n = operation(opField, open, n)
			n.add(literal(open.at, name.text))
		case p.accept("["):
			n = operation(opIndex, open, n)
			p.bound(n, ":", int64(0))
			if p.accept(":") {
				n.op = opSlice
				p.bound(n, "]", int64(math.MaxInt64))
			}
			p.expect("]")
		default:
			return n
		}
	}
}

// bound adds an expression to n, or a default if the symbol comes first.
func (p *parser) bound(n *node, symbol string, otherwise any) {
	if p.tok.text == symbol {
		n.add(literal(n.at, otherwise))
	} else {
		n.add(p.expression(bindsChoice))
	}
}
