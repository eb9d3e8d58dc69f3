package coerce

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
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
		return Value(value.Int(x)), nil
	case float64:
		return Value(value.Float(x)), nil
	case bool:
		return Value(value.Bool(x)), nil
	case string:
		if utf8.ValidString(x) {
			return Value(value.String(x)), nil
		}
	}
	return encode(v)
}

// encode is apart from From, whose scalars would otherwise move to the heap.
func encode[T Native](v T) (Value, error) {
	plan, err := bind.For(reflect.TypeFor[T]())
	if err != nil {
		return Value{}, err
	}
	if out, err := plan.Encode(&v); err == nil && out.Len() > 0 {
		return Value(out), nil
	}
	return Of(v) // for the refusal's sentence, and to take nil as empty
}

// As reads v as the Go type T without loss, or refuses.
//
// For the twelve types the rule is that of [To]: T is a number of any width, a
// bool or a string, or a slice or string-keyed map of one, and named types go by
// their kind. Any other value can also be read as a struct, or as whatever else
// needs no enum or union to be listed.
func As[T any](v Value) (T, error) {
	var out T
	exact := false
	switch x := value.Value(v); p := any(&out).(type) {
	case *int64:
		*p, exact = x.Int(), x.Shape() == shape.Int.Shape()
	case *float64:
		*p, exact = x.Float(), x.Shape() == shape.Float.Shape()
	case *bool:
		*p, exact = x.Bool(), x.Shape() == shape.Bool.Shape()
	case *string:
		if exact = x.Shape() == shape.String.Shape(); exact {
			*p = x.Text()
		}
	}
	if exact {
		return out, nil
	}
	return convertTo[T](v)
}

func convertTo[T any](v Value) (zero T, err error) {
	goType := reflect.TypeFor[T]()
	t := typeFor(goType)
	switch {
	case v.Type() == Other:
		return decode[T](value.Value(v))
	case t == 0:
		return zero, fmt.Errorf("a Go %s is not one of the twelve types", goType)
	}
	if v, err = inputOfValue(value.Value(v)).to(t); err != nil {
		return zero, err
	}
	if out, ok := v.Any().(T); ok {
		return out, nil
	}
	var out T
	if !assign(reflect.ValueOf(&out).Elem(), value.Value(v)) {
		refusal := &Error{Type: t, Value: value.Value(v).Describe(), Detail: "it does not fit a Go " + goType.String()}
		if t == Float {
			refusal.Wanted, refusal.Detail = "a float32", "that would round it"
		}
		return zero, refusal
	}
	return out, nil
}

func decode[T any](v value.Value) (zero T, _ error) {
	plan, err := bind.For(reflect.TypeFor[T]())
	if err != nil {
		return zero, err
	}
	fitted, err := convert.Exact(v, plan.Shape(), "")
	if refusal, ok := errors.AsType[*convert.Refusal](err); ok {
		return zero, &Error{Type: Type(plan.Shape().Type), Wanted: plan.Shape().WithArticle(), Value: v.Describe(), Detail: refusal.Detail()}
	} else if err != nil {
		return zero, err
	}
	var out T
	if err := plan.Decode(fitted, &out); err != nil {
		return zero, err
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
func assign(dst reflect.Value, v value.Value) bool {
	switch {
	case dst.CanInt():
		dst.SetInt(v.Int())
		return dst.Int() == v.Int()
	case dst.CanUint():
		dst.SetUint(v.Bits())
		return v.Int() >= 0 && dst.Uint() == v.Bits()
	case dst.CanFloat():
		dst.SetFloat(v.Float())
		return dst.Float() == v.Float() || math.IsNaN(v.Float())
	case v.Kind() == shape.Bool:
		dst.SetBool(v.Bool())
		return true
	case v.Kind() == shape.String:
		dst.SetString(v.Text())
		return true
	case v.Kind() == shape.List:
		dst.Set(reflect.MakeSlice(dst.Type(), 0, v.Len()))
	default:
		dst.Set(reflect.MakeMapWithSize(dst.Type(), v.Len()))
	}
	elem := reflect.New(dst.Type().Elem()).Elem()
	for key, e := range v.Items() {
		if !assign(elem, e) {
			return false
		}
		if v.Kind() == shape.List {
			dst.Set(reflect.Append(dst, elem))
		} else {
			dst.SetMapIndex(reflect.ValueOf(key.Text()).Convert(dst.Type().Key()), elem)
		}
	}
	return true
}
