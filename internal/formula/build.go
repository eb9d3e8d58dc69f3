package formula

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
)

// builder gives the parser's nodes their meaning, in place, and refuses what the
// language lacks. It keeps its first error, and builds no node after that.
type builder struct {
	hosts   []function // nil unless the formula has a host
	dialect Dialect
	inputs  []Input
	slots   map[Input]int
	err     error
}

// scope is what surrounds a part of a formula.
type scope struct {
	depth    int
	optional bool // under the left of ??
	inBody   bool // # has a meaning
}

//go:noinline
func (b *builder) fail(n *node, format string, args ...any) {
	if b.err == nil {
		b.err = errorAt(n.at, format, args...)
	}
}

func (b *builder) build(n *node, s scope) {
	s.depth++
	if s.depth > maxDepth {
		b.fail(n, tooDeep)
	}
	if b.err != nil {
		return
	}
	switch n.form {
	case numberForm:
		b.number(n, n.op)
	case wordForm:
		b.word(n, s)
	case badKeyForm:
		b.fail(n, "the key %s needs quotes to be text, or parentheses to be computed", n.op)
	case unaryForm:
		b.unary(n, s)
	case operatorForm:
		b.operator(n, s)
	case callForm:
		b.call(n, s)
	}
}

func (b *builder) word(n *node, s scope) {
	switch word := n.op; {
	case word == "true", word == "false":
		n.setLiteral(word == "true")
	case word == "nil":
		if b.hosts == nil {
			b.fail(n, "no variable can hold nil; to allow for a missing one, write $x ?? 0")
		}
		n.setLiteral(nil)
	case word == "#" && !s.inBody && b.dialect == InnerStep:
		n.op, n.run = "self", (*evaluation).self
	case word == "#", word == "#key", word == "#value", word == "#index":
		if !s.inBody {
			b.fail(n, "%s has a meaning only in the second argument of map, filter, any, all, mapKeys or toMap", verbatim(word))
		}
		n.run = (*evaluation).element
	case word[0] == '#':
		b.fail(n, "%s is not #, #key, #value or #index", word)
	case word == "$", strings.Contains(word[1:], "$"):
		b.fail(n, `%s is not a variable; write $name or var("any name")`, word)
	case word[0] == '$':
		b.variable(n, Own, word[1:], s)
	default:
		b.fail(n, "unknown word %s; a variable starts with $, text has quotes, and the bools are true and false", word)
	}
}

func (b *builder) number(n *node, text string) {
	t := coerce.Int
	if strings.ContainsAny(text, ".eE") {
		t = coerce.Float
	}
	v, err := convertTo(t, text)
	switch {
	case err == nil:
		n.setLiteral(v)
	case strings.Trim(text, "0123456789.eE+-") != "", strings.TrimRight(text, "eE+-") != text:
		b.fail(n, "%s is not a decimal number", text)
	default:
		b.fail(n, "no %v holds the number %s", t, text)
	}
}

func (b *builder) variable(n *node, where Where, name string, s scope) {
	if err := limit.CheckName(name); err != nil {
		b.fail(n, "%v", err)
	}
	key := Input{Where: where, Name: name}
	slot, seen := b.slots[key]
	if !seen {
		slot = len(b.inputs)
		b.slots[key] = slot
		b.inputs = append(b.inputs, Input{where, name, true})
	}
	if !s.optional {
		b.inputs[slot].Optional = false
	}
	n.op, n.args, n.run = opVariable, nil, (*evaluation).read
	n.value, n.where, n.slot = name, where, slot
}

func (b *builder) unary(n *node, s scope) {
	switch operand := n.args[0]; {
	case operand.form == numberForm:
		// The sign is read with the digits, or the smallest int could not be written.
		b.number(n, n.op+operand.op)
	case n.op == "-":
		n.op = opNegate
		b.operator(n, s)
	default:
		b.fail(n, `unexpected "+"`)
	}
}

func (b *builder) operator(n *node, s scope) {
	switch n.op {
	case "&&":
		n.op = "and"
	case "||":
		n.op = "or"
	case opField:
		if b.dialect == flat {
			b.fail(n, badField)
		}
	}
	b.apply(n, findFunction(operators, n.op), s)
	switch n.op {
	case "and", "or", "??":
		n.joinChain()
	case opList, opMap:
		b.fold(n)
	}
}

// apply makes n apply fn, and builds its arguments.
func (b *builder) apply(n *node, fn *function, s scope) {
	n.fn, n.run = fn, fn.run
	if fn.loop != nil {
		n.run = (*evaluation).loop
	} else if fn.call != nil {
		n.run = (*evaluation).apply
	}
	for i, arg := range n.args {
		inner := s
		inner.inBody = s.inBody || i == 1 && fn.loop != nil
		inner.optional = s.optional || i == 0 && n.op == "??"
		b.build(arg, inner)
		if fn.param(i) == ruleKind && (arg.op != opLiteral || !isRule(arg.value)) {
			b.fail(arg, "the last argument of %s must be "+ruleNames, verbatim(n.op))
		}
	}
}

// joinChain makes one node of a chain of "and", "or" or ??, which mean the same
// however they are grouped.
func (n *node) joinChain() {
	var chain []*node
	for _, arg := range n.args {
		operands := []*node{arg}
		if arg.op == n.op {
			operands = arg.args
		}
		chain = append(chain, operands...)
	}
	n.args = chain
}

// fold makes a list or map of literals once, so that a table inside a
// loop costs nothing and a key written twice is found before release.
func (b *builder) fold(n *node) {
	values := make([]any, len(n.args))
	for i, arg := range n.args {
		if arg.op != opLiteral {
			return
		}
		values[i] = arg.value
	}
	v, err := n.fn.call(&call{all: values})
	if err != nil {
		b.fail(n, "%v", err)
	}
	n.setLiteral(v)
}

func (b *builder) call(n *node, s scope) {
	where := placeNamed(n.op)
	if n.op == "var" || b.dialect != flat && (where != Own || n.op == "key") {
		b.reference(n, where, s)
		return
	}
	fn := findFunction(builtins, n.op)
	if fn == nil {
		fn = findFunction(b.hosts, n.op)
	}
	if fn == nil {
		b.fail(n, "there is no function called %s", n.op)
		return
	}
	if given := len(n.args); given < len(fn.params)-fn.optional || given > len(fn.params) && !fn.repeats {
		b.fail(n, "%s takes %s, not %d", verbatim(n.op), fn.arity(), given)
		return
	}
	b.apply(n, fn, s)
}

func (f *function) arity() verbatim {
	most := len(f.params)
	format := "%[2]d arguments"
	switch {
	case f.repeats:
		format = "%[2]d or more arguments"
	case f.optional > 0:
		format = "%d or %d arguments"
	case most == 1:
		format = "%[2]d argument"
	}
	return verbatim(fmt.Sprintf(format, most-f.optional, most))
}

// reference builds var("name"), parent("name"), root("name"), old("name") and key(n).
func (b *builder) reference(n *node, where Where, s scope) {
	var name any = verbatim(n.op)
	switch {
	case n.op == "var":
	case (where == Old) != (b.dialect == Assertion):
		b.fail(n, "%s has no meaning here; old is for assertions, and root, parent and key are for steps", name)
	case b.dialect == PlainStep && where != Root:
		b.fail(n, `%s has a meaning only in a step with "in"`, name)
	}
	switch {
	case n.op == "key":
		b.key(n, s)
	case len(n.args) == 1 && n.args[0].form == literalForm:
		b.variable(n, where, n.args[0].value.(string), s)
	default:
		b.fail(n, `%s takes one name in quotes, as in %[1]s("any name")`, name)
	}
}

func (b *builder) key(n *node, s scope) {
	n.run = (*evaluation).key
	for _, arg := range n.args {
		b.build(arg, s)
	}
	if len(n.args) == 0 {
		n.args = []*node{literal(n.at, int64(0))}
	}
	level, ok := n.args[0].value.(int64)
	if !ok || len(n.args) > 1 || level < 0 || level > maxDepth {
		b.fail(n, "write key() for the element's key or index, and key(1) for the next one out")
	}
}
