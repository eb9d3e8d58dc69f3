package persist

import (
	"errors"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// state is what a handle knows of its slot, which decides what its next save may
// do. docs/development.md draws the transitions.
type state uint8

const (
	// unloaded has neither loaded nor saved. Its save is blind.
	unloaded state = iota
	// blind has saved base without ever loading.
	blind
	// empty found the slot empty, or deleted it.
	empty
	// current has loaded or saved base.
	current
	// fallenBack found base damaged, and loaded an older revision instead.
	fallenBack
	// protected failed to load, so it does not know what a save would replace.
	protected
)

// position is a handle's state with the facts that go with it.
type position struct {
	state state
	// base is the revision that the handle expects to be the newest.
	base backend.Entry
	// failure is why the state is protected.
	failure error
	// lossy is the revision whose load lost a value, until a save has pinned it.
	lossy *backend.Entry
	// uncertain is a save that failed, and may have been stored all the same.
	uncertain backend.WriteID
	// known is the slot as the handle last saw it. Only browsers keep it; see update.
	known *edit
}

// link is how a new revision relates to the slot's newest one.
type link struct {
	// continues is set if the new revision is the same playthrough, played on.
	continues bool
	// pin is what keeps the newest revision if it is replaced instead.
	pin backend.Pins
}

var (
	continuing = link{continues: true}
	replacing  = link{pin: backend.Replaced}
)

// admit decides whether a handle at this position may save snap to the slot in e,
// and what that does to the slot's newest revision. Every save comes through here.
func (at *position) admit(f *File, e *edit, snap snapshot.Snapshot) (link, error) {
	switch at.state {
	case unloaded:
		return admitBlind(f, e, snap)
	case protected:
		return replacing, e.refuseUnseen(at.failure)
	}
	if !at.matches(e) {
		return link{}, conflict(e.Slot)
	}
	newest, exists := e.Newest()
	if !exists {
		return replacing, e.mayFollow(newest, snap)
	}
	if at.state == fallenBack || f.options.Repair && errors.Is(e.broken, ErrDamaged) {
		// The game has loaded the damaged revision, or the newest intact one.
		return link{continues: at.state != fallenBack}, nil
	}
	// The load accepted the save's game, which may have had another name.
	return continuing, e.mayFollow(at.base, snap.WithGame(""))
}

// matches reports whether nobody else has saved or deleted the slot since the
// handle saw it. A migration by someone else does not count.
func (at *position) matches(e *edit) bool {
	newest, exists := e.Newest()
	switch {
	case !exists:
		// A browser's storage can be cleared under a running game. That leaves no
		// tombstone, and nothing that a save could bury.
		return at.state == empty || inBrowser && e.unused()
	case at.uncertain.Count > 0 && newest.ID == at.uncertain:
		return true
	}
	return at.state != empty && ancestry.Same(newest, at.base)
}

// admitBlind admits a save by a handle that has not seen what the slot holds.
func admitBlind(f *File, e *edit, snap snapshot.Snapshot) (link, error) {
	newest, _ := e.Newest()
	if err := e.mayFollow(newest, snap); err != nil {
		return link{}, err
	}
	if failure := f.memory.failedLoad(e.Slot); failure != nil {
		if err := e.refuseUnseen(failure); err != nil {
			return link{}, err
		}
	}
	if f.memory.endsInLoneSave(e.Record) {
		return link{}, nil // Otherwise each quicksave would pin the one before.
	}
	return link{pin: backend.ReplacedBlindly}, nil
}

// refuseUnseen refuses to save over a slot whose load failed, unless it has been
// deleted since.
func (e *edit) refuseUnseen(failure error) error {
	if !e.unused() && len(e.Entries) == 0 && e.Marks == 0 {
		return nil
	}
	// The failure is only quoted, so that a caller does not take it for this call's.
	return errs.Errorf("%w: %q could not be loaded (%s); load it again, or overwrite it on purpose", ErrProtected, e.Slot, failure.Error())
}

// mayFollow refuses to save over a revision that the game saving snap cannot have
// resumed. That revision is base: the newest, or one that the newest only migrated.
func (e *edit) mayFollow(base backend.Entry, snap snapshot.Snapshot) error {
	const wayOut = "save to another slot, or overwrite this one on purpose"
	switch {
	case e.Marks&backend.Lost != 0 && e.Stamp != 0:
		return errs.Errorf("%w: %w", ErrProtected, absent(e.Record))
	case e.broken != nil:
		return errs.Errorf("%w: %w; or %s", ErrProtected, e.broken, wayOut)
	case e.game != snap.Game() && e.game != "" && snap.Game() != "":
		return errs.Errorf("%w: %q holds a save of the game %q, not %q; %s", ErrProtected, e.Slot, e.game, snap.Game(), wayOut)
	case base.Version > snap.Version():
		return errs.Errorf("%w: %q holds a save of version %d, newer than %d; update the game, %s",
			ErrProtected, e.Slot, base.Version, snap.Version(), wayOut)
	}
	return nil
}

// expect refuses a write unless the slot is as expected. The expectation may be nil.
func (e *edit) expect(expected *engine.Expectation) error {
	newest, _ := e.Newest()
	if expected == nil || expected.Met.Load() || expected.Revision == newest.Number {
		return nil
	}
	return errs.Errorf("slot %q: %w; revision %d is not its newest", e.Slot, ErrConflict, expected.Revision)
}

// meet ends an expectation, which may be nil.
func meet(expected *engine.Expectation) {
	if expected != nil {
		expected.Met.Store(true)
	}
}

// afterSave returns the position of a handle whose save has left the slot as e.
func (at *position) afterSave(f *File, e *edit, overwrote bool) position {
	next := position{state: current, known: e.remembered(f.keys)}
	next.base, _ = e.Newest()
	if at.neverLoaded() && !overwrote {
		next.state = blind
	}
	if e.unchanged {
		next.lossy = at.lossy
	}
	return next
}

func (at *position) neverLoaded() bool { return at.state == unloaded || at.state == blind }
