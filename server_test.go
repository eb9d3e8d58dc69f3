package carryover_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/backend"
)

func goldOf(t *testing.T, saves *carryover.Saves[purse], slots ...string) (gold []int) {
	for _, name := range slots {
		game, _ := load(t, saves.Slot(name))
		gold = append(gold, game.Gold)
	}
	return gold
}

func TestUpdateSavesAllOrNone(t *testing.T) {
	saves := openNew(t, purses)
	a, game := playTo(t, saves, "a", 100)
	dress(a, "place", "mill")
	check(a.Save(game))
	playTo(t, saves, "b", 100)
	tooPoor := errors.New("too poor")
	give := func(from, to string, gold int, note string) error {
		return saves.Update(t.Context(), []string{from, to}, func(games []*purse) error {
			games[0].Gold -= gold
			games[1].Gold += gold
			games[1].Note = note
			if games[0].Gold < 0 {
				return tooPoor
			}
			return nil
		})
	}
	check(give("a", "b", 30, ""))
	wantEqual(t, give("a", "b", 71, ""), tooPoor)
	wantText(t, give("a", "b", 1, "\xff"), `slot "b"`, "Note")
	wantErr(t, give("a", "nobody", 1, ""), carryover.ErrNoSlot)
	wantText(t, give("a", "a", 1, ""), "twice")
	wantEqual(t, goldOf(t, saves, "a", "b"), []int{70, 130})
	wantDressed(t, saves.Slot("a"), names{"place": "mill"})
	wantErr(t, a.Save(game), carryover.ErrConflict)
}

func TestUpdateStartsAgainIfASlotThatItOnlyReadHasChanged(t *testing.T) {
	options := carryover.Options{Backend: sharedBackend(t)}
	saves, elsewhere := open(t, purses, options), open(t, purses, options)
	playTo(t, saves, "price", 10)
	playTo(t, saves, "buyer", 100)
	var once sync.Once
	check(saves.Update(t.Context(), []string{"price", "buyer"}, func(games []*purse) error {
		once.Do(func() { playTo(t, elsewhere, "price", 20) })
		games[1].Gold -= games[0].Gold
		return nil
	}))
	wantEqual(t, goldOf(t, saves, "price", "buyer"), []int{20, 80})
}

func TestCallersOfUpdateQueueInsteadOfColliding(t *testing.T) {
	saves := openNew(t, purses)
	playTo(t, saves, "s", 0)
	calls := 0
	var group sync.WaitGroup
	for range 32 {
		group.Go(func() {
			check(saves.Update(t.Context(), []string{"s"}, func(games []*purse) error {
				calls++
				games[0].Gold++
				return nil
			}))
		})
	}
	group.Wait()
	wantEqual(t, []int{calls, goldOf(t, saves, "s")[0]}, []int{32, 32})
}

func TestUpdateTakesOverALegacySave(t *testing.T) {
	saves := open(t, jsonGame, carryover.Options{Path: newPath(t), LegacyData: only("a", []byte(`{"Gold": 4}`))})
	check(saves.Update(t.Context(), []string{"a"}, func(games []*thirdRelease) error {
		games[0].Copper++
		return nil
	}))
	game, _ := load(t, saves.Slot("a"))
	wantEqual(t, game.Copper, 401)
}

func TestExpect(t *testing.T) {
	saves := openNew(t, purses)
	expecting := func(revision uint64) *carryover.Slot[purse] {
		slot := saves.Slot("s")
		slot.Expect(revision)
		return slot
	}
	first := expecting(0)
	dress(first, "place", "mill")
	check(first.Save(&purse{Gold: 1}))
	stale := first.Revision()
	wantErr(t, expecting(0).Save(&purse{}), carryover.ErrConflict)

	second := expecting(stale)
	check(errors.Join(second.Save(&purse{Gold: 2}), second.Save(&purse{Gold: 3})))
	wantEqual(t, second.Revision(), must(second.History())[0].Revision)
	wantEqual(t, pinnedGold(second), nil)
	wantDressed(t, saves.Slot("s"), names{"place": "mill"})

	loaded := expecting(stale)
	game, _ := load(t, loaded)
	for _, err := range []error{
		loaded.Save(game), expecting(stale).Save(&purse{}), expecting(stale).Overwrite(game), expecting(stale).Delete(), expecting(stale).Erase(),
	} {
		wantErr(t, err, carryover.ErrConflict)
	}
	check(expecting(second.Revision()).Delete())
}

func TestEraseLeavesNoName(t *testing.T) {
	const name = "wren@example.com"
	path := newPath(t)
	launch(t, path, func(saves *carryover.Saves[purse]) {
		stale, game := playTo(t, saves, name, 1)
		check(saves.Slot(name).Erase())
		wantErr(t, stale.Save(game), carryover.ErrConflict)
	})
	wantEqual(t, bytes.Contains(must(os.ReadFile(path)), []byte(name)), false)
}

type complaints []string

func (c complaints) Error() string { return c[0] }

func TestUpdateReturnsAnErrorThatCannotBeCompared(t *testing.T) {
	saves := openNew(t, purses)
	playTo(t, saves, "s", 1)
	wantText(t, saves.Update(t.Context(), []string{"s"}, func([]*purse) error { return complaints{"too poor"} }), "too poor")
}

// interrupted calls a function just before its first read of pieces.
type interrupted struct {
	backend.Backend
	once      sync.Once
	interrupt func()
}

func (b *interrupted) ReadPieces(ctx context.Context, slot string, ids []backend.PieceID, use func(int, []byte) error) error {
	b.once.Do(b.interrupt)
	return b.Backend.ReadPieces(ctx, slot, ids, use)
}

func TestUpdateStartsAgainIfALargeSaveGoesWhileItIsRead(t *testing.T) {
	shared := sharedBackend(t)
	elsewhere := open(t, purses, carryover.Options{Backend: shared}).Slot("s")
	check(elsewhere.Save(&purse{Gold: 1, Note: strings.Repeat("long", 1<<19)}))
	saves := open(t, purses, carryover.Options{Backend: &interrupted{Backend: shared, interrupt: func() {
		check(elsewhere.Delete())
		check(elsewhere.Save(&purse{Gold: 20}))
	}}})
	check(saves.Update(t.Context(), []string{"s"}, func(games []*purse) error {
		games[0].Gold++
		return nil
	}))
	wantEqual(t, goldOf(t, saves, "s"), []int{21})
}
