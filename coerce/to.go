package coerce

import (
	"fmt"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/pack"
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
	return inputOf(v).to(t)
}

func (in input) to(t Type) (Value, error) {
	var detail string
	switch kind := in.value.Kind(); {
	case t.scalar() && in.form == scalarForm:
		if v, ok := convert.Scalar(t.shape(), in.value); ok {
			return Value(v), nil
		}
		if kind == shape.String && !utf8.ValidString(in.value.Text()) {
			detail = "it is not valid UTF-8"
		}
	case in.value.Shape() == t.shape():
		return Value(in.value), nil
	case t.IsList() && in.form == listForm, t.IsMap() && in.form == mapForm:
		var v Value
		if v, detail = in.elementsTo(t); detail == "" {
			return v, nil
		}
	}
	return Value{}, &Error{Type: t, Value: in.describe(), Detail: detail}
}

func (in input) elementsTo(t Type) (v Value, fault string) {
	elems, fault := in.elements()
	if fault != "" {
		return Value{}, fault
	}
	packed := pack.AppendList(nil, len(elems))
	if t.IsMap() {
		packed = pack.AppendMap(packed[:0], len(elems))
	}
	for i, e := range elems {
		v, err := e.to(t.Elem())
		if err != nil && t.IsMap() {
			return Value{}, fmt.Sprintf("at [%q], %v", e.key, err)
		} else if err != nil {
			return Value{}, fmt.Sprintf("at [%d], %v", i, err)
		}
		if t.IsMap() {
			packed = pack.AppendText(packed, e.key)
		}
		packed = value.Value(v).Append(packed)
	}
	return Value(value.Packed(t.shape(), string(packed))), ""
}
