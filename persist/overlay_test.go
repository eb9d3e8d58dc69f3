package persist_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Two copies of a file are saved to separately, and a sync tool writes the
// shorter over the longer without cutting it. The result is sound, and its tail
// holds the other copy's records, with this file's id.
func TestRebuildIgnoresAnotherCopysTail(t *testing.T) {
	ours, theirs := newPath(t), newPath(t)
	f := open(t, ours, nil)
	check(t, f.Save("a", save(1, 1)), f.Close())
	write(t, theirs, read(t, ours))

	f = open(t, theirs, nil)
	check(t, f.Save("padding", save(1, 1).WithAttachment("map", noise(1<<20))))
	many := map[string]snapshot.Snapshot{"a": save(1, 7)}
	for i := range 40 {
		many[fmt.Sprint("theirs", i)] = save(1, 7).WithAttachment("map", noise(50_000))
	}
	check(t, f.SaveAll(many), f.Close())

	f = open(t, ours, nil)
	check(t, f.Save("a", save(1, 2)))
	for range 50 {
		check(t, f.Save("auto", save(1, 4)))
	}
	check(t, f.Save("auto", save(1, 4).WithLabel("place", "Tower")), f.Close())
	mixed := read(t, theirs)
	copy(mixed, read(t, ours))

	for name, rebuild := range map[string]func() error{
		"Compact": func() error { write(t, ours, mixed); return persist.Compact(ours) },
		"Recover": func() error {
			write(t, ours, bytes.ReplaceAll(mixed, []byte("Tower"), []byte("Power")))
			return errOf(persist.Recover(ours))
		},
	} {
		check(t, rebuild())
		f = open(t, ours, nil)
		wantLoad(t, f, "a", save(1, 2))
		if slots := must(f.Slots())(t); !slices.Equal(slots, []string{"a", "auto"}) {
			t.Errorf("after %s the slots are %v", name, slots)
		}
		check(t, f.Close())
	}
}
