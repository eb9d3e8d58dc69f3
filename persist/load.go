package persist

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Load returns the slot exactly as it was last saved, or an error: it never
// falls back on an older revision.
func (f *File) Load(slot string) (snapshot.Snapshot, error) {
	e, err := f.newestAfterQueue(slot)
	f.memory.loaded(slot, err)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	f.memory.sawNewest(e.Record)
	return *e.snap, nil
}

// newestAfterQueue is newest for a slot that must have revisions, once its
// background saves are done.
func (f *File) newestAfterQueue(slot string) (edit, error) {
	if err := f.awaitSlots(slot); err != nil {
		return edit{}, f.named(err)
	}
	e, err := f.newest(slot)
	if err == nil && len(e.Entries) == 0 {
		err = absent(e.Record)
	}
	return e, f.named(err)
}

// newest returns a slot's record with its newest revision, which is the zero
// Snapshot if it has none. The record is there even if the revision is damaged.
func (f *File) newest(slot string) (e edit, err error) {
	failed := f.read([]string{slot}, backend.Whole, func(_ int, r backend.Record, data []byte) {
		e = edit{Record: r, snap: new(snapshot.Snapshot)}
		if entry, exists := r.Newest(); exists {
			e.broken = f.unreadable(slot, entry.Number, e.snap.UnmarshalBinary(data))
			copy(e.frame[:], data)
		}
	})
	return e, cmp.Or(failed, f.checkOwner(e.Record), e.broken)
}

// find loads a slot for a handle, and repairs damage if the options allow it. It
// returns the handle's next position, as it would be if the load lost a value.
func (f *File) find(slot string) (engine.Found, position, error) {
	e, err := f.newest(slot)
	rebuilt, failed := f.repair(err)
	if failed != nil {
		return engine.Found{}, position{}, failed
	}
	if rebuilt {
		e, err = f.newest(slot)
	}
	found := engine.Found{Unused: e.Stamp == 0, MayBeOlder: e.Marks&backend.MayBeOlder != 0}
	newest, exists := e.Newest()
	next := position{state: empty}
	switch {
	case exists && errors.Is(err, ErrDamaged) && f.options.Repair:
		// Where nothing can be rebuilt, the damaged revisions stay in the history.
		next = position{state: fallenBack, base: newest}
		found.MayBeOlder = true
		for i := len(e.Entries) - 2; i >= 0 && errors.Is(err, ErrDamaged); i-- {
			next.lossy = &e.Entries[i]
			found.Snapshot, err = f.revision(slot, e.Entries[i].Number)
		}
	case err != nil:
	case exists:
		next = position{state: current, base: newest, lossy: &newest, known: e.remembered()}
		found.Snapshot = *e.snap
	case e.Marks&backend.Lost != 0:
		// This must not match ErrNoSlot, which would start a new game.
		err = fmt.Errorf("slot %q: %w, if there was one; overwrite or delete the slot to start again", slot, ErrLost)
	default:
		next.known = e.remembered()
	}
	found.Repaired = found.MayBeOlder || f.Repaired().Original != ""
	return found, next, f.named(err)
}

// LoadRevision returns one of the revisions that [File.History] lists.
func (f *File) LoadRevision(slot string, n uint64) (snapshot.Snapshot, error) {
	err := f.awaitSlots(slot)
	if err == nil {
		err = f.checkNumbers(slot)
	}
	if err != nil {
		return snapshot.Snapshot{}, f.named(err)
	}
	snap, err := f.revision(slot, n)
	return snap, f.named(err)
}

// Attachment returns one attachment of a slot's newest revision, or nil if that has
// none of the name. It decodes no variable, so a load menu can afford it.
func (f *File) Attachment(slot, name string) (data []byte, err error) {
	if err := f.awaitSlots(slot); err != nil {
		return nil, f.named(err)
	}
	failed := f.read([]string{slot}, backend.Whole, func(_ int, r backend.Record, stored []byte) {
		e, exists := r.Newest()
		if !exists {
			err = absent(r)
			return
		}
		data, err = snapshot.ReadAttachment(stored, name)
		err = f.unreadable(slot, e.Number, err)
	})
	return data, f.named(cmp.Or(failed, err))
}
