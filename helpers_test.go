package carryover_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/migrate"
)

// must is for calls that fail only if the test itself is wrong.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "saves.db") }

func open[T any](t *testing.T, schema carryover.Schema[T], options carryover.Options) *carryover.Saves[T] {
	t.Helper()
	saves, err := carryover.Open(schema, &options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = saves.Close() }) // the test may have closed it
	return saves
}

func openNew[T any](t *testing.T, schema carryover.Schema[T]) *carryover.Saves[T] {
	t.Helper()
	return open(t, schema, carryover.Options{Path: newPath(t)})
}

func load[T any](t *testing.T, slot *carryover.Slot[T]) (*T, carryover.Report) {
	t.Helper()
	game, report, err := slot.LoadOrNew()
	if err != nil {
		t.Fatal(err)
	}
	return game, report
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func wantText(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q in it", err, text)
		}
	}
}

// rows gives each change as its kind and place, with ! for a loss.
func rows(changes []migrate.Change) string {
	var all []string
	for _, c := range changes {
		all = append(all, string(c.Kind)+" "+c.Where()+map[bool]string{true: "!"}[c.Lossy])
	}
	return strings.Join(all, ", ")
}
