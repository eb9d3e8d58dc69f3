package carryover_test

import (
	"errors"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
)

type volume struct{ Music, Effects int }

var volumes = carryover.Schema[volume]{Game: "lantern", Name: "settings", Version: 1}

// borrowed is a back end that outlives the saves that use it.
type borrowed struct{ backend.Backend }

func (borrowed) Close() error { return nil }

func sharedBackend(t *testing.T) backend.Backend {
	b := fileBackend(newPath(t))
	t.Cleanup(func() { check(b.Close()) })
	return borrowed{b}
}

func listed[T any](saves *carryover.Saves[T]) (slots []string) {
	for _, info := range must(saves.List()) {
		slots = append(slots, info.Slot)
	}
	return slots
}

func TestTwoSchemasShareABackEnd(t *testing.T) {
	options := carryover.Options{Backend: sharedBackend(t)}
	challenges := purses
	challenges.Name = "challenge"
	players, settings, sameType := open(t, purses, options), open(t, volumes, options), open(t, challenges, options)
	playTo(t, players, "wren", 5000)
	playTo(t, players, "moss", 1)
	playTo(t, sameType, "wren", 7)
	check(settings.Slot("wren").Save(&volume{Music: 3}))

	game, _ := load(t, players.Slot("wren"))
	set, _ := load(t, settings.Slot("wren"))
	challenge, _ := load(t, sameType.Slot("wren"))
	wantEqual(t, []int{game.Gold, set.Music, challenge.Gold}, []int{5000, 3, 7})
	wantEqual(t, listed(players), []string{"moss", "wren"})
	wantEqual(t, listed(settings), []string{"wren"})

	check(settings.Slot("wren").Delete())
	wantEqual(t, listed(players), []string{"moss", "wren"})
}

func TestASchemaFindsTheSlotsThatItStoredWithNoOwner(t *testing.T) {
	b := sharedBackend(t)
	plain := must(persist.New(b, nil))
	check(errors.Join(
		plain.Save("old settings", must(volumes.Encode(&volume{Music: 3}))),
		plain.Save("wren", must(purses.Encode(&purse{Gold: 5000}))),
	))
	players, settings := open(t, purses, carryover.Options{Backend: b}), open(t, volumes, carryover.Options{Backend: b})
	wantEqual(t, listed(settings), []string{"old settings"})

	for name, music := range map[string]int{"old settings": 3, "wren": 0} {
		slot := settings.Slot(name)
		set, _ := load(t, slot)
		wantEqual(t, set.Music, music)
		set.Effects = 9
		check(slot.Save(set))
		set, _ = load(t, settings.Slot(name))
		wantEqual(t, *set, volume{music, 9})
	}
	wantEqual(t, listed(settings), []string{"old settings", "wren"})
	wantEqual(t, listed(players), []string{"wren"})
	game, _ := load(t, players.Slot("wren"))
	wantEqual(t, game.Gold, 5000)
	wantErr(t, players.Slot("old settings").Overwrite(game), carryover.ErrProtected)
}

func TestAnOfflineMigrationLeavesAnotherSchemasSlotsAlone(t *testing.T) {
	b := sharedBackend(t)
	playTo(t, open(t, purses, carryover.Options{Backend: b}), "wren", 5000)
	settings := open(t, volumes, carryover.Options{Backend: b}).Slot("wren")
	check(settings.Save(&volume{Music: 3}))

	next := purses
	next.Version = 2
	sum := must(bulk.Migrate(t.Context(), must(persist.New(b, nil)), must(next.Declarations()), nil))
	wantEqual(t, sum, bulk.Summary{Saves: 2, Outdated: 1, Written: 1})
	set, _ := load(t, settings)
	wantEqual(t, set.Music, 3)
}

func TestASchemaRefusesAnothersFile(t *testing.T) {
	path := newPath(t)
	launch(t, path, func(saves *carryover.Saves[purse]) { playTo(t, saves, "wren", 5000) })
	slot := open(t, volumes, carryover.Options{Path: path}).Slot("wren")
	_, _, err := slot.LoadOrNew()
	wantText(t, err, `the schema named "saves"`)
	wantErr(t, slot.Overwrite(&volume{}), carryover.ErrProtected)
}

func TestAMergeRefusesAnotherSchemasFile(t *testing.T) {
	path := newPath(t)
	settings := open(t, volumes, carryover.Options{Path: path})
	check(settings.Slot("wren").Save(&volume{Music: 3}))
	check(settings.Slot("finch").Save(&volume{Music: 4}))
	check(settings.Close())

	saves := openNew(t, purses)
	slot, _ := playTo(t, saves, "wren", 5000)
	results := must(saves.Merge(path, true))
	wantEqual(t, len(results), 2)
	for _, result := range results {
		wantEqual(t, result.Outcome, persist.Failed)
		wantText(t, result.Err, `the schema named "settings"`)
	}
	wantEqual(t, len(must(saves.List())), 1)
	wantEqual(t, len(must(slot.History())), 1)
}
