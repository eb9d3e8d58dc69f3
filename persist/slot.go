package persist

import (
	"context"
	"fmt"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Slot is a handle to one slot. It remembers which revision it last loaded or
// saved, so it can detect a save by someone else. It is safe for concurrent use.
type Slot struct {
	handle *handle
	ctx    context.Context
}

// Slot returns a new handle to a slot, which need not exist yet.
func (f *File) Slot(name string) *Slot { return &Slot{f.handle(name), f.ctx} }

// WithContext returns the same handle, with calls that give up when ctx ends.
func (s *Slot) WithContext(ctx context.Context) *Slot { return &Slot{s.handle, ctx} }

// Found is what [Slot.Load] found.
type Found struct {
	// Snapshot is zero if the slot is empty, and then Unused says whether it has
	// always been, as opposed to deleted.
	Snapshot snapshot.Snapshot
	Unused   bool
	// Repaired means that damage was met, and MayBeOlder that it may have taken a
	// later save of this slot.
	Repaired, MayBeOlder bool
}

// Load gives the newest revision to resume, which says whether it lost a value;
// if so, the next save pins that revision. If Load or resume fails, saves return
// [ErrProtected] until a Load succeeds.
func (s *Slot) Load(resume func(Found) (lossy bool, err error)) error {
	return s.handle.Load(s.ctx, func(found engine.Found) (bool, error) {
		snap, err := found.Whole()
		if err != nil {
			return false, s.handle.in(s.ctx).named(fmt.Errorf("slot %q: %w", s.handle.name, err))
		}
		return resume(Found{Snapshot: snap, Unused: found.Unused, Repaired: found.Repaired, MayBeOlder: found.MayBeOlder})
	})
}

// Save is [File.Save], but returns [ErrConflict] if someone else has saved or
// deleted the slot since s loaded or saved it. A migration is no conflict. Saving
// the bytes that the slot already holds adds no revision.
func (s *Slot) Save(snap snapshot.Snapshot) error {
	return s.handle.Save(s.ctx, engine.Save{Snapshot: snap})
}

// Overwrite is [File.Overwrite], after which s expects the revision that it saved.
func (s *Slot) Overwrite(snap snapshot.Snapshot) error {
	return s.handle.Save(s.ctx, engine.Save{Snapshot: snap, Overwrite: true})
}

// SaveAsync is [Slot.Save] in the background, on the terms of [File.SaveAsync]. It
// replaces an earlier SaveAsync of s that has not begun, and both channels get its
// result. A failure that nobody has read comes back from the next call.
func (s *Slot) SaveAsync(snap snapshot.Snapshot) <-chan error {
	return s.handle.SaveAsync(s.ctx, engine.Save{Snapshot: snap})
}

// History is [File.History].
func (s *Slot) History() ([]Info, error) { return s.handle.in(s.ctx).History(s.handle.name) }

// Restore is [File.Restore]. The game must load the slot before it saves again.
func (s *Slot) Restore(number uint64) error { return s.handle.Restore(s.ctx, number) }

// Delete is [File.Delete], after which s expects the slot to be empty.
func (s *Slot) Delete() error { return s.handle.Delete(s.ctx, engine.Deletion{}) }
