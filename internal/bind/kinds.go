package bind

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// basics has a value of each scalar type that an any can name, the commonest first.
var basics = [...]any{0, "", 0.0, false, float32(0), int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0)}

// appendGoType begins an any with the type of what it holds, unless a load would give
// that type anyway. A named type is written as its kind.
func appendGoType(b []byte, held any) []byte {
	name := goTypeOf(held)
	if name == "" {
		return b
	}
	return value.AppendGoType(b, name)
}

// goTypeOf returns the name that appendGoType writes, or "".
func goTypeOf(held any) string {
	switch held := held.(type) {
	case nil, bool, string, int64, float64:
		return ""
	case int:
		return "int"
	case []any:
		if held != nil {
			return ""
		}
	case map[string]any:
		if held != nil {
			return ""
		}
	}
	if name := spell(reflect.TypeOf(held)); value.IsGoType(name) {
		return name
	}
	return ""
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
	if !found {
		for _, v := range &basics {
			if t := reflect.TypeOf(v); t.String() == name {
				return t
			}
		}
		return reflect.TypeFor[any]()
	}
	elem := typeNamed(rest)
	switch holder {
	case "[":
		return reflect.SliceOf(elem)
	case "map[string":
		return reflect.MapOf(reflect.TypeFor[string](), elem)
	}
	length, _ := strconv.Atoi(holder[1:])
	return reflect.ArrayOf(length, elem)
}

// readAs reads an any as the Go type that it names. A step may have given it a value
// that the type cannot hold, and then it is read as if it named none.
func readAs(goType, data string) (v any, rest string) {
	v, rest = readAny(data)
	if typed := retype(v, typeNamed(goType)); typed.IsValid() {
		return typed.Interface(), rest
	}
	return v, rest
}

// retype returns v, which is as JSON would give it, as a t with nothing lost, or else the
// invalid Value. It makes no value before it has seen the data for it.
func retype(v any, t reflect.Type) reflect.Value {
	k := t.Kind()
	if v != nil && (k == reflect.Interface || reflect.TypeOf(v) == t) {
		return reflect.ValueOf(v)
	}
	switch v := v.(type) {
	case nil:
		if k == reflect.Slice || k == reflect.Map || k == reflect.Interface {
			return reflect.Zero(t)
		}
	case []any:
		if k == reflect.Slice || k == reflect.Array && t.Len() == len(v) {
			return retypeList(v, t)
		}
	case map[string]any:
		if k == reflect.Map {
			return retypeMap(v, t)
		}
	case int64, uint64, float64:
		if scalar := scalars[k]; scalar.kind != 0 && scalar.op < opBool {
			return retypeNumber(v, t, scalar.kind)
		}
	}
	return reflect.Value{}
}

func retypeNumber(number any, t reflect.Type, kind shape.Kind) reflect.Value {
	fitted, ok := convert.Scalar(kind.Shape(), scalarOf(number))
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
	if !ok {
		return reflect.Value{}
	}
	return out
}

func retypeList(items []any, t reflect.Type) reflect.Value {
	typed := make([]reflect.Value, len(items))
	for i, item := range items {
		elem := retype(item, t.Elem())
		if !elem.IsValid() {
			return elem
		}
		typed[i] = elem
	}
	var list reflect.Value
	if t.Kind() == reflect.Array {
		list = reflect.New(t).Elem()
	} else {
		list = reflect.MakeSlice(t, len(items), len(items))
	}
	for i, elem := range typed {
		list.Index(i).Set(elem)
	}
	return list
}

func retypeMap(items map[string]any, t reflect.Type) reflect.Value {
	m := reflect.MakeMapWithSize(t, len(items))
	for key, item := range items {
		elem := retype(item, t.Elem())
		if !elem.IsValid() {
			return elem
		}
		m.SetMapIndex(reflect.ValueOf(key), elem)
	}
	return m
}
