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
	r := reflect.ValueOf(v)
	if scalar := scalarOf(r); !scalar.IsZero() {
		return scalar, nil
	}
	empty := emptyLike(r)
	if empty == "" && (v == nil || !r.CanConvert(valueType)) {
		return value.Value{}, nil
	}
	in, err := read(v, byKind)
	if err != nil {
		in = value.Packed(shape.Input.Shape(), empty)
	}
	return in.Content(), err
}

func read(v any, how reading) (value.Value, error) {
	if r := reflect.ValueOf(v); r.IsValid() && r.CanConvert(valueType) {
		return r.Convert(valueType).Interface().(value.Value), nil
	}
	e := newEncoder(saving)
	defer e.release()
	e.reading = how
	e.buffer = e.any(e.buffer, v, 0)
	if e.err != nil {
		return value.Value{}, e.result()
	}
	return value.Packed(shape.Input.Shape(), string(e.buffer)), nil
}

// scalarOf is the one rule for a Go number, bool or string. A float32 keeps its
// exact value. It returns the absent Value for any other kind.
func scalarOf(r reflect.Value) value.Value {
	switch {
	case r.CanInt():
		return value.Int(r.Int())
	case r.CanUint() && int64(r.Uint()) >= 0:
		return value.Int(int64(r.Uint()))
	case r.CanUint():
		return value.OfBits(shape.Uint64.Shape(), r.Uint())
	case r.CanFloat():
		return value.Float(r.Float())
	case r.Kind() == reflect.Bool:
		return value.Bool(r.Bool())
	case r.Kind() != reflect.String:
	case r.Type() != numberType:
		return value.String(r.String())
	case convert.IsNumber(r.String()):
		return value.Number(r.String())
	}
	return value.Value{}
}

// emptyLike returns the packed empty list or map if r is a list or a map, and "" otherwise.
func emptyLike(r reflect.Value) string {
	switch k := r.Kind(); {
	case k == reflect.Array, k == reflect.Slice && r.Type().Elem() != byteType:
		return "\x90"
	case k == reflect.Map:
		return "\x80"
	}
	return ""
}
