package coerce

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// To converts v to type t without loss, or refuses with an [*Error].
//
// v is a [Value] or a Go value, taken by its kind: a number of any width, a
// bool, a string, a json.Number, or a slice, array or string-keyed map of
// those. A nil slice or map is empty. []byte, pointers, structs and nil are
// refused. The result shares no mutable memory with v.
func To(t Type, v any) (Value, error) {
	if !t.valid() {
		return Value{}, fmt.Errorf("coerce.Type(%d) is not one of the twelve types", t)
	}
	return convert(t, inputOf(v))
}

func convert(t Type, in input) (Value, error) {
	var detail string
	switch {
	case t.scalar():
		if v, ok := convertScalar(t, in); ok {
			return v, nil
		}
		if !utf8.ValidString(in.value.text) && in.shape == scalarShape {
			detail = "it is not valid UTF-8"
		}
	case in.value.typ == t:
		return in.value, nil
	case t.IsList() && in.shape == listShape, t.IsMap() && in.shape == mapShape:
		var v Value
		if v, detail = convertElements(t, in); detail == "" {
			return v, nil
		}
	}
	return Value{}, &Error{Type: t, Value: in.describe(), Detail: detail}
}

func convertElements(t Type, in input) (v Value, fault string) {
	elems, fault := in.elements()
	if fault != "" {
		return Value{}, fault
	}
	var packed []byte
	for i, e := range elems {
		v, err := convert(t.Elem(), e.input)
		if err != nil && t.IsMap() {
			return Value{}, fmt.Sprintf("at [%q], %v", e.key, err)
		} else if err != nil {
			return Value{}, fmt.Sprintf("at [%d], %v", i, err)
		}
		packed = pack(packed, t, e.key, v)
	}
	return Value{typ: t, bits: uint64(len(elems)), text: string(packed)}, ""
}

// convertScalar is the table of scalar conversions.
func convertScalar(t Type, in input) (Value, bool) {
	if in.shape != scalarShape && in.shape != numberShape {
		return Value{}, false
	}
	switch v := in.value; {
	case t == Float && in.shape == numberShape && in.raw.CanUint():
		// An integer is not text, so the float must equal it.
		f := float64(in.raw.Uint())
		return floatValue(f), f < 0x1p64 && uint64(f) == in.raw.Uint()
	case v.typ == String:
		return parseScalar(t, v.text)
	case v.typ == t:
		return v, true
	case t == String:
		return stringValue(v.scalarText()), true
	case t == Int && v.typ == Float:
		return intValue(int64(v.asFloat())), fitsInt(v.asFloat())
	case t == Float && v.typ == Int:
		f := float64(v.asInt())
		return floatValue(f), fitsInt(f) && int64(f) == v.asInt()
	}
	return Value{}, false
}

func parseScalar(t Type, text string) (Value, bool) {
	switch trimmed := strings.TrimSpace(text); t {
	case Int:
		i, ok := parseInt(trimmed)
		return intValue(i), ok
	case Float:
		f, ok := parseFloat(trimmed)
		return floatValue(f), ok
	case Bool:
		return boolValue(trimmed == "true"), trimmed == "true" || trimmed == "false"
	}
	return stringValue(text), utf8.ValidString(text)
}
