package saga_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/cmd/savetool/cli"
	"github.com/carryover-go/carryover/examples/saga"
	"github.com/carryover-go/carryover/savetest"
)

const firstSave = "testdata/releases/v1/player.json"

var want = &saga.Game{
	Settings: saga.Settings{Volume: 0.5, Language: "fr"}, Wallet: saga.Wallet{Copper: 1200}, Deaths: 3,
	Party: []saga.Hero{
		{Name: "Wren", Class: saga.Rogue, Health: 70, Poisoned: true, Items: []saga.Item{{ID: "rope", Count: 2, Weight: 8}}},
		{Name: "Ash", Class: saga.Mage, Health: 40, Asleep: true, Items: []saga.Item{}},
		{Name: "Moth", Class: saga.Rogue, Health: 90, Poisoned: true, Asleep: true, Items: []saga.Item{{ID: "sword", Count: 1, Weight: 30}}},
	},
	Quests:   map[string]saga.Quest{"mine": {ID: "mine", Stage: 4}, "ferry": {ID: "ferry", Stage: 1}},
	Counters: map[string]int{"wolves": 11}, Switches: map[string]bool{"gate": true, "well": false},
	Skills: saga.Skill{Name: "root", Rank: 1, Children: []saga.Skill{
		{Name: "fire", Rank: 2, Children: []saga.Skill{{Name: "spark", Rank: 5, Children: []saga.Skill{}}}},
	}},
}

func TestSaves(t *testing.T) {
	savetest.Check(t, saga.Schema, "testdata/releases",
		savetest.OneOf("Party[].Items[].ID", "sword", "rope", "herb"),
		savetest.Between("Party[].Flags", 0, 3),
		savetest.Expect(3, func(old struct{ Gold int }, now saga.Game) error {
			if now.Wallet.Copper != 100*old.Gold {
				return fmt.Errorf("%d gold became %d copper", old.Gold, now.Wallet.Copper)
			}
			return nil
		}))
}

// play loads the slot in one release, saves it, and returns the game.
func play[T any](t *testing.T, schema carryover.Schema[T], path string) (*T, carryover.Report) {
	t.Helper()
	saves, err := carryover.Open(schema, &carryover.Options{Path: path, LegacyData: func(string) ([]byte, error) { return os.ReadFile(firstSave) }})
	if err != nil {
		t.Fatal(err)
	}
	defer saves.Close()
	slot := saves.Slot("slot1")
	game, report, err := slot.Load()
	if err == nil {
		err = slot.Save(game)
	}
	if err != nil || report.Lossy() {
		t.Fatalf("release %d: %v, with the changes %v", schema.Version, err, report.Changes)
	}
	return game, report
}

func savetool(t *testing.T, schema cli.Schema, status int, args ...string) string {
	t.Helper()
	var out strings.Builder
	if got := cli.Run(schema, args, nil, &out, &out); got != status {
		t.Fatalf("savetool %q: exit status %d\n%s", args, got, &out)
	}
	return out.String()
}

// Each bit of played is a release from the second to the fifth that the player did not skip.
func TestEveryRouteEndsTheSame(t *testing.T) {
	for played := range 16 {
		for _, offline := range []bool{false, true} {
			t.Run(fmt.Sprintf("played %04b, offline %v", played, offline), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "saves.db")
				for i, session := range []func(){
					func() { play(t, release2, path) }, func() { play(t, release3, path) },
					func() { play(t, release4, path) }, func() { play(t, release5, path) },
				} {
					if played>>i&1 == 1 {
						session()
					}
				}
				if offline && played == 0 {
					savetool(t, saga.Schema, 0, "import", path, "slot1", firstSave, "--strict")
				} else if offline {
					savetool(t, saga.Schema, 0, "migrate", path, "--strict")
				}
				game, report := play(t, saga.Schema, path)
				if !reflect.DeepEqual(game, want) {
					t.Errorf("\n got %+v\nwant %+v", game, want)
				}
				if offline != (len(report.Changes) == 0) || report.TakenOver != (played == 0 && !offline) {
					t.Errorf("the report is %+v", report)
				}
			})
		}
	}
}

func TestPlainSavetoolChecksButCannotRunGo(t *testing.T) {
	dir := t.TempDir()
	path, decls := filepath.Join(dir, "saves.db"), filepath.Join(dir, "declarations.json")
	play(t, release5, path)
	if err := os.WriteFile(decls, []byte(savetool(t, saga.Schema, 0, "declarations")), 0o600); err != nil {
		t.Fatal(err)
	}
	savetool(t, nil, 0, "check", "--decl", decls, "--against", "testdata/releases/*/declarations.json")
	if out := savetool(t, nil, 2, "migrate", path, "--decl", decls); !strings.Contains(out, "weigh") || !strings.Contains(out, "cli.Main(schema)") {
		t.Errorf("it printed %s", out)
	}
}
