package bind

import (
	"encoding/json"
	"reflect"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/deep"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// element appends a part of a value that has no plan. Only an interface needs to name its Go type.
func (e *encoder) element(b []byte, part reflect.Value, depth int) []byte {
	held := part.Interface()
	if part.Kind() == reflect.Interface && e.reading == toStore {
		b = appendGoType(b, held)
	}
	return e.any(b, held, depth)
}

// any appends a Go value whose type is known only now.
func (e *encoder) any(b []byte, v any, depth int) []byte {
	r, t := reflect.ValueOf(v), reflect.TypeOf(v)
	kind, isNumber := r.Kind(), t == numberType
	scalar, empty := scalarOf(v), emptyLike(t)
	switch {
	case depth > limit.Nesting:
		e.err = errTooDeep
	case v == nil, e.reading == toStore && empty != "" && kind != reflect.Array && addressOf(r).isNil():
		b = append(b, pack.Nil)
	case isNumber && (e.reading == toStore || scalar.IsZero()):
		b = e.number(b, string(v.(json.Number)))
	case e.reading == asJSON && t.PkgPath() != "" && !isNumber && kind != reflect.Map && kind != reflect.Slice:
		b = e.typed(b, v)
	case scalar.Kind() == shape.String:
		b = e.text(b, scalar.Text())
	case scalar.Kind() == shape.Float && e.reading == toStore && !value.Finite(scalar.Float()):
		e.fail("an any holds what JSON can, and not %v; use a float64", v)
	case !scalar.IsZero():
		b = scalar.Append(b)
	case e.reading == byKind && depth > 0 && empty != "":
		b = append(b, empty[0]) // None of the twelve types can hold it, whatever is in it.
	case empty != "" && kind != reflect.Map:
		b = e.anyList(b, r, depth)
	case empty != "" && (e.reading == byKind || t.Key().Kind() == reflect.String):
		b = e.sorted(b, r, nil, depth+1)
	case e.reading == asJSON, e.reading == byKind && isDefinedAs(t, valueType):
		b = e.typed(b, v)
	case e.reading == byKind:
		e.fail("a Go %T fits none of the twelve types", v)
	default:
		e.fail("an any holds what JSON can, and not a %T; give the field that type, or an interface and carryover.Union(map[string]Interface{\"name\": %s})", v, literalOf(t))
	}
	return b
}

func (e *encoder) textKey(b []byte, entry *reflect.MapIter) []byte {
	key := entry.Key()
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	if key.Kind() != reflect.String {
		e.fail("its keys must be text, and they are of the Go type %v", deep.TypeOf(entry.Key()))
		return b
	}
	return e.text(b, key.String())
}

func (e *encoder) number(b []byte, text string) []byte {
	v, ok := convert.AnyNumber(text)
	if !ok || v.Kind() == shape.Float && !value.Finite(v.Float()) {
		e.fail("the json.Number %.40q is no int and no float", text)
		return b
	}
	return v.Append(b)
}

func (e *encoder) anyList(b []byte, list reflect.Value, depth int) []byte {
	count := list.Len()
	b = pack.AppendList(b, count)
	for i := range count {
		b = e.element(b, list.Index(i), depth+1)
		if !e.fits(b, 0) {
			e.inIndex(i)
			break
		}
	}
	return b
}

// typed appends an input that only its own plan can read, such as a struct.
func (e *encoder) typed(b []byte, v any) []byte {
	typed, err := encodeByType(v)
	if err != nil {
		e.err = err
		return b
	}
	return typed.AppendView(b, value.Exact)
}

// encodeByType encodes v by the plan for its type. A coerce.Value is itself.
func encodeByType(v any) (value.Value, error) {
	t, a := reflect.TypeOf(v), copyOf(v)
	if isDefinedAs(t, valueType) {
		return *as[value.Value](a), nil
	}
	p, err := For(t)
	if err != nil {
		return value.Value{}, err
	}
	return p.encodeOne(p.root, a, saving)
}

// Any returns a value as JSON sees it: nil, a bool, an int64, a uint64 past
// that, a float64, a string, a []any or a map[string]any.
func Any(v value.Value) any {
	x, _ := readAny(string(v.AppendView(nil, value.Shown)))
	return x
}

func readAny(data string) (v any, rest string) {
	if goType, held := value.CutGoType(data); goType != "" {
		return readAs(goType, held)
	}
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
