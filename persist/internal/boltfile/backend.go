package boltfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// List is ListPrefix for every slot.
func (f *File) List(ctx context.Context, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	return f.ListPrefix(ctx, "", after, part, visit)
}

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
				if t.slots.Get([]byte(unnamed)) == nil {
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
		s, err := t.slot(slot)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(s.Entries, func(e backend.Entry) bool { return e.Number == number })
		if i < 0 {
			return backend.ErrNoRevision
		}
		data, err := t.read(slot, s.Entries[i])
		if err != nil {
			return err
		}
		return use(data)
	})
}

// Commit stores the writes in one transaction, and then erases the bytes of any
// slot that they deleted.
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
	err := f.update(func(t *tx) error {
		if err := f.db.checkRoom(int64(len(buffer))); err != nil {
			return err
		}
		for i := range writes {
			if err := t.write(&writes[i], nextRevision); err != nil {
				return err
			}
		}
		return nil
	})
	deleted := slices.IndexFunc(writes, func(w backend.Write) bool { return len(w.Record.Entries) == 0 })
	if err != nil || deleted < 0 {
		return explain(err)
	}
	if err := f.erase(clean); err != nil {
		return explain(fmt.Errorf("slot %q is deleted, but erasing its bytes failed: %w; compact the file to be rid of them",
			writes[deleted].Record.Slot, fault.Bare(err)))
	}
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
	if len(s.Entries) == 0 || len(w.Record.Entries) == 0 {
		s.Born = t.head.Counter + 1
	}
	w.Number(func() uint64 {
		t.head.Counter++
		return t.head.Counter
	})
	t.head.Keep = cmp.Or(w.Record.Keep, t.head.Keep)
	s.Record = w.Record
	for _, e := range w.Added() {
		if err := t.putRevision(s, e, nextRevision()); err != nil {
			return err
		}
	}
	return errors.Join(t.dropRevisions(w.Drop), t.putSlot(s))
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
