package bind

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/value"
)

// basicTypes has the types that an any can name, inside slices, arrays and maps.
var basicTypes = func() map[string]reflect.Type {
	types := map[string]reflect.Type{"any": reflect.TypeFor[any]()}
	for _, v := range []any{false, "", float32(0), 0.0, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0)} {
		types[reflect.TypeOf(v).Name()] = reflect.TypeOf(v)
	}
	return types
}()

// appendGoType begins an any with the type of what it holds, unless a load would give
// that type anyway. A named type is written as its kind.
func appendGoType(b []byte, held any) []byte {
	switch held := held.(type) {
	case nil, bool, string, int64, float64:
		return b
	case int:
		return value.AppendGoType(b, "int")
	case []any:
		if held != nil {
			return b
		}
	case map[string]any:
		if held != nil {
			return b
		}
	}
	name := spell(reflect.TypeOf(held))
	if !value.IsGoType(name) {
		return b
	}
	return value.AppendGoType(b, name)
}

func spell(t reflect.Type) string {
	name := ""
	for len(name) < 200 { // A type such as `type T []T` has no end.
		switch k := t.Kind(); {
		case k == reflect.Slice:
			name += "[]"
		case k == reflect.Array:
			name += "[" + strconv.Itoa(t.Len()) + "]"
		case k == reflect.Map:
			name += "map[" + t.Key().Kind().String() + "]"
		case k == reflect.Interface, t == numberType && name != "":
			return name + "any"
		case t == numberType:
			return ""
		default:
			return name + k.String()
		}
		t = t.Elem()
	}
	return ""
}

// typeNamed is the inverse of spell, for a name that [value.IsGoType] accepts.
func typeNamed(name string) reflect.Type {
	holder, rest, found := strings.Cut(name, "]")
	switch {
	case !found:
		return basicTypes[name]
	case holder == "[":
		return reflect.SliceOf(typeNamed(rest))
	case holder == "map[string":
		return reflect.MapOf(basicTypes["string"], typeNamed(rest))
	}
	length, _ := strconv.Atoi(holder[1:])
	return reflect.ArrayOf(length, typeNamed(rest))
}

// readAs reads an any as the Go type that it names. A step may have given it a value
// that the type cannot hold, and then it is read as if it named none.
func readAs(goType, data string) (v any, rest string) {
	v, rest = readAny(data)
	if typed, ok := retype(v, typeNamed(goType)); ok {
		return typed.Interface(), rest
	}
	return v, rest
}

// retype returns v, which is as JSON would give it, as a t with nothing lost. It makes
// no value before it has seen the data for it.
func retype(v any, t reflect.Type) (_ reflect.Value, ok bool) {
	k := t.Kind()
	switch v := v.(type) {
	case nil:
		if k != reflect.Slice && k != reflect.Map && k != reflect.Interface {
			return reflect.Value{}, false
		}
		return reflect.Zero(t), true
	case []any:
		if k == reflect.Slice || k == reflect.Array && t.Len() == len(v) {
			return retypeList(v, t)
		}
	case map[string]any:
		if k == reflect.Map {
			return retypeMap(v, t)
		}
	}
	r := reflect.ValueOf(v)
	if k == reflect.Interface || r.Type() == t {
		return r, true
	}
	scalar, isScalar := scalars[k]
	if !isScalar || scalar.op >= opBool || !r.CanInt() && !r.CanUint() && !r.CanFloat() {
		return reflect.Value{}, false
	}
	fitted, ok := convert.Scalar(scalar.kind.Shape(), scalarOf(r))
	out := reflect.New(t).Elem()
	switch {
	case !ok:
	case out.CanInt():
		out.SetInt(fitted.Int())
		ok = out.Int() == fitted.Int()
	case out.CanUint():
		out.SetUint(fitted.Bits())
		ok = out.Uint() == fitted.Bits()
	default:
		out.SetFloat(fitted.Float())
	}
	return out, ok
}

func retypeList(items []any, t reflect.Type) (reflect.Value, bool) {
	list := reflect.MakeSlice(reflect.SliceOf(t.Elem()), 0, 0)
	for _, item := range items {
		typed, ok := retype(item, t.Elem())
		if !ok {
			return reflect.Value{}, false
		}
		list = reflect.Append(list, typed)
	}
	return list.Convert(t), true
}

func retypeMap(items map[string]any, t reflect.Type) (reflect.Value, bool) {
	m := reflect.MakeMapWithSize(t, len(items))
	for key, item := range items {
		typed, ok := retype(item, t.Elem())
		if !ok {
			return reflect.Value{}, false
		}
		m.SetMapIndex(reflect.ValueOf(key), typed)
	}
	return m, true
}
