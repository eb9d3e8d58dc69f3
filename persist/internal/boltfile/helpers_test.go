package boltfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantErr(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// newFile creates a file with one revision in each of the slots.
func newFile(t testing.TB, slots ...string) (f *File, path string) {
	path = filepath.Join(t.TempDir(), "saves.db")
	f, err := Open(path, Options{Create: true})
	check(t, err)
	t.Cleanup(func() { f.Close() })
	for _, slot := range slots {
		check(t, f.Commit(t.Context(), []backend.Write{firstSave(t, slot)}))
	}
	return f, path
}

// firstSave returns the write that gives a new slot one revision.
func firstSave(t testing.TB, slot string) backend.Write {
	snap, err := snapshot.New("lantern", 1, nil)
	check(t, err)
	data, err := snap.WithLabel("slot", slot).MarshalBinary()
	check(t, err)
	return backend.Write{Record: backend.Record{Slot: slot, Entries: []backend.Entry{{Version: 1}}}, Add: [][]byte{data}}
}

func contents(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// wantSlots checks that b has exactly these slots, and that each one is intact.
func wantSlots(t testing.TB, b backend.Backend, want ...string) {
	t.Helper()
	var got []string
	_, err := b.ListPrefix(t.Context(), "", "", backend.Whole, func(r backend.Record, newest []byte) error {
		got = append(got, r.Slot)
		return snapshot.Verify(newest)
	})
	check(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("got the slots %q, want %q", got, want)
	}
}
