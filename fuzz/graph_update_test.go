package fuzz_test

import (
	"bytes"
	"reflect"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	binder "github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/combine"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// reread takes a snapshot through the reader, which refuses any link that dangles.
func reread(t *rapid.T, data []byte) (snap snapshot.Snapshot) {
	if err := snap.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	return snap
}

// eachValue calls visit once for each value that a Go graph leads to. It knows nothing of links.
func eachValue(root reflect.Value, visit func(reflect.Value)) {
	seen := map[location]bool{}
	isFirst := func(l location) bool {
		defer func() { seen[l] = true }()
		return !seen[l]
	}
	for queue := []reflect.Value{root}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if !v.IsValid() || v.CanAddr() && !isFirst(location{v.UnsafeAddr(), v.Type(), false}) {
			continue
		}
		visit(v)
		switch k := v.Kind(); {
		case k == reflect.Pointer, k == reflect.Interface:
			queue = append(queue, v.Elem())
		case k == reflect.Struct:
			for _, field := range v.Fields() {
				queue = append(queue, field)
			}
		case k == reflect.Slice, k == reflect.Array, k == reflect.Map && isFirst(location{v.Pointer(), v.Type(), true}):
			for key, item := range v.Seq2() {
				if queue = append(queue, item); k == reflect.Map {
					queue = append(queue, key)
				}
			}
		}
	}
}

func drawNetwork(t *rapid.T) (*network, snapshot.Snapshot) {
	game := buildGraph(reflect.TypeFor[network](), rapid.Uint64().Draw(t, "seed")).Interface().(*network)
	return game, reread(t, must(must(networkSchema.Encode(game)).MarshalBinary()))
}

func networkAfter(t *rapid.T, snap snapshot.Snapshot, steps ...carryover.Step) (*network, migrate.Report) {
	to := networkSchema
	to.Version, to.Steps = 1+len(steps), steps
	for i := range steps {
		steps[i].Version = 2 + i
	}
	migrated, report := reconcile(t, snap, must(to.Declarations()))
	migrated = reread(t, must(migrated.MarshalBinary()))
	checkSettled(t, migrated, must(to.Declarations()))
	for _, c := range report.Net() {
		_ = c.String() // it must end, whatever the cycles
	}
	game, _, err := to.Decode(migrated)
	if err != nil {
		t.Fatal(err)
	}
	return game, report
}

func TestAStepChangesEachObjectOfAGraphOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		game, snap := drawNetwork(t)
		got, report := networkAfter(t, snap,
			carryover.Step{In: "**", Rename: map[string]string{"ID": "Was"}},
			carryover.Step{In: "**", Rename: map[string]string{"Was": "ID"}},
			carryover.Step{In: "**", Set: map[string]string{"ID": "$ID + 1000000"}})
		eachValue(reflect.ValueOf(game), func(v reflect.Value) {
			if v.Type() == reflect.TypeFor[vertex]() {
				v.Addr().Interface().(*vertex).ID += 1000000
			}
		})
		if err := isomorphic(reflect.ValueOf(game), reflect.ValueOf(got)); err != nil || report.Lossy() {
			t.Fatalf("%v\n%v", err, report.Changes)
		}
	})
}

func TestNoReferenceDanglesAfterAnySteps(t *testing.T) {
	type kids struct{ Kids []*vertex }
	same := carryover.Func("same", func(old kids) (kids, error) { return old, nil })
	rapid.Check(t, func(t *rapid.T) {
		_, snap := drawNetwork(t)
		var steps []carryover.Step
		for range rapid.IntRange(1, 4).Draw(t, "steps") {
			in := pick(t, "**", "Start", "Values[]", "Values[].Kids[]", "Start.Next | Values[0]", "**.Held.vertex")
			from, to := pick(t, "Next", "Spot", "Aim", "ID", "Count", "Kids", "Weight", "Held"), pick(t, "Mate", "Level", "Twice", "Cores", "Named", "Other")
			steps = append(steps, pick(t,
				carryover.Step{In: in, Drop: []string{from}},
				carryover.Step{In: in, Rename: map[string]string{from: to}},
				carryover.Step{In: in, Move: map[string]string{from: pick(t, "Mate.", "Mate.Held.arrow.") + from}},
				carryover.Step{In: in, Set: map[string]string{to: "$" + from}},
				carryover.Step{In: in, Set: map[string]string{from: "$Next." + from}},
				carryover.Step{In: in, Set: map[string]string{"Kids": "reverse($Kids) + [#]", "ID": "1 / 0"}},
				carryover.Step{In: "Start", Func: same},
				carryover.Step{In: pick(t, "Values[]", "**.Kids[]", "**.Weight[]"), Keep: "($ID ?? #) % 2 == 0"},
				carryover.Step{Set: map[string]string{"Values": pick(t, "filter($Values, #.ID % 2 == 0)", "$Values + $Values", "[$Start]")}},
				carryover.Step{Drop: []string{pick(t, "Values", "Start", "Total")}},
			))
		}
		networkAfter(t, snap, steps...)
	})
}

// drawRetyped returns a type like old, in which pointers have come or gone and fields have changed.
func drawRetyped(t *rapid.T, old reflect.Type) reflect.Type {
	switch n := rapid.IntRange(0, 19).Draw(t, "edit"); {
	case n == 17:
		return reflect.PointerTo(old)
	case n == 18 && old.Kind() == reflect.Pointer:
		return old.Elem()
	case n == 19:
		return pick(t, reflect.TypeFor[bool](), reflect.TypeFor[any](), reflect.TypeFor[string]())
	}
	switch old.Kind() {
	case reflect.Pointer:
		return reflect.PointerTo(drawRetyped(t, old.Elem()))
	case reflect.Slice, reflect.Array:
		elem := drawRetyped(t, old.Elem())
		return pick(t, reflect.SliceOf(elem), reflect.ArrayOf(1, elem))
	case reflect.Map:
		return reflect.MapOf(old.Key(), drawRetyped(t, old.Elem()))
	case reflect.Struct:
		if old.Name() == "" {
			return drawRetypedStruct(t, old)
		}
	}
	return old
}

func drawRetypedStruct(t *rapid.T, old reflect.Type) reflect.Type {
	fields := []reflect.StructField{{Name: "Added", Type: reflect.TypeFor[bool]()}}
	for f := range old.Fields() {
		if rapid.IntRange(0, 9).Draw(t, "dropped") < 9 {
			fields = append(fields, reflect.StructField{Name: f.Name, Type: drawRetyped(t, f.Type)})
		}
	}
	return reflect.StructOf(fields)
}

func declare(plan *binder.Plan, version int) *decl.Set {
	spec := decl.Spec{Version: version}
	for _, m := range plan.Shape().Members {
		spec.Variables = append(spec.Variables, decl.Variable{Name: m.Name, Definition: decl.Definition(m.Shape.Ref()), Default: coerce.Value(value.Packed(m.Shape, m.Shape.Default()))})
	}
	return must(decl.New(spec))
}

// addNumbers adds the text of each scalar that v leads to.
func addNumbers(texts map[string]bool, v coerce.Value) {
	value.Walk(nil, value.Value(v), func(_ paths.Path, part value.Value) bool {
		if part.Kind().IsInt() || part.Kind() == shape.String {
			texts[part.ScalarText()] = true
		}
		return true
	})
}

func TestEachValueThatAGraphLosesIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := drawGraphType(t)
		now := drawRetypedStruct(t, old)
		game := buildGraph(old, rapid.Uint64().Draw(t, "seed"))
		snap := reread(t, saveGraph(t, must(binder.CompileStruct(old, graphTypes)), game))
		plan := must(binder.CompileStruct(now, graphTypes))
		migrated, report := reconcile(t, snap, declare(plan, 2))
		migrated = reread(t, must(migrated.MarshalBinary()))
		checkSettled(t, migrated, declare(plan, 2))

		accounted := map[string]bool{}
		for _, v := range migrated.All() {
			addNumbers(accounted, v)
		}
		for _, c := range must(report.Itemized()) {
			if c.Lossy {
				addNumbers(accounted, c.Old)
			}
		}
		// The builder gives each int a number of its own.
		eachValue(game, func(v reflect.Value) {
			if v.CanInt() && v.Int() > 5 && !accounted[strconv.FormatInt(v.Int(), 10)] {
				t.Fatalf("%d is gone with no report\n%v\n%v\n%v", v.Int(), old, now, report.Changes)
			}
		})
	})
}

func TestAGraphExportsExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := pick(t, reflect.TypeFor[network](), drawGraphType(t))
		data := saveGraph(t, must(binder.CompileStruct(typ, graphTypes)), buildGraph(typ, rapid.Uint64().Draw(t, "seed")))
		snap := reread(t, data)
		text := must(foreign.Export(snap))
		back, _, err := foreign.ReadExport(text)
		if err != nil || !bytes.Equal(must(back.MarshalBinary()), data) {
			t.Fatalf("%v: %v\n%s", typ, err, text)
		}
		if found := migrate.Compare(snap, back); len(found) > 0 {
			t.Fatalf("it differs from itself: %v", found)
		}
	})
}

func TestGraphsDifferAndMerge(t *testing.T) {
	decls := must(networkSchema.Declarations())
	rapid.Check(t, func(t *rapid.T) {
		_, base := drawNetwork(t)
		_, ours := drawNetwork(t)
		_, theirs := drawNetwork(t)
		game, edited := drawNetwork(t)
		var vertices []*vertex
		eachValue(reflect.ValueOf(game), func(v reflect.Value) {
			if v.Type() == reflect.TypeFor[vertex]() {
				vertices = append(vertices, v.Addr().Interface().(*vertex))
			}
		})
		if len(vertices) > 0 {
			vertices[rapid.IntRange(0, len(vertices)-1).Draw(t, "edited")].Level = -1
			if found := migrate.Compare(edited, must(networkSchema.Encode(game))); len(found) == 0 {
				t.Fatal("an edit makes no difference")
			}
		}
		merged, conflicts, err := combine.Snapshots(decls, base, theirs, base)
		if err != nil || len(conflicts) > 0 || len(migrate.Compare(merged, theirs)) > 0 {
			t.Fatalf("the only side that changed is not the result: %v, %v", err, conflicts)
		}
		merged, _, err = combine.Snapshots(decls, ours, theirs, base)
		if err != nil {
			t.Fatal(err)
		}
		reread(t, must(merged.MarshalBinary()))
	})
}
