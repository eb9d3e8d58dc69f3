//go:build !wasm

package persist

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/internal/pieces"
)

// switchover is a file that has replaced the open one, and is not in use yet.
type switchover struct {
	next Backend
	// old is what can still be read of the file that was open, or nil.
	old Backend
}

func (s *switchover) close() {
	_ = s.next.Close()
	if s.old != nil {
		_ = s.old.Close()
	}
}

// follow switches to the file that another program, such as cloud sync, has put in
// the place of the open one. Saves that were acknowledged exist only in the old
// file, which vanishes when it is closed, so they are merged into the new one first.
// If that fails, both stay open and the next call tries again.
//
// generation is that of the file in which the caller met the change.
func (f *File) follow(generation uint64) error {
	f.using.Lock()
	defer f.using.Unlock()
	if f.closed || f.generation.Load() != generation {
		return nil // Another call has dealt with it.
	}
	return f.followLocked()
}

func (f *File) followLocked() error {
	if f.switching == nil {
		next, repair, err := reopen(f.backend, f.options)
		if err != nil {
			return err
		}
		if repair.Original != "" {
			f.repaired.Store(&repair)
		}
		f.switching = next
	}
	s := f.switching
	if s.old != nil {
		if err := f.carryOver(s); err != nil {
			return fmt.Errorf("its saves could not be merged into the new file: %w", err)
		}
		_ = s.old.Close()
	}
	f.backend = s.next
	f.switching = nil
	f.refusedChange.Store(false)
	f.generation.Add(1)
	return nil
}

// carryOver merges the old file into the new. It uses Files of its own, because the
// call that met the change may have the turn at a slot.
func (f *File) carryOver(s *switchover) error {
	into, from := f.helper(s.next), f.helper(s.old)
	results, err := into.Merge(from, nil)
	for _, r := range results {
		if errors.Is(r.Err, ErrWrongKey) && r.Outcome == Failed {
			err = cmp.Or(err, r.Err) // The old file's save is sound, and must not vanish with it.
		}
	}
	// A game whose save now lies under another name must still be able to read its parts.
	for _, slot := range f.live.slots() {
		err = cmp.Or(err, f.rescueFrom(slot, from, into))
	}
	s.next = into.backend // It changes if the file was replaced once more.
	return errors.Join(err, into.abandonSwitch())
}

// rescueFrom rescues what the slot's live trees need of the old file and the new one lacks.
func (f *File) rescueFrom(slot string, old, next *File) error {
	r, err := next.record(slot)
	if err != nil {
		return err
	}
	links, _, err := next.linksOf(slot, r.Entries)
	if err != nil {
		return err
	}
	return f.rescue(slot, old.source(slot), pieces.Forest{Links: links, Index: next.source(slot).Index})
}

func (f *File) helper(b Backend) *File {
	helper := blankFile(f.options, f.keys)
	helper.attach(b)
	return helper
}

// leaveReplaced is the last chance, at Close, for the saves of a file that has been
// replaced. If they cannot be merged into the new file, the old one is kept beside it.
func (f *File) leaveReplaced() error {
	if f.options.ReadOnly || f.switching == nil && !wouldVanish(f.backend) {
		return nil
	}
	failure := f.followLocked()
	if failure == nil {
		return nil
	}
	kept, err := keepBeside(f.backend, f.switching)
	abandoned := f.abandonSwitch()
	// The cause is only quoted, as in use.
	switch {
	case err != nil:
		return fmt.Errorf("%w (%s), and the saves made before that could not be kept: %w", ErrChanged, failure.Error(), err)
	case kept != "":
		return fmt.Errorf("%w (%s); the saves made before that are kept in %s, so merge that in once the file is sound", ErrChanged, failure.Error(), kept)
	case f.refusedChange.Load():
		return abandoned // An earlier call has said that the new file cannot be used.
	}
	return errors.Join(failure, abandoned)
}

// abandonSwitch closes the files of a switch that could not be finished.
func (f *File) abandonSwitch() error {
	if f.switching == nil {
		return nil
	}
	f.switching.close()
	f.switching = nil
	return fmt.Errorf("%w, and the saves made before that could not be merged into it", ErrChanged)
}

func (l *liveTrees) slots() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.bySlot))
}
