package boltfile

import (
	"bytes"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist/backend"
)

func recordOf(t testing.TB, f *File, slot string) (found backend.Record) {
	check(t, f.Read(t.Context(), []string{slot}, backend.RecordOnly, func(r backend.Record, _ []byte) error {
		found = r
		return nil
	}))
	return found
}

func TestListPrefix(t *testing.T) {
	f, _ := newFile(t, "ann", "ann/1", "ann/2", "anna/1", "bob/1")
	for _, c := range []struct {
		prefix, after string
		want          []string
	}{
		{"ann/", "", []string{"ann/1", "ann/2"}},
		{"ann", "", []string{"ann", "ann/1", "ann/2", "anna/1"}},
		{"ann", "ann/1", []string{"ann/2", "anna/1"}},
		{"bob", "ann", []string{"bob/1"}},
		{"ann", "b", nil},
		{"c", "", nil},
	} {
		var got []string
		_, err := f.ListPrefix(t.Context(), c.prefix, c.after, backend.RecordOnly, func(r backend.Record, _ []byte) error {
			got = append(got, r.Slot)
			return nil
		})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("prefix %q after %q: got %q and error %v, want %q", c.prefix, c.after, got, err, c.want)
		}
	}
}

// Long names make branch pages, which hold copies of some of them.
func TestEraseLeavesNoName(t *testing.T) {
	var names []string
	for letter := range byte(26) {
		names = append(names, string(bytes.Repeat([]byte{'a' + letter}, 500)))
	}
	f, path := newFile(t, names...)
	for i := 0; i < len(names); i += 2 {
		r := recordOf(t, f, names[i])
		w := backend.Write{Expect: r.Stamp, Record: backend.Record{Slot: r.Slot}, Drop: []uint64{r.Entries[0].Number}, Erase: true}
		check(t, f.Commit(t.Context(), []backend.Write{w}))
		if recordOf(t, f, r.Slot).Stamp != 0 || bytes.Contains(contents(t, path), []byte(r.Slot[:50])) {
			t.Fatalf("slot %d is still named in the file", i)
		}
	}
	check(t, f.Close())
	f, err := Open(path, Options{})
	check(t, err)
	defer f.Close()
	wantSlots(t, f, slices.DeleteFunc(names, func(name string) bool { return (name[0]-'a')%2 == 0 })...)
}

// Parsing a record allocates each note, so allocations count the parses.
func TestReadingEveryRevisionIsLinear(t *testing.T) {
	perRevision := func(pins int) float64 {
		f, _ := newFile(t)
		w := firstSave(t, "a")
		w.Add = slices.Repeat(w.Add, pins)
		w.Record.Entries = slices.Repeat([]backend.Entry{{Version: 1, Kept: true, Note: "a note"}}, pins)
		check(t, f.Commit(t.Context(), []backend.Write{w}))
		return testing.AllocsPerRun(1, func() {
			for _, e := range w.Record.Entries {
				check(t, f.ReadRevision(t.Context(), "a", e.Number, func([]byte) error { return nil }))
			}
		}) / float64(pins)
	}
	if few, many := perRevision(50), perRevision(500); many > 2*few {
		t.Errorf("reading a revision allocates %.0f times among 50, and %.0f times among 500", few, many)
	}
}
