package bulk_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var update = must(decl.Parse([]byte(`{"version": 2, "variables": [{"name": "gold", "type": "int"}],
	"migrations": [{"version": 2, "set": {"gold": "$gold * 100"}}]}`)))

func save(version, gold int) snapshot.Snapshot {
	return must(snapshot.New("", version, map[string]coerce.Value{"gold": must(coerce.Of(gold))}))
}

func gold(snap snapshot.Snapshot) string {
	v, _ := snap.Get("gold")
	return v.String()
}

func name(i int) string { return fmt.Sprintf("p%05d", i) }

// players is a file of n slots at version 1, each with its number as gold.
func players(t *testing.T, n int) *persist.File {
	saves := must(persist.Open(filepath.Join(t.TempDir(), "s.db"), nil))
	t.Cleanup(func() { saves.Close() })
	snaps := map[string]snapshot.Snapshot{}
	for i := range n {
		snaps[name(i)] = save(1, i)
	}
	must(0, saves.SaveAll(snaps))
	return saves
}

func migrated(saves *persist.File) (n int) {
	for _, info := range must(saves.List()) {
		if info.Version == 2 {
			n++
		}
	}
	return n
}

func want(t *testing.T, got, want bulk.Summary) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEverySlotOnceAndInOrder(t *testing.T) {
	const n = 2500
	saves := players(t, n)
	must(0, saves.Save("q current", save(2, 7)))
	must(0, saves.Save("r newer", save(3, 7)))
	var seen []string
	total := 0
	sum := must(bulk.Migrate(t.Context(), saves, update, &bulk.Options{
		KeepSnapshots: true,
		Start:         func(slots int) { total = slots },
		Each: func(r bulk.Result) {
			if i := len(seen); i < n && (gold(r.Before) != fmt.Sprint(i) || gold(r.After) != fmt.Sprint(i*100) || !r.Written) {
				t.Errorf("got %+v", r)
			} else if i == n+1 && !errors.Is(r.Err, migrate.ErrNewer) {
				t.Errorf("a newer save gives %v", r.Err)
			}
			seen = append(seen, r.Slot)
		},
	}))
	want(t, sum, bulk.Summary{Saves: n + 1, Outdated: n, Written: n, Failed: 1})
	if !slices.Equal(seen, must(saves.Slots())) || total != n+2 {
		t.Errorf("saw %d of %d slots, or out of order", len(seen), total)
	}
	want(t, must(bulk.Migrate(t.Context(), saves, update, nil)), bulk.Summary{Saves: n + 1, Failed: 1})
	if got := gold(must(saves.Load(name(7)))); got != "700" || len(must(saves.History(name(7)))) != 2 {
		t.Errorf("after two runs a slot has %s gold", got)
	}
}

func TestOneRefusalHoldsBackEverySave(t *testing.T) {
	saves := players(t, 50)
	options := &bulk.Options{Check: func(r bulk.Result) error {
		if gold(r.Before) == "49" && gold(r.After) == "4900" {
			return errors.New("too rich")
		}
		return nil
	}}
	want(t, must(bulk.Migrate(t.Context(), saves, update, options)), bulk.Summary{Saves: 50, Outdated: 50, Refused: 1})
	if migrated(saves) != 0 {
		t.Error("a save was written")
	}
	options.SkipSurvey = true
	want(t, must(bulk.Migrate(t.Context(), saves, update, options)), bulk.Summary{Saves: 50, Outdated: 50, Written: 49, Refused: 1})
	if migrated(saves) != 49 {
		t.Error("the refused save was written")
	}
}

func TestNamedSlots(t *testing.T) {
	saves := players(t, 5)
	sum := must(bulk.Migrate(t.Context(), saves, update, &bulk.Options{Slots: []string{name(3), "nobody"}, Each: func(r bulk.Result) {
		if errors.Is(r.Err, persist.ErrNoSlot) != (r.Slot == "nobody") {
			t.Errorf("%s: %v", r.Slot, r.Err)
		}
	}}))
	want(t, sum, bulk.Summary{Saves: 1, Outdated: 1, Written: 1, Failed: 1})
}

func TestStoppedJobCountsWhatItLeft(t *testing.T) {
	const n = 8000
	saves := players(t, n)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	sum, err := bulk.Migrate(ctx, saves, update, &bulk.Options{Each: func(bulk.Result) { stop() }})
	done := migrated(saves)
	if !errors.Is(err, context.Canceled) || done == n {
		t.Errorf("got %v with %d done", err, done)
	}
	want(t, sum, bulk.Summary{Saves: done, Outdated: done, Written: done, NotReached: n - done})
}

func TestABadNameFailsAloneAndABadBackEndStopsTheJob(t *testing.T) {
	saves := players(t, 3)
	options := &bulk.Options{Slots: []string{name(0), name(1), "\xff", name(2)}}
	want(t, must(bulk.Migrate(t.Context(), saves, update, options)), bulk.Summary{Saves: 3, Outdated: 3, Written: 3, Failed: 1})
	must(0, saves.Close())
	if _, err := bulk.Migrate(t.Context(), saves, update, &bulk.Options{Slots: []string{name(0)}}); !errors.Is(err, persist.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
