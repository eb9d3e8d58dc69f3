package carryover_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
)

// fileBackend opens a save file as a back end.
func fileBackend(path string) backend.Backend {
	return engine.Of(must(persist.Open(path, nil))).Backend()
}

// stalling holds up each commit to the slot "slow" until release is closed.
type stalling struct {
	backend.Backend
	entered, release chan struct{}
	commits          atomic.Int32
}

func openStalling(t *testing.T) (*carryover.Saves[purse], *stalling) {
	b := &stalling{Backend: fileBackend(newPath(t)), entered: make(chan struct{}, 100), release: make(chan struct{})}
	return open(t, purses, carryover.Options{Backend: b}), b
}

func (b *stalling) Commit(ctx context.Context, writes []backend.Write) error {
	if writes[0].Record.Slot == "slow" {
		b.commits.Add(1)
		b.entered <- struct{}{}
		<-b.release
	}
	return b.Backend.Commit(ctx, writes)
}

func TestSaveAsyncOutlivesItsContext(t *testing.T) {
	saves, b := openStalling(t)
	ctx, cancel := context.WithCancel(t.Context())
	done := saves.Slot("slow").WithContext(ctx).SaveAsync(&purse{Gold: 7})
	<-b.entered
	cancel()
	close(b.release)
	check(<-done)
	game, _ := load(t, saves.Slot("slow"))
	wantEqual(t, game.Gold, 7)
}

func TestOnlyTheBlockedSlotWaitsAndDeadlinesHold(t *testing.T) {
	saves, b := openStalling(t)
	defer close(b.release)
	slow := saves.Slot("slow")
	slow.SaveAsync(&purse{})
	<-b.entered

	other, game := playTo(t, saves, "other", 1)
	check(<-other.SaveAsync(game))
	wantEqual(t, len(must(other.History())), 1)
	wantEqual(t, len(must(saves.ListPrefix("o"))), 1)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	late := slow.WithContext(ctx)
	_, _, loadErr := saves.Slot("slow").WithContext(ctx).Load()
	_, historyErr := late.History()
	for _, err := range []error{late.Save(game), late.Overwrite(game), late.Delete(), late.Restore(1), loadErr, historyErr} {
		wantErr(t, err, context.DeadlineExceeded)
	}
}

func TestAWaitingSaveIsReplacedByALaterOne(t *testing.T) {
	saves, b := openStalling(t)
	slot := saves.Slot("slow")
	game, _ := load(t, slot)
	results := []<-chan error{slot.SaveAsync(game)}
	<-b.entered
	for gold := range 200 {
		game.Gold = gold
		results = append(results, slot.SaveAsync(game))
	}
	game.Note = "\xff"
	refused := slot.SaveAsync(game)
	close(b.release)

	for _, result := range results {
		check(<-result)
	}
	wantText(t, <-refused, "Note")
	wantEqual(t, b.commits.Load(), 2)
	game, _ = load(t, slot)
	wantEqual(t, game.Gold, 199)
}

func TestAWaitingSaveOfAnotherSlotIsNotReplaced(t *testing.T) {
	saves, b := openStalling(t)
	saves.Slot("slow").SaveAsync(&purse{Gold: 1})
	<-b.entered
	saves.Slot("slow").SaveAsync(&purse{Gold: 2})
	saves.Slot("slow").SaveAsync(&purse{Gold: 3})
	close(b.release)
	wantEqual(t, len(must(saves.Slot("slow").History())), 3)
}

func TestOnErrorHearsOfEachBackgroundFailureAndMayUseTheSlot(t *testing.T) {
	var slot *carryover.Slot[purse]
	var game *purse
	heard := make(chan error, 1)
	saves := open(t, purses, carryover.Options{Path: newPath(t), OnError: func(name string, err error) {
		wantEqual(t, name, "s")
		if mended := slot.Overwrite(game); !errors.Is(mended, persist.ErrEarlierSave) {
			t.Errorf("Overwrite returned %v", mended)
		}
		heard <- err
	}})
	slot, game = playTo(t, saves, "s", 1)
	playTo(t, saves, "s", 5000)
	slot.SaveAsync(game)
	wantErr(t, <-heard, carryover.ErrConflict)
	wantEqual(t, pinnedGold(slot), []int{5000})
	check(saves.Close())
}

// forgetful stores a commit, and then cannot say so or be read until it is mended.
type forgetful struct {
	backend.Backend
	failing, down bool
}

func (b *forgetful) Commit(ctx context.Context, writes []backend.Write) error {
	err := b.Backend.Commit(ctx, writes)
	if b.failing {
		b.down = true
		return backend.ErrUncertain
	}
	return err
}

func (b *forgetful) Read(ctx context.Context, slots []string, part backend.Part, visit backend.Visit) error {
	if b.down {
		return errors.New("no route to the database")
	}
	return b.Backend.Read(ctx, slots, part, visit)
}

func TestASaveAfterAnUncertainOneIsNoConflict(t *testing.T) {
	b := &forgetful{Backend: fileBackend(newPath(t))}
	slot, game := playTo(t, open(t, purses, carryover.Options{Backend: b}), "s", 1)
	b.failing = true
	game.Gold = 2
	wantErr(t, slot.Save(game), carryover.ErrUncertain)
	b.failing, b.down = false, false
	check(slot.Save(game))
	wantEqual(t, len(must(slot.History())), 2)
}

func TestABurstOfSavesOfAGameFromElsewherePinsOnce(t *testing.T) {
	saves, b := openStalling(t)
	_, game := playTo(t, saves, "other", 1)
	slot := saves.Slot("slow")
	own, _ := load(t, slot)
	own.Gold = 5000
	slot.SaveAsync(own)
	<-b.entered
	for range 40 {
		game.Gold++
		slot.SaveAsync(game)
	}
	close(b.release)
	autosave(slot, game)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestAnEarlierLoadPinsASaveThatIsStillOnItsWay(t *testing.T) {
	saves, b := openStalling(t)
	slot := saves.Slot("slow")
	first, _ := load(t, slot)
	second, _ := load(t, slot)
	second.Gold = 4000
	slot.SaveAsync(second)
	<-b.entered
	second.Gold = 5000
	slot.SaveAsync(second)
	slot.SaveAsync(first)
	close(b.release)
	autosave(slot, first)
	wantEqual(t, pinnedGold(slot), []int{5000})
}

func TestOnErrorHearsOfASaveAsyncAfterClose(t *testing.T) {
	heard := make(chan error, 1)
	saves := open(t, purses, carryover.Options{Path: newPath(t), OnError: func(_ string, err error) { heard <- err }})
	slot, game := playTo(t, saves, "s", 1)
	check(saves.Close())
	slot.SaveAsync(game)
	select {
	case err := <-heard:
		wantErr(t, err, persist.ErrClosed)
	case <-time.After(10 * time.Second):
		t.Fatal("the save was lost, and OnError was not called")
	}
}

func TestANewGameAfterALoadThatReportedAnEarlierSaveBuriesNothing(t *testing.T) {
	b := &watched{Backend: sharedBackend(t)}
	slot, game := playTo(t, open(t, purses, carryover.Options{Backend: b}), "s", 5000)
	b.failFrom.Store(1)
	game.Gold++
	slot.SaveAsync(game)
	_, _, err := slot.Load()
	wantErr(t, err, persist.ErrEarlierSave)

	b.failFrom.Store(0)
	autosave(slot, new(purse))
	wantEqual(t, pinnedGold(slot), []int{5000})
}
