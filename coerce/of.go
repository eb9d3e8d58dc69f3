package coerce

import (
	"errors"
	"reflect"
	"strings"
)

// Of converts v as [To] does, to the type that v already has. Ints among
// floats become floats if that is exact; any other mixture is refused. An
// empty collection whose Go type names no element type, such as []any{}, is
// taken to hold strings.
func Of(v any) (Value, error) {
	in := inputOf(v)
	t, detail := in.infer()
	if t != 0 {
		value, err := convert(t, in)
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
	switch {
	case in.shape == numberShape:
		return inferNumber(in.value.text), ""
	case in.shape == foreignShape, !in.value.IsZero():
		return in.value.typ, ""
	}
	elems, fault := in.elements()
	if fault != "" {
		return 0, fault
	}
	var elem Type
	for _, e := range elems {
		if e.shape != scalarShape && e.shape != numberShape {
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
	if elem == 0 {
		if elem = scalarFor(in.raw.Type().Elem()); elem == 0 {
			elem = String
		}
	}
	if in.shape == listShape {
		return elem.List(), ""
	}
	return elem.Map(), ""
}

// inferNumber goes by how the number is written, unless only the other type
// can hold it.
func inferNumber(text string) Type {
	_, isInt := parseInt(text)
	_, isFloat := parseFloat(text)
	writtenAsFloat := strings.ContainsAny(text, ".eE") || text == "-0"
	if isInt && (!writtenAsFloat || !isFloat) {
		return Int
	}
	return Float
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
