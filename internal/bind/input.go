package bind

import (
	"encoding/json"
	"reflect"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// reading is how the encoder treats a Go value that has no plan.
type reading uint8

const (
	toStore reading = iota // it is the content of an any
	asJSON                 // see Input
	byKind                 // see ByKind
)

var (
	valueType  = reflect.TypeFor[value.Value]()
	numberType = reflect.TypeFor[json.Number]()
)

// Input takes any Go value as JSON would see it, for package convert to give a
// shape. A json.Number keeps its exact text, and a coerce.Value is itself.
func Input(v any) (value.Value, error) { return read(v, asJSON) }

// ByKind is Input for the twelve types. Named types go by their kind, whatever
// methods they have, and a nil slice or map is empty. It returns a scalar, a
// list or a map, or the absent Value if v is none of those. After an error the
// result is still an empty list or map, to say which of them v is.
func ByKind(v any) (value.Value, error) {
	if scalar := scalarOf(v); !scalar.IsZero() {
		return scalar, nil
	}
	t := reflect.TypeOf(v)
	empty := emptyLike(t)
	if empty == "" && !isDefinedAs(t, valueType) {
		return value.Value{}, nil
	}
	in, err := read(v, byKind)
	if err != nil {
		in = value.Packed(shape.Input.Shape(), empty)
	}
	return in.Content(), err
}

func read(v any, how reading) (value.Value, error) {
	if isDefinedAs(reflect.TypeOf(v), valueType) {
		return encodeByType(v)
	}
	e := newEncoder(saving)
	e.reading = how
	e.buffer = e.any(e.buffer, v, 0)
	var in value.Value
	err := e.result()
	if err == nil {
		in = value.Packed(shape.Input.Shape(), string(e.buffer))
	}
	e.release()
	return in, err
}

// scalarOf is the one rule for a Go number, bool or string. A float32 keeps its
// exact value. It returns the absent Value for any other kind.
func scalarOf(v any) value.Value {
	if number, ok := v.(json.Number); ok {
		if !convert.IsNumber(string(number)) {
			return value.Value{}
		}
		return value.Number(string(number))
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return value.Int(r.Int())
	case r.CanUint():
		bits, kind := r.Uint(), shape.Int
		if int64(bits) < 0 {
			kind = shape.Uint64
		}
		return value.OfBits(kind.Shape(), bits)
	case r.CanFloat():
		return value.Float(r.Float())
	case r.Kind() == reflect.Bool:
		return value.Bool(r.Bool())
	case r.Kind() == reflect.String:
		return value.String(r.String())
	}
	return value.Value{}
}

// emptyLike returns the packed empty list or map if t is a list or a map, and "" otherwise.
func emptyLike(t reflect.Type) string {
	if t == nil {
		return ""
	}
	switch k := t.Kind(); {
	case k == reflect.Array, k == reflect.Slice && t.Elem() != byteType:
		return "\x90"
	case k == reflect.Map:
		return "\x80"
	}
	return ""
}
