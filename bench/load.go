package main

import (
	"fmt"
	"log"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/store"
)

func (r *run) load() {
	heading("Load", "Carryover", "JSON file", "gob file", "msgpack file", "SQLite, one blob", "Carryover, 5% changed", "*With `Open` and `Close`*")
	r.loadAt(200)
	medium, large := r.loadAt(10_000), r.loadAt(100_000)
	r.faster("`Load` + `Resume`, 10,000 variables, against JSON", medium[1], medium[0])
	r.faster("the same against the best peer", slices.Min(medium[1:5]), medium[0])
	r.faster("with 5% added, removed or retyped, against JSON", medium[1], medium[5])
	r.scales("Load time for ten times the variables", large[0], medium[0])
}

func (r *run) loadAt(n int) []time.Duration {
	w := newWork(n / r.shrink)
	saves, path := r.openSaves()
	check(saves.Save("slot", w.game.Snapshot()))
	check(saves.Close())
	open := func() *persist.File { return must(persist.Open(path, &persist.Options{ReadOnly: true})) }
	saves = open()
	defer saves.Close()
	resume := func(game *store.Store, saves *persist.File) { must(game.Resume(must(saves.Load("slot")))) }

	contenders := []contender{timed(func() { resume(w.game, saves) })}
	for _, p := range r.peers() {
		p.save(w.Values)
		contenders = append(contenders, timed(func() {
			if got := len(p.load()); got != len(w.Values) {
				log.Panicf("%s loaded %d variables", p.name, got)
			}
		}))
	}
	updated := store.New(must(decl.Parse(w.Declarations(true))))
	times := r.race(append(contenders,
		timed(func() { resume(updated, saves) }),
		timed(func() { saves := open(); resume(w.game, saves); check(saves.Close()) }))...)
	row(fmt.Sprintf("%d variables", len(w.Names)), times...)
	return times
}

func (r *run) handle() {
	const calls = 100_000
	w := newWork(10_000 / r.shrink)
	named := func(t string) string { return w.Names[slices.Index(w.Types, t)] }
	intName, textName := named("int"), named("string")
	number, text := must(store.Bind[int64](w.game, intName)), must(store.Bind[string](w.game, textName))
	var mu sync.RWMutex
	var sum int64
	times := r.race(
		timed(func() {
			for range calls {
				sum += number.Get()
			}
		}),
		timed(func() {
			for range calls {
				sum += int64(len(text.Get()))
			}
		}),
		timed(func() {
			for range calls {
				mu.RLock()
				sum += w.Values[intName].(int64)
				mu.RUnlock()
			}
		}),
		timed(func() {
			for i := range int64(calls) {
				check(number.Set(i))
			}
		}))
	heading("Handle", "int `Get`", "string `Get`", "Map behind an `RWMutex`", "int `Set`")
	cells := []string{"one call"}
	for _, d := range times {
		cells = append(cells, fmt.Sprintf("%.1f ns", float64(d)/calls))
	}
	fmt.Println(line(cells...))
	allocations := testing.AllocsPerRun(1000, func() {
		check(number.Set(number.Get() + 1))
		check(text.Set(text.Get()))
	})
	r.faster("A handle's `Get`, against a map behind an `RWMutex`", times[2], max(times[0], times[1]))
	r.note("Allocations in a scalar handle's `Get` and `Set`", fmt.Sprint(allocations))
}
