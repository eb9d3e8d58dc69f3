package carryover_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
)

// autosave saves often enough to prune every revision that is not pinned.
func autosave(slot *carryover.Slot[purse], game *purse) {
	for range 8 {
		game.Gold++
		check(slot.Save(game))
	}
}

// pinnedGold returns the gold of each pinned revision, oldest first.
func pinnedGold(slot *carryover.Slot[purse]) (gold []int) {
	for _, info := range slices.Backward(must(slot.History())) {
		if info.Pinned {
			game, _, err := slot.Peek(info.Revision)
			check(err)
			gold = append(gold, game.Gold)
		}
	}
	return gold
}

// launch runs the game once on the file at path.
func launch(t *testing.T, path string, play func(*carryover.Saves[purse])) {
	t.Helper()
	saves := open(t, purses, carryover.Options{Path: path})
	play(saves)
	check(saves.Close())
}

// playTo loads a slot, and saves it with that much gold.
func playTo(t *testing.T, saves *carryover.Saves[purse], name string, gold int) (*carryover.Slot[purse], *purse) {
	t.Helper()
	slot := saves.Slot(name)
	game, _ := load(t, slot)
	game.Gold = gold
	check(slot.Save(game))
	return slot, game
}

func copyOf(t *testing.T, path string) string {
	other := newPath(t)
	check(os.WriteFile(other, must(os.ReadFile(path)), 0o666))
	return other
}

func TestANewGamePinsTheOldOne(t *testing.T) {
	slot, _ := playTo(t, openNew(t, purses), "s", 5000)
	game := &purse{}
	check(slot.Overwrite(game))
	autosave(slot, game)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestABlindSavePinsAllButItsOwnKind(t *testing.T) {
	path := newPath(t)
	launch(t, path, func(saves *carryover.Saves[purse]) {
		playTo(t, saves, "s", 5000)
		for gold := range 10 {
			check(saves.Slot("s").Save(&purse{Gold: gold}))
		}
		wantEqual(t, pinnedGold(saves.Slot("s")), []int{5000})
	})
	launch(t, path, func(saves *carryover.Saves[purse]) {
		autosave(saves.Slot("s"), &purse{Gold: 20})
		wantEqual(t, pinnedGold(saves.Slot("s")), []int{5000, 9})
		autosave(saves.Slot("s"), &purse{Gold: 40})
		wantEqual(t, pinnedGold(saves.Slot("s")), []int{5000, 9, 28})
	})
}

func TestEachKindOfPinHasItsOwnLimit(t *testing.T) {
	path := newPath(t)
	launch(t, path, func(saves *carryover.Saves[purse]) {
		slot, _ := playTo(t, saves, "s", 5000)
		check(slot.Overwrite(&purse{Gold: 6000}))
	})
	// A build that forgets to load starts a new game at each launch.
	for gold := range 30 {
		launch(t, path, func(saves *carryover.Saves[purse]) { check(saves.Slot("s").Save(&purse{Gold: gold})) })
	}
	launch(t, path, func(saves *carryover.Saves[purse]) {
		wantEqual(t, pinnedGold(saves.Slot("s")), []int{5000, 6000, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28})
	})
}

func TestSavingAnEarlierLoadPinsTheLaterOne(t *testing.T) {
	saves := openNew(t, purses)
	slot, mine := playTo(t, saves, "s", 1)
	load(t, slot)
	autosave(slot, mine)
	wantEqual(t, pinnedGold(slot), nil)

	playTo(t, saves, "s", 5000)
	load(t, slot)
	autosave(slot, mine)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestAFailedLoadProtectsTheSlotFromEverySlot(t *testing.T) {
	broken := true
	schema := purses
	schema.New = func() *purse {
		if broken {
			return nil
		}
		return &purse{}
	}
	for name, clear := range map[string]func(*carryover.Slot[purse]) error{
		"a good load": func(s *carryover.Slot[purse]) error { _, _, err := s.Load(); return err },
		"Overwrite":   func(s *carryover.Slot[purse]) error { return s.Overwrite(&purse{}) },
		"Delete":      func(s *carryover.Slot[purse]) error { return s.Delete() },
	} {
		t.Run(name, func(t *testing.T) {
			broken = false
			saves := openNew(t, schema)
			playTo(t, saves, "s", 5000)
			broken = true
			_, _, err := saves.Slot("s").Load()
			wantText(t, err, "returned nil")
			broken = false
			wantErr(t, saves.Slot("s").Save(&purse{}), carryover.ErrProtected)
			wantErr(t, <-saves.Slot("s").SaveAsync(&purse{}), carryover.ErrProtected)
			wantErr(t, saves.Slot("other").SaveAs("s", &purse{}), carryover.ErrProtected)
			check(clear(saves.Slot("s")))
			check(saves.Slot("s").Save(&purse{Gold: 1}))
		})
	}
}

func TestAnEmptySlotOrAnEndedContextProtectsNothing(t *testing.T) {
	saves := openNew(t, purses)
	_, _, err := saves.Slot("s").Load()
	wantErr(t, err, carryover.ErrNoSlot)
	check(saves.Slot("s").Save(&purse{}))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = saves.Slot("s").WithContext(ctx).Load()
	wantErr(t, err, context.Canceled)
	check(saves.Slot("s").Save(&purse{Gold: 1}))
}

func TestDeletingANewerSaveFreesTheSlot(t *testing.T) {
	for _, sameSlot := range []bool{true, false} {
		path, newer := newPath(t), purses
		newer.Version = 2
		saves := open(t, newer, carryover.Options{Path: path})
		check(errors.Join(saves.Slot("s").Save(&purse{}), saves.Close()))

		launch(t, path, func(saves *carryover.Saves[purse]) {
			slot := saves.Slot("s")
			_, _, err := slot.Load()
			wantErr(t, err, carryover.ErrNewer)
			check(map[bool]*carryover.Slot[purse]{true: slot, false: saves.Slot("s")}[sameSlot].Delete())
			check(slot.Save(&purse{}))
		})
	}
}

func TestASaveThatNeverLoadedTakesOverTheLegacySaveFirst(t *testing.T) {
	for name, save := range map[string]func(*carryover.Slot[thirdRelease], *thirdRelease) error{
		"Save":      (*carryover.Slot[thirdRelease]).Save,
		"Overwrite": (*carryover.Slot[thirdRelease]).Overwrite,
		"SaveAsync": func(s *carryover.Slot[thirdRelease], game *thirdRelease) error { return <-s.SaveAsync(game) },
	} {
		t.Run(name, func(t *testing.T) {
			slot := open(t, jsonGame, carryover.Options{Path: newPath(t), LegacyData: only("a", []byte(`{"Gold": 4}`))}).Slot("a")
			for copper := range 8 {
				check(save(slot, &thirdRelease{Copper: copper}))
			}
			history := must(slot.History())
			old, _, err := slot.Peek(history[len(history)-1].Revision)
			check(err)
			wantEqual(t, old.Copper, 400)
		})
	}
	saves := open(t, jsonGame, carryover.Options{Path: newPath(t), LegacyData: only("a", []byte(`{`))})
	wantErr(t, saves.Slot("a").Save(&thirdRelease{}), carryover.ErrProtected)
	check(saves.Slot("a").Overwrite(&thirdRelease{}))
}

func TestAMergePinsWhatItDisplaces(t *testing.T) {
	here := newPath(t)
	launch(t, here, func(saves *carryover.Saves[purse]) {
		playTo(t, saves, "restarted", 5000)
		playTo(t, saves, "played on", 5000)
	})
	there := copyOf(t, here)
	launch(t, there, func(saves *carryover.Saves[purse]) {
		check(saves.Slot("restarted").Delete())
		playTo(t, saves, "restarted", 1)
		playTo(t, saves, "played on", 5001)
	})
	launch(t, here, func(saves *carryover.Saves[purse]) {
		must(saves.Merge(there, false))
		for name, want := range map[string][]int{"restarted": {5000}, "played on": nil} {
			slot, game := playTo(t, saves, name, 2)
			autosave(slot, game)
			wantEqual(t, pinnedGold(slot), want)
		}
	})
}

func TestADeletedSlotStaysDeletedHoweverOftenTheGameIsLaunched(t *testing.T) {
	path := newPath(t)
	launch(t, path, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 5000) })
	old := copyOf(t, path)
	launch(t, path, func(saves *carryover.Saves[purse]) { check(saves.Slot("s").Delete()) })
	for gold := range 70 {
		launch(t, path, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", gold) })
	}
	launch(t, path, func(saves *carryover.Saves[purse]) {
		wantEqual(t, must(saves.Merge(old, false))[0].Outcome, persist.Unchanged)
		wantEqual(t, len(must(saves.List())), 1)
	})
}

func TestANewGameIsNotMergedByValues(t *testing.T) {
	here := newPath(t)
	launch(t, here, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 5000) })
	there := copyOf(t, here)
	launch(t, there, func(saves *carryover.Saves[purse]) { check(saves.Slot("s").Overwrite(&purse{Gold: 1})) })
	launch(t, here, func(saves *carryover.Saves[purse]) {
		slot, game := playTo(t, saves, "s", 5000)
		game.Note = "found the key"
		check(slot.Save(game))
		wantEqual(t, must(saves.Merge(there, true))[0].Outcome, persist.KeptBoth)
		game, _ = load(t, slot)
		wantEqual(t, game.Gold, 5000)
	})
}

// One launch writes to a slot and to its conflicted copy. A later write to the copy
// must say nothing about the earlier one to the slot.
func TestAWriteToOneSlotSaysNothingAboutAnother(t *testing.T) {
	a := newPath(t)
	launch(t, a, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 1) })
	b := copyOf(t, a)
	launch(t, b, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 2) })
	launch(t, a, func(saves *carryover.Saves[purse]) {
		playTo(t, saves, "s", 3)
		must(saves.Merge(b, false))
	})
	launch(t, b, func(saves *carryover.Saves[purse]) {
		must(saves.Merge(a, false))
		var gold []int
		for _, info := range must(saves.List()) {
			game, _ := load(t, saves.Slot(info.Slot))
			gold = append(gold, game.Gold)
		}
		wantEqual(t, slices.Contains(gold, 2) && slices.Contains(gold, 3), true)
	})
}

func TestAGameFromElsewherePinsEvenIfItsFirstSaveFails(t *testing.T) {
	slot, _ := playTo(t, openNew(t, purses), "s", 1)
	first := slot.Revision()
	check(slot.Save(&purse{Gold: 5000}))
	old, _, err := slot.Peek(first)
	check(err)
	old.Note = "\xff"
	wantText(t, slot.Save(old), "Note")
	old.Note = ""
	autosave(slot, old)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestGoingBackToAnEarlierGamePinsTheOneBetween(t *testing.T) {
	saves := openNew(t, purses)
	slot, first := playTo(t, saves, "s", 1)
	_, second := playTo(t, saves, "other", 5000)
	check(slot.Save(second))
	autosave(slot, first)
	wantEqual(t, pinnedGold(slot), []int{1, 5000})
}

func TestALateSaveOfTheOldGamePinsTheNewOne(t *testing.T) {
	for _, through := range []string{"the same Slot", "a fresh Slot"} {
		t.Run(through, func(t *testing.T) {
			saves := openNew(t, purses)
			slot, old := playTo(t, saves, "s", 1)
			check(slot.Overwrite(&purse{Gold: 5000}))
			if through == "a fresh Slot" {
				slot = saves.Slot("s")
			}
			autosave(slot, old)
			wantEqual(t, pinnedGold(slot), []int{1, 5000})
		})
	}
}

func TestTwoLoadsOfOneRevisionAreTwoGames(t *testing.T) {
	slot, first := playTo(t, openNew(t, purses), "s", 1)
	second, _ := load(t, slot)
	first.Gold = 5000
	check(slot.Save(first))
	autosave(slot, second)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestAFreshSlotPinsForAGameWhoseFirstSaveFailed(t *testing.T) {
	saves := openNew(t, purses)
	slot, _ := playTo(t, saves, "s", 5000)
	_, game := playTo(t, saves, "other", 1)
	game.Note = "\xff"
	wantText(t, slot.Save(game), "Note")
	game.Note = ""
	autosave(saves.Slot("s"), game)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestAGameWhoseSaveFailedIsStillFromElsewhereLater(t *testing.T) {
	saves := openNew(t, purses)
	slot, own := playTo(t, saves, "s", 5000)
	_, game := playTo(t, saves, "other", 1)
	game.Note = "\xff"
	wantText(t, slot.Save(game), "Note")
	game.Note = ""
	own.Gold = 6000
	check(slot.Save(own))
	autosave(slot, game)
	wantEqual(t, slices.Contains(pinnedGold(slot), 6000), true)
}

func TestABlindSlotPinsWhenItGoesBackToItsOwnGame(t *testing.T) {
	saves := openNew(t, purses)
	_, visitor := playTo(t, saves, "other", 5000)
	slot, own := saves.Slot("s"), &purse{Gold: 1}
	slot.SetLabel("hero", "Ada")
	check(slot.Save(own))
	check(slot.Save(visitor))
	autosave(slot, own)
	wantEqual(t, pinnedGold(slot), []int{1, 5000})
	wantEqual(t, slot.Label("hero"), "Ada")
}

func TestAGameThatWasSavedAsACopyStillPinsWhenItComesBack(t *testing.T) {
	saves := openNew(t, purses)
	_, visitor := playTo(t, saves, "other", 5000)
	slot, own := playTo(t, saves, "s", 1)
	check(slot.Save(&purse{Gold: 2}))
	check(slot.Save(visitor))
	autosave(slot, own)
	wantEqual(t, pinnedGold(slot), []int{2, 5000})
}

func TestAGameWhoseSaveFailedIsStillFromElsewhereAfterALoad(t *testing.T) {
	saves := openNew(t, purses)
	slot, _ := playTo(t, saves, "s", 5000)
	_, game := playTo(t, saves, "other", 1)
	game.Note = "\xff"
	wantText(t, slot.Save(game), "Note")
	game.Note = ""
	load(t, slot)
	autosave(slot, game)
	wantEqual(t, pinnedGold(slot), []int{5000})
}
