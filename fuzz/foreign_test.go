package fuzz_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
)

func TestExportThenImportIsTheIdentity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snap := drawAnySnapshot(t)
		back, notes, err := foreign.Import(must(foreign.Export(snap)), drawDeclFile(t, 1).parse(), nil)
		if err != nil || len(notes) > 0 {
			t.Fatalf("Import: %v, %v", notes, err)
		}
		checkSame(t, back, snap)
	})
}

// drawJSON returns any JSON value, and adds to scalars those that it holds.
func drawJSON(t *rapid.T, depth int, scalars *int) any {
	kind := rapid.IntRange(0, 7).Draw(t, "kind")
	switch depth {
	case 0: // a save is an array or an object
		kind = 6 + kind%2
	case 3:
		kind %= 6
	}
	switch kind {
	case 5:
		return nil
	case 6:
		list := make([]any, rapid.IntRange(0, 3).Draw(t, "length"))
		for i := range list {
			list[i] = drawJSON(t, depth+1, scalars)
		}
		return list
	case 7:
		object := map[string]any{}
		for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "0", "[0, 1]", "items", "", " a", "\n"}), 0, 3, rapid.ID).Draw(t, "keys") {
			object[key] = drawJSON(t, depth+1, scalars)
		}
		return object
	}
	*scalars++
	return [...]func() any{
		func() any { return edgeInts.Draw(t, "int") },
		func() any { return rapid.Float64().Draw(t, "float") },
		func() any { return rapid.Bool().Draw(t, "bool") },
		func() any { return edgeTexts.Draw(t, "text") },
		func() any {
			return rapid.SampledFrom([]json.Number{"1e400", "18446744073709551617", "3.0", "-0", "3.0000000000000000001"}).Draw(t, "number")
		},
	}[kind]()
}

func inferDecls(infer func(map[string][]byte) ([]byte, error), saves map[string][]byte) (*decl.Set, error) {
	text, err := infer(saves)
	if err != nil {
		return nil, err
	}
	return must(decl.Parse(text)), nil
}

// importWhole returns how many scalars came in, and fails if any is then lost.
func importWhole(t failer, data []byte, decls *decl.Set) (scalars int) {
	snap, notes, err := foreign.Import(data, decls, nil)
	if err != nil || slices.ContainsFunc(notes, func(n foreign.Note) bool { return n.Lossy }) {
		t.Fatalf("Import(%s): %v, %v", data, notes, err)
	}
	if _, report := reconcile(t, snap, decls); report.Lossy() {
		t.Fatalf("importing %s loses %v", data, report.Changes)
	}
	for _, v := range snap.All() {
		var plain any
		decoder := json.NewDecoder(bytes.NewReader(must(v.MarshalJSON())))
		decoder.UseNumber()
		if err := decoder.Decode(&plain); err != nil {
			t.Fatalf("%v", err)
		}
		scalars += countScalars(plain)
	}
	return scalars
}

func countScalars(v any) (n int) {
	switch v := v.(type) {
	case nil:
	case []any:
		for _, item := range v {
			n += countScalars(item)
		}
	case map[string]any:
		return countScalars(slices.Collect(maps.Values(v)))
	default:
		return 1
	}
	return n
}

func TestInferredDeclarationsImportWithoutLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saves, want := map[string][]byte{}, map[string]int{}
		for i := range rapid.IntRange(1, 4).Draw(t, "saves") {
			name, scalars := fmt.Sprint(i), 0
			saves[name] = must(json.Marshal(drawJSON(t, 0, &scalars)))
			want[name] = scalars
		}
		infer := foreign.Infer
		if rapid.Bool().Draw(t, "nested") {
			infer = foreign.InferNested
		}
		decls, err := inferDecls(infer, saves)
		if err != nil {
			t.Fatalf("Infer(%s): %v", saves, err)
		}
		for name, data := range saves {
			if got := importWhole(t, data, decls); got != want[name] {
				t.Fatalf("%d of the %d scalars of %s came in", got, want[name], data)
			}
		}
	})
}

func FuzzImport(f *testing.F) {
	addFiles(f, "../testdata/foreign/*.json")
	addFiles(f, "../testdata/foreign/ink/*.json")
	f.Add(must(foreign.Export(rapid.Custom(drawAnySnapshot).Example(1))))
	game := must(decl.Load("../testdata/saves/v3.json"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []foreign.Format{foreign.JSON, foreign.Ink, foreign.Yarn} {
			if snap, _, err := foreign.Import(data, game, &foreign.Options{Format: format, Version: 1}); err == nil {
				must(snap.MarshalBinary())
			} else {
				checkOneLine(t, strings.ReplaceAll(err.Error(), "\n", " "))
			}
		}
		if decls, err := inferDecls(foreign.Infer, map[string][]byte{"save": data}); err == nil {
			importWhole(t, data, decls)
		}
	})
}
