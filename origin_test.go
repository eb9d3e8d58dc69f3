package carryover_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
)

// dress sets a variable, a label and an attachment of one name.
func dress[T any](slot *carryover.Slot[T], name, text string) {
	check(slot.Store().Set(name, text))
	slot.SetLabel(name, text)
	slot.SetAttachment(name, []byte(text))
}

// wantDressed loads a slot, and checks what dress set. "" means that none of it is there.
func wantDressed[T any](t *testing.T, slot *carryover.Slot[T], want names) {
	t.Helper()
	load(t, slot)
	for name, text := range want {
		held, _ := slot.Store().Lookup(name)
		variable, _ := coerce.As[string](held)
		wantEqual(t, []string{name, variable, slot.Label(name), string(slot.Attachment(name))}, []string{name, text, text, text})
	}
}

func TestTheStoreFollowsItsGameToAQuicksave(t *testing.T) {
	saves := openNew(t, purses)
	home, game := playTo(t, saves, "home", 1)
	dress(home, "place", "mill")
	dress(home, "kind", "main")

	quick := saves.Slot("quick")
	dress(quick, "kind", "quick")
	check(quick.Save(game))
	wantDressed(t, saves.Slot("quick"), names{"place": "mill", "kind": "quick"})

	dress(home, "place", "ford")
	dress(home, "kind", "later")
	check(<-quick.SaveAsync(game))
	wantDressed(t, saves.Slot("quick"), names{"place": "ford", "kind": "quick"})

	check(home.Save(game))
	wantDressed(t, saves.Slot("home"), names{"place": "ford", "kind": "later"})
}

func TestTheGameMayGoOnWithEitherSlot(t *testing.T) {
	saves := openNew(t, purses)
	first, game := playTo(t, saves, "first", 1)
	dress(first, "a", "1")
	second := saves.Slot("second")
	_, _, err := second.Load()
	wantErr(t, err, carryover.ErrNoSlot)
	check(second.Save(game))

	dress(first, "b", "2")
	dress(second, "c", "3")
	check(saves.Slot("third").Save(game))
	wantDressed(t, saves.Slot("third"), names{"a": "1", "b": "2", "c": "3"})
}

func TestTheStoreOutlivesItsSlotAndItsNextLoad(t *testing.T) {
	saves := openNew(t, purses)
	slot, reloaded := playTo(t, saves, "a", 1)
	dress(slot, "place", "mill")
	dropped, _ := load(t, slot)
	dress(slot, "place", "ford")
	runtime.GC()

	check(errors.Join(saves.Slot("b").Save(reloaded), saves.Slot("c").Save(dropped)))
	wantDressed(t, saves.Slot("b"), names{"place": "mill"})
	wantDressed(t, saves.Slot("c"), names{"place": "ford"})
}

func TestAFreshSlotContinuesAGameThatCameFromIt(t *testing.T) {
	saves := openNew(t, purses)
	slot, game := playTo(t, saves, "s", 1)
	dress(slot, "a", "1")
	for range 8 {
		game.Gold++
		fresh := saves.Slot("s")
		dress(fresh, "b", fmt.Sprint(game.Gold))
		check(fresh.Save(game))
	}
	autosave(slot, game)
	wantEqual(t, pinnedGold(slot), nil)
	wantDressed(t, saves.Slot("s"), names{"a": "1", "b": "9"})

	playTo(t, saves, "s", 5000)
	wantErr(t, saves.Slot("s").Save(game), carryover.ErrConflict)
}

func TestKeepingOursAfterAConflictKeepsItsStore(t *testing.T) {
	for name, save := range map[string]func(*carryover.Slot[purse], *purse){
		"Save":      func(s *carryover.Slot[purse], game *purse) { wantErr(t, s.Save(game), carryover.ErrConflict) },
		"SaveAsync": func(s *carryover.Slot[purse], game *purse) { wantErr(t, <-s.SaveAsync(game), carryover.ErrConflict) },
	} {
		t.Run(name, func(t *testing.T) {
			saves := openNew(t, purses)
			slot, ours := playTo(t, saves, "s", 1)
			dress(slot, "ours", "yes")
			other, theirs := playTo(t, saves, "s", 5000)
			dress(other, "theirs", "yes")
			check(other.Save(theirs))

			save(slot, ours)
			load(t, slot)
			check(slot.Overwrite(ours))
			autosave(slot, ours)
			wantDressed(t, saves.Slot("s"), names{"ours": "yes", "theirs": ""})
			wantEqual(t, pinnedGold(slot), []int{5000})
		})
	}
}

func TestOverwriteAfterARefusedValueKeepsTheStore(t *testing.T) {
	saves := openNew(t, purses)
	slot, game := playTo(t, saves, "s", 1)
	dress(slot, "place", "mill")
	game.Note = "\xff"
	wantText(t, slot.Save(game), "Note")
	game.Note = ""
	check(slot.Overwrite(game))
	wantDressed(t, saves.Slot("s"), names{"place": "mill"})

	check(slot.Overwrite(game))
	wantDressed(t, saves.Slot("s"), names{"place": ""})
}

func TestAGameOfSizeZeroKeepsItsOwnStore(t *testing.T) {
	saves := openNew(t, carryover.Schema[struct{}]{Version: 1})
	a, b := saves.Slot("s"), saves.Slot("s")
	ours, _ := load(t, a)
	theirs, _ := load(t, b)
	dress(a, "who", "a")
	dress(b, "who", "b")
	check(errors.Join(b.Save(theirs), saves.Slot("other").Save(ours)))
	wantErr(t, a.Save(ours), carryover.ErrConflict)
	check(a.Overwrite(ours))
	wantDressed(t, saves.Slot("s"), names{"who": "a"})
	wantDressed(t, saves.Slot("other"), names{"who": ""})
}

func TestSaveAsAndPeekLeaveTheSlotAsItWas(t *testing.T) {
	saves := openNew(t, purses)
	playTo(t, saves, "copy", 5000)
	slot, game := playTo(t, saves, "s", 1)
	dress(slot, "place", "mill")
	check(slot.SaveAs("copy", &purse{Gold: 2}))
	wantDressed(t, saves.Slot("copy"), names{"place": "mill"})
	wantEqual(t, pinnedGold(saves.Slot("copy")), []int{5000})

	playTo(t, saves, "s", 7)
	theirs, _, err := slot.Peek(0)
	check(err)
	wantEqual(t, theirs.Gold, 7)
	wantEqual(t, slot.Label("place"), "mill")
	wantErr(t, slot.Save(game), carryover.ErrConflict)
	_, _, err = saves.Slot("none").Peek(0)
	wantErr(t, err, carryover.ErrNoSlot)
}

func TestASlotThatNeverLoadedPinsWhenItChangesGame(t *testing.T) {
	saves := openNew(t, purses)
	playTo(t, saves, "s", 1)
	slot, game := saves.Slot("s"), &purse{Gold: 2}
	check(slot.Save(game))
	game.Gold = 3
	check(slot.Save(game))

	history, err := slot.History()
	check(err)
	earlier, _, err := slot.Peek(history[len(history)-1].Revision)
	check(err)
	check(slot.Save(earlier))
	wantEqual(t, slices.Sorted(slices.Values(pinnedGold(slot))), []int{1, 3})
}

func TestRememberingAGameDoesNotKeepItAlive(t *testing.T) {
	saves := openNew(t, purses)
	gone := func() weak.Pointer[purse] {
		slot, game := playTo(t, saves, "s", 1)
		check(slot.Store().Set("bonus", 1))
		slot.Store().Register("bonus", func(_, _ coerce.Value) { game.Gold++ })
		check(saves.Slot("quick").Save(game))
		return weak.Make(game)
	}()
	runtime.GC()
	wantEqual(t, gone.Value(), nil)
	runtime.KeepAlive(saves)
}

var globalPurse purse

func TestAGameInAGlobalVariableCanBeSaved(t *testing.T) {
	saves := openNew(t, purses)
	slot := saves.Slot("a")
	dress(slot, "place", "mill")
	check(errors.Join(slot.Save(&globalPurse), saves.Slot("b").Save(&globalPurse)))
	wantDressed(t, saves.Slot("b"), names{"place": "mill"})
}

func TestABackupAfterAConflictDoesNotCostTheStore(t *testing.T) {
	saves := openNew(t, purses)
	slot, game := playTo(t, saves, "s", 1)
	dress(slot, "place", "mill")
	playTo(t, saves, "s", 5000)
	wantErr(t, slot.Save(game), carryover.ErrConflict)
	check(errors.Join(slot.SaveAs("backup", game), slot.Overwrite(game)))
	wantDressed(t, saves.Slot("s"), names{"place": "mill"})
}
