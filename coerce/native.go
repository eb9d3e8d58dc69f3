package coerce

import (
	"fmt"
	"math"
	"reflect"
	"unicode/utf8"
)

// Native is the twelve types as Go spells them.
type Native interface {
	int64 | float64 | bool | string |
		[]int64 | []float64 | []bool | []string |
		map[string]int64 | map[string]float64 | map[string]bool | map[string]string
}

// From is [Of] for a type known when compiling. It refuses only text that is
// not valid UTF-8, and does not allocate for a scalar.
func From[T Native](v T) (Value, error) {
	switch x := any(v).(type) {
	case int64:
		return intValue(x), nil
	case float64:
		return floatValue(x), nil
	case bool:
		return boolValue(x), nil
	case string:
		if utf8.ValidString(x) {
			return stringValue(x), nil
		}
	case []int64:
		return listOf(IntList, x, intValue), nil
	case []float64:
		return listOf(FloatList, x, floatValue), nil
	case []bool:
		return listOf(BoolList, x, boolValue), nil
	case []string:
		if allValid(x) {
			return listOf(StringList, x, stringValue), nil
		}
	}
	return Of(v)
}

func allValid(texts []string) bool {
	for _, s := range texts {
		if !utf8.ValidString(s) {
			return false
		}
	}
	return true
}

func listOf[E int64 | float64 | bool | string](t Type, list []E, wrap func(E) Value) Value {
	packed := make([]byte, 0, 256)
	for _, e := range list {
		packed = pack(packed, t, "", wrap(e))
	}
	return Value{typ: t, bits: uint64(len(list)), text: string(packed)}
}

// As reads v as the Go type T by the rule of [To]. T is a number of any width,
// a bool or a string, or a slice or string-keyed map of one; named types go by
// their kind. A value that T is too narrow to hold exactly is refused.
func As[T any](v Value) (T, error) {
	var out T
	exact := false
	switch p := any(&out).(type) {
	case *int64:
		*p, exact = v.asInt(), v.typ == Int
	case *float64:
		*p, exact = v.asFloat(), v.typ == Float
	case *bool:
		*p, exact = v.asBool(), v.typ == Bool
	case *string:
		*p, exact = v.asString(), v.typ == String
	}
	if exact {
		return out, nil
	}
	return convertTo[T](v)
}

func convertTo[T any](v Value) (zero T, err error) {
	goType := reflect.TypeFor[T]()
	t := typeFor(goType)
	if t == 0 {
		return zero, fmt.Errorf("a Go %s is not one of the twelve types", goType)
	}
	if v, err = convert(t, inputOfValue(v)); err != nil {
		return zero, err
	}
	if out, ok := v.Any().(T); ok {
		return out, nil
	}
	var out T
	if !assign(reflect.ValueOf(&out).Elem(), v) {
		return zero, &Error{Type: t, Value: inputOfValue(v).describe(), Detail: "it does not fit a Go " + goType.String()}
	}
	return out, nil
}

// typeFor returns the type that can be read as a Go type, or zero.
func typeFor(t reflect.Type) Type {
	switch {
	case t.Kind() == reflect.Slice && scalarFor(t.Elem()) != 0 && t.Elem() != reflect.TypeFor[byte]():
		return scalarFor(t.Elem()).List()
	case t.Kind() == reflect.Map && scalarFor(t.Elem()) != 0 && t.Key().Kind() == reflect.String:
		return scalarFor(t.Elem()).Map()
	}
	return scalarFor(t)
}

// assign stores v in a Go value of the same kind, and reports whether it fitted.
func assign(dst reflect.Value, v Value) bool {
	switch {
	case dst.CanInt():
		dst.SetInt(v.asInt())
		return dst.Int() == v.asInt()
	case dst.CanUint():
		dst.SetUint(v.bits)
		return v.asInt() >= 0 && dst.Uint() == v.bits
	case dst.CanFloat():
		dst.SetFloat(v.asFloat())
		return dst.Float() == v.asFloat() || math.IsNaN(v.asFloat())
	case v.typ == Bool:
		dst.SetBool(v.asBool())
		return true
	case v.typ == String:
		dst.SetString(v.text)
		return true
	case v.typ.IsList():
		dst.Set(reflect.MakeSlice(dst.Type(), 0, v.Len()))
	default:
		dst.Set(reflect.MakeMapWithSize(dst.Type(), v.Len()))
	}
	elem := reflect.New(dst.Type().Elem()).Elem()
	for key, e := range v.Elements() {
		if !assign(elem, e) {
			return false
		}
		if v.typ.IsList() {
			dst.Set(reflect.Append(dst, elem))
		} else {
			dst.SetMapIndex(reflect.ValueOf(key).Convert(dst.Type().Key()), elem)
		}
	}
	return true
}
