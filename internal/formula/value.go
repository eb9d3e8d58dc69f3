package formula

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/value"
)

// collection is an immutable list or map.
type collection struct {
	isMap bool
	keys  []string // a map's, in byte order
	items []any
	// elem is the scalar type of the variable that the items came from, or
	// zero. It keeps an empty result from changing type.
	elem coerce.Type
	size int64
	// source is the stored value that this is, unchanged, or else absent.
	source value.Value
	// object is set if source is a link. The items are then there only after opened.
	object *object
	// index has the first place of each item, once indexFor has found itemKinds to allow it.
	index     map[Datum]int
	itemKinds kind
	// discarded is set in a map that has just been built, until the evaluation collects it.
	discarded []Discarded
}

//go:noinline
func newList(items []any, elem coerce.Type) *collection {
	list := &collection{items: items, elem: elem}
	return list.measured()
}

// add appends an item to a collection that is being built. A list ignores the key.
//
//go:noinline
func (c *collection) add(key string, item any) {
	c.items = append(c.items, item)
	if c.isMap {
		c.keys = append(c.keys, key)
	}
}

// measured sets the size of a collection that has been built, and returns it.
//
//go:noinline
func (c *collection) measured() *collection {
	c.size = int64(len(c.items))
	for _, key := range c.keys {
		c.size += int64(len(key) / textStep)
	}
	for _, item := range c.items {
		c.size += sizeOf(item)
	}
	return c
}

func (c *collection) lookup(key string) (any, bool) {
	i, found := slices.BinarySearch(c.keys, key)
	if !found {
		return nil, false
	}
	return c.items[i], true
}

// sizeOf is a value's cost in steps: its elements and its text, at every level.
func sizeOf(v any) int64 {
	switch v := bare(v).(type) {
	case string:
		return int64(len(v) / textStep)
	case *collection:
		return v.size
	}
	return 0
}

func load(v coerce.Value) any { return Load(value.Value(v)) }

// export returns v as a fresh, plain Go value.
func export(v any) any {
	c, ok := v.(*collection)
	switch {
	case !ok:
		return bare(v)
	case c.object != nil:
		return map[string]any{} // no scalar can be made of it, and it may be a cycle
	case len(c.items) == 0 && c.elem != 0:
		return emptyOf(c.elem, c.isMap)
	case c.isMap:
		m := make(map[string]any, len(c.items))
		for i, key := range c.keys {
			m[key] = export(c.items[i])
		}
		return m
	}
	list := make([]any, len(c.items))
	for i, item := range c.items {
		list[i] = export(item)
	}
	return list
}

// emptyOf returns an empty list, or an empty map, of a scalar type.
func emptyOf(elem coerce.Type, isMap bool) any {
	if isMap {
		return reflect.MakeMap(reflect.MapOf(reflect.TypeFor[string](), reflect.TypeOf(lists[elem]).Elem())).Interface()
	}
	return lists[elem]
}

var lists = [...]any{coerce.Int: []int64{}, coerce.Float: []float64{}, coerce.Bool: []bool{}, coerce.String: []string{}}

// describe names a value in an error, briefly and safely for a terminal.
func describe(v any) string {
	v = bare(v)
	switch v := v.(type) {
	case nil, *Failed:
		return "nothing"
	case uint64:
		return strconv.FormatUint(v, 10)
	case *collection:
		return kindOf(v).String()
	case string:
		if brief := fmt.Sprintf("%.60s", v); brief != v {
			return strconv.Quote(brief) + "…"
		}
	}
	scalar, _ := coerce.Of(v) // every scalar has a type, and all text here is UTF-8
	return scalar.String()
}

// kind is a set of the sorts of value.
type kind uint16

const (
	intKind kind = 1 << iota
	floatKind
	boolKind
	textKind
	listKind
	mapKind
	nilKind
	bigKind // a uint64 past the greatest int
	ruleMark

	numberKind     = intKind | floatKind
	collectionKind = listKind | mapKind
	anyKind        = ruleMark - 1
	// ruleKind is text that names a rule for merging, checked when parsing.
	ruleKind = textKind | ruleMark
)

//go:noinline
func kindOf(v any) kind {
	switch v := v.(type) {
	case int64:
		return intKind
	case uint64:
		return bigKind
	case float64:
		return floatKind
	case bool:
		return boolKind
	case string, *blob:
		return textKind
	case *collection:
		if v.isMap {
			return mapKind
		}
		return listKind
	}
	return nilKind
}

//go:noinline
func kindsOf(a, b any) kind { return kindOf(a) | kindOf(b) }

// isOneScalar reports whether k is empty, or one kind of scalar that a variable can hold.
func (k kind) isOneScalar() bool {
	return k == 0 || k == intKind || k == floatKind || k == boolKind || k == textKind
}

var kindNames = []string{"an int", "a float", "a bool", "text", "a list", "a map", "nothing"}

//go:noinline
func (k kind) String() string {
	var names string
	if k&numberKind == numberKind {
		names, k = " or a number", k&^numberKind
	}
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names += " or " + name
		}
	}
	return strings.TrimPrefix(names, " or ")
}

// conversion is int, float, bool and string.
func conversion(c *call) (any, error) {
	t := coerce.String
	switch c.op {
	case "int":
		t = coerce.Int
	case "float":
		t = coerce.Float
	case "bool":
		t = coerce.Bool
	}
	return convertTo(t, c.args[0])
}

func convertTo(t coerce.Type, v any) (any, error) {
	out, err := coerce.To(t, export(v))
	if err != nil {
		return nil, &coerce.Error{Type: t, Value: describe(v)}
	}
	return bare(load(out)), nil
}
