package compat_test

// This is the program that wrote testdata/saves/quest*, kept to say what they
// hold. It ran once, beside game_test.go in a checkout of 84a02e5, with OUT naming
// a folder. The fixtures are never written again.

import (
	"encoding/json"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
)

// clock moves on by five hours at each reading, so that history by time is kept.
type clock struct{ now time.Time }

func (c *clock) Now() time.Time {
	c.now = c.now.Add(5 * time.Hour)
	return c.now
}

var sharedClock = &clock{time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}

// where gives the options that open one place, anew at each call.
type where func() *carryover.Options

func inFile(path string) where {
	return func() *carryover.Options {
		return &carryover.Options{Path: path, Persist: persist.Options{Clock: sharedClock}}
	}
}

func (w where) file() *persist.File {
	o := w()
	if o.Backend != nil {
		return must(persist.New(o.Backend, &o.Persist))
	}
	return must(persist.Open(o.Path, &o.Persist))
}

func party() []unit {
	return []unit{
		{Name: "Zoë", Class: 1, Effects: []effect{poison{3}, nil, &haste{1.5}}, Pet: &unit{Name: "Moth"}},
		{Name: "Bram", Effects: []effect{}},
	}
}

func richGame() *quest {
	return &quest{
		Copper: 7, Party: party(), Best: 3, Camps: map[int]place{-1: {1, 2}, 40: {3, -4}},
		Began: time.Date(2026, 3, 4, 5, 6, 7, 8, time.UTC), Seed: []byte{0, 0xff}, Score: new(big.Int).Lsh(big.NewInt(1), 100),
		Script: map[string]any{"n": 5, "list": []any{2.5, "a", nil, true}}, Raw: json.RawMessage(`{"a":1}`),
	}
}

// launch opens the game once, and changes and saves each named slot in turn.
func launch(w where, change func(*quest), names ...string) {
	saves := must(carryover.Open(schemaV2, w()))
	for _, name := range names {
		slot := saves.Slot(name)
		game, report, err := slot.LoadOrNew()
		check(err)
		if report.New {
			game = richGame()
		}
		change(game)
		check(slot.Save(game))
	}
	check(saves.Close())
}

func earn(n int) func(*quest) { return func(g *quest) { g.Copper += n } }

func play(w where, other string) {
	first := must(carryover.Open(schemaV1, w()))
	for _, name := range []string{"veteran", "absent"} {
		slot := first.Slot(name)
		slot.SetLabel("place", "The Mill")
		slot.SetAttachment("thumbnail", []byte("\x89PNG\x00\xff"))
		check(slot.Store().Set("met_the_miller", true))
		for gold := range 3 {
			check(slot.Save(&questV1{Gold: 10 + gold, Party: party(), Rumour: "wolves"}))
		}
	}
	check(first.Close())
	for range 30 {
		launch(w, earn(1), "veteran")
	}
	launch(w, earn(1), "pinned", "restored", "restored", "restored", "deleted", "deleted", "reborn", "diverged", "combined", "名前/\x00 two")

	file := w.file()
	check(file.Pin("pinned", must(file.History("pinned"))[0].Revision, "before the refund"))
	must(file.Restore("restored", must(file.History("restored"))[2].Revision))
	check(file.Delete("deleted"))
	check(file.Delete("reborn"))
	copied := inFile(other).file()
	must(copied.Merge(file, nil))
	check(copied.Close())
	check(file.Close())
	launch(w, earn(2), "reborn", "pinned", "pinned", "pinned", "pinned", "pinned", "pinned", "pinned")

	merge := func(values bool) {
		saves := must(carryover.Open(schemaV2, w()))
		must(saves.Merge(other, values))
		check(saves.Close())
	}
	launch(w, earn(10), "combined")
	launch(inFile(other), func(g *quest) { g.Best = 8 }, "combined", "taken")
	merge(true)
	launch(w, earn(10), "diverged")
	launch(inFile(other), earn(20), "diverged")
	merge(false)
}

func TestWrite(t *testing.T) {
	out := func(name string) string { return filepath.Join(os.Getenv("OUT"), name) }
	write := func(name string, data []byte) { check(os.WriteFile(out(name), data, 0o644)) }
	expect := func(name string, all []revision) {
		text := "["
		for _, r := range all {
			text += "\n" + string(must(json.Marshal(r))) + ","
		}
		write(name+".expected.json", []byte(text[:len(text)-1]+"\n]\n"))
	}
	expectAll := func(name string, w where) {
		file := w.file()
		expect(name, describe(file))
		check(file.Close())
	}

	play(inFile(out("quest.db")), filepath.Join(t.TempDir(), "other.db"))
	expectAll("quest.db", inFile(out("quest.db")))

	// Two devices that were never merged. In "hidden", both began from a copy made
	// while the game was open, and each side then saved something else.
	desktop, laptop := inFile(out("quest-desktop.db")), inFile(out("quest-laptop.db"))
	saves := must(carryover.Open(schemaV2, desktop()))
	for _, name := range []string{"same", "ahead", "diverged", "hidden"} {
		check(saves.Slot(name).Save(richGame()))
	}
	write("quest-laptop.db", must(os.ReadFile(out("quest-desktop.db"))))
	later := richGame()
	later.Copper = 1000
	check(saves.Slot("hidden").Save(later))
	check(saves.Close())
	launch(desktop, earn(10), "diverged")
	launch(laptop, earn(20), "hidden", "ahead", "diverged", "only here")
	expectAll("quest-desktop.db", desktop)
	expectAll("quest-laptop.db", laptop)

	v1, v2 := must(schemaV1.Encode(&questV1{Gold: 5, Party: party()})), must(schemaV2.Encode(richGame()))
	write("quest-v1.snap", must(v1.MarshalBinary()))
	write("quest-v2.snap", must(v2.MarshalBinary()))
	write("quest-v2.txt", must(v2.MarshalText()))
	expect("quest-snapshots", []revision{describeSnapshot(v1), describeSnapshot(v2), describeSnapshot(v2)})

	server := must(pgtest.Start(""))
	defer server.Stop()
	url := must(server.NewDatabase())
	database := func() *carryover.Options {
		return &carryover.Options{Backend: must(postgres.Open(t.Context(), url)), Persist: persist.Options{Clock: sharedClock}}
	}
	play(database, filepath.Join(t.TempDir(), "other.db"))
	expectAll("quest.sql", database)
	write("quest.sql", must(exec.Command("pg_dump", "--no-owner", url).Output()))
}
