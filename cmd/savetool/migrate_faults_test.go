//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
)

// update makes a folder with slots saves in s.db, and the declarations v2.json
// under which each fourth loses its luck if luck is "int".
func update(t *testing.T, slots int, luck string) (dir string, v1 *decl.Set) {
	dir = t.TempDir()
	const variables = `"variables": [{"name": "gold", "type": "int"}, {"name": "luck", "type": %q}]`
	v1 = must(decl.Parse(fmt.Appendf(nil, "{"+variables+"}", "float")))
	must(0, generate(filepath.Join(dir, "s.db"), v1, 0, slots))
	writeFile(t, filepath.Join(dir, "v2.json"),
		fmt.Sprintf(`{"version": 2, `+variables+`, "migrations": [{"version": 2, "set": {"gold": "$gold * 100"}}]}`, luck))
	return dir, v1
}

func TestFullDiskCountsTheSlotsNotReached(t *testing.T) {
	const slots = 9000
	dir, _ := update(t, slots, "float")
	path := filepath.Join(dir, "s.db")
	blocks := must(os.Stat(path)).Size()/512 + 1
	cmd := exec.Command("sh", "-c", fmt.Sprintf("ulimit -f %d; savetool migrate s.db --decl v2.json", blocks))
	cmd.Dir = dir
	out, err := cmd.Output()
	done := migratedSlots(t, path)
	want := fmt.Sprintf("%d saves: %d migrated 0 already current 0 with a loss %d not reached.", slots, done, slots-done)
	if exitStatus(err) != 2 || done == slots || !strings.Contains(strings.ReplaceAll(string(out), ",", ""), want) {
		t.Errorf("got %v and\n%swant %s", err, out, want)
	}
}

func TestStrictWritesNoFileThatItsSurveyCouldNotRead(t *testing.T) {
	dir, v1 := update(t, 4, "int")
	must(0, generate(filepath.Join(dir, "clean.db"), v1, 0, 3))
	game := must(persist.Open(filepath.Join(dir, "s.db"), nil))
	// The game quits after the survey's wait of a second, and before a second wait would end.
	time.AfterFunc(1600*time.Millisecond, func() { must(0, game.Close()) })
	cmd := exec.Command("savetool", "migrate", "clean.db", "s.db", "--strict", "--decl", "v2.json")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	must(0, must(persist.Open(filepath.Join(dir, "s.db"), &persist.Options{LockTimeout: time.Minute})).Close())
	// On a slow machine the survey may see the loss after all, and then nothing is written.
	wantClean := map[int]int{1: 0, 2: 3}[exitStatus(err)]
	if err == nil || migratedSlots(t, filepath.Join(dir, "s.db")) != 0 || migratedSlots(t, filepath.Join(dir, "clean.db")) != wantClean {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestStoppedCopySaysHowToFinishIt(t *testing.T) {
	const slots, advice = 6000, `migrate "copy.db" itself, without --out`
	dir, _ := update(t, slots, "float")
	var stderr strings.Builder
	cmd := exec.Command("savetool", "migrate", "s.db", "--out", "copy.db", "--json", "--decl", "v2.json")
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	must(stdout.Read(make([]byte, 1)))
	must(0, cmd.Process.Signal(os.Interrupt))
	must(io.ReadAll(stdout))
	if err := cmd.Wait(); exitStatus(err) != 2 || !strings.Contains(stderr.String(), advice) {
		t.Errorf("got %v and %q", err, &stderr)
	}
	again := exec.Command("savetool", cmd.Args[1:]...)
	again.Dir = dir
	if out, _ := again.CombinedOutput(); !strings.Contains(string(out), advice) {
		t.Errorf("the same command again says %q", out)
	}
	savetool(t, dir, 0, "migrate", "copy.db", "--decl", "v2.json")
	if done := migratedSlots(t, filepath.Join(dir, "copy.db")); done != slots {
		t.Errorf("the advice leaves %d of %d done", done, slots)
	}
}

// A "Continue" button goes by these times.
func TestMigratingKeepsTheTimeOfSaving(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "v2.json"), `{"version": 2, "variables": []}`)
	savetool(t, dir, 0, "init")
	savetool(t, dir, 0, "new", "s.db", "zeta")
	savetool(t, dir, 0, "new", "s.db", "alpha")
	list := func() []persist.Info {
		saves := must(persist.Open(filepath.Join(dir, "s.db"), nil))
		defer saves.Close()
		return must(saves.List())
	}
	before := list()
	savetool(t, dir, 0, "migrate", "s.db", "--decl", "v2.json")
	for i, info := range list() {
		if info.Version != 2 || !info.SavedAt.Equal(before[i].SavedAt) {
			t.Errorf("%+v became %+v", before[i], info)
		}
	}
}
