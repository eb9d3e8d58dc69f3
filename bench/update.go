package main

import (
	"log"
	"path/filepath"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
)

// update measures a load that has work to do, and the stall of an autosave. The
// peers load an unchanged save, since they have no way to migrate one.
func (r *run) update() {
	army := games.NewArmy(1 / float64(r.shrink))
	heading("Load after an update", "Carryover", "encoding/json, no update", "gob, no update")
	changed := loadUpdated(r, "units: a field of each item added, dropped, retyped", army, carryover.Schema[games.LaterArmy]{Version: 2})
	r.faster("Load of the units after an update, against JSON", changed[atJSON], changed[ours])
	r.faster("the same against gob", changed[atGob], changed[ours])

	stepped := carryover.Schema[games.Named]{Version: 2,
		Steps: []carryover.Step{{Version: 2, In: "Records[]", Set: map[string]string{"Count": "$Count * 10 + $Stage"}}}}
	medium := loadUpdated(r, "a formula over 10,000 records", games.NewNamed(1/float64(r.shrink)), stepped)
	large := loadUpdated(r, "a formula over 100,000 records", games.NewNamed(10/float64(r.shrink)), stepped)
	r.faster("Load with a step over 10,000 records, against JSON", medium[atJSON], medium[ours])
	r.scales("its time for ten times the records", large[ours], medium[ours])

	dir := r.newDir()
	file := openStruct(filepath.Join(dir, "saves.db"), carryover.Schema[games.Army]{Version: 1})
	defer file.Close()
	slot := file.Slot("slot")
	times := r.race(
		after(games.Ticker(army), stall(func() <-chan error { return slot.SaveAsync(army) })),
		after(games.Ticker(army), timed(func() { saveWith(codecs[0], filepath.Join(dir, "save.json"), army) })))
	r.faster("Stall of `SaveAsync` on the units, against the JSON save", times[atJSON], times[ours])
}

// stall counts the time until an asynchronous save returns, and then waits for it.
func stall(start func() <-chan error) contender {
	return func() time.Duration {
		var done <-chan error
		took := timed(func() { done = start() })()
		check(<-done)
		return took
	}
}

func loadUpdated[Old, New any](r *run, name string, game *Old, schema carryover.Schema[New]) []time.Duration {
	path := filepath.Join(r.newDir(), "saves.db")
	before := openStruct(path, carryover.Schema[Old]{Version: 1})
	check(before.Slot("slot").Save(game))
	check(before.Close())
	file := openStruct(path, schema)
	defer file.Close()
	contenders := []contender{timed(func() {
		if _, report, err := file.Slot("slot").Load(); err != nil || len(report.Changes) == 0 {
			log.Panicf("%s changed nothing: %v", name, err)
		}
	})}
	for _, c := range codecs[:atGob] {
		path := filepath.Join(r.newDir(), "save")
		saveWith(c, path, game)
		contenders = append(contenders, timed(func() { loadWith[Old](c, path) }))
	}
	times := r.race(contenders...)
	row(name, times...)
	return times
}
