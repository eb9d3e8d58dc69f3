package carryover

import (
	"cmp"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// playthrough is the state of a [Slot], which the results of WithContext share.
type playthrough struct {
	name   string
	store  *store.Store
	values hook.StoreValues // of store
	// set is the store's Set method, from when the game asks for the store. Until then no
	// variable can have been set, and a game that never asks does not link that code.
	set atomic.Pointer[func(*store.Store, string, any) error]

	mu sync.Mutex // never held while the store's listeners run, since they may use the Slot
	holding
	// unsaved is what was set on this Slot and is not yet part of a game. A Slot that
	// holds no game of its own keeps it for good, since it wins over each game's values.
	unsaved edits
}

// holding is what a Slot holds at one moment.
type holding struct {
	// handle is replaced by each load, so that an earlier game keeps its own.
	handle engine.Handle
	// lastUsed is the handle of the latest call, which may be another Slot's.
	lastUsed engine.Handle
	// looked is set once handle has tried to load, or has changed the slot on purpose.
	looked bool
	// hasSaved is set once a save has begun since then.
	hasSaved bool
	// ownsGame is set once the Slot has loaded a game or begun one.
	ownsGame  bool
	companion *companion
	// game is the origin of the game last loaded or saved, if there has been one.
	game   *origin
	expect *engine.Expectation
}

func newPlaythrough(name string, variables *store.Store, handle engine.Handle) *playthrough {
	p := &playthrough{name: name, store: variables, values: hook.ValuesOf(variables)}
	p.holding = holding{handle: handle, lastUsed: handle, companion: p.newCompanion(snapshot.Snapshot{})}
	return p
}

//go:noinline
func (p *playthrough) newCompanion(extras snapshot.Snapshot) *companion {
	return &companion{slot: p.name, owner: weak.Make(p), variables: p.values.Snapshot, extras: extras}
}

// now returns what the Slot holds.
func (p *playthrough) now() holding {
	p.mu.Lock()
	if p.expect != nil && p.expect.Met.Load() {
		p.expect = nil
	}
	held := p.holding
	p.mu.Unlock()
	return held
}

func (p *playthrough) change(change func(*holding)) {
	p.mu.Lock()
	change(&p.holding)
	p.mu.Unlock()
}

// use makes handle the Slot's own, as one that has looked at the slot.
func (p *playthrough) use(handle engine.Handle) {
	p.mu.Lock()
	p.handle = handle
	p.lastUsed = handle
	p.looked = true
	p.hasSaved = false
	p.mu.Unlock()
}

// become switches to a game, and takes the store's variables, the labels and the
// attachments from rest. A zero rest means a new game, which keeps the labels and
// attachments that were set for it.
func (p *playthrough) become(game *origin, rest snapshot.Snapshot) (err error) {
	isNew := rest.Version() == 0
	p.mu.Lock()
	isFirst := p.game == nil
	extras := rest
	if isNew {
		extras = p.unsaved.applyExtrasTo(rest)
	} else {
		p.unsaved = edits{}
	}
	p.unsaved.variables = nil
	p.companion.freeze()
	p.companion = p.newCompanion(extras)
	p.companion.handle = p.handle
	p.game = game
	p.ownsGame = true
	game.settle(p.companion)
	p.mu.Unlock()

	switch {
	case !isNew:
		_, err = p.store.Resume(rest)
	case !isFirst:
		err = p.store.Restart()
	}
	return err
}

// switchTo goes on with a game from elsewhere, and returns a new companion with the
// Slot's store, labels and attachments. The game that the Slot held keeps the old one,
// as do its copies, so they are from now on games from elsewhere too.
func (p *playthrough) switchTo(game *origin) *companion {
	p.mu.Lock()
	old := p.companion
	old.freeze()
	old.setSource(nil)
	next := p.newCompanion(old.extras)
	p.companion = next
	p.game = game
	p.mu.Unlock()
	return next
}

// ownEdits returns what has been set on this Slot itself.
func (p *playthrough) ownEdits() *edits {
	p.mu.Lock()
	own := p.unsaved.clone()
	for _, v := range p.values.Assigned() {
		put(&own.variables, v.Name, v)
	}
	p.mu.Unlock()
	return own
}

// follow gives the Slot another's values, under what was set on the Slot itself.
func (p *playthrough) follow(values snapshot.Snapshot) (err error) {
	own := p.ownEdits()
	values = own.applyTo(values)
	p.mu.Lock()
	p.unsaved.variables = own.variables // Resume makes the store forget what was set.
	p.companion.setExtras(values)
	p.mu.Unlock()
	held := p.values.Snapshot()
	if !held.WithExtrasOf(values).Equal(values) || !history.Of(held).Equal(history.Of(values)) {
		_, err = p.store.Resume(values)
	}
	return err
}

// passEditsTo sets on owner what was set on this Slot, when both save one game to
// one slot. Otherwise owner's next save would undo it.
func (p *playthrough) passEditsTo(owner *playthrough) (err error) {
	own := p.ownEdits()
	for name, text := range own.labels {
		owner.setLabel(name, text)
	}
	for name, data := range own.attachments {
		owner.setAttachment(name, data)
	}
	for name, v := range own.variables {
		set := *p.set.Load()
		err = cmp.Or(err, set(owner.store, name, v.Value))
	}
	p.mu.Lock()
	p.unsaved = edits{}
	p.mu.Unlock()
	if len(own.variables) > 0 && err == nil {
		_, err = p.store.Resume(p.values.Snapshot()) // It now forgets what was set.
	}
	return err
}

// markSaved notes that the Slot has saved a game, with all that was set so far.
func (p *playthrough) markSaved(game *origin, handle engine.Handle) {
	p.mu.Lock()
	p.game = game
	p.lastUsed = handle
	p.hasSaved = true
	if p.ownsGame || game.companion() == p.companion {
		p.unsaved = edits{}
	}
	p.mu.Unlock()
}

func (p *playthrough) setLabel(name, text string) {
	p.mu.Lock()
	put(&p.unsaved.labels, name, text)
	p.companion.setExtras(withLabel(p.companion.extras, name, text))
	p.mu.Unlock()
}

// setAttachment keeps data, which the caller must not change.
func (p *playthrough) setAttachment(name string, data []byte) {
	p.mu.Lock()
	put(&p.unsaved.attachments, name, data)
	p.companion.setExtras(withAttachment(p.companion.extras, name, data))
	p.mu.Unlock()
}

// extras returns a snapshot that has the Slot's labels and attachments.
func (p *playthrough) extras() snapshot.Snapshot {
	c := p.now().companion
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.extras
}
