package persist

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
)

// inBrowser is true where the page can be closed, or its storage cleared, at any time.
const inBrowser = runtime.GOOS == "js"

// change says which slots an update is about, and what it must read of them.
type change struct {
	slots []string
	// part is how much of each newest revision to check.
	part backend.Part
	// decode asks for each newest revision to be opened.
	decode bool
	// known is the one slot as it was last seen. The first attempt starts from it
	// and reads nothing, since a page that is closing gets no answer to a read.
	known *edit
}

// plan changes the slots' records in place, or says why the update may not happen.
// It is called again for each attempt.
type plan func(edits []edit) error

// each makes a plan that treats the slots one by one.
//
//go:noinline
func each(planOne func(i int, e *edit) error) plan {
	return func(edits []edit) error {
		for i := range edits {
			if err := planOne(i, &edits[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// updateInTurn is update, after every earlier write to the same slots.
func (f *File) updateInTurn(c change, plan plan) ([]edit, error) {
	turn, err := f.lines.take(f.ctx, c.slots)
	if err != nil {
		return nil, err
	}
	defer turn.leave()
	return f.update(c, plan)
}

// update is the one way in which slots change. It reads their records, lets plan
// edit them, and commits them by compare-and-swap; if another writer got there
// first, it starts again. It returns the edits as they were committed. The caller
// has the turn at the slots.
//
// A commit whose outcome is unknown is never simply repeated. Each write leaves its
// ID in the slot's ancestry, so the next read shows whether it happened. If it is
// still on its way, the stamp lets only one of the two attempts through.
func (f *File) update(c change, plan plan) ([]edit, error) {
	if err := f.writable(); err != nil {
		return nil, err
	}
	var past attempts
	edits, err := f.retry(&c, plan, &past)
	if err == nil {
		f.memory.wrote(edits)
		return edits, nil
	}
	if len(past.tried) > 0 {
		f.memory.forgetWrites(c.slots) // Their IDs must not be used again.
	}
	if past.firstDoubt != nil && !errors.Is(err, past.firstDoubt) {
		// The later error is only text, since callers retry on a deadline or a conflict.
		err = errs.Errorf("%w; then %s", past.firstDoubt, err.Error())
	}
	return nil, err
}

// attempts has the commits of one update that failed, and may have been stored all the same.
type attempts struct {
	// tried has those whose outcome is unknown, and then perhaps the latest of the others.
	tried      [][]edit
	uncertain  int   // how many have an unknown outcome
	firstDoubt error // the error of the first of those
}

// retry makes attempts at an update until one is stored, or it has to give up.
func (f *File) retry(c *change, plan plan, past *attempts) ([]edit, error) {
	const mostUncertain = 3
	writer := rand.Uint64()
	for conflicts := 0; ; c.known = nil {
		edits, generation, err := f.edits(c, writer)
		if err != nil {
			return nil, err
		}
		for i := len(past.tried) - 1; i >= 0; i-- {
			if wasStored(past.tried[i], edits) {
				return renumbered(past.tried[i], edits), nil
			}
		}
		isForgotten := func(tried []edit) bool { return mayBeForgotten(tried, edits) }
		if past.uncertain == mostUncertain || slices.ContainsFunc(past.tried[:past.uncertain], isForgotten) {
			return nil, past.firstDoubt
		}
		err = plan(edits)
		if err != nil && c.known != nil {
			continue // The refusal may rest on what is no longer so.
		}
		if err != nil {
			return nil, err
		}

		err = f.commit(edits, generation)
		if err == nil {
			return edits, nil
		}
		past.tried = append(past.tried[:past.uncertain], edits)
		switch {
		case errors.Is(err, ErrUncertain):
			past.uncertain++
			past.firstDoubt = firstError(past.firstDoubt, err)
		case errors.Is(err, ErrConflict):
			conflicts++
			f.backOff(conflicts)
		default:
			return nil, err
		}
	}
}

// backOff waits for a random time that grows with the conflicts, so that processes
// which want the same slot stop colliding. It ends early with the context.
func (f *File) backOff(conflicts int) {
	if conflicts < 2 {
		return
	}
	const unit, mostDoublings = 250 * time.Microsecond, 8
	select {
	case <-time.After(rand.N(unit << min(conflicts, mostDoublings))):
	case <-f.ctx.Done():
	}
}

// wasStored reports whether the slots as they are now have had the attempt tried.
func wasStored(tried, now []edit) bool {
	for i := range tried {
		if !tried[i].unchanged && slices.Contains(now[i].Ancestry, tried[i].id) {
			return true
		}
	}
	return false
}

// mayBeForgotten reports whether the slots have had so many writers since the attempt
// tried that they cannot show whether it was stored.
func mayBeForgotten(tried, now []edit) bool {
	for i := range tried {
		if tried[i].unchanged {
			continue
		}
		if followed, known := ancestry.Followed(tried[i].Record, now[i].Record); known && !followed {
			return false
		}
	}
	return true
}

// renumbered returns the edits of a commit that happened although its answer was
// lost, with the numbers that the back end gave them.
func renumbered(tried, now []edit) []edit {
	for i := range tried {
		e := &tried[i]
		if len(e.added) == 0 {
			continue
		}
		last := &e.Entries[len(e.Entries)-1]
		last.Number = 0
		for _, stored := range now[i].Entries {
			if stored.ID == last.ID && stored.Version == last.Version {
				last.Number = stored.Number
			}
		}
	}
	return tried
}

func (f *File) writable() error {
	return f.use(func() error {
		if f.options.ReadOnly {
			return errs.Errorf("%w: the file was opened read-only; open it again without ReadOnly", fs.ErrPermission)
		}
		return nil
	})
}

// edits reads the slots for one attempt. writer is the name that the attempt takes
// at a slot where it cannot go on from this process's last write.
func (f *File) edits(c *change, writer uint64) (edits []edit, generation uint64, err error) {
	generation = f.generation.Load()
	if c.known != nil {
		edits = make([]edit, 1)
		edits[0].startFrom(c.known)
	} else {
		edits, err = f.readEdits(c)
	}
	for i := range edits {
		e := &edits[i]
		if err == nil {
			err = f.checkOwner(&e.Record)
		}
		e.id = ancestry.Next(e.Record, f.memory.lastWrite(e.Slot), writer+uint64(i))
		if e.Schema == "" {
			e.Schema = f.owner
		}
		if f.options.Keep != 0 {
			e.Keep = f.options.Keep
		}
		if f.options.ByTime != nil {
			e.ByTime = *f.options.ByTime
		}
		e.stored = slices.Clone(e.Entries)
	}
	return edits, generation, err
}

func (f *File) readEdits(c *change) ([]edit, error) {
	part, decode := c.part, c.decode
	if part == backend.Header && f.sawDamage.Load() {
		part = backend.Whole
	}
	edits := make([]edit, len(c.slots))
	err := f.read(c.slots, part, func(i int, r backend.Record, data []byte) {
		edits[i] = edit{Record: r}
		newest, exists := r.Newest()
		if !exists || part == backend.RecordOnly {
			return
		}
		e := &edits[i]
		err := e.inspect(f.keys, data, part)
		if err == nil && decode {
			e.content, err = f.open(data)
		}
		e.broken = f.unreadable(r.Slot, newest.Number, err)
	})
	return edits, err
}

// commit stores the edits, which were read from the given generation of the file.
func (f *File) commit(edits []edit, generation uint64) error {
	writes := make([]backend.Write, 0, len(edits))
	for i := range edits {
		e := &edits[i]
		if e.unchanged {
			continue
		}
		ancestry.Extend(&e.Record, e.id)
		writes = writes[:len(writes)+1]
		if err := f.pack(&writes[len(writes)-1], e, generation); err != nil {
			return f.orConflict(e, err)
		}
	}
	if len(writes) == 0 {
		return nil
	}
	sorts.Func(writes, func(a, b backend.Write) int { return strings.Compare(a.Record.Slot, b.Record.Slot) })
	if err := f.commitWrites(writes, generation); err != nil {
		return err
	}
	for i := range edits {
		f.committed(&edits[i], generation)
	}
	if len(edits) == 1 {
		edits[0].Stamp = writes[0].Record.Stamp // for remembered
	}
	return nil
}

// orConflict returns ErrConflict if the slot has been written since e was read, and
// otherwise err. Another writer may have removed the pieces that e needed.
func (f *File) orConflict(e *edit, err error) error {
	if errors.Is(err, ErrUncertain) {
		return err
	}
	if now, failed := f.record(e.Slot); failed == nil && now.Stamp != e.Stamp {
		return ErrConflict
	}
	return err
}

//go:noinline
func (f *File) commitWrites(writes []backend.Write, generation uint64) error {
	return f.use(func() error {
		if f.generation.Load() != generation {
			return ErrConflict // The stamps were read from another file, and could match by chance.
		}
		return f.backend.Commit(f.ctx, writes)
	})
}
