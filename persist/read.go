package persist

import (
	"errors"
	"iter"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist/backend"
)

// read visits the record of each of slots, which are distinct, with its index. A
// slot that has none is visited with an empty one. If the file is replaced meanwhile,
// a slot may be visited a second time.
func (f *File) read(slots []string, part backend.Part, visit func(i int, r backend.Record, newest []byte)) error {
	places := make(map[string]int, len(slots))
	for i, slot := range slots {
		if err := limit.CheckSlot(slot); err != nil {
			return err
		}
		if _, twice := places[slot]; twice {
			return errs.Errorf("the slot %q is given twice", slot)
		}
		places[slot] = i
	}
	seen := make([]bool, len(slots))
	err := f.use(func() error {
		if len(slots) == 0 {
			return nil
		}
		clear(seen)
		return f.backend.Read(f.ctx, slots, part, func(r backend.Record, newest []byte) error {
			i, asked := places[r.Slot]
			if !asked || seen[i] {
				return errs.Errorf("%w: the back end gave the slot %q, which was not asked for", ErrDamaged, r.Slot)
			}
			seen[i] = true
			visit(i, r, newest)
			return nil
		})
	})
	if err != nil {
		return err
	}
	for i, slot := range slots {
		if !seen[i] {
			visit(i, backend.Record{Slot: slot}, nil)
		}
	}
	return nil
}

// record returns a slot's record, which is empty if it has none.
func (f *File) record(slot string) (found backend.Record, err error) {
	err = f.read([]string{slot}, backend.RecordOnly, func(_ int, r backend.Record, _ []byte) { found = r })
	return found, err
}

// existing returns the record of a slot that must have revisions.
func (f *File) existing(slot string) (backend.Record, error) {
	found, err := f.record(slot)
	if err == nil && len(found.Entries) == 0 {
		err = absent(found)
	}
	return found, firstError(err, f.checkOwner(&found))
}

// errEnough ends a listing early.
var errEnough = errors.New("enough")

// list visits the records whose names begin with prefix and come after the given
// one, tombstones too, until visit returns false. It first waits for their background
// saves.
func (f *File) list(prefix, after string, part backend.Part, visit func(r backend.Record, newest []byte) bool) error {
	if err := f.awaitPrefix(prefix); err != nil {
		return err
	}
	for more := true; more; {
		err := f.use(func() (err error) {
			more, err = f.backend.ListPrefix(f.ctx, prefix, after, part, func(r backend.Record, newest []byte) error {
				after = r.Slot
				if f.owns(&r) && !visit(r, newest) {
					return errEnough
				}
				return nil
			})
			return err
		})
		if errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// records yields every record after the saves queued so far. Unlike list it lets
// the caller use the back end meanwhile.
func (f *File) records() iter.Seq2[backend.Record, error] {
	const pageSize = 1000
	return func(yield func(backend.Record, error) bool) {
		for after := ""; ; {
			var page []backend.Record
			err := f.list("", after, backend.RecordOnly, func(r backend.Record, _ []byte) bool {
				page, after = append(page, r), r.Slot
				return len(page) < pageSize
			})
			if err != nil {
				yield(backend.Record{}, err)
				return
			}
			for _, r := range page {
				if !yield(r, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// readRevision lends a revision's bytes to use, which checks their checksums.
func (f *File) readRevision(slot string, n uint64, use func(data []byte) error) error {
	generation := f.generation.Load()
	err := f.use(func() error {
		if f.generation.Load() != generation {
			return ErrNoRevision // The number was that of another file.
		}
		return f.backend.ReadRevision(f.ctx, slot, n, func(data []byte) error { return f.unreadable(slot, n, use(data)) })
	})
	if errors.Is(err, ErrNoRevision) {
		return noRevision(slot, n)
	}
	return err
}

// checkNumbers makes sure that a slot exists, before a call that takes a revision's
// number. If that shows that the file was replaced, the number may now mean another
// revision, and the call is refused.
func (f *File) checkNumbers(slot string) error {
	generation := f.generation.Load()
	_, err := f.existing(slot)
	if err == nil && f.generation.Load() != generation {
		return errs.Errorf("%w, which has other revision numbers; list the slot's history again", ErrChanged)
	}
	return err
}
