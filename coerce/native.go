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
	if setScalar(&out, value.Value(v)) {
		return out, nil
	}
	converted, err := convertTo(reflect.TypeFor[T](), v)
	out, _ = converted.(T)
	return out, err
}

// setScalar sets what pointer points to, and reports whether v is a scalar of that very
// type, which needs no conversion.
func setScalar(pointer any, v value.Value) bool {
	s := v.Shape()
	switch p := pointer.(type) {
	case *int64:
		*p = v.Int()
		return s == shape.Int.Shape()
	case *int:
		*p = int(v.Int())
		return s == shape.Int.Shape() && int64(*p) == v.Int()
	case *float64:
		*p = v.Float()
		return s == shape.Float.Shape()
	case *bool:
		*p = v.Bool()
		return s == shape.Bool.Shape()
	case *string:
		if s == shape.String.Shape() {
			*p = v.Text()
			return true
		}
	}
	return false
}

// convertTo returns a value of goType, or nil and an error.
func convertTo(goType reflect.Type, v Value) (any, error) {
	if v.Type() == Other {
		plan, err := bind.For(goType)
		if err != nil {
			return nil, err
		}
		return decode(goType, plan, value.Value(v))
	}
	t := typeFor(goType)
	plan, err := bind.ForKind(goType)
	if t == 0 || err != nil || !isLike(plan.Shape(), t) {
		return nil, fmt.Errorf("a Go %s is not one of the twelve types", goType)
	}
	v, err = To(t, v)
	if err != nil {
		return nil, err
	}
	if out := v.Any(); reflect.TypeOf(out) == goType {
		return out, nil
	}
	out, err := decode(goType, plan, value.Value(v))
	// Declarations let 0.1 stand for the nearest float32, but here it must be exact.
	if back, _ := To(t, out); err == nil && back.Equal(v) {
		return out, nil
	}
	if t == Float {
		return nil, &Error{Type: t, Wanted: "a float32", Value: v.String(), Detail: "that would round it"}
	}
	return nil, &Error{Type: t, Value: value.Value(v).Describe(), Detail: "it does not fit a Go " + goType.String()}
}

// isLike reports whether s differs from t only in the width of its numbers.
func isLike(s *shape.Shape, t Type) bool {
	return t.scalar() || s.Kind == shape.List || s.Kind == shape.Map && s.Key.Kind == shape.String
}

func decode(goType reflect.Type, plan *bind.Plan, v value.Value) (any, error) {
	s := plan.Shape()
	fitted, err := convert.Exact(v, s, "")
	if err != nil {
		return nil, &Error{Type: Type(s.Type), Wanted: s.WithArticle(), Value: v.Describe(), Detail: detailOf(err)}
	}
	out := reflect.New(goType)
	if err := plan.Decode(fitted, out.Interface()); err != nil {
		return nil, err
	}
	return out.Elem().Interface(), nil
}
