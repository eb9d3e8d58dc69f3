package coerce

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// form is what a Go value looks like to the twelve types.
type form uint8

const (
	foreignForm form = iota // nil, or a kind that none of them holds
	scalarForm
	listForm
	mapForm
)

// input is any Go value, sorted by its kind.
type input struct {
	form  form
	value value.Value   // a scalar, or a collection that was given as a Value
	raw   reflect.Value // anything else
}

type element struct {
	key string
	input
}

func inputOfValue(v value.Value) input {
	for v.Kind() != shape.Union && v.Kind().IsNullable() {
		v = v.Inner()
	}
	switch v.Kind() {
	case 0, shape.Union:
		return input{value: v}
	case shape.List, shape.Array:
		return input{form: listForm, value: v}
	case shape.Map, shape.Record:
		return input{form: mapForm, value: v}
	}
	return input{form: scalarForm, value: v}
}

func inputOf(v any) input {
	if v, ok := v.(Value); ok {
		return inputOfValue(value.Value(v))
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
		return inputOfValue(value.Int(r.Int()))
	case r.CanUint() && r.Uint() <= math.MaxInt64:
		return inputOfValue(value.Int(int64(r.Uint())))
	case r.CanUint():
		return inputOfValue(value.OfBits(shape.Uint64.Shape(), r.Uint()))
	case r.CanFloat():
		return inputOfValue(value.Float(r.Float()))
	case kind == reflect.Bool:
		return inputOfValue(value.Bool(r.Bool()))
	case r.Type() == reflect.TypeFor[json.Number]():
		if convert.IsNumber(r.String()) {
			return inputOfValue(value.Number(r.String()))
		}
	case kind == reflect.String:
		return inputOfValue(value.String(r.String()))
	case kind == reflect.Array, kind == reflect.Slice && r.Type().Elem() != reflect.TypeFor[byte]():
		return input{form: listForm, raw: r}
	case kind == reflect.Map:
		return input{form: mapForm, raw: r}
	}
	return input{raw: r}
}

// elements returns a collection's elements, a map's in key order, or else
// what is wrong with its keys.
func (in input) elements() (elems []element, fault string) {
	switch {
	case !in.value.IsZero():
		for key, e := range Value(in.value).Elements() {
			elems = append(elems, element{key, inputOfValue(value.Value(e))})
		}
	case in.form == listForm:
		elems = make([]element, in.raw.Len())
		for i := range elems {
			elems[i].input = inspect(in.raw.Index(i))
		}
	default:
		for entry := in.raw.MapRange(); entry.Next(); {
			k, e := entry.Key(), entry.Value()
			key := inspect(k).value
			if key.Kind() != shape.String {
				return nil, "its keys must be text, and it is a Go " + in.raw.Type().String()
			}
			if !utf8.ValidString(key.Text()) {
				return nil, "a key is not UTF-8 text"
			}
			elems = append(elems, element{key.Text(), inspect(e)})
		}
	}
	if in.form == listForm {
		return elems, ""
	}
	sorts.Func(elems, func(a, b element) int { return strings.Compare(a.key, b.key) })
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
	case in.form == listForm:
		return "a list"
	case in.form == mapForm:
		return "an object"
	case in.raw.IsValid():
		return "a Go " + in.raw.Type().String()
	}
	return in.value.Describe()
}
