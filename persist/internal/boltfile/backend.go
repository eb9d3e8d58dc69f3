package boltfile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// ListPrefix gives every matching record in one page, so that they are all of one moment.
func (f *File) ListPrefix(ctx context.Context, prefix, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	return false, f.view(ctx, func(t *tx) error {
		return t.eachSlot(prefix, after, func(s record.Slot) error { return t.visit(s, part, visit) })
	})
}

// Read visits the given slots. If the file may have lost slots without a trace,
// it visits one that has no record too, as lost and with no stamp.
func (f *File) Read(ctx context.Context, slots []string, part backend.Part, visit backend.Visit) error {
	return f.view(ctx, func(t *tx) error {
		for _, name := range slots {
			s, err := t.slot(name)
			if err != nil {
				return err
			}
			if s.Stamp == 0 {
				if !t.mayLackSlots() {
					continue
				}
				s.Marks = backend.Lost
			}
			if err := t.visit(s, part, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *tx) visit(s record.Slot, part backend.Part, visit backend.Visit) error {
	s.Keep = t.head.Keep // the file has one number for all its slots
	e, ok := s.Newest()
	if !ok || part == backend.RecordOnly {
		return visit(s.Record, nil)
	}
	data, err := t.read(s.Slot, e)
	if err != nil {
		return err
	}
	if part == backend.Header && e.Number > t.checkUpTo {
		data = data[:record.HeaderSize(data)]
	}
	return visit(s.Record, data)
}

// ReadRevision passes one revision's bytes to use.
func (f *File) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	return f.view(ctx, func(t *tx) error {
		e, err := f.entries.find(t, slot, number)
		if err != nil {
			return err
		}
		data, err := t.read(slot, e)
		if err != nil {
			return err
		}
		return use(data)
	})
}

// Commit stores the writes in one transaction, and then erases the bytes of any
// slot that they deleted. It upgrades and compacts the file when that is due.
func (f *File) Commit(ctx context.Context, writes []backend.Write) error {
	// Frame the revisions outside the write lock, so that it overlaps another commit.
	buffer := f.spare.Take()
	ends := []int{0}
	for _, w := range writes {
		for _, snap := range w.Add {
			buffer = record.AppendRevision(buffer, w.Record.Slot, snap)
			ends = append(ends, len(buffer))
		}
	}
	defer f.spare.Give(buffer)
	nextRevision := func() []byte {
		data := buffer[ends[0]:ends[1]]
		ends = ends[1:]
		return data
	}

	f.writing.Lock()
	defer f.writing.Unlock()
	if err := cmp.Or(ctx.Err(), f.ready()); err != nil {
		return explain(err)
	}
	clean := f.db.clean // so that a run of deletions reads each free page once
	var size int64
	var deleted string
	err := f.update(func(t *tx) error {
		wasOld := t.head.Old
		for i := range writes {
			if err := t.write(&writes[i], nextRevision); err != nil {
				return err
			}
		}
		size, deleted = t.added, t.deleted
		if err := f.db.checkRoom(size); err != nil {
			return err
		}
		switch {
		case deleted != "", !f.db.hasNoOldCopy && addsSealed(writes):
			return f.db.removeOldCopy()
		case wasOld && !t.head.Old && !addsSealed(writes):
			return f.db.keepOldCopy(size)
		}
		return nil
	})
	if err != nil {
		return explain(err)
	}
	if deleted != "" {
		if err := f.erase(clean); err != nil {
			return explain(fmt.Errorf("slot %q is deleted, but erasing its bytes failed: %w; compact the file to be rid of them",
				deleted, fault.Bare(err)))
		}
	}
	f.shrink(size, deleted != "")
	return nil
}

func (t *tx) write(w *backend.Write, nextRevision func() []byte) error {
	s, err := t.slot(w.Record.Slot)
	if err != nil {
		return err
	}
	if s.Stamp != w.Expect {
		return backend.ErrConflict
	}
	wasEmpty, isEmpty := len(s.Entries) == 0, len(w.Record.Entries) == 0
	if wasEmpty || isEmpty {
		s.Born = t.head.Counter + 1
	}
	wasLost := s.Marks&backend.Lost != 0 || s.Stamp == 0 && t.mayLackSlots()
	deletes := w.Erase || isEmpty && !w.Record.Staged && (!wasEmpty || wasLost || s.Staged)
	if deletes {
		t.deleted = s.Slot
	}
	w.Number(func() uint64 {
		t.head.Counter++
		return t.head.Counter
	})
	t.head.Keep = cmp.Or(w.Record.Keep, t.head.Keep)
	s.Origin, s.Record = t.head.Origin, w.Record

	for _, e := range w.Added() {
		stored := nextRevision()
		record.Revision{Origin: s.Origin, Slot: s.Slot, Born: s.Born, Number: e.Number, Time: e.Time}.Seal(stored)
		if err := t.putRevision(e.Number, stored); err != nil {
			return err
		}
	}
	if err := t.dropRevisions(w.Drop); err != nil {
		return err
	}
	if err := t.writePieces(w); err != nil {
		return err
	}
	switch {
	case w.Erase:
		return t.removeSlot(s.Slot)
	case deletes && t.head.Old:
		return t.putSlot(s.Slot, s.OldTombstone())
	}
	return t.putSlot(s.Slot, s.Bytes())
}

// erase zeroes the unused pages, other than those in clean.
func (f *File) erase(clean []uint64) error {
	f.reading.Lock() // a read that began earlier may still be in those pages
	defer f.reading.Unlock()
	if err := f.db.wipe(clean); err != nil {
		return err
	}
	return f.db.file.Sync()
}
