package persist

import (
	"math/rand/v2"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
)

// Delete removes a slot and all its revisions, pinned or damaged, and erases
// their bytes from the file, so that not even [Recover] brings them back. The
// slot's name stays as a tombstone, so that a merge does not bring it back either.
func (f *File) Delete(slot string) error {
	return f.inTurn(slot, func() error { return f.delete(slot, engine.Deletion{}) })
}

// inTurn makes a change after every earlier write to the slot.
func (f *File) inTurn(slot string, change func() error) error {
	turn, err := f.lines.take(f.ctx, []string{slot})
	if err != nil {
		return f.named(err)
	}
	defer turn.leave()
	return f.named(change())
}

func (f *File) delete(slot string, how engine.Deletion) error {
	erasing := false
	_, err := f.update(change{slots: []string{slot}}, each(func(_ int, e *edit) error {
		if erasing && e.Stamp == 0 {
			// An erasure leaves no ID by which to recognise it after a lost answer.
			e.unchanged = true
			return nil
		}
		if err := e.expect(how.Expect); err != nil {
			return err
		}
		hasName := how.Erase && e.Stamp != 0
		isWaiting := how.Waiting && !how.Erase && e.Stamp == 0
		if len(e.Entries) == 0 && e.Marks&backend.Lost == 0 && !isWaiting && !hasName && !e.Staged {
			return absent(e.Record)
		}
		ancestry.Bury(&e.Record)
		// An ID stands for its writer's earlier ones, which are no longer in this slot's past.
		e.id = backend.WriteID{Writer: rand.Uint64(), Count: 1}
		e.Entries = nil
		e.Marks = 0
		e.erase = hasName
		erasing = hasName
		return nil
	}))
	if err == nil {
		meet(how.Expect)
		f.supersede(slot, true)
	}
	return err
}
