//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
)

func TestStoppedMigrationIsFinishedByTheNext(t *testing.T) {
	const slots = 6000
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		dir := t.TempDir()
		path := filepath.Join(dir, "s.db")
		variables := `"variables": [{"name": "gold", "type": "int"}, {"name": "luck", "type": "float"}]`
		if err := generate(path, must(decl.Parse([]byte("{"+variables+"}"))), 0, slots); err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(dir, "v2.json"), `{"version": 2, `+variables+`, "migrations": [{"version": 2, "set": {"gold": "$gold * 100"}}]}`)

		// Output shows that a batch is on disk, and the full pipe then holds the job mid-way.
		cmd := exec.Command("savetool", "migrate", path, "--json", "--decl", filepath.Join(dir, "v2.json"))
		stdout := must(cmd.StdoutPipe())
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		first := make([]byte, 1)
		must(stdout.Read(first))
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		out := slices.Concat(first, must(io.ReadAll(stdout)))
		err, done := cmd.Wait(), migratedSlots(t, path)
		if done == 0 || done == slots {
			t.Errorf("%v came with %d of %d slots done, so it shows nothing", signal, done, slots)
		}
		var doc struct{ Slots []struct{ Written bool } }
		if signal == os.Interrupt && (exitStatus(err) != 2 || json.Unmarshal(out, &doc) != nil || len(doc.Slots) != done) {
			t.Errorf("after Ctrl-C: %v, with %d slots reported and %d done", err, len(doc.Slots), done)
		}

		savetool(t, dir, 0, "migrate", path, "--decl", "v2.json")
		if done := migratedSlots(t, path); done != slots {
			t.Errorf("after %v a second run leaves %d of %d done", signal, done, slots)
		}
	}
}

// migratedSlots checks that each slot is untouched, or migrated once with its old revision kept.
func migratedSlots(t *testing.T, path string) (done int) {
	saves := must(persist.Open(path, &persist.Options{ReadOnly: true}))
	defer saves.Close()
	for _, info := range must(saves.List()) {
		gold, _ := must(saves.Load(info.Slot)).Get("gold")
		want := info.Slot[1:]
		if info.Version == 2 {
			if done++; want != "0" {
				want += "00"
			}
		}
		if fmt.Sprint(gold) != want || len(must(saves.History(info.Slot))) != info.Version {
			t.Fatalf("%s at version %d has %v gold", info.Slot, info.Version, gold)
		}
	}
	return done
}

func TestStoppedConsoleSaysWhatItDiscards(t *testing.T) {
	dir := t.TempDir()
	savetool(t, dir, 0, "init")
	savetool(t, dir, 0, "new", "s.db", "a")
	for _, closeOutput := range []bool{false, true} {
		var stderr strings.Builder
		cmd := exec.Command("savetool", "console", "s.db", "a")
		cmd.Dir, cmd.Stderr = dir, &stderr
		stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
		must(0, cmd.Start())
		must(io.WriteString(stdin, "cvar_set('gold', 1)\n$gold\n"))
		must(stdout.Read(make([]byte, 1)))
		if closeOutput {
			must(0, stdout.Close())
			must(io.WriteString(stdin, "$gold\n"))
		} else {
			must(0, cmd.Process.Signal(os.Interrupt))
		}
		if err := cmd.Wait(); exitStatus(err) != 2 || !strings.Contains(stderr.String(), "changes to gold were discarded") {
			t.Errorf("%v, with %q", err, &stderr)
		}
	}
}
