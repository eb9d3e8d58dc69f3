package coerce

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// shape is what a Go value looks like to the conversion rule.
type shape uint8

const (
	foreignShape shape = iota // nil, or a kind that no variable holds
	scalarShape
	numberShape // exact decimal text: a json.Number, or a uint64 past int64
	listShape
	mapShape
)

// input is any Go value, sorted by its kind.
type input struct {
	shape shape
	value Value         // a scalar, a number's text, or a collection given as a Value
	raw   reflect.Value // anything else
}

type element struct {
	key string
	input
}

func inputOfValue(v Value) input {
	switch {
	case v.IsZero():
		return input{}
	case v.typ.IsList():
		return input{shape: listShape, value: v}
	case v.typ.IsMap():
		return input{shape: mapShape, value: v}
	}
	return input{shape: scalarShape, value: v}
}

func inputOf(v any) input {
	if v, ok := v.(Value); ok {
		return inputOfValue(v)
	}
	return inspect(reflect.ValueOf(v))
}

func inspect(r reflect.Value) input {
	switch kind := r.Kind(); {
	case kind == reflect.Invalid:
		return input{}
	case kind == reflect.Interface, r.Type() == reflect.TypeFor[Value]():
		return inputOf(r.Interface())
	case r.CanInt():
		return inputOfValue(intValue(r.Int()))
	case r.CanUint() && r.Uint() <= math.MaxInt64:
		return inputOfValue(intValue(int64(r.Uint())))
	case r.CanUint():
		return input{shape: numberShape, value: stringValue(strconv.FormatUint(r.Uint(), 10)), raw: r}
	case r.CanFloat():
		return inputOfValue(floatValue(r.Float()))
	case kind == reflect.Bool:
		return inputOfValue(boolValue(r.Bool()))
	case r.Type() == reflect.TypeFor[json.Number]():
		if _, ok := parseDecimal(r.String()); ok {
			return input{shape: numberShape, value: stringValue(r.String()), raw: r}
		}
	case kind == reflect.String:
		return inputOfValue(stringValue(r.String()))
	case kind == reflect.Array, kind == reflect.Slice && r.Type().Elem() != reflect.TypeFor[byte]():
		return input{shape: listShape, raw: r}
	case kind == reflect.Map:
		return input{shape: mapShape, raw: r}
	}
	return input{raw: r}
}

// elements returns a collection's elements, a map's in key order, or else
// what is wrong with its keys.
func (in input) elements() (elems []element, fault string) {
	switch {
	case !in.value.IsZero():
		for key, e := range in.value.Elements() {
			elems = append(elems, element{key, inputOfValue(e)})
		}
		return elems, ""
	case in.shape == listShape:
		elems = make([]element, in.raw.Len())
		for i := range elems {
			elems[i].input = inspect(in.raw.Index(i))
		}
		return elems, ""
	}
	for k, e := range in.raw.Seq2() {
		key := inspect(k)
		if key.shape != scalarShape || key.value.typ != String || !utf8.ValidString(key.value.text) {
			return nil, "a key is not UTF-8 text"
		}
		elems = append(elems, element{key.value.text, inspect(e)})
	}
	slices.SortFunc(elems, func(a, b element) int { return strings.Compare(a.key, b.key) })
	// Keys of different string types can spell the same text in a map[any]T.
	for i := 1; i < len(elems); i++ {
		if elems[i].key == elems[i-1].key {
			return nil, "the key " + strconv.Quote(elems[i].key) + " appears twice"
		}
	}
	return elems, ""
}

// describe names the input in a refusal.
func (in input) describe() string {
	switch {
	case in.shape == scalarShape:
		return in.value.String()
	case in.shape == numberShape:
		return in.value.text
	case in.shape == listShape:
		return "a list"
	case in.shape == mapShape:
		return "an object"
	case in.raw.IsValid():
		return "a Go " + in.raw.Type().String()
	}
	return "nothing"
}
