package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
)

// function is a built-in function or an operator.
type function struct {
	// params are the kinds that each argument may have. The last few may be
	// optional, or the last may repeat.
	params   []kind
	optional int
	repeats  bool
	// peeks are the kinds of argument that are not walked, and so not paid for.
	peeks kind

	call func(args []any) (any, error)
	// loop stands in for call where the second argument is a body, run for
	// each element.
	loop func(e *evaluation, n *node, over *collection) (any, error)
}

func takes(call func([]any) (any, error), params ...kind) function {
	return function{params: params, call: call}
}

func loops(loop func(*evaluation, *node, *collection) (any, error), over kind) function {
	return function{params: []kind{over, anyKind}, loop: loop}
}

func (f function) orAlso(k kind) function {
	f.params, f.optional = append(f.params, k), f.optional+1
	return f
}

func (f function) repeating() function     { f.repeats = true; return f }
func (f function) peeking(k kind) function { f.peeks = k; return f }

// builtins returns every function of the language but var.
func builtins() map[string]function {
	return map[string]function{
		"int":    takes(conversion(coerce.Int), anyKind),
		"float":  takes(conversion(coerce.Float), anyKind),
		"bool":   takes(conversion(coerce.Bool), anyKind),
		"string": takes(conversion(coerce.String), anyKind),

		"float32": takes(narrow, numberKind),
		"abs":     takes(abs, numberKind),
		"round":   takes(rounding(math.Round), numberKind),
		"floor":   takes(rounding(math.Floor), numberKind),
		"ceil":    takes(rounding(math.Ceil), numberKind),
		"div":     takes(quotient, intKind, intKind),
		"min":     takes(least, numberKind|listKind).repeating(),
		"max":     takes(greatest, numberKind|listKind).repeating(),
		"clamp":   takes(clamp, numberKind, numberKind, numberKind),
		"sum":     takes(sum, listKind),

		"bit":        shifting(bit),
		"shiftLeft":  shifting(shiftLeft),
		"shiftRight": shifting(shiftRight),
		"bitAnd":     bitwise(func(a, b uint64) uint64 { return a & b }),
		"bitOr":      bitwise(func(a, b uint64) uint64 { return a | b }),
		"bitXor":     bitwise(func(a, b uint64) uint64 { return a ^ b }),
		"bitClear":   bitwise(func(a, b uint64) uint64 { return a &^ b }),

		"time":     takes(makeTime, intKind|mapKind).orAlso(textKind),
		"unix":     takes(unix, textKind).orAlso(textKind),
		"calendar": takes(calendar, textKind),

		"lower":      takes(lower, textKind),
		"upper":      takes(upper, textKind),
		"trim":       takes(trim, textKind),
		"trimPrefix": takes(onTexts(strings.TrimPrefix), textKind, textKind),
		"trimSuffix": takes(onTexts(strings.TrimSuffix), textKind, textKind),
		"replace":    takes(replace, textKind, textKind, textKind),
		"split":      takes(split, textKind, textKind).orAlso(intKind),
		"join":       takes(join, listKind, textKind),

		"len":     takes(length, textKind|listKind|mapKind).peeking(listKind | mapKind),
		"last":    takes(last, listKind).peeking(listKind | mapKind),
		"indexOf": takes(indexOf, textKind|listKind, anyKind),
		"sort":    takes(sorted, listKind),
		"reverse": takes(reversed, listKind),
		"uniq":    takes(uniq, listKind),
		"flatten": takes(flatten, listKind),
		"keys":    takes(keys, mapKind),
		"values":  takes(values, mapKind),
		"merge":   takes(merge, mapKind, mapKind).orAlso(ruleKind),
		"rename":  takes(rename, textKind|intKind|listKind|mapKind, mapKind).orAlso(ruleKind),

		"renamePrefix": takes(renamePrefix, textKind|listKind|mapKind, textKind, textKind).orAlso(ruleKind),

		"map":     loops(mapElements, listKind|mapKind),
		"filter":  loops(filter, listKind|mapKind),
		"any":     loops(quantify, listKind|mapKind),
		"all":     loops(quantify, listKind|mapKind),
		"mapKeys": loops(mapKeys, mapKind).orAlso(ruleKind),
		"groupBy": loops(groupBy, listKind|mapKind),
		"toMap":   loops(toMap, listKind).orAlso(ruleKind),
	}
}

// operator returns an operator that evaluates all of its operands.
func operator(op string) function {
	switch op {
	case opList:
		return takes(func(items []any) (any, error) { return newList(items, 0), nil }, anyKind).repeating()
	case opMap:
		return takes(mapLiteral, anyKind).repeating()
	case opIndex:
		return takes(index, textKind|listKind|mapKind, anyKind).peeking(listKind | mapKind)
	case opField:
		return takes(field, mapKind, textKind).peeking(mapKind)
	case opSlice:
		return takes(slice, textKind|listKind, intKind, intKind)
	case opNegate:
		return takes(negate, numberKind)
	case "not":
		return takes(func(a []any) (any, error) { return !a[0].(bool), nil }, boolKind)
	case "+":
		return takes(plus, anyKind, anyKind)
	case "-", "*", "/":
		return takes(func(a []any) (any, error) { return arithmetic(a[0], op, a[1]) }, numberKind, numberKind)
	case "%":
		return takes(remainder, intKind, intKind)
	case "in":
		return takes(member, anyKind, listKind|mapKind).peeking(mapKind)
	case "contains":
		return takes(onTexts(strings.Contains), textKind, textKind)
	case "startsWith":
		return takes(onTexts(strings.HasPrefix), textKind, textKind)
	case "endsWith":
		return takes(onTexts(strings.HasSuffix), textKind, textKind)
	}
	return takes(func(a []any) (any, error) { return comparison(a[0], op, a[1]) }, anyKind, anyKind)
}

func (b *builder) call(tok token, s scope, args []*syntax) (*node, error) {
	if tok.text == "var" {
		return b.namedVariable(tok, s, Own, args)
	}
	if n, err := b.outward(tok, s, args); n != nil || err != nil {
		return n, err
	}
	if b.builtins == nil {
		b.builtins = builtins()
	}
	n := &node{op: tok.text, at: tok.at, run: (*evaluation).apply}
	fn, isBuiltin := b.builtins[n.op]
	switch host, isHost := b.hosts[n.op]; {
	case fn.loop != nil:
		n.run = (*evaluation).loop
	case isBuiltin:
	case isHost:
		fn.params = make([]kind, host.Arity)
		n.run = func(e *evaluation, n *node) (any, error) { return e.callHost(n, host) }
	default:
		return nil, errorAt(tok.at, "there is no function called %s", describe(tok.text))
	}
	if fewest := len(fn.params) - fn.optional; len(args) < fewest || len(args) > len(fn.params) && !fn.repeats {
		return nil, errorAt(tok.at, "%s takes %s, not %d", n.op, fn.arity(), len(args))
	}
	n.fn = fn
	for i, arg := range args {
		inner := s
		inner.inBody = s.inBody || i == 1 && fn.loop != nil
		if _, err := b.fill(n, inner, arg); err != nil {
			return nil, err
		}
		if built := n.args[i]; fn.param(i) == ruleKind && (built.op != opLiteral || !isRule(built.value)) {
			return nil, errorAt(built.at, "the last argument of %s must be %s", n.op, ruleNames)
		}
	}
	return n, nil
}

func (b *builder) namedVariable(tok token, s scope, where Where, args []*syntax) (*node, error) {
	if len(args) == 1 && args[0].form == atomForm && args[0].tok.kind == textToken {
		return b.variable(tok.at, where, args[0].tok.value, s)
	}
	return nil, errorAt(tok.at, `%s takes one name in quotes, as in %[1]s("any name")`, tok.text)
}

func (f function) param(i int) kind { return f.params[min(i, len(f.params)-1)] }

func (f function) arity() string {
	switch n := len(f.params); {
	case f.repeats:
		return fmt.Sprintf("%d or more arguments", n)
	case f.optional > 0:
		return fmt.Sprintf("%d or %d arguments", n-f.optional, n)
	case n == 1:
		return "1 argument"
	default:
		return fmt.Sprintf("%d arguments", n)
	}
}

// checkArgument refuses an argument of the wrong kind.
func (n *node) checkArgument(i int, v any) error {
	want := n.fn.param(i)
	if kindOf(v)&want != 0 {
		return nil
	}
	name := n.op
	if i := slices.Index([]string{opNegate, opIndex, opSlice, opField}, name); i >= 0 {
		name = []string{"-", "indexing", "slicing", `"."`}[i]
	}
	return n.locate(mismatchf("%s needs %v, not %s", name, want, describe(v)))
}
