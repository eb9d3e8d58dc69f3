//go:build unix

package carryover_test

import (
	"os"
	"testing"

	"github.com/carryover-go/carryover"
)

func TestSyncReplacesTheOpenFile(t *testing.T) {
	here := newPath(t)
	launch(t, here, func(saves *carryover.Saves[purse]) { playTo(t, saves, "both", 1) })
	there := copyOf(t, here)
	launch(t, there, func(saves *carryover.Saves[purse]) { playTo(t, saves, "both", 5000) })

	launch(t, here, func(saves *carryover.Saves[purse]) {
		both, game := playTo(t, saves, "both", 2)
		ours, other := playTo(t, saves, "ours", 3)
		check(os.Rename(there, here))

		wantErr(t, both.Save(game), carryover.ErrConflict)
		wantErr(t, saves.Slot("both").Save(game), carryover.ErrConflict)
		autosave(ours, other)
	})
	launch(t, here, func(saves *carryover.Saves[purse]) {
		for name, gold := range map[string]int{"both": 5000, "both (conflicted copy)": 2, "ours": 11} {
			game, _ := load(t, saves.Slot(name))
			wantEqual(t, game.Gold, gold)
		}
	})
}

func TestSyncBringsAFileThatIsCutShort(t *testing.T) {
	path := newPath(t)
	launch(t, path, func(saves *carryover.Saves[purse]) {
		slot, game := playTo(t, saves, "s", 5000)
		check(os.WriteFile(path+".new", must(os.ReadFile(path))[:5000], 0o666))
		check(os.Rename(path+".new", path))
		autosave(slot, game)
		wantEqual(t, saves.Repaired().Original, path+".damaged")
	})
	launch(t, path, func(saves *carryover.Saves[purse]) {
		game, _ := load(t, saves.Slot("s"))
		wantEqual(t, game.Gold, 5008)
	})
}

func TestAMergePinsWhatTheOtherSideDeletedAndTookFromAThird(t *testing.T) {
	desktop, laptop := newPath(t), newPath(t)
	launch(t, laptop, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 1) })
	var old string
	launch(t, desktop, func(saves *carryover.Saves[purse]) {
		slot, _ := playTo(t, saves, "s", 5000)
		old = copyOf(t, desktop) // Only Unix can copy a file that is open.
		check(slot.Delete())
		must(saves.Merge(laptop, false))
	})
	launch(t, old, func(saves *carryover.Saves[purse]) {
		must(saves.Merge(desktop, false))
		wantEqual(t, pinnedGold(saves.Slot("s")), []int{5000})
	})
}

func TestAGameKeepsItsPartsWhenSyncBringsAnotherWorld(t *testing.T) {
	here, there := newPath(t), newPath(t)
	for _, path := range []string{here, there} {
		b := fileBackend(path)
		settle(t, borrowed{b}, 50)
		check(b.Close())
	}
	slot := open(t, lands, carryover.Options{Path: here}).Slot("s")
	game, _ := load(t, slot)
	check(os.Rename(there, here))

	wantEqual(t, nameAt(game, 7), "7")
	wantErr(t, slot.Save(game), carryover.ErrConflict)
	check(slot.Overwrite(game))
	game, _ = load(t, slot)
	wantEqual(t, nameAt(game, 49), "49")
}

func TestTheOtherDevicesSaveIsPinnedThoughItHasOurNumber(t *testing.T) {
	here := newPath(t)
	launch(t, here, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 1) })
	there := copyOf(t, here)
	launch(t, there, func(saves *carryover.Saves[purse]) { playTo(t, saves, "s", 5000) })
	launch(t, here, func(saves *carryover.Saves[purse]) {
		slot, game := playTo(t, saves, "s", 2)
		check(os.Rename(there, here))
		load(t, slot)
		autosave(slot, game)
		wantEqual(t, pinnedGold(slot), []int{5000})
	})
}
