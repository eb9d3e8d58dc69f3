package persist

import (
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
)

// Delete removes a slot and all its revisions, pinned or damaged, and erases
// their bytes from the file, so that not even [Recover] brings them back.
func (f *File) Delete(slot string) error {
	f.queue.wait()
	return f.delete(slot)
}

func (f *File) delete(slot string) error {
	_, err := f.update([]string{slot}, backend.RecordOnly, func(_ int, e *edit) error {
		if len(e.Entries) == 0 && e.Marks&backend.Lost == 0 {
			return absent(e.Record)
		}
		f.bury(e)
		return nil
	})
	if err == nil {
		f.queue.setFailure(slot, nil)
	}
	return f.named(err)
}

// bury turns the slot into a tombstone, which remembers what was deleted.
func (f *File) bury(e *edit) {
	if f.traces(e.Record) {
		e.Ancestry = ancestry.Extend(e.Record, e.id)
	}
	e.Entries, e.Marks = nil, 0
}
