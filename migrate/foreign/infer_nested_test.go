package foreign_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
)

// bigSave is a list of typed entries whose values differ in kind, beside a map of ids.
func bigSave(seed uint64) []byte {
	r := rand.New(rand.NewPCG(seed, 0))
	var entries []any
	levels := map[string]any{}
	for range 2000 + r.IntN(200) {
		var scores []any
		for range r.IntN(24) {
			scores = append(scores, map[string]any{"score": r.IntN(9999), "time": r.Float64()})
		}
		entries = append(entries, map[string]any{"key": fmt.Sprint("k", r.IntN(1e6)), "value": []any{scores, r.IntN(9), "text"}[r.IntN(3)]})
		levels[fmt.Sprint("level_", r.IntN(1e6))] = map[string]any{"stars": r.IntN(4), "won": r.IntN(2) == 0, "best": r.Float64()}
	}
	data, _ := json.Marshal(map[string]any{"entries": entries, "levels": levels})
	return data
}

func TestOneBigSaveInfersAFewDeclarationsThatHoldAnother(t *testing.T) {
	text, err := foreign.InferNested(map[string][]byte{"a.json": bigSave(1)})
	if err != nil {
		t.Fatal(err)
	}
	decls, err := decl.Parse(text)
	if err != nil || len(text) > 1000 {
		t.Fatalf("%v in %.2000s", err, text)
	}
	for seed := range uint64(3) {
		snap, notes, err := foreign.Import(bigSave(seed), decls, nil)
		if err != nil || len(notes) > 0 {
			t.Fatalf("%v, and the notes %.500s", err, fmt.Sprint(notes))
		}
		snap, report, err := migrate.Reconcile(snap, decls)
		if err != nil || len(report.Changes) > 0 {
			t.Fatalf("%v, and the changes %.500s", err, fmt.Sprint(report.Changes))
		}
		var got any
		data, _ := json.Marshal(maps.Collect(snap.All()))
		if err := json.Unmarshal(data, &got); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(got); string(again) != string(bigSave(seed)) {
			t.Errorf("save %d came back as %.500s", seed, again)
		}
	}
}
