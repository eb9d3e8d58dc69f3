package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const fixtures = "../../testdata/saves"

// expectation is one revision of a fixture. Its snapshots are exports.
type expectation struct {
	Slot     string
	Revision uint64
	Pinned   bool
	Stored   json.RawMessage
	Migrated json.RawMessage // to v3.json
	Changes  []string
}

func (e expectation) check(t *testing.T, snap snapshot.Snapshot) {
	t.Helper()
	decls := must(decl.Load(fixtures + "/v3.json"))
	migrated, report, err := migrate.Reconcile(snap, decls)
	if err != nil {
		t.Fatal(err)
	}
	for got, export := range map[*snapshot.Snapshot][]byte{&snap: e.Stored, &migrated: e.Migrated} {
		if want, _, err := foreign.Import(export, decls, nil); err != nil || !got.Equal(want) {
			t.Errorf("revision %d: %v\ngot %swant %s", e.Revision, err, must(foreign.Export(*got)), export)
		}
	}
	var changes []string
	for _, c := range report.Changes {
		changes = append(changes, string(c.Kind)+" "+c.Name+map[bool]string{true: " !"}[c.Lossy])
	}
	if !slices.Equal(changes, e.Changes) {
		t.Errorf("revision %d: got %q, want %q", e.Revision, changes, e.Changes)
	}
}

func expectations(t *testing.T, name string) (all []expectation) {
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(fixtures, name+".expected.json"))), &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestReleasedFixturesAreUnchanged(t *testing.T) {
	var sums strings.Builder
	for _, entry := range must(os.ReadDir(fixtures)) {
		if name := entry.Name(); name != "SHA256SUMS" && !strings.HasPrefix(name, ".") {
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(fixtures, name)))), name)
		}
	}
	if sums.String() != string(must(os.ReadFile(fixtures+"/SHA256SUMS"))) {
		t.Errorf("released fixtures are never changed, and a new one needs its line in SHA256SUMS; they are now\n%s", &sums)
	}
}

func TestReleasedSaveFilesOpenWhole(t *testing.T) {
	for _, name := range []string{"v1.db", "v2.db", "v3.db"} {
		t.Run(name, func(t *testing.T) {
			dir, want := t.TempDir(), expectations(t, name)
			writeFile(t, filepath.Join(dir, name), string(must(os.ReadFile(filepath.Join(fixtures, name)))))
			saves := must(persist.Open(filepath.Join(dir, name), &persist.Options{MustExist: true}))
			var infos []persist.Info
			for _, slot := range must(saves.List()) {
				infos = append(infos, must(saves.History(slot.Slot))...)
			}
			if !slices.EqualFunc(infos, want, func(i persist.Info, e expectation) bool {
				return i.Slot == e.Slot && i.Revision == e.Revision && i.Pinned == e.Pinned && i.SavedAt.Year() == 2026
			}) {
				t.Fatalf("it holds %v", infos)
			}
			for _, e := range want {
				e.check(t, must(saves.LoadRevision(e.Slot, e.Revision)))
			}
			if err := saves.Close(); err != nil {
				t.Fatal(err)
			}
			// It can still be written to.
			savetool(t, dir, 0, "set", name, "slot1", "copper", "1", "--decl", must(filepath.Abs(fixtures+"/v3.json")))
			savetool(t, dir, 0, "verify", name)
		})
	}
}

func TestReleasedSnapshotOpensWhole(t *testing.T) {
	var snap snapshot.Snapshot
	data := must(os.ReadFile(fixtures + "/v1.snap"))
	if err := snap.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	expectations(t, "v1.db")[0].check(t, snap)
	// Another fingerprint would pin a revision in every player's file.
	again := must(snap.MarshalBinary())
	if must(snapshot.ReadHeader(again)).Fingerprint != must(snapshot.ReadHeader(data)).Fingerprint {
		t.Error("the same snapshot now has another fingerprint")
	}
	if !bytes.HasSuffix(again, data[bytes.Index(data, []byte("\xa5empty")):]) {
		t.Error("the same variables now give other bytes")
	}
}
