//go:build unix

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
	"github.com/carryover-go/carryover/store"
)

type job struct {
	name  string
	setUp func() (do func())
}

func jobs() []job {
	stepped := carryover.Schema[games.Named]{Version: 2,
		Steps: []carryover.Step{{Version: 2, In: "Records[]", Set: map[string]string{"Count": "$Count * 10 + $Stage"}}}}
	return slices.Concat(
		structJobs("units", games.NewArmy),
		structJobs("profile", games.NewProfile),
		structJobs("string keys", games.NewNamed),
		structJobs("int keys", games.NewNumbered),
		structJobs("tiles", games.NewWorld),
		[]job{
			updateJob("load units after a change of shape", games.NewArmy, carryover.Schema[games.LaterArmy]{Version: 2}),
			updateJob("load string keys through a formula", games.NewNamed, stepped),
		},
		storeJobs(200),
		storeJobs(10_000),
		structJobs("units on PostgreSQL", games.NewArmy),
		structJobs("profile on PostgreSQL", games.NewProfile),
	)
}

func path() string { return filepath.Join(*dir, "saves.db") }

func open[T any](schema carryover.Schema[T]) *carryover.Saves[T] {
	if *url != "" {
		return must(carryover.Open(schema, &carryover.Options{Backend: must(postgres.Open(context.Background(), *url))}))
	}
	return must(carryover.Open(schema, &carryover.Options{Path: path()}))
}

func load[T any](slot *carryover.Slot[T]) {
	_, _, err := slot.Load()
	check(err)
}

// played returns a slot with a full history, and a function that saves to it again.
func played[T any](saves *carryover.Saves[T], game *T) (slot *carryover.Slot[T], save func()) {
	slot = saves.Slot("slot")
	_, _, err := slot.LoadOrNew()
	check(err)
	tick := games.Ticker(game)
	save = func() {
		tick()
		check(slot.Save(game))
	}
	for range 6 {
		save()
	}
	return slot, save
}

func structJobs[T any](name string, newGame func(scale float64) *T) []job {
	setUp := func() (*carryover.Slot[T], func()) {
		return played(open(carryover.Schema[T]{Version: 1}), newGame(1/float64(*shrink)))
	}
	return []job{
		{"save " + name, func() func() {
			_, save := setUp()
			return save
		}},
		{"load " + name, func() func() {
			slot, _ := setUp()
			return func() { load(slot) }
		}},
	}
}

func updateJob[Old, New any](name string, newGame func(scale float64) *Old, later carryover.Schema[New]) job {
	return job{name, func() func() {
		saves := open(carryover.Schema[Old]{Version: 1})
		played(saves, newGame(1/float64(*shrink)))
		check(saves.Close())
		slot := open(later).Slot("slot")
		return func() { load(slot) }
	}}
}

// storeJobs save and load a store of declared variables, through package persist.
func storeJobs(n int) []job {
	setUp := func() (save, load func()) {
		work, file := games.NewVariables(n / *shrink), must(persist.Open(path(), nil))
		game := store.New(must(decl.Parse(work.Declarations(false))))
		set := func(name string, v any) { check(game.Set(name, v)) }
		for name, v := range work.Values {
			set(name, v)
		}
		save = func() {
			work.Change(set)
			check(file.Save("slot", game.Snapshot()))
		}
		save()
		return save, func() { must(game.Resume(must(file.Load("slot")))) }
	}
	return []job{
		{fmt.Sprint("save ", n, " variables"), func() func() {
			save, _ := setUp()
			return save
		}},
		{fmt.Sprint("load ", n, " variables"), func() func() {
			_, load := setUp()
			return load
		}},
	}
}
