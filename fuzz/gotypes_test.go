package fuzz_test

import (
	"math"
	"reflect"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	binder "github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type (
	weapon    int
	newWeapon int8
	effect    any
	newEffect any
	poison    struct{ Turns int }
	newPoison struct{ Turns uint8 }
	cell      struct{ X, Y int }
	branch    struct {
		N    int
		Kids []branch
	}
)

var (
	weapons    = map[string]weapon{"sword": 0, "axe": 1, "bow": 7}
	newWeapons = map[string]newWeapon{"bow": 0, "sword": 1, "whip": 2}
	listed     = []binder.Type{
		binder.Enum(weapons), binder.Enum(newWeapons),
		binder.Union(map[string]effect{"poison": poison{}, "stun": 0}), binder.Union(map[string]newEffect{"poison": newPoison{}}),
	}
	leafTypes = []reflect.Type{
		reflect.TypeFor[int](), reflect.TypeFor[string](), reflect.TypeFor[float64](), reflect.TypeFor[bool](), reflect.TypeFor[int8](),
		reflect.TypeFor[uint16](), reflect.TypeFor[int32](), reflect.TypeFor[uint64](), reflect.TypeFor[float32](), reflect.TypeFor[[]byte](),
		reflect.TypeFor[time.Time](), reflect.TypeFor[any](), reflect.TypeFor[branch](),
		reflect.TypeFor[weapon](), reflect.TypeFor[newWeapon](), reflect.TypeFor[effect](), reflect.TypeFor[newEffect](),
	}
	keyTypes = []reflect.Type{reflect.TypeFor[string](), reflect.TypeFor[int](), reflect.TypeFor[uint8](), reflect.TypeFor[cell](), reflect.TypeFor[weapon]()}
)

func pick[E any](t *rapid.T, from ...E) E { return rapid.SampledFrom(from).Draw(t, "pick") }

func drawStruct(t *rapid.T, depth int) reflect.Type {
	var fields []reflect.StructField
	for _, name := range rapid.Permutation([]string{"A", "B", "C"}).Draw(t, "names")[:pick(t, 1, 2, 3)] {
		fields = append(fields, reflect.StructField{Name: name, Type: drawType(t, depth+1)})
	}
	return reflect.StructOf(fields)
}

func drawType(t *rapid.T, depth int) reflect.Type {
	if depth > 3 {
		return pick(t, leafTypes...)
	}
	switch pick(t, "leaf", "struct", "leaf", "slice", "map", "pointer", "array", "leaf") {
	case "struct":
		return drawStruct(t, depth)
	case "slice":
		return reflect.SliceOf(drawType(t, depth+1))
	case "map":
		return reflect.MapOf(pick(t, keyTypes...), drawType(t, depth+1))
	case "pointer":
		return reflect.PointerTo(drawType(t, depth+1))
	case "array":
		return reflect.ArrayOf(pick(t, 1, 2, 0), drawType(t, depth+1))
	}
	return pick(t, leafTypes...)
}

// drawEdit changes a type as an update might.
func drawEdit(t *rapid.T, old reflect.Type, depth int) reflect.Type {
	edit := "inside"
	if depth > 0 {
		edit = pick(t, "inside", "inside", "none", "inside", "retype", "wrap", "reshape")
	}
	switch k := old.Kind(); {
	case edit == "none":
		return old
	case edit == "retype" || slices.Contains(leafTypes, old) && edit != "wrap":
		return pick(t, slices.Concat([]reflect.Type{old, old}, leafTypes)...)
	case edit == "wrap":
		return reflect.PointerTo(old)
	case k == reflect.Struct && edit == "reshape":
		return reflect.MapOf(keyTypes[0], old.Field(0).Type)
	case k == reflect.Struct:
		fields := []reflect.StructField{{Name: "New", Type: pick(t, leafTypes...)}}
		for f := range old.Fields() {
			if rapid.IntRange(0, 9).Draw(t, "keep") < 9 {
				fields = append(fields, reflect.StructField{Name: f.Name, Type: drawEdit(t, f.Type, depth+1)})
			}
		}
		return reflect.StructOf(fields)
	case k == reflect.Map:
		return reflect.MapOf(pick(t, old.Key(), old.Key(), keyTypes[0], keyTypes[2]), drawEdit(t, old.Elem(), depth+1))
	case k == reflect.Pointer:
		return pick(t, reflect.PointerTo(drawEdit(t, old.Elem(), depth+1)), old.Elem())
	case (k == reflect.Slice) == (edit == "reshape"):
		return reflect.ArrayOf(pick(t, 2, 1), drawEdit(t, old.Elem(), depth+1))
	}
	return reflect.SliceOf(drawEdit(t, old.Elem(), depth+1))
}

func fill(t *rapid.T, v reflect.Value, depth int) {
	set := func(x any) {
		if x != nil {
			v.Set(reflect.ValueOf(x))
		}
	}
	switch v.Addr().Interface().(type) {
	case *time.Time:
		set(time.Unix(pick[int64](t, 0, 1_800_000_000, -1<<40), pick[int64](t, 0, 5)).UTC())
		return
	case *weapon:
		set(weapons[pick(t, "sword", "axe", "bow")])
		return
	case *newWeapon:
		set(newWeapons[pick(t, "sword", "whip", "bow")])
		return
	case *effect:
		set(pick[any](t, nil, poison{3}, poison{300}, 2))
		return
	case *newEffect:
		set(pick[any](t, nil, newPoison{3}))
		return
	case *any:
		set(pick[any](t, nil, int64(3), 2.5, "x", true, []any{int64(1), "a"}, map[string]any{"A": int64(1), "B": nil}))
		return
	}
	switch k := v.Kind(); {
	case v.CanInt():
		v.SetInt(pick[int64](t, 0, 1, -1, 7, 300, 1<<24+1, math.MaxInt64, math.MinInt64))
	case v.CanUint():
		v.SetUint(pick[uint64](t, 0, 1, 200, math.MaxUint64))
	case v.CanFloat():
		v.SetFloat(pick(t, 0, 3, 0.1, -2.5, 1e30, 1.0/3, math.Inf(1)))
	case k == reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "bool"))
	case k == reflect.String:
		v.SetString(pick(t, "", "A", "3", "2.5", "true", "sword", "Zoë"))
	case k == reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field, depth+1)
		}
	case k == reflect.Array:
		for i := range v.Len() {
			fill(t, v.Index(i), depth+1)
		}
	case depth > 6 || rapid.IntRange(0, 5).Draw(t, "nil") == 0:
	case k == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), depth+1)
	case k == reflect.Slice:
		n := pick(t, 1, 2, 0, 3)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(t, v.Index(i), depth+1)
		}
	default:
		v.Set(reflect.MakeMap(v.Type()))
		for range pick(t, 1, 2, 0, 3) {
			key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(t, key, depth+1)
			fill(t, item, depth+1)
			v.SetMapIndex(key, item)
		}
	}
}

// goRelease is a game whose one variable, V, has a Go type.
type goRelease struct {
	typ   reflect.Type
	plan  *binder.Plan
	decls *decl.Set
}

func newGoRelease(typ reflect.Type, version int) goRelease {
	plan := must(binder.CompileStruct(typ, listed))
	v := decl.Variable{Name: "V", Definition: decl.Definition(plan.Shape().Ref()), Default: coerce.Value(must(plan.Encode(reflect.New(typ).Interface())))}
	return goRelease{typ, plan, must(decl.New(decl.Spec{Version: version, Variables: []decl.Variable{v}}))}
}

// draw returns a pointer to a game, and its save.
func (r goRelease) draw(t *rapid.T) (reflect.Value, snapshot.Snapshot) {
	game := reflect.New(r.typ)
	fill(t, game.Elem(), 0)
	return game, snapshot.Snapshot{}.WithVersion(r.decls.Version()).With("V", coerce.Value(must(r.plan.Encode(game.Interface()))))
}

func drawNestedSnapshot(t *rapid.T) snapshot.Snapshot {
	_, snap := newGoRelease(drawStruct(t, 0), 1).draw(t)
	return snap
}
