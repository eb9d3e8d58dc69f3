package bind

import (
	"encoding/json"
	"reflect"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

var valueType = reflect.TypeFor[value.Value]()

// Input takes any Go value as JSON would see it, for package convert to give a
// shape. A json.Number keeps its exact text, and a coerce.Value is itself.
func Input(v any) (value.Value, error) {
	if r := reflect.ValueOf(v); r.IsValid() && r.CanConvert(valueType) {
		return r.Convert(valueType).Interface().(value.Value), nil
	}
	data, err := encode(false, func(e *encoder, b []byte) []byte {
		e.input = true
		return e.any(b, v, 0)
	})
	if err != nil {
		return value.Value{}, err
	}
	return value.Packed(shape.Input.Shape(), data), nil
}

func (e *encoder) any(b []byte, v any, depth int) []byte {
	r := reflect.ValueOf(v)
	switch k := r.Kind(); {
	case depth > limit.Nesting:
		e.err = value.ErrTooDeep
	case k == reflect.Invalid:
		b = append(b, pack.Nil)
	case r.Type() == reflect.TypeFor[json.Number]():
		b = e.number(b, r.String())
	case e.input && r.Type().PkgPath() != "" && k != reflect.Map && k != reflect.Slice:
		b = e.typed(b, r)
	case r.CanInt():
		b = pack.AppendInt(b, r.Int())
	case r.CanUint():
		b = pack.AppendUint(b, r.Uint())
	case r.CanFloat() && (e.input || value.Finite(r.Float())):
		b = pack.AppendFloat(b, r.Float())
	case k == reflect.Bool:
		b = pack.AppendBool(b, r.Bool())
	case k == reflect.String:
		b = e.text(b, r.String())
	case k == reflect.Array, k == reflect.Slice && r.Type().Elem() != byteType:
		b = e.anyList(b, r, depth)
	case k == reflect.Map && r.Type().Key().Kind() == reflect.String:
		b = e.sorted(b, r, shape.String.Shape(), depth,
			func(b []byte, entry *reflect.MapIter) []byte { return e.text(b, entry.Key().String()) },
			func(b []byte, entry *reflect.MapIter) []byte { return e.any(b, entry.Value().Interface(), depth+1) })
	case e.input:
		b = e.typed(b, r)
	case r.CanFloat():
		e.fail("an any holds what JSON can, and not %v; use a float64", v)
	default:
		e.fail("an any holds what JSON can, and not a %T; use that type, or an interface with carryover.Union", v)
	}
	return b
}

func (e *encoder) number(b []byte, text string) []byte {
	if e.input && convert.IsNumber(text) {
		return value.Number(text).Append(b)
	}
	v, ok := convert.AnyNumber(text)
	if !ok || v.Kind() == shape.Float && !value.Finite(v.Float()) {
		e.fail("the json.Number %.40q is no int and no float", text)
		return b
	}
	return v.Append(b)
}

func (e *encoder) anyList(b []byte, list reflect.Value, depth int) []byte {
	if list.Kind() == reflect.Slice {
		v := visit{addressOf(list), list.Len(), list.Type()}
		if !e.enter(b, v, depth) {
			return b
		}
		defer e.leave(v, depth)
	}
	b = pack.AppendList(b, list.Len())
	for i := range list.Len() {
		if b = e.any(b, list.Index(i).Interface(), depth+1); e.err != nil {
			e.inIndex(i)
			break
		}
	}
	return b
}

// typed appends an input that only its own plan can read, such as a struct.
func (e *encoder) typed(b []byte, r reflect.Value) []byte {
	if r.CanConvert(valueType) {
		return r.Convert(valueType).Interface().(value.Value).AppendView(b, value.Exact)
	}
	var v value.Value
	var p *Plan
	if p, e.err = For(r.Type()); e.err == nil {
		pointer := reflect.New(r.Type())
		pointer.Elem().Set(r)
		v, e.err = p.Encode(pointer.Interface())
	}
	if e.err != nil {
		return b
	}
	return v.AppendView(b, value.Exact)
}

// Any returns a value as JSON sees it: nil, a bool, an int64, a uint64 past
// that, a float64, a string, a []any or a map[string]any.
func Any(v value.Value) any {
	x, _ := readAny(string(v.AppendView(nil, value.Shown)))
	return x
}

func readAny(data string) (v any, rest string) {
	t, rest := pack.Next(data)
	switch t.Class {
	case pack.Bool:
		return t.Bits != 0, rest
	case pack.Integer:
		if int64(t.Bits) < 0 && !t.Negative {
			return t.Bits, rest
		}
		return int64(t.Bits), rest
	case pack.Float:
		return pack.Double(data)
	case pack.String:
		return t.Text, rest
	case pack.Bytes:
		return json.Number(t.Text), rest
	case pack.List:
		list := make([]any, t.Bits)
		for i := range list {
			list[i], rest = readAny(rest)
		}
		return list, rest
	case pack.Map:
		m := make(map[string]any, t.Bits)
		for range t.Bits {
			var key string
			key, rest = pack.Text(rest)
			m[key], rest = readAny(rest)
		}
		return m, rest
	}
	return nil, rest
}
