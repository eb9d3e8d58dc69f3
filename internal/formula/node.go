package formula

import (
	"fmt"
	"strconv"
)

// node is one operation of a checked formula.
type node struct {
	op   string // an operator, a function's name, or one of the constants below
	at   int    // bytes into the source
	args []*node
	run  func(*evaluation, *node) (any, error)

	value any      // a literal's value, or a variable's name
	where Where    // whose variable it is
	slot  int      // a variable's place among the inputs
	fn    function // what a call or an operator applies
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

func literal(at int, v any) *node {
	return &node{op: opLiteral, at: at, value: v, run: func(*evaluation, *node) (any, error) { return v, nil }}
}

// appendCanonical writes the tree in prefix form. Saves hold digests of it, so it
// must never change; docs/format.md defines it.
func (n *node) appendCanonical(b []byte) []byte {
	b = append(append(b, n.op...), "^^^"[:n.where]...)
	if n.op == opLiteral || n.op == opVariable {
		return appendConstant(b, n.value)
	}
	b = append(b, '(')
	for _, arg := range n.args {
		b = arg.appendCanonical(append(b, ' '))
	}
	return append(b, ')')
}

func appendConstant(b []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return strconv.AppendQuoteToASCII(b, v)
	case float64:
		return strconv.AppendFloat(b, v, 'e', -1, 64)
	case *collection:
		b = append(b, map[bool]string{false: "list(", true: "map("}[v.isMap]...)
		for i, item := range v.items {
			if v.isMap {
				b = appendConstant(append(b, ' '), v.keys[i])
			}
			b = appendConstant(append(b, ' '), item)
		}
		return append(b, ')')
	}
	return fmt.Append(b, v)
}
