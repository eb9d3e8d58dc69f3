package carryover

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/carryover-go/carryover/persist/snapshot"
)

// origin is what [Saves] remembers of one game that it has loaded or saved.
type origin struct {
	// failedIn names the slot in which a save of the game has failed, if one has.
	failedIn atomic.Pointer[string]

	mu sync.Mutex
	// home goes with the game in the Slot that holds it.
	home *companion
	// visited goes with it in the last other Slot that saved it, if any has since.
	// The game may go on with either Slot, so changes made through both count.
	visited *companion
	// homeThen is what home held at that visit.
	homeThen snapshot.Snapshot
}

func (o *origin) companion() *companion {
	o.mu.Lock()
	home := o.home
	o.mu.Unlock()
	return home
}

// settle makes home the game's only companion.
func (o *origin) settle(home *companion) {
	o.mu.Lock()
	o.home = home
	o.visited = nil
	o.homeThen = snapshot.Snapshot{}
	o.mu.Unlock()
}

// values returns the game's variables, labels and attachments as they are now. If
// visitor is not nil, it is about to take them.
func (o *origin) values(visitor *companion) snapshot.Snapshot {
	o.mu.Lock()
	homeNow := o.home.values()
	values := homeNow
	if o.visited != nil {
		values = editsBetween(o.homeThen, homeNow).applyTo(o.visited.values())
	}
	if visitor != nil {
		o.visited = visitor
		o.homeThen = homeNow
	}
	o.mu.Unlock()
	return values
}

// saved notes the result of a save. A backup to another slot, as a game may make after a
// conflict, does not end the failure.
func (o *origin) saved(slot string, err error) {
	failed := o.failedIn.Load()
	switch {
	case err != nil:
		o.failedIn.CompareAndSwap(nil, new(slot))
	case failed != nil && (*failed == slot || slot == o.companion().slot):
		o.failedIn.Store(nil)
	}
}

// origins has the origin of each game that is still in use.
type origins[T any] struct {
	mu     sync.Mutex
	byGame map[weak.Pointer[T]]*origin
}

// hasIdentity is false for a type of size zero, all of whose pointers may be equal.
func hasIdentity[T any]() bool { return reflect.TypeFor[T]().Size() > 0 }

// of returns the game's origin. A game that has none yet gets one, with home.
func (all *origins[T]) of(game *T, home *companion) *origin {
	key := weak.Make(game)
	all.mu.Lock()
	defer all.mu.Unlock()
	if o := all.byGame[key]; o != nil {
		return o
	}
	o := &origin{home: home}
	all.byGame[key] = o
	// The clean-up must not keep the table alive. The table reaches the game's
	// callbacks, such as OnError, and through them perhaps the game.
	table := weak.Make(all)
	runtime.AddCleanup(game, func(key weak.Pointer[T]) {
		if all := table.Value(); all != nil {
			all.forget(key)
		}
	}, key)
	return o
}

func (all *origins[T]) forget(key weak.Pointer[T]) {
	all.mu.Lock()
	delete(all.byGame, key)
	all.mu.Unlock()
}
