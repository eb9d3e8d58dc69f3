package persist

import (
	"cmp"
	"errors"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Load returns the slot exactly as it was last saved, or an error: it never
// falls back on an older revision.
func (f *File) Load(slot string) (snapshot.Snapshot, error) {
	snap, r, err := f.newestWhole(slot)
	f.memory.loaded(slot, err)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	f.memory.sawNewest(r)
	return snap, nil
}

// newestWhole returns a slot's newest revision as one snapshot, with its record.
func (f *File) newestWhole(slot string) (snapshot.Snapshot, backend.Record, error) {
	for {
		e, err := f.newestAfterQueue(slot)
		if err != nil {
			return snapshot.Snapshot{}, backend.Record{}, err
		}
		newest, _ := e.Newest()
		snap, err := f.whole(slot, newest.Number, e.content)
		if !errors.Is(err, ErrNoRevision) { // Otherwise it was pruned while it was being read.
			return snap, e.Record, f.named(err)
		}
	}
}

// newestAfterQueue is newest for a slot that must have revisions, once its
// background saves are done.
func (f *File) newestAfterQueue(slot string) (*edit, error) {
	if err := f.awaitSlots(slot); err != nil {
		return nil, f.named(err)
	}
	e, err := f.newest(slot)
	if err == nil && len(e.Entries) == 0 {
		err = absent(e.Record)
	}
	return e, f.named(err)
}

// newest returns a slot's record with its newest revision completed, or with nil
// content if it has none. The record is there even if the revision is damaged.
func (f *File) newest(slot string) (*edit, error) {
	for {
		e := new(edit)
		err := f.read([]string{slot}, backend.Whole, func(_ int, r backend.Record, data []byte) {
			*e = edit{Record: r}
			if entry, exists := r.Newest(); exists {
				var err error
				e.content, err = f.open(data)
				e.broken = f.unreadable(slot, entry.Number, err)
				copy(e.frame[:], data)
			}
		})
		err = firstError(err, firstError(f.checkOwner(&e.Record), e.broken))
		entry, exists := e.Newest()
		if err != nil || !exists {
			return e, err
		}
		if e.content.Size > 0 {
			e.packed = &packed{e.content.Summary, e.content.Key}
		}
		if entry.Linked {
			f.known.noteRevision(slot, &entry, f.generation.Load(), e.content.Links)
		}
		err = f.complete(slot, entry.Number, e.content)
		if !errors.Is(err, ErrNoRevision) { // Otherwise it was pruned while it was being read.
			return e, err
		}
	}
}

// stored returns a completed revision with live trees for its parts.
func (f *File) stored(slot string, c *content) engine.Stored {
	return engine.Stored{Snapshot: c.snap, Trees: f.liveTrees(slot, c.Key, c.Trees)}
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
	found := engine.Found{Unused: e.unused(), MayBeOlder: e.Marks&backend.MayBeOlder != 0}
	newest, exists := e.Newest()
	next := position{state: empty}
	switch {
	case exists && errors.Is(err, ErrDamaged) && f.options.Repair:
		// Where nothing can be rebuilt, the damaged revisions stay in the history.
		next = position{state: fallenBack, base: newest}
		found.MayBeOlder = true
		for i := len(e.Entries) - 2; i >= 0 && errors.Is(err, ErrDamaged); i-- {
			next.lossy = &e.Entries[i]
			e.content, err = f.content(slot, e.Entries[i].Number)
		}
	case err != nil:
	case exists:
		next = position{state: current, base: newest, lossy: &newest, known: e.remembered(f.keys)}
	case e.Marks&backend.Lost != 0:
		// This must not match ErrNoSlot, which would start a new game.
		err = errs.Errorf("slot %q: %w, if there was one; overwrite or delete the slot to start again", slot, ErrLost)
	default:
		next.known = e.remembered(f.keys)
	}
	if exists && err == nil {
		found.Stored = f.stored(slot, e.content)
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
// none of the name. Unless the save is over 1 MiB it decodes no variable, so a load
// menu can afford it.
func (f *File) Attachment(slot, name string) (data []byte, err error) {
	if err := f.awaitSlots(slot); err != nil {
		return nil, f.named(err)
	}
	inChunks := false
	failed := f.read([]string{slot}, backend.Whole, func(_ int, r backend.Record, stored []byte) {
		e, exists := r.Newest()
		if !exists {
			err = absent(r)
			return
		}
		var opened pieces.Opened
		opened, err = f.keys.Unpack(stored)
		inChunks = len(opened.Chunks) > 0
		if err == nil && !inChunks {
			data, err = snapshot.ReadAttachment(opened.Snapshot, name)
		}
		err = f.unreadable(slot, e.Number, err)
	})
	if err := cmp.Or(failed, err); err != nil || !inChunks {
		return data, f.named(err)
	}
	e, err := f.newestAfterQueue(slot)
	if err != nil {
		return nil, err
	}
	data, _ = e.content.snap.Attachment(name)
	return data, nil
}
