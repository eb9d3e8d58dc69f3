package backendtest

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func listsByPrefix(t *testing.T, saves *persist.File) {
	names := []string{"a", "a\x00", "a%", "a/", "a/1", "a/2", "a/\U0010ffff", "a0", "a_", "b", "é", "éa"}
	for _, name := range append(names, "a/deleted") {
		check(t, saves.Save(name, save(1, 1)))
	}
	check(t, saves.Delete("a/deleted"))
	for prefix, want := range map[string][]string{
		"": names, "a": names[:9], "a/": names[3:7], "a%": {"a%"}, "a_": {"a_"}, "a/1": {"a/1"}, "é": names[10:], "c": nil,
	} {
		infos, err := saves.ListPrefix(prefix)
		check(t, err)
		if !slices.EqualFunc(infos, want, func(info persist.Info, name string) bool { return info.Slot == name && info.Err == nil }) {
			t.Fatalf("the prefix %q gives %+v, want %q", prefix, infos, want)
		}
	}
}

func erases(t *testing.T, saves *persist.File) {
	inner := engine.Of(saves)
	for _, name := range []string{"played", "played", "deleted", "other"} {
		check(t, saves.Save(name, save(1, 1)))
	}
	history, err := saves.History("played")
	check(t, errors.Join(err, saves.Delete("deleted")))

	erase := func(name string) error { return inner.Handle(name).Delete(t.Context(), engine.Deletion{Erase: true}) }
	check(t, errors.Join(erase("played"), erase("deleted")))
	wantErr(t, erase("played"), persist.ErrNoSlot)
	var stored []string
	_, err = inner.Backend().ListPrefix(t.Context(), "", "", backend.RecordOnly, func(r backend.Record, _ []byte) error {
		stored = append(stored, r.Slot)
		return nil
	})
	check(t, err)
	if !slices.Equal(stored, []string{"other"}) {
		t.Fatalf("the back end still has the names %q", stored)
	}
	for _, info := range history {
		err := inner.Backend().ReadRevision(t.Context(), "played", info.Revision, func([]byte) error { return nil })
		wantErr(t, err, backend.ErrNoRevision)
	}
	check(t, saves.Save("played", save(1, 2)))
	wantLoad(t, saves, "played", save(1, 2))
}

func updatesTogether(t *testing.T, saves *persist.File) {
	check(t, saves.SaveAll(map[string]snapshot.Snapshot{"a": save(1, 100), "b": save(1, 100)}))
	give := func(names []string, amount int) error {
		return engine.Of(saves).Update(names, func(old []engine.Stored) ([]engine.Changed, error) {
			return []engine.Changed{{Snapshot: save(1, gold(old[0].Snapshot)-amount)}, {Snapshot: save(1, gold(old[1].Snapshot)+amount)}}, nil
		})
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := errors.Join(give([]string{"a", "b"}, 3), give([]string{"b", "a"}, 1)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantErr(t, give([]string{"a", "nobody"}, 1), persist.ErrNoSlot)
	wantSlots(t, saves, map[string]snapshot.Snapshot{"a": save(1, 84), "b": save(1, 116)})
}

func gold(snap snapshot.Snapshot) int {
	v, _ := snap.Get("gold")
	n, _ := coerce.As[int](v)
	return n
}
