package coerce

import (
	"fmt"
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

func convertTo[T any](v Value) (zero T, _ error) {
	goType := reflect.TypeFor[T]()
	if v.Type() == Other {
		plan, err := bind.For(goType)
		if err != nil {
			return zero, err
		}
		return decode[T](plan, value.Value(v))
	}
	t := typeFor(goType)
	plan, err := bind.ForKind(goType)
	if t == 0 || err != nil || !isLike(plan.Shape(), t) {
		return zero, fmt.Errorf("a Go %s is not one of the twelve types", goType)
	}
	v, err = To(t, v)
	if err != nil {
		return zero, err
	}
	if out, ok := v.Any().(T); ok {
		return out, nil
	}
	out, err := decode[T](plan, value.Value(v))
	// Declarations let 0.1 stand for the nearest float32, but here it must be exact.
	if back, _ := To(t, out); err == nil && back.Equal(v) {
		return out, nil
	}
	if t == Float {
		return zero, &Error{Type: t, Wanted: "a float32", Value: v.String(), Detail: "that would round it"}
	}
	return zero, &Error{Type: t, Value: value.Value(v).Describe(), Detail: "it does not fit a Go " + goType.String()}
}

// isLike reports whether s differs from t only in the width of its numbers.
func isLike(s *shape.Shape, t Type) bool {
	return t.scalar() || s.Kind == shape.List || s.Kind == shape.Map && s.Key.Kind == shape.String
}

func decode[T any](plan *bind.Plan, v value.Value) (zero T, _ error) {
	fitted, err := convert.Exact(v, plan.Shape(), "")
	if err != nil {
		return zero, &Error{Type: Type(plan.Shape().Type), Wanted: plan.Shape().WithArticle(), Value: v.Describe(), Detail: detailOf(err)}
	}
	var out T
	if err := plan.Decode(fitted, &out); err != nil {
		return zero, err
	}
	return out, nil
}
