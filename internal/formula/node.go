package formula

import (
	"bytes"
	"fmt"
	"strconv"
)

// node is one operation of a formula. The parser sets the first four fields, and the
// builder the rest.
type node struct {
	form form
	op   string // an operator, a function's name, or one of the constants below
	at   int    // bytes into the source
	args []*node

	run   func(*evaluation, *node) (any, error)
	value any       // a literal's value, or a variable's name
	where Where     // whose variable it is
	slot  int       // a variable's place among the inputs
	fn    *function // what a call or an operator applies
}

// No function can have these names.
const (
	opLiteral  = "'"
	opVariable = "$"
	opList     = "[,]"
	opMap      = "{,}"
	opIndex    = "[]"
	opField    = "."
	opSlice    = "[:]"
	opNegate   = "-x"
)

//go:noinline
func (n *node) add(arg *node) { n.args = append(n.args, arg) }

//go:noinline
func literal(at int, v any) *node {
	n := &node{at: at}
	n.setLiteral(v)
	return n
}

//go:noinline
func (n *node) setLiteral(v any) {
	n.form, n.op, n.args = literalForm, opLiteral, nil
	n.value, n.run = v, (*evaluation).constant
}

// writeCanonical writes the tree in prefix form. Saves hold digests of it, so it
// must never change; docs/format.md defines it.
func (n *node) writeCanonical(b *bytes.Buffer) {
	b.WriteString(n.op)
	b.WriteString("^^^"[:n.where])
	if n.op == opLiteral || n.op == opVariable {
		writeConstant(b, n.value)
		return
	}
	b.WriteString("(")
	for _, arg := range n.args {
		b.WriteString(" ")
		arg.writeCanonical(b)
	}
	b.WriteString(")")
}

func writeConstant(b *bytes.Buffer, v any) {
	switch typed := v.(type) {
	case string:
		fmt.Fprintf(b, "%+q", v)
	case float64:
		b.WriteString(strconv.FormatFloat(typed, 'e', -1, 64))
	case *collection:
		opening := "list("
		if typed.isMap {
			opening = "map("
		}
		b.WriteString(opening)
		for i, item := range typed.items {
			if typed.isMap {
				fmt.Fprintf(b, " %+q", typed.keys[i])
			}
			b.WriteString(" ")
			writeConstant(b, item)
		}
		b.WriteString(")")
	default:
		fmt.Fprint(b, v)
	}
}
