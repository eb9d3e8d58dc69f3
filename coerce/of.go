package coerce

import (
	"cmp"
	"reflect"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Of converts v as [To] does, to whichever of the twelve types v already has.
// Ints among floats become floats if that is exact; any other mixture is
// refused. An empty collection whose Go type names no element type, such as
// []any{}, is taken to hold strings.
func Of(v any) (Value, error) {
	in, err := byKind(v)
	t, detail := infer(in)
	if err != nil {
		t, detail = 0, err.Error()
	}
	if t == 0 {
		return Value{}, &Error{Value: describe(v, in), Detail: detail}
	}
	if named := typeFor(reflect.TypeOf(v)); named != 0 && !t.scalar() && in.Len() == 0 {
		t = named
	}
	out, detail := fit(t, in)
	if out.IsZero() {
		return out, &Error{Value: describe(v, in), Detail: detail}
	}
	return out, nil
}

// infer returns the input's own type, or zero and perhaps a reason.
func infer(in value.Value) (t Type, detail string) {
	switch kind := in.Kind(); {
	case kind == 0, kind == shape.Union:
		return 0, ""
	case Value(in).Type().valid():
		return Value(in).Type(), ""
	case kind == shape.Number, kind.IsInt():
		return Type(convert.InferNumber(in.ScalarText())), ""
	case kind == shape.Float32:
		return Float, ""
	case kind.IsScalar():
		return String, ""
	}
	var elem Type
	for _, item := range in.Items() {
		item = item.Content()
		if item.IsZero() || !item.Kind().IsScalar() {
			return 0, "it has " + item.Describe() + " in it"
		}
		switch next, _ := infer(item); {
		case elem == 0, elem == next:
			elem = next
		case elem <= Float && next <= Float:
			elem = Float
		default:
			return 0, "it mixes " + elem.withArticle() + " with " + next.withArticle()
		}
	}
	elem = cmp.Or(elem, String)
	if in.Kind() == shape.List || in.Kind() == shape.Array {
		return elem.List(), ""
	}
	return elem.Map(), ""
}

// typeFor returns the type that a Go type's kind and elements go to, or zero.
func typeFor(t reflect.Type) Type {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return scalarFor(t.Elem()).List()
	case reflect.Map:
		return scalarFor(t.Elem()).Map()
	}
	return scalarFor(t)
}

// scalarFor returns the scalar type that a Go type's kind goes to, or zero.
func scalarFor(t reflect.Type) Type {
	switch k := t.Kind(); {
	case reflect.Int <= k && k <= reflect.Uintptr:
		return Int
	case k == reflect.Float32, k == reflect.Float64:
		return Float
	case k == reflect.Bool:
		return Bool
	case k == reflect.String:
		return String
	}
	return 0
}
