package coerce

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// To converts v to one of the twelve types without loss, or refuses with an [*Error].
//
// v is a [Value] or a Go value, taken by its kind: a number of any width, a
// bool, a string, a json.Number, or a slice, array or string-keyed map of
// those. A nil slice or map is empty. []byte, pointers, structs and nil are
// refused. The result shares no mutable memory with v.
func To(t Type, v any) (Value, error) {
	if !t.valid() {
		return Value{}, fmt.Errorf("coerce.Type(%d) is not one of the twelve types", t)
	}
	in, err := byKind(v)
	out, detail := fit(t, in)
	if err != nil && !out.IsZero() {
		out, detail = Value{}, err.Error()
	}
	if out.IsZero() {
		return out, &Error{Type: t, Value: describe(v, in), Detail: detail}
	}
	return out, nil
}

// fit converts what [bind.ByKind] has read. If it does not fit, the result is
// absent, and detail may say more.
func fit(t Type, in value.Value) (_ Value, detail string) {
	in = in.Tree()
	switch k := in.Kind(); {
	case t.scalar():
		if v, ok := convert.Scalar(t.shape(), in); ok {
			return Value(v), ""
		}
		if k == shape.String && !utf8.ValidString(in.Text()) {
			return Value{}, "it is not valid UTF-8"
		}
	case t.IsList() && (k == shape.List || k == shape.Array), t.IsMap() && (k == shape.Map || k == shape.Record):
		if in.Len() == 0 && in.Shape() != t.shape() {
			return t.Zero(), ""
		}
		v, err := convert.Exact(in, t.shape(), "")
		return Value(v), detailOf(err)
	}
	return Value{}, ""
}

func detailOf(err error) string {
	if refusal, ok := errors.AsType[*convert.Refusal](err); ok {
		return refusal.Detail()
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// describe names a refused Go value, of which [bind.ByKind] has read in.
func describe(v any, in value.Value) string {
	if _, isValue := v.(Value); v != nil && !isValue && in.IsZero() {
		return fmt.Sprintf("a Go %T", v)
	}
	return in.Describe()
}

// byKind is [bind.ByKind], but spares a Value the reflection. A migration converts thousands.
func byKind(v any) (value.Value, error) {
	if given, ok := v.(Value); ok {
		return value.Value(given).Content(), nil
	}
	return bind.ByKind(v)
}
