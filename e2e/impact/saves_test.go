//go:build integration && linux

package impact

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const (
	report    = "saves/update.html"
	assertion = `$Gold >= old("Gold")`

	markup  = `</script><img src=x onerror="document.title='run'">`
	hoarder = "שחקן 12" // who loses most, and whose name runs from right to left

	declarations = `{"version": 2,
		"types": {"Item": {"fields": [{"name": "ID", "type": "string"}]}},
		"variables": [{"name": "Gold", "type": "int"}, {"name": "Level", "type": "int"}, {"name": "Seed", "type": "int"},
			{"name": "Bag", "type": "list<Item>"}],
		"migrations": [
			{"version": 2, "set": {"Gold": "min($Gold, 3000)", "Level": "max($Level, 5)"}},
			{"version": 2, "in": "Bag[]", "keep": "$ID != 'relic'"},
			{"version": 2, "in": "Bag[]", "keep": "$ID != 'key'"}]}`
)

var longName = strings.Repeat("long", 60) + "tail"

type item struct{ ID string }

type player struct {
	Gold, Level int
	Seed        uint64
	Bag         []item
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// makeSaves returns a folder with the declarations, savetool, and a folder of saves:
// those of so many players, a newer one, a damaged one and a file that is no save.
func makeSaves(t *testing.T, players int) string {
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", dir, "./cmd/savetool").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	check(t, os.Mkdir(filepath.Join(dir, "saves"), 0o777))
	check(t, os.WriteFile(filepath.Join(dir, "next.json"), []byte(declarations), 0o666))

	snaps := map[string]snapshot.Snapshot{}
	for i := range players {
		name := fmt.Sprint("player-", i)
		p := player{Gold: 10 * i, Level: 3 + i%5, Bag: []item{{"rope"}}}
		if i%6 == 0 {
			p.Bag = append(p.Bag, item{"relic"}, item{"relic"})
		}
		if i%10 == 0 {
			p.Bag = append(p.Bag, item{"key"})
		}
		if i%50 == 1 {
			p.Seed = 1<<63 + uint64(i) // too large for its new type
		}
		switch i {
		case 11:
			name = markup
		case 12:
			name, p.Bag = hoarder, slices.Repeat([]item{{"relic"}}, 9)
		case 13:
			name = longName
		}
		snap, err := carryover.Schema[player]{Version: 1}.Encode(&p)
		check(t, err)
		snaps[name] = snap
	}
	snaps["from-the-beta"] = snaps["player-0"].WithVersion(3)
	file, err := persist.Open(filepath.Join(dir, "saves", "players.db"), nil)
	check(t, err)
	check(t, errors.Join(file.SaveAll(snaps), file.Close()))

	data, err := snaps["player-0"].MarshalBinary()
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "saves", "cut.snap"), data[:len(data)-5], 0o666))
	check(t, os.WriteFile(filepath.Join(dir, "saves", "notes.txt"), []byte("Ask about the relics."), 0o666))
	return dir
}

// outcome is one save in savetool's JSON output.
type outcome struct {
	File, Slot     string
	Error, Refusal string
	Changes        []struct {
		Kind, Name, Reason string
		Old, New           any
		Lossy              bool
		Count              int
	}
}

// dryRun writes the page, and returns the JSON output of the same run.
func dryRun(t *testing.T, dir string) []outcome {
	cmd := exec.Command("./savetool", "migrate", "saves", "--decl", "next.json", "--dry-run", "--json", "--assert", assertion, "--report", report)
	cmd.Dir = dir
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 2 { // for the bad files
		t.Fatalf("savetool: %v", err)
	}
	var output struct{ Slots []outcome }
	check(t, json.Unmarshal(out, &output))
	return output.Slots
}

// figures are what the page should say. They are worked out from the JSON output alone.
type figures struct {
	fates   map[string]int
	refused int
	losses  map[string]*loss
}

type loss struct {
	name   string
	saves  map[string]bool
	values int
}

func recount(saves []outcome) figures {
	f := figures{fates: map[string]int{}, losses: map[string]*loss{}}
	for _, save := range saves {
		changed, lost := false, false
		for _, c := range save.Changes {
			old, _ := c.Old.(float64)
			now, _ := c.New.(float64)
			if c.Kind == "computed" && old == now || c.Kind == "converted" {
				continue
			}
			changed = true
			if !c.Lossy && c.Kind != "dropped" && now >= old {
				continue
			}
			lost = true
			cause := c.Name
			if !c.Lossy {
				cause += c.Reason
			}
			if f.losses[cause] == nil {
				f.losses[cause] = &loss{name: c.Name, saves: map[string]bool{}}
			}
			f.losses[cause].saves[save.Slot] = true
			f.losses[cause].values += max(c.Count, 1)
		}

		switch {
		case save.Error != "":
			f.fates["unreadable"]++
		case lost:
			f.fates["losing"]++
		case changed:
			f.fates["changing"]++
		default:
			f.fates["untouched"]++
		}
		if save.Refusal != "" {
			f.refused++
		}
	}
	return f
}
