package formula

// function is a built-in function or an operator.
type function struct {
	name string
	// params are the kinds that each argument may have. The last few may be
	// optional, or the last may repeat. An operator without any takes every kind.
	params   []kind
	optional int
	repeats  bool
	// peeks are the kinds of argument that are not walked, and so not paid for.
	peeks kind

	// A function has one of these three. call receives the values of all the arguments.
	call func(*call) (any, error)
	// loop receives the value of the first. The second is a body, run for each element.
	loop func(e *evaluation, n *node, over *collection) (any, error)
	// run evaluates the arguments itself.
	run func(*evaluation, *node) (any, error)
}

func (f *function) param(i int) kind {
	if len(f.params) == 0 {
		return anyKind
	}
	return f.params[min(i, len(f.params)-1)]
}

//go:noinline
func findFunction(among []function, name string) *function {
	for i := range among {
		if among[i].name == name {
			return &among[i]
		}
	}
	return nil
}

// call is the arguments of one use of a function. Their kinds have been checked.
type call struct {
	op   string // the function's name, since related functions share their code
	args [4]any // an optional one that was left out is nil
	all  []any  // in place of args, if the last parameter repeats
}

// text, int and collection return the zero value for an argument of another kind.

func (c *call) text(i int) string {
	text, _ := c.args[i].(string)
	return text
}

func (c *call) int(i int) int64 {
	n, _ := c.args[i].(int64)
	return n
}

func (c *call) collection(i int) *collection {
	items, _ := c.args[i].(*collection)
	return items
}

// builtins has every function of the language but those of [builder.reference].
var builtins = []function{
	{name: "int", call: conversion, params: []kind{anyKind}},
	{name: "float", call: conversion, params: []kind{anyKind}},
	{name: "bool", call: conversion, params: []kind{anyKind}},
	{name: "string", call: conversion, params: []kind{anyKind}},

	{name: "float32", call: narrow, params: []kind{numberKind}},
	{name: "abs", call: changeSign, params: []kind{numberKind}},
	{name: "round", call: round, params: []kind{numberKind}},
	{name: "floor", call: round, params: []kind{numberKind}},
	{name: "ceil", call: round, params: []kind{numberKind}},
	{name: "div", call: divide, params: []kind{intKind, intKind}},
	{name: "min", call: minOrMax, params: []kind{numberKind | listKind}, repeats: true},
	{name: "max", call: minOrMax, params: []kind{numberKind | listKind}, repeats: true},
	{name: "clamp", call: clamp, params: []kind{numberKind, numberKind, numberKind}},
	{name: "sum", call: sum, params: []kind{listKind}},

	{name: "bit", call: shift, params: []kind{bitsKind, intKind}},
	{name: "shiftLeft", call: shift, params: []kind{bitsKind, intKind}},
	{name: "shiftRight", call: shift, params: []kind{bitsKind, intKind}},
	{name: "bitAnd", call: bitwise, params: []kind{bitsKind, bitsKind}},
	{name: "bitOr", call: bitwise, params: []kind{bitsKind, bitsKind}},
	{name: "bitXor", call: bitwise, params: []kind{bitsKind, bitsKind}},
	{name: "bitClear", call: bitwise, params: []kind{bitsKind, bitsKind}},

	{name: "time", call: makeTime, params: []kind{intKind | mapKind, textKind}, optional: 1},
	{name: "unix", call: readTime, params: []kind{textKind, textKind}, optional: 1},
	{name: "calendar", call: readTime, params: []kind{textKind}},

	{name: "lower", call: editText, params: []kind{textKind}},
	{name: "upper", call: editText, params: []kind{textKind}},
	{name: "trim", call: editText, params: []kind{textKind}},
	{name: "trimPrefix", call: editText, params: []kind{textKind, textKind}},
	{name: "trimSuffix", call: editText, params: []kind{textKind, textKind}},
	{name: "replace", call: replace, params: []kind{textKind, textKind, textKind}},
	{name: "split", call: split, params: []kind{textKind, textKind, intKind}, optional: 1},
	{name: "join", call: join, params: []kind{listKind, textKind}},

	{name: "len", call: length, params: []kind{textKind | collectionKind}, peeks: collectionKind},
	{name: "last", call: last, params: []kind{listKind}, peeks: collectionKind},
	{name: "indexOf", call: indexOf, params: []kind{textKind | listKind, anyKind}},
	{name: "sort", call: sorted, params: []kind{listKind}},
	{name: "reverse", call: reversed, params: []kind{listKind}},
	{name: "uniq", call: uniq, params: []kind{listKind}},
	{name: "flatten", call: flatten, params: []kind{listKind}},
	{name: "keys", call: keysOrValues, params: []kind{mapKind}},
	{name: "values", call: keysOrValues, params: []kind{mapKind}},
	{name: "merge", call: merge, params: []kind{mapKind, mapKind, ruleKind}, optional: 1},
	{name: "rename", call: rename, params: []kind{textKind | intKind | collectionKind, mapKind, ruleKind}, optional: 1},
	{name: "renamePrefix", call: rename, params: []kind{textKind | collectionKind, textKind, textKind, ruleKind}, optional: 1},

	{name: "map", loop: transform, params: []kind{collectionKind, anyKind}},
	{name: "filter", loop: filter, params: []kind{collectionKind, anyKind}},
	{name: "any", loop: quantify, params: []kind{collectionKind, anyKind}},
	{name: "all", loop: quantify, params: []kind{collectionKind, anyKind}},
	{name: "mapKeys", loop: transform, params: []kind{mapKind, anyKind, ruleKind}, optional: 1},
	{name: "groupBy", loop: transform, params: []kind{collectionKind, anyKind}},
	{name: "toMap", loop: transform, params: []kind{listKind, anyKind, ruleKind}, optional: 1},
}

var operators = []function{
	{name: "?", run: (*evaluation).choose},
	{name: "??", run: (*evaluation).fallBack},
	{name: "and", run: (*evaluation).logic},
	{name: "or", run: (*evaluation).logic},
	{name: "not", call: not, params: []kind{boolKind}},

	{name: opList, call: listLiteral, repeats: true},
	{name: opMap, call: mapLiteral, repeats: true},
	{name: opIndex, call: index, params: []kind{textKind | collectionKind, anyKind}, peeks: collectionKind},
	{name: opField, call: field, params: []kind{mapKind, textKind}, peeks: mapKind},
	{name: opSlice, call: slice, params: []kind{textKind | listKind, intKind, intKind}},

	{name: opNegate, call: changeSign, params: []kind{numberKind}},
	{name: "+", call: calculate},
	{name: "-", call: calculate, params: []kind{numberKind, numberKind}},
	{name: "*", call: calculate, params: []kind{numberKind, numberKind}},
	{name: "/", call: calculate, params: []kind{numberKind, numberKind}},
	{name: "%", call: divide, params: []kind{intKind, intKind}},

	{name: "==", call: comparison},
	{name: "!=", call: comparison},
	{name: "<", call: comparison},
	{name: "<=", call: comparison},
	{name: ">", call: comparison},
	{name: ">=", call: comparison},
	{name: "in", call: member, params: []kind{anyKind, collectionKind}, peeks: mapKind},
	{name: "contains", call: testText, params: []kind{textKind, textKind}},
	{name: "startsWith", call: testText, params: []kind{textKind, textKind}},
	{name: "endsWith", call: testText, params: []kind{textKind, textKind}},
}

// wrongArgument is the error for an argument that is not of a wanted kind.
func (n *node) wrongArgument(want kind, v any) error {
	name := n.op
	switch name {
	case opNegate:
		name = "-"
	case opIndex:
		name = "indexing"
	case opSlice:
		name = "slicing"
	case opField:
		name = `"."`
	}
	return n.locate(mismatch("%s needs %v, not %s", verbatim(name), want, v))
}
