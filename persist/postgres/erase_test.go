//go:build integration && unix

package postgres_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/postgres"
)

func recordOf(t *testing.T, db *postgres.DB, slot string) (found backend.Record) {
	check(db.Read(t.Context(), []string{slot}, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		found = r
		return nil
	}))
	return found
}

func erasing(r backend.Record) []backend.Write {
	w := backend.Write{Expect: r.Stamp, Record: backend.Record{Slot: r.Slot}, Erase: true}
	for _, e := range r.Entries {
		w.Drop = append(w.Drop, e.Number)
	}
	return []backend.Write{w}
}

func TestAnErasedSlotLeavesNoNameAndItsNumbersAreNotUsedAgain(t *testing.T) {
	url := must(server.NewDatabase())
	saves, db := openSaves(t, url), must(postgres.Open(t.Context(), url))
	defer db.Close()
	var used []uint64
	for range 3 {
		for range 4 {
			check(grant(saves.Slot("wren"), 1, ""))
			number := must(saves.Slot("wren").History())[0].Revision
			if slices.Contains(used, number) {
				t.Fatalf("revision %d comes again after %v", number, used)
			}
			used = append(used, number)
		}
		record := recordOf(t, db, "wren")
		check(db.Commit(t.Context(), erasing(record)))
		if err := db.Commit(t.Context(), erasing(record)); !errors.Is(err, backend.ErrConflict) {
			t.Errorf("a stale erasure gave %v", err)
		}
	}
	check(db.Commit(t.Context(), erasing(backend.Record{Slot: "never saved"})))

	var rows []string
	check(newPool(t, url).QueryRow(t.Context(), `SELECT array_agg(encode(slot, 'escape')) FROM (
		SELECT slot FROM carryover_slots UNION ALL SELECT slot FROM carryover_revisions UNION ALL SELECT slot FROM carryover_claims) t`).Scan(&rows))
	if !slices.Equal(rows, []string{""}) {
		t.Errorf("the tables have rows for %q", rows)
	}
}
