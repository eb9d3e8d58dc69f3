package compat_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func fixture(name string) []byte { return must(os.ReadFile("../testdata/saves/" + name)) }

// expected returns what the release that wrote a fixture read back from it.
func expected(name string) (all []revision) {
	check(json.Unmarshal(fixture(name+".expected.json"), &all))
	return all
}

// newestOfEach returns the first revision that is listed for each slot.
func newestOfEach(all []revision) []revision {
	return slices.CompactFunc(slices.Clone(all), func(a, b revision) bool { return a.Slot == b.Slot })
}

func copyOf(t *testing.T, name string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	check(os.WriteFile(path, fixture(name), 0o600))
	return path
}

// An opener gives the options that open one file or database, anew at each call.
type opener func() *carryover.Options

func fileAt(path string) opener {
	return func() *carryover.Options { return &carryover.Options{Path: path} }
}

// revisions verifies the saves and describes all that they hold.
func (open opener) revisions(t *testing.T) []revision {
	t.Helper()
	var file *persist.File
	if options := open(); options.Backend != nil {
		file = must(persist.New(options.Backend, nil))
	} else {
		file = must(persist.Open(options.Path, nil))
	}
	defer file.Close()
	if damage := must(file.Verify()).Damage; len(damage) > 0 {
		t.Errorf("it is damaged: %v", damage)
	}
	return describe(file)
}

func wantRevisions(t *testing.T, got, want []revision) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("there are %d revisions, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("\n got %+v\nwant %+v", got[i], want[i])
		}
	}
}

// checkSavingOver plays on in every slot, for long enough to prune its history.
// The store, labels and attachments must follow, and every pin must stay.
func checkSavingOver(t *testing.T, open opener, before []revision) {
	saves := must(carryover.Open(schemaV2, open()))
	played := map[string]string{}
	for _, old := range newestOfEach(before) {
		slot := saves.Slot(old.Slot)
		game, report, err := slot.Load()
		check(err)
		if gameText(game) != old.Game || report.Repaired || report.MayBeOlder {
			t.Errorf("%q loads as %s, with %+v", old.Slot, gameText(game), report)
		}
		for range 7 {
			game.Copper++
			check(slot.Save(game))
		}
		played[old.Slot] = gameText(game)
	}
	if _, _, err := saves.Slot("deleted").Load(); !errors.Is(err, carryover.ErrNoSlot) {
		t.Errorf("the deleted slot gives %v", err)
	}
	check(saves.Close())

	after := open.revisions(t)
	want := newestOfEach(before)
	for i, got := range newestOfEach(after) {
		if got.Number <= want[i].Number {
			t.Errorf("%q has gone from revision %d to %d", got.Slot, want[i].Number, got.Number)
		}
		want[i].Number, want[i].SavedAt = got.Number, got.SavedAt
		want[i].Version, want[i].Game = 2, played[got.Slot]
	}
	wantRevisions(t, newestOfEach(after), want)
	for _, old := range before {
		isSame := func(r revision) bool { return reflect.DeepEqual(r, old) }
		if old.Pinned && !slices.ContainsFunc(after, isSame) {
			t.Errorf("the pinned revision %d of %q is gone or changed", old.Number, old.Slot)
		}
	}
}

func TestReleasedFilesOpenWholeAndCanBeSavedOver(t *testing.T) {
	for _, name := range []string{"quest.db", "quest-desktop.db", "quest-laptop.db"} {
		t.Run(name, func(t *testing.T) {
			path := copyOf(t, name)
			wantRevisions(t, fileAt(path).revisions(t), expected(name))
			if !bytes.Equal(must(os.ReadFile(path)), fixture(name)) {
				t.Error("reading the file has changed it")
			}
			checkSavingOver(t, fileAt(path), expected(name))
		})
	}
}

func TestAnOlderGameFindsItsOwnSavesInAReleasedFile(t *testing.T) {
	saves := must(carryover.Open(schemaV1, fileAt(copyOf(t, "quest.db"))()))
	defer saves.Close()
	if _, _, err := saves.Slot("veteran").Load(); !errors.Is(err, carryover.ErrNewer) {
		t.Errorf("the updated slot gives %v", err)
	}
	// The revision from before the update still has what the update dropped.
	const pinned = 3
	check(saves.Slot("veteran").Restore(pinned))
	for _, name := range []string{"veteran", "absent"} {
		game, report, err := saves.Slot(name).Load()
		if err != nil || game.Gold != 12 || game.Rumour != "wolves" || len(report.Changes) > 0 {
			t.Errorf("%s gives %+v, %v and %v", name, game, report.Changes, err)
		}
	}
}

func TestMergingReleasedFilesKeepsAllProgress(t *testing.T) {
	for ours, theirs := range map[string]string{"quest-desktop.db": "quest-laptop.db", "quest-laptop.db": "quest-desktop.db"} {
		path := copyOf(t, ours)
		saves := must(carryover.Open(schemaV2, fileAt(path)()))
		must(saves.Merge(copyOf(t, theirs), false))
		check(saves.Close())

		merged := newestOfEach(fileAt(path).revisions(t))
		for _, side := range []string{ours, theirs} {
			for _, old := range newestOfEach(expected(side)) {
				if side == "quest-desktop.db" && old.Slot == "ahead" {
					continue // the laptop played on from this save
				}
				isKept := func(r revision) bool {
					return r.Game == old.Game && (r.Slot == old.Slot || r.Slot == old.Slot+" (conflicted copy)")
				}
				if !slices.ContainsFunc(merged, isKept) {
					t.Errorf("merging into %s has lost the slot %q of %s", ours, old.Slot, side)
				}
			}
		}
	}
}

func TestReleasedStructSnapshotsOpenWhole(t *testing.T) {
	var v1, v2, text snapshot.Snapshot
	check(v1.UnmarshalBinary(fixture("quest-v1.snap")))
	check(v2.UnmarshalBinary(fixture("quest-v2.snap")))
	check(text.UnmarshalText(fixture("quest-v2.txt")))
	got := []revision{describeSnapshot(v1), describeSnapshot(v2), describeSnapshot(text)}
	wantRevisions(t, got, expected("quest-snapshots"))

	// JSON hides the kinds of a union's variants and of the values in an any.
	game, report, err := schemaV2.Decode(v2)
	check(err)
	effects := []effect{poison{3}, nil, &haste{1.5}}
	script := map[string]any{"n": int64(5), "list": []any{2.5, "a", nil, true}}
	if !reflect.DeepEqual(game.Party[0].Effects, effects) || !reflect.DeepEqual(game.Script, script) || len(report.Changes) > 0 {
		t.Errorf("got %#v, with the changes %v", game, report.Changes)
	}
}
