package coerce

import (
	"errors"
	"reflect"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
)

// Of converts v as [To] does, to whichever of the twelve types v already has.
// Ints among floats become floats if that is exact; any other mixture is
// refused. An empty collection whose Go type names no element type, such as
// []any{}, is taken to hold strings.
func Of(v any) (Value, error) {
	in := inputOf(v)
	t, detail := in.infer()
	if t != 0 {
		value, err := in.to(t)
		refusal, refused := errors.AsType[*Error](err)
		if !refused {
			return value, nil
		}
		detail = refusal.Detail
	}
	return Value{}, &Error{Value: in.describe(), Detail: detail}
}

// infer returns the input's own type, or zero and perhaps a reason.
func (in input) infer() (t Type, detail string) {
	switch kind := in.value.Kind(); {
	case in.form == foreignForm:
		return 0, ""
	case Value(in.value).Type().valid():
		return Value(in.value).Type(), ""
	case kind == shape.Number, kind.IsInt():
		return Type(convert.InferNumber(in.value.ScalarText())), ""
	case kind == shape.Float32:
		return Float, ""
	case in.form == scalarForm:
		return String, ""
	}
	elems, fault := in.elements()
	if fault != "" {
		return 0, fault
	}
	var elem Type
	for _, e := range elems {
		if e.form != scalarForm {
			return 0, "it has " + e.describe() + " in it"
		}
		switch next, _ := e.infer(); {
		case elem == 0, elem == next:
			elem = next
		case elem <= Float && next <= Float:
			elem = Float
		default:
			return 0, "it mixes " + elem.withArticle() + " with " + next.withArticle()
		}
	}
	if elem == 0 && in.raw.IsValid() {
		elem = scalarFor(in.raw.Type().Elem())
	}
	if elem == 0 {
		elem = String
	}
	if in.form == listForm {
		return elem.List(), ""
	}
	return elem.Map(), ""
}

// scalarFor returns the scalar type that a Go type's kind goes to, or zero.
func scalarFor(t reflect.Type) Type {
	switch zero := reflect.Zero(t); {
	case zero.CanInt(), zero.CanUint():
		return Int
	case zero.CanFloat():
		return Float
	case t.Kind() == reflect.Bool:
		return Bool
	case t.Kind() == reflect.String:
		return String
	}
	return 0
}
