package carryover_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// The files named shapes.* hold fullGame in format 2.
func fixture(name string) []byte { return must(os.ReadFile("testdata/saves/shapes." + name)) }

func TestReleasedNestedFileOpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saves.db")
	check(os.WriteFile(path, fixture("db"), 0o600))
	saves := must(carryover.Open(everySchema, &carryover.Options{Path: path}))
	defer saves.Close()
	slot := saves.Slot("slot1")
	game, report := load(t, slot)
	if !reflect.DeepEqual(game, fullGame()) || len(report.Changes) > 0 || report.Repaired {
		t.Errorf("got %+v and %+v", game, report)
	}
	wantEqual(t, slot.Label("place")+string(slot.Attachment("thumbnail")), "The Mill\x00\xff")
	var history string
	for _, info := range must(slot.History()) {
		history += fmt.Sprintln(info.Revision, info.Kept, info.Note)
	}
	wantEqual(t, history, "2 false \n1 true the start\n")
	_, _, err := saves.Slot("deleted").Load()
	wantEqual(t, errors.Is(err, carryover.ErrNoSlot), true)
	game.Small++
	check(slot.Save(game))
}

func TestReleasedNestedSnapshotAndExportOpenWhole(t *testing.T) {
	var snap snapshot.Snapshot
	check(snap.UnmarshalBinary(fixture("snap")))
	imported, _, err := foreign.Import(fixture("export.json"), must(decl.Parse(fixture("json"))), nil)
	wantEqual(t, err == nil && imported.Equal(snap), true)
	// Another fingerprint would pin a revision in every player's file.
	today, released := must(must(everySchema.Encode(fullGame())).MarshalBinary()), fixture("snap")
	wantEqual(t, must(snapshot.ReadHeader(today)).Fingerprint, must(snapshot.ReadHeader(released)).Fingerprint)
	wantEqual(t, bytes.HasSuffix(today, released[bytes.Index(released, []byte("\xa5empty")):]), true)
}
