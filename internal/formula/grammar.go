package formula

// syntax is a part of a formula as it was written. The builder gives it its meaning.
type syntax struct {
	form form
	tok  token     // the atom, operator, function name or opening bracket
	args []*syntax // a slice's missing bound is nil
}

type form uint8

const (
	atomForm   form = iota // a word, number or text
	keyForm                // an atom before the colon in a map
	unaryForm              // op a
	binaryForm             // a op b
	choiceForm             // a ? b : c
	fieldForm              // a.name
	indexForm              // a[b]
	sliceForm              // a[b:c]
	listForm               // [a, b]
	mapForm                // {key: a}, with keys and values in turn
	callForm               // name(a, b)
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

// binding returns how tightly a binary operator binds, or 0 if op is not one.
func binding(op string) int {
	switch op {
	case "or", "||":
		return bindsOr
	case "and", "&&":
		return bindsAnd
	case "==", "!=", "<", "<=", ">", ">=", "in", "contains", "startsWith", "endsWith":
		return bindsComparison
	case "+", "-":
		return bindsSum
	case "*", "/", "%":
		return bindsProduct
	case "??":
		return bindsFallBack
	}
	return 0
}

func isOrdering(op string) bool { return op == "<" || op == "<=" || op == ">" || op == ">=" }

// parser reads tokens by precedence climbing. After its first error it sees
// only the end of the formula, so every loop stops.
type parser struct {
	tokens []token // those not yet read
	depth  int     // of calls to expression
	err    error
}

func parseGrammar(tokens []token) (*syntax, error) {
	brackets := 0
	for _, tok := range tokens {
		switch tok.text {
		case "(", "[", "{":
			if brackets++; brackets > maxDepth {
				return nil, errorAt(tok.at, tooDeep)
			}
		case ")", "]", "}":
			brackets--
		}
	}
	p := parser{tokens: tokens}
	root := p.expression(bindsChoice)
	if p.peek().kind != endToken {
		p.unexpected(p.peek())
	}
	return root, p.err
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	tok := p.peek()
	if tok.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return tok
}

func (p *parser) accept(symbol string) bool {
	found := p.peek().text == symbol
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(p.peek())
	}
}

func (p *parser) fail(at int, format string, args ...any) {
	if p.err == nil {
		p.err, p.tokens = errorAt(at, format, args...), p.tokens[len(p.tokens)-1:]
	}
}

func (p *parser) unexpected(tok token) {
	switch tok.kind {
	case endToken:
		p.fail(tok.at, "the formula ends too soon")
	case textToken:
		p.fail(tok.at, "unexpected text %s", describe(tok.value))
	default:
		p.fail(tok.at, "unexpected %s", describe(tok.text))
	}
}

// expression reads operands joined by operators that bind at least as tightly as weakest.
func (p *parser) expression(weakest int) *syntax {
	// This only guards the stack. Each level is an operation or a parenthesis,
	// and each of those has its own limit.
	if p.depth++; p.depth > 2*maxDepth+1 {
		p.fail(p.peek().at, tooDeep)
	}
	defer func() { p.depth-- }()

	left := p.operand()
	for previous := ""; ; {
		op, negated := p.operator()
		if binding(op.text) < max(weakest, bindsOr) {
			break
		}
		if p.next(); negated {
			p.next()
		}
		if previous == "??" && op.text != "??" {
			p.fail(op.at, "%q after ?? needs parentheses, as in ($x ?? 0) + 1", op.text)
		} else if isOrdering(previous) && isOrdering(op.text) {
			p.fail(op.at, "comparisons do not chain; write a < b and b < c")
		}
		left = &syntax{binaryForm, op, []*syntax{left, p.expression(binding(op.text) + 1)}}
		if previous = op.text; negated {
			left = &syntax{unaryForm, token{at: op.at, text: "not"}, []*syntax{left}}
		}
	}
	if weakest == bindsChoice && p.peek().text == "?" {
		return p.choice(left)
	}
	return left
}

// operator looks at what follows an operand, past the "not" of "not in".
func (p *parser) operator() (op token, negated bool) {
	if p.peek().text != "not" {
		return p.peek(), false
	}
	if op = p.tokens[1]; binding(op.text) != bindsComparison || wordLength(op.text) == 0 {
		p.unexpected(op)
		return p.peek(), false
	}
	return op, true
}

func (p *parser) choice(condition *syntax) *syntax {
	mark := p.next()
	if p.peek().text == ":" {
		p.fail(mark.at, "a choice is written condition ? a : b")
	}
	chosen := p.expression(bindsChoice)
	p.expect(":")
	return &syntax{choiceForm, mark, []*syntax{condition, chosen, p.expression(bindsChoice)}}
}

func (p *parser) operand() *syntax {
	n := &syntax{tok: p.next()}
	item := func() { n.args = append(n.args, p.expression(bindsChoice)) }
	switch text := n.tok.text; {
	case text == "not", text == "!":
		return &syntax{unaryForm, n.tok, []*syntax{p.expression(bindsNot)}}
	case text == "-", text == "+":
		return &syntax{unaryForm, n.tok, []*syntax{p.expression(bindsSign)}}
	case text == "(":
		n = p.expression(bindsChoice)
		p.expect(")")
	case text == "[":
		n.form = listForm
		p.sequence("]", item)
	case text == "{":
		n.form = mapForm
		p.sequence("}", func() {
			n.args = append(n.args, p.mapKey())
			p.expect(":")
			item()
		})
	case n.tok.kind == symbolToken, n.tok.kind == endToken:
		p.unexpected(n.tok)
	case p.accept("("):
		n.form = callForm
		p.sequence(")", item)
	}
	return p.suffixes(n)
}

// sequence reads items with commas between them, and perhaps after the last.
func (p *parser) sequence(closer string, item func()) {
	for p.err == nil && !p.accept(closer) {
		if item(); !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *parser) mapKey() *syntax {
	switch tok := p.peek(); {
	case tok.text == "(":
		return p.expression(bindsChoice)
	case tok.kind == symbolToken, tok.kind == endToken:
		p.unexpected(tok)
	}
	return &syntax{form: keyForm, tok: p.next()}
}

// suffixes reads the fields, indexes and slices that follow an operand.
func (p *parser) suffixes(n *syntax) *syntax {
	for {
		switch open := p.peek(); {
		case p.accept("."):
			name := p.next()
			if name.kind != wordToken {
				p.fail(open.at, badField)
			}
			name.at = open.at
			n = &syntax{fieldForm, name, []*syntax{n}}
		case p.accept("["):
			n = &syntax{indexForm, open, []*syntax{n, p.unless(":")}}
			if p.accept(":") {
				n.form, n.args = sliceForm, append(n.args, p.unless("]"))
			}
			p.expect("]")
		default:
			return n
		}
	}
}

// unless reads an expression, or returns nil if the symbol comes first.
func (p *parser) unless(symbol string) *syntax {
	if p.peek().text == symbol {
		return nil
	}
	return p.expression(bindsChoice)
}
