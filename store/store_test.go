package store_test

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/store"
)

func TestBindMustMatchTheDeclaration(t *testing.T) {
	game := newGame()
	if _, err := store.Bind[float64](game, "gold"); err == nil || err.Error() != "gold is declared as int, so it binds to int64 and not to float64" {
		t.Errorf("got %v", err)
	}
	if _, err := store.Bind[int64](game, "glod"); !errors.Is(err, store.ErrUnknownName) {
		t.Errorf("got %v", err)
	}
}

func checkNoAllocation[T coerce.Native](t *testing.T, name string, value T) {
	game := newGame()
	v := must(store.Bind[T](game, name))
	game.Register(name, func(_, _ coerce.Value) {})
	if n := testing.AllocsPerRun(100, func() { _ = v.Set(value); value = v.Get() }); n != 0 {
		t.Errorf("%s: %v allocations", name, n)
	}
}

func TestScalarHandlesDoNotAllocate(t *testing.T) {
	checkNoAllocation(t, "gold", int64(1<<40))
	checkNoAllocation(t, "luck", 0.55)
	checkNoAllocation(t, "lit", true)
	checkNoAllocation(t, "hero", "Ash of the Marsh")
}

func TestListenersThatWriteInALoopAreStopped(t *testing.T) {
	for _, listeners := range []int{1, 2} {
		game := newGame()
		gold := must(store.Bind[int64](game, "gold"))
		var refusal error
		for range listeners {
			game.Register("gold", func(_, _ coerce.Value) {
				if err := gold.Set(gold.Get() + 1); err != nil {
					refusal = err
				}
			})
		}
		if err := gold.Set(1); err != nil || gold.Get() != 10_000 || !errors.Is(refusal, store.ErrRunaway) || !errors.Is(refusal, store.ErrRefused) {
			t.Errorf("%d listeners: gold is %d after %v, and the refusal is %v", listeners, gold.Get(), err, refusal)
		}
		if err := game.Set("hero", "Ash"); err != nil {
			t.Errorf("afterwards: %v", err)
		}
	}
}

func TestListenersThatRestartInALoopAreStopped(t *testing.T) {
	game, runs := newGame(), 0
	var refusal error
	game.Register("lives", func(_, _ coerce.Value) {
		must(game.Get("lives", 0))
		if runs++; runs <= 20_000 {
			refusal = cmp.Or(game.Restart(), refusal)
		}
	})
	if err := game.Set("lives", 0); err != nil || runs != 10_000 || !errors.Is(refusal, store.ErrRunaway) {
		t.Errorf("%v after %d runs, and the refusal is %v", err, runs, refusal)
	}
}

func TestRefusalsEndWithTheLoop(t *testing.T) {
	game := newGame()
	for range 2 {
		game.Register("gold", func(_, _ coerce.Value) { _ = game.Set("gold", 1) })
	}
	game.Register("scene", func(_, _ coerce.Value) {
		if err := errors.Join(game.Set("gold", 1), game.Set("hero", "Ash")); err != nil {
			t.Errorf("in the listener that set the loop off: %v", err)
		}
	})
	if err := game.Set("scene", "marsh"); err != nil || must(game.Get("hero", nil)).Any() != "Ash" {
		t.Errorf("got %v", err)
	}
}

func TestBlankKeyMatchesErrBlankName(t *testing.T) {
	if err := newGame().Set(" ", 1); !errors.Is(err, store.ErrBlankName) || !errors.Is(err, store.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestStoreWorksAfterListenersPanic(t *testing.T) {
	game := newGame()
	game.Register("gold", func(_, _ coerce.Value) { panic("the game's own bug") })
	for range 10_001 {
		func() {
			defer func() { _ = recover() }()
			_ = game.Set("gold", 1)
		}()
	}
	if err := game.Set("hero", "Ash"); err != nil {
		t.Error(err)
	}
}

func TestUpdateMayUseTheStore(t *testing.T) {
	game := newGame()
	gold, tags := must(store.Bind[int64](game, "gold")), must(store.Bind[[]string](game, "tags"))
	if err := gold.Update(func(g int64) int64 { return g + int64(len(tags.Get())+game.Snapshot().Len()) }); err != nil || gold.Get() != 106 {
		t.Errorf("got %d, %v", gold.Get(), err)
	}
	if err := gold.Update(func(g int64) int64 { _ = gold.Set(g + 1); return 0 }); err == nil {
		t.Error("an Update that can never land did not say so")
	}
}

func TestConcurrentUpdatesAreNeverLost(t *testing.T) {
	game := newGame()
	gold := must(store.Bind[int64](game, "gold"))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 500 {
				l := game.Register("gold", func(_, _ coerce.Value) {})
				if err := errors.Join(gold.Update(func(g int64) int64 { return g + 1 }), game.Set("extra", game.Snapshot().Len())); err != nil {
					t.Error(err)
				}
				game.Unregister(l)
			}
		})
	}
	wg.Wait()
	if saved, _ := game.Snapshot().Get("gold"); gold.Get() != 4100 || saved.String() != "4100" {
		t.Errorf("gold is %d, and %v in a snapshot", gold.Get(), saved)
	}
}

// Handles read without the lock, so they are the ones that could see half of a
// resume, or one string's pointer with another's length.
func TestHandlesNeverSeeHalfOfAChange(t *testing.T) {
	game, source := newGame(), newGame()
	gold, luck, hero := must(store.Bind[int64](game, "gold")), must(store.Bind[float64](game, "luck")), must(store.Bind[string](game, "hero"))
	short, long := "Wren", strings.Repeat("x", 1000)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := 100; n < 5000; n++ {
			_ = errors.Join(source.Set("gold", n+1), source.Set("luck", n+1), hero.Set(long))
			must(game.Resume(source.Snapshot()))
		}
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		if g, l := gold.Get(), luck.Get(); g > 100 && l < float64(g) {
			t.Fatalf("gold is of resume %d, but luck, read later, of %v", g, l)
		}
		if name := hero.Get(); name != short && name != long {
			t.Fatalf("a torn string of %d bytes", len(name))
		}
	}
}
