package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/carryover-go/carryover/persist"
)

func (r *run) openSaves() (saves *persist.File, path string) {
	path = filepath.Join(r.newDir(), "saves.db")
	return must(persist.Open(path, nil)), path
}

// after runs an untimed step before each turn.
func after(prepare func(), c contender) contender {
	return func() time.Duration {
		prepare()
		return c()
	}
}

func (w *work) saving(saves *persist.File) contender {
	return after(w.play, timed(func() { check(saves.Save("slot", w.game.Snapshot())) }))
}

func (r *run) save() {
	heading("Save", "Carryover", "JSON file", "gob file", "msgpack file", "SQLite, one blob",
		"*SQLite, changed rows*", "*Write and sync*", "*First save after a load*", "*Stall of `SaveAsync`*")
	small, medium, large := r.saveAt(200), r.saveAt(10_000), r.saveAt(100_000)
	r.faster("`Snapshot` + `Save`, 10,000 variables, against JSON", medium[1], medium[0])
	r.faster("the same against the best peer", slices.Min(medium[1:5]), medium[0])
	r.faster("100,000 variables, against the best peer", slices.Min(large[1:5]), large[0])
	r.faster("200 variables, against the best file", slices.Min(small[1:4]), small[0])
	r.faster("Stall of `Snapshot` + `SaveAsync`, 10,000, against the JSON save", medium[1], medium[8])
	r.scales("Save time for ten times the variables", large[0], medium[0])
}

func (r *run) saveAt(n int) []time.Duration {
	w := newWork(n / r.shrink)
	saves, _ := r.openSaves()
	defer saves.Close()
	contenders := []contender{w.saving(saves)}
	for _, p := range r.peers() {
		contenders = append(contenders, after(
			func() { w.Change(func(name string, v any) { w.Values[name] = v }) },
			timed(func() { p.save(w.Values) })))
	}

	writeRows, changed := rowsWriter(r.newDir()), map[string]any{}
	writeRows(w.Values)
	data, floor := must(w.game.Snapshot().MarshalBinary()), must(os.Create(filepath.Join(r.newDir(), "floor")))
	defer floor.Close()
	times := r.race(append(contenders,
		after(func() { clear(changed); w.Change(func(name string, v any) { changed[name] = v }) }, timed(func() { writeRows(changed) })),
		timed(func() { must(floor.WriteAt(data, 0)); check(floor.Sync()) }),
		after(func() { must(w.game.Resume(must(saves.Load("slot")))) }, w.saving(saves)),
		after(w.play, stall(func() <-chan error { return saves.SaveAsync("slot", w.game.Snapshot()) })))...)
	row(fmt.Sprintf("%d variables, %d KB", len(w.Names), len(data)/1000), times...)
	return times
}

func (r *run) growth() {
	w := newWork(200)
	saves, path := r.openSaves()
	defer saves.Close()
	var sizes []int64
	for i := 1; i <= 10_000/r.shrink; i++ {
		if w.saving(saves)(); i%(5_000/r.shrink) == 0 {
			sizes = append(sizes, must(os.Stat(path)).Size()>>10)
		}
	}
	r.note("File after 5,000 and after 10,000 saves to one slot", fmt.Sprintf("%d KiB, %d KiB", sizes[0], sizes[1]))
}
