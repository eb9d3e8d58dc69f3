package coerce

import (
	"errors"
	"iter"

	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Value is an immutable value of any [Shape]. The zero Value means "absent"
// and is never stored.
//
// Values compare with ==, which is true when they have the same shape and
// contents. NaN equals NaN, and 0.0 differs from -0.0. Use [Value.Equal] for a
// value that shares objects, as a struct with two pointers to one unit does.
type Value value.Value

// Path names a place in a save or a value, such as Party[2].Items[0].Count. A
// name that is not a plain word is quoted, as in Bag["iron sword"]. In a report,
// [] stands for many elements and ** for many depths.
type Path string

// Type returns the value's type: one of the twelve, [Other], or zero if it is absent.
func (v Value) Type() Type { return v.Shape().Type() }

// Shape returns the value's shape, which is zero if it is absent.
func (v Value) Shape() Shape { return Shape(value.Value(v).Shape().Ref()) }

// IsZero reports whether v is the zero Value, which means "absent". It is
// false for 0, "" and an empty list.
func (v Value) IsZero() bool { return value.Value(v).IsZero() }

// Equal is ==, except that a Go struct's nil slice or map equals an empty one.
func (v Value) Equal(other Value) bool { return value.Value(v).Equal(value.Value(other)) }

// Len returns the number of elements, entries or fields, and 0 for anything else.
func (v Value) Len() int { return value.Value(v).Len() }

// Elements yields what Len counts: a list's elements in order, each with the
// key "", and a map's entries or a record's fields in the order of their keys.
func (v Value) Elements() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		k := value.Value(v).Kind()
		for key, item := range value.Value(v).Items() {
			name := ""
			if k == shape.Map || k == shape.Record {
				name = key.KeyText()
			}
			if !yield(name, Value(item)) {
				return
			}
		}
	}
}

// At returns the part of v at a path such as [2].HP, which is absent if v has
// none. The error is for a path that does not parse.
func (v Value) At(path Path) (Value, error) {
	parsed, err := paths.ParsePath(string(path))
	if err != nil {
		return Value{}, err
	}
	return Value(value.Value(v).At(parsed)), nil
}

// Any returns one of the twelve types as a fresh int64, float64, bool or string,
// or a slice or string-keyed map of one. Any other value is as JSON has it, in
// []any and map[string]any. It returns nil if v is absent.
func (v Value) Any() any {
	x := value.Value(v)
	if x.Objects() != nil && v.Type().valid() {
		x = x.Tree()
	}
	t := v.Type()
	switch t {
	case Int:
		return x.Int()
	case Float:
		return x.Float()
	case Bool:
		return x.Bool()
	case String:
		return x.Text()
	case 0, Other:
		return bind.Any(x)
	}
	count, data := pack.Len(x.Packed())
	switch t.Elem() {
	case Int:
		return collect(t, count, data, readInt)
	case Float:
		return collect(t, count, data, pack.Double)
	case Bool:
		return collect(t, count, data, readBool)
	default:
		return collect(t, count, data, pack.Text)
	}
}

// collect reads the elements of a list, or the entries of a map.
func collect[E int64 | float64 | bool | string](t Type, count int, data string, read func(string) (E, string)) any {
	if t.IsList() {
		list := make([]E, count)
		for i := range list {
			list[i], data = read(data)
		}
		return list
	}
	m := make(map[string]E, count)
	for range count {
		key, rest := pack.Text(data)
		m[key], data = read(rest)
	}
	return m
}

func readInt(data string) (i int64, rest string) {
	bits, rest := pack.Int(data)
	return int64(bits), rest
}

func readBool(data string) (b bool, rest string) { return data[0] == pack.True, data[1:] }

// String shows the value as a literal: 3, 3.0, true, "text", [1, 2] or
// {"a": 1}, and "nothing" if it is absent. Text is quoted and escaped, so the
// result is safe on a terminal. For a scalar's bare text use As[string].
func (v Value) String() string { return value.Value(v).String() }

// MarshalJSON writes the value exactly. A float always has a point or an
// exponent; NaN, Infinity and -Infinity are strings; an absent value is null.
func (v Value) MarshalJSON() ([]byte, error) { return value.Value(v).AppendJSON(nil, value.Shown), nil }

// UnmarshalJSON always refuses. JSON does not tell NaN from "NaN", or what an
// empty list holds, so decode with json.Decoder.UseNumber and call [To].
func (v *Value) UnmarshalJSON([]byte) error {
	return errors.New("JSON does not give a coerce.Value its type; decode into an any, with UseNumber, and call coerce.To")
}
