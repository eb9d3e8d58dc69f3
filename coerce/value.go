package coerce

import (
	"encoding/binary"
	"iter"
	"math"
)

// Value is an immutable value of one of the twelve types. The zero Value
// means "absent" and is never stored.
//
// Values compare with ==, which is true when they have the same type and
// contents. NaN equals NaN, and 0.0 differs from -0.0.
type Value struct {
	typ Type
	// bits is a number or bool, or a collection's length.
	bits uint64
	// text is a string, or a collection's elements packed by pack. Packing
	// makes collections immutable and comparable at one allocation each.
	text string
}

// quietNaN stands for every NaN, so that all of them compare and save alike.
const quietNaN = 0x7FF8_0000_0000_0000

func intValue(i int64) Value { return Value{typ: Int, bits: uint64(i)} }

func floatValue(f float64) Value {
	if math.IsNaN(f) {
		return Value{typ: Float, bits: quietNaN}
	}
	return Value{typ: Float, bits: math.Float64bits(f)}
}

func boolValue(b bool) Value {
	if b {
		return Value{typ: Bool, bits: 1}
	}
	return Value{typ: Bool}
}

func stringValue(s string) Value { return Value{typ: String, text: s} }

func (v Value) asInt() int64     { return int64(v.bits) }
func (v Value) asFloat() float64 { return math.Float64frombits(v.bits) }
func (v Value) asBool() bool     { return v.bits != 0 }
func (v Value) asString() string { return v.text }

// Type returns the value's type, or the zero Type if it is absent.
func (v Value) Type() Type { return v.typ }

// IsZero reports whether v is the zero Value, which means "absent". It is
// false for 0, "" and an empty list.
func (v Value) IsZero() bool { return v.typ == 0 }

// Len returns the number of elements in a list or map, and 0 for a scalar.
func (v Value) Len() int {
	if v.typ.scalar() {
		return 0
	}
	return int(v.bits)
}

// Elements yields a list's elements in order, each with the key "", or a
// map's in the byte order of their keys. A scalar has none.
func (v Value) Elements() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		rest, elem := v.text, v.typ.Elem()
		for range v.Len() {
			key, e := "", Value{typ: elem}
			if v.typ.IsMap() {
				key, rest = unpackText(rest)
			}
			if elem == String {
				e.text, rest = unpackText(rest)
			} else {
				e.bits, rest = unpackBits(rest)
			}
			if !yield(key, e) {
				return
			}
		}
	}
}

// Any returns a fresh int64, float64, bool or string, or a slice or
// string-keyed map of one. It returns nil if v is absent.
func (v Value) Any() any {
	switch v.typ.Elem() {
	case Int:
		return native(v, Value.asInt)
	case Float:
		return native(v, Value.asFloat)
	case Bool:
		return native(v, Value.asBool)
	case String:
		return native(v, Value.asString)
	}
	return nil
}

func native[E int64 | float64 | bool | string](v Value, read func(Value) E) any {
	switch {
	case v.typ.IsList():
		list := make([]E, 0, v.Len())
		for _, e := range v.Elements() {
			list = append(list, read(e))
		}
		return list
	case v.typ.IsMap():
		m := make(map[string]E, v.Len())
		for key, e := range v.Elements() {
			m[key] = read(e)
		}
		return m
	}
	return read(v)
}

// pack appends one element of a collection of type t. A map's elements must
// come in key order.
func pack(b []byte, t Type, key string, e Value) []byte {
	if t.IsMap() {
		b = packText(b, key)
	}
	if e.typ == String {
		return packText(b, e.text)
	}
	return binary.AppendUvarint(b, e.bits)
}

func packText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func unpackBits(s string) (bits uint64, rest string) {
	bits, n := binary.Uvarint([]byte(s[:min(len(s), binary.MaxVarintLen64)]))
	return bits, s[n:]
}

func unpackText(s string) (text, rest string) {
	n, s := unpackBits(s)
	return s[:n], s[n:]
}
