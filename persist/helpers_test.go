package persist_test

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func check(t testing.TB, errs ...error) {
	if err := errors.Join(errs...); err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		if err != nil {
			t.Helper()
			t.Fatal(err)
		}
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantErr(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantText(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one that says %q", err, want)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "saves.db") }

func open(t testing.TB, path string, o *persist.Options) *persist.File {
	t.Helper()
	f := must(persist.Open(path, o))(t)
	t.Cleanup(func() { f.Close() })
	return f
}

// save returns a snapshot that differs for each version and gold. Its size
// varies with gold, from a part of a page to several.
func save(version, gold int) snapshot.Snapshot {
	value, err := coerce.Of(gold)
	if err != nil {
		panic(err)
	}
	snap, err := snapshot.New("lantern", version, map[string]coerce.Value{"gold": value})
	if err != nil {
		panic(err)
	}
	if *nested {
		snap = snap.WithVariables(nestedParty(gold))
	}
	size := []int{0, 300, 1500, 5000}[gold%4]
	return snap.WithLabel("place", "Mill").WithAttachment("map", bytes.Repeat([]byte{byte(gold) | 1}, size))
}

func wantLoad(t testing.TB, f *persist.File, slot string, want snapshot.Snapshot) {
	t.Helper()
	got, err := f.Load(slot)
	if err != nil || !got.Equal(want) {
		gold, _ := got.Get("gold")
		t.Fatalf("slot %q is not as saved: gold %v, error %v", slot, gold.Any(), err)
	}
}

func revisions(t testing.TB, f *persist.File, slot string) (numbers []uint64) {
	t.Helper()
	for _, info := range must(f.History(slot))(t) {
		numbers = append(numbers, info.Revision)
	}
	return numbers
}

func read(t testing.TB, path string) []byte { return must(os.ReadFile(path))(t) }

func write(t testing.TB, path string, data []byte) { check(t, os.WriteFile(path, data, 0o666)) }

func wantBytes(t testing.TB, path string, want []byte) {
	t.Helper()
	if !bytes.Equal(read(t, path), want) {
		t.Fatalf("%s does not hold the bytes it should", path)
	}
}

var nested = flag.Bool("nested", false, "give every save a nested variable, and so format 2")

func nestedParty(gold int) (v snapshot.Variable) {
	type hero struct {
		Name string
		Bag  map[int]*hero
	}
	snap, err := carryover.Schema[struct{ Party []hero }]{Version: 1}.Encode(&struct{ Party []hero }{[]hero{{"Wren", map[int]*hero{gold: {}}}}})
	if err != nil {
		panic(err)
	}
	v.Name = "Party"
	v.Value, _ = snap.Get(v.Name)
	return v
}

var full = flag.Bool("full", false, "stage every fault, not a sample")

// scale chooses the size of a quick run or of a full one.
func scale(quick, all int) int {
	if *full {
		return all
	}
	return quick
}

// noise returns bytes that take their full room, since they cannot be compressed.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}
