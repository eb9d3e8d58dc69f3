package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// edit is one slot's part in an update: its record as it was read, which a plan
// changes in place.
type edit struct {
	backend.Record
	id backend.WriteID // of this update

	// Of the newest revision, if the update asked for it.
	frame  [32]byte // its first bytes, which hold its checksums
	game   string
	broken error // why it cannot be loaded

	stored []uint64 // the numbers of the revisions that the back end has
	added  [][]byte // the bytes of the last entries, which have no number yet
	// unchanged is set by a plan that has nothing to write to this slot.
	unchanged bool
}

// update is the one way in which slots change. It reads their records, lets plan
// edit each, and commits them if no other writer got there first; if one did, it
// starts again. It returns the edits as they were committed.
func (f *File) update(slots []string, part backend.Part, plan func(i int, e *edit) error) ([]edit, error) {
	if err := f.writable(); err != nil {
		return nil, err
	}
	unlock, err := f.locks.lock(f.ctx, slots)
	if err != nil {
		return nil, err
	}
	defer unlock()
	id := backend.WriteID{Writer: f.writer, Count: f.writes.Add(1)}

	const mostUncertain = 3
	var tried []edit // by the last commit, which may have happened after all
	var uncertain []error
	for {
		edits, err := f.edits(slots, part, id)
		if err != nil {
			return nil, errors.Join(append(uncertain, err)...)
		}
		if slices.ContainsFunc(edits, func(e edit) bool { return slices.Contains(e.Ancestry, id) }) {
			return renumbered(tried, edits), nil
		}
		if len(uncertain) == mostUncertain {
			return nil, uncertain[0]
		}
		for i := range edits {
			if err := plan(i, &edits[i]); err != nil {
				return nil, err
			}
		}
		switch err := f.commit(edits); {
		case err == nil:
			return edits, nil
		case errors.Is(err, backend.ErrUncertain):
			uncertain = append(uncertain, err)
		case !errors.Is(err, ErrConflict):
			return nil, err
		}
		tried = edits
	}
}

// renumbered returns the edits of a commit that happened although its answer was
// lost, with the numbers that the back end gave them.
func renumbered(tried, now []edit) []edit {
	for i := range tried {
		if e := &tried[i]; len(e.added) > 0 {
			last := &e.Entries[len(e.Entries)-1]
			last.Number = 0
			if j := slices.IndexFunc(now[i].Entries, func(n backend.Entry) bool { return n.ID == last.ID && n.Version == last.Version }); j >= 0 {
				last.Number = now[i].Entries[j].Number
			}
		}
	}
	return tried
}

func (f *File) writable() error {
	return f.use(func() error {
		if f.options.ReadOnly {
			return fmt.Errorf("%w: the file was opened read-only; open it again without ReadOnly", fs.ErrPermission)
		}
		return nil
	})
}

// edits reads the slots' records, and checks that part of their newest revisions.
func (f *File) edits(slots []string, part backend.Part, id backend.WriteID) ([]edit, error) {
	if part == backend.Header && f.sawDamage.Load() {
		part = backend.Whole
	}
	edits := make([]edit, len(slots))
	err := f.read(slots, part, func(i int, r backend.Record, data []byte) {
		e := &edits[i]
		e.Record, e.id, e.stored = r, id, make([]uint64, len(r.Entries))
		for j, entry := range r.Entries {
			e.stored[j] = entry.Number
		}
		if newest, ok := r.Newest(); ok && part != backend.RecordOnly {
			header, err := snapshot.ReadHeader(data)
			if err == nil && (part == backend.Whole || len(data) > record.HeaderSize(data)) {
				err = snapshot.Verify(data)
			}
			e.game, e.broken = header.Game, f.unreadable(r.Slot, newest.Number, err)
			copy(e.frame[:], data)
		}
		e.Keep = cmp.Or(f.options.Keep, e.Keep)
		e.ByTime = *cmp.Or(f.options.ByTime, &e.ByTime)
	})
	return edits, err
}

// traces reports whether a write to r goes in its ancestry. A slot in a save file
// has none until something else needs format 2, so that a release that knows only
// format 1 can read the file.
func (f *File) traces(r backend.Record) bool { return !r.Plain() || !isSaveFile(f.backend) }

func (f *File) commit(edits []edit) error {
	writes := make([]backend.Write, 0, len(edits))
	for i := range edits {
		e := &edits[i]
		if e.unchanged {
			continue
		}
		if f.traces(e.Record) {
			e.Ancestry = ancestry.Extend(e.Record, e.id)
		}
		drop := slices.DeleteFunc(e.stored, func(n uint64) bool { return e.index(n) >= 0 })
		// Commit numbers the entries in place, and the edit has the same slice.
		writes = append(writes, backend.Write{Expect: e.Stamp, Record: e.Record, Add: e.added, Drop: drop})
	}
	if len(writes) == 0 {
		return nil
	}
	sorts.Func(writes, func(a, b backend.Write) int { return cmp.Compare(a.Record.Slot, b.Record.Slot) })
	return f.use(func() error { return f.backend.Commit(f.ctx, writes) })
}

// index returns the place in Entries of the revision numbered n, or -1.
func (e *edit) index(n uint64) int {
	return slices.IndexFunc(e.Entries, func(entry backend.Entry) bool { return entry.Number == n })
}

// add makes data the newest revision, described by entry.
func (e *edit) add(entry backend.Entry, data []byte) {
	entry.Number, entry.HeaderSize = 0, record.HeaderSize(data)
	e.Entries, e.added = append(e.Entries, entry), append(e.added, data)
	retain.PinBeforeUpdate(e.Entries)
}

// prune removes the stored revisions that the slot no longer keeps.
func (e *edit) prune() {
	wanted, kept := retain.Wanted(e.Record), e.Entries[:0]
	for i, entry := range e.Entries {
		if wanted[i] || entry.Number == 0 {
			kept = append(kept, entry)
		}
	}
	e.Entries = kept
}
