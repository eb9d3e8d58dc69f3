package value_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// The shapes of: type Unit struct { HP int; Next *Unit }.
var unit, pointer, pointers, units, aggro = func() (_, _, _, _, _ *shape.Shape) {
	unit := &shape.Shape{Kind: shape.Record}
	pointer := &shape.Shape{Kind: shape.Optional, Elem: unit}
	unit.Members = []shape.Member{{Name: "HP", Shape: shape.Int.Shape()}, {Name: "Next", Shape: pointer}}
	if err := shape.Resolve(pointer); err != nil {
		panic(err)
	}
	return unit.Stored, pointer.Stored, shape.ListOf(pointer.Stored), shape.ListOf(unit.Stored), shape.MapOf(pointer.Stored, shape.Int.Shape())
}()

func link(kind pack.LinkKind, n int) string {
	if n < 0 {
		return "\xc0"
	}
	return string(pack.AppendLink(nil, kind, n))
}

func to(n int) string { return link(pack.Pointer, n) }

func list(items ...string) string {
	return string(pack.AppendList(nil, len(items))) + strings.Join(items, "")
}

func newUnit(hp, next int) value.Object {
	return value.Object{Shape: unit, Data: list(string(pack.AppendInt(nil, int64(hp))), to(next))}
}

func mustLink(t *testing.T, roots []value.Object, objects ...value.Object) []value.Value {
	t.Helper()
	values, err := value.Link(roots, objects)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestUnsharedObjectsBecomeATree(t *testing.T) {
	v := mustLink(t, []value.Object{{Shape: pointer, Data: to(1)}}, newUnit(2, -1), newUnit(1, 0), newUnit(9, 2))[0]
	if want := value.Packed(pointer, "\x92\x01\x92\x02\xc0"); v != want {
		t.Errorf("got %q, want %q", v.Packed(), want.Packed())
	}
}

func TestGraphsAreShownWithReferences(t *testing.T) {
	values := mustLink(t, []value.Object{{Shape: pointer, Data: to(1)}, {Shape: units, Data: list(link(pack.Home, 0), link(pack.Home, 1))}}, newUnit(1, 1), newUnit(2, 0))
	if hp := values[0].At(paths.Of("Next", "Next", "HP")); hp != value.Int(2) {
		t.Errorf("two steps round the cycle give %v", hp)
	}
	trees := new(value.Objects).Unfold([]value.Variable{{Name: "Selected", Value: values[0]}, {Name: "Units", Value: values[1]}})
	got := trees[0].Value.String() + " " + trees[1].Value.String()
	if want := `{"$ref": "Units[1]"} [{"HP": 1, "Next": {"$ref": "Units[1]"}}, {"HP": 2, "Next": {"$ref": "Units[0]"}}]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, want := values[0].Tree().String(), `{"HP": 2, "Next": {"HP": 1, "Next": null}}`; got != want {
		t.Errorf("as a tree it is %s", got)
	}
}

// drawGraph returns a graph in which order[i] is the number of unit i.
func drawGraph(seed uint64, order []int) (roots, objects []value.Object) {
	r, n := rand.New(rand.NewPCG(seed, 1)), len(order)
	pick := func() int { return slices.Concat(order, []int{-1})[r.IntN(n+1)] }
	objects = make([]value.Object, n)
	var homes, keys, listed []string
	for _, at := range order {
		objects[at] = newUnit(r.IntN(2), pick())
		if r.IntN(8) == 0 {
			homes = append(homes, link(pack.Home, at))
		}
		if r.IntN(2) == 0 {
			keys = append(keys, to(at)+string(rune(r.IntN(2))))
		}
		if r.IntN(8) == 0 {
			listed = append(listed, to(pick()))
		}
	}
	slices.Sort(keys)
	return []value.Object{
		{Shape: aggro, Data: string(pack.AppendMap(nil, len(keys))) + strings.Join(keys, "")}, {Shape: pointers, Data: list(listed...)}, {Shape: units, Data: list(homes...)},
	}, objects
}

func TestNumberingMakesNoDifferenceAndFoldUndoesUnfold(t *testing.T) {
	for seed := range uint64(1500) {
		r, n := rand.New(rand.NewPCG(seed, 2)), 1+int(seed%40)
		roots, objects := drawGraph(seed, r.Perm(n))
		a := mustLink(t, roots, objects...)
		roots, objects = drawGraph(seed, r.Perm(n))
		b := mustLink(t, roots, objects...)
		if !value.SameGraph(a, b) {
			t.Fatalf("seed %d: the numbering shows:\n%v\n%v", seed, a, b)
		}
		targets := new(value.Objects)
		back, err := targets.Fold(targets.Unfold([]value.Variable{{Name: "A", Value: a[0]}, {Name: "B", Value: a[1]}, {Name: "C", Value: a[2]}}), 3)
		if err != nil || !value.SameGraph(a, back) {
			t.Fatalf("seed %d: %v\n%v\n%v", seed, err, a, back)
		}
	}
}

func TestLongChainsNeedNoStack(t *testing.T) {
	const n = 100_000
	objects := make([]value.Object, n)
	for i := range objects {
		objects[i] = newUnit(i, (i+1)%n)
	}
	ring := mustLink(t, []value.Object{{Shape: pointer, Data: to(0)}}, objects...)
	visited := 0
	value.Walk(nil, ring[0], func(_ paths.Path, v value.Value) bool {
		if v.Kind() == shape.Record {
			visited++
		}
		return true
	})
	targets := new(value.Objects)
	back, err := targets.Fold(targets.Unfold([]value.Variable{{Name: "Ring", Value: ring[0]}}), 1)
	if visited != n || err != nil || !value.SameGraph(ring, back) {
		t.Errorf("%d units were visited, and folding gave the error %v", visited, err)
	}
}

func TestBadLinksAreRefused(t *testing.T) {
	var shapes shape.Table
	shapes.Add(pointer)
	shapes.Add(units)
	table := shape.ReadTable(&pack.Reader{Rest: string(shapes.Append(nil))})
	object := func(s *shape.Shape, data string) string { return list(string(shapes.AppendRef(nil, s)), data) }
	one := object(unit, newUnit(1, -1).Data)
	for _, c := range []struct {
		objects string
		shape   *shape.Shape
		data    string
		want    string
	}{
		{list(one), pointer, to(0), ""},
		{list(one), pointer, to(1), "there are 1 objects"},
		{list(one), pointer, link(pack.Pointer, 1<<31-1), "there are 1 objects"},
		{list(object(shape.Int.Shape(), "\x01")), pointer, to(0), "which is an int"},
		{list(one), unit, to(0), "cannot stand for"},
		{list(one), unit, link(9, 0), "cannot stand for"},
		{list(one), pointer, to(0)[:4], "missing"},
		{list(one), units, list(link(pack.Home, 0), link(pack.Home, 0)), "cannot stand for"},
		{list(object(unit, link(pack.Home, 0))), pointer, to(0), "cannot stand for"},
		{list(object(unit, link(pack.Alias, 0))), pointer, to(0), "cannot stand for"},
		{list(one), shape.Any.Shape(), list(link(pack.Home, 0)), "cannot stand for"},
	} {
		r := &pack.Reader{Rest: c.objects + c.data}
		g := value.CheckObjects(r, table)
		g.Check(c.shape)
		g.Finish()
		if err := r.End(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.data, err, c.want)
		}
	}
}
