package persist

import (
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/persist/internal/record"
)

// Delete removes a slot and all its revisions, pinned or damaged, and erases
// their bytes from the file, so that not even [Recover] brings them back.
func (f *File) Delete(slot string) error {
	f.queue.wait()
	f.writing.Lock()
	defer f.writing.Unlock()
	return inFile(f.name, f.delete(slot))
}

func (f *File) delete(slot string) error {
	if err := f.writable(); err != nil {
		return err
	}
	clean := f.db.clean // so that a run of deletions reads each free page once
	err := f.update(func(t *tx) error {
		s, err := t.existing(slot)
		if err != nil {
			return err
		}
		t.head.Counter++
		return errors.Join(t.dropRevisions(s.Entries), t.putSlot(record.Slot{Name: slot, Born: t.head.Counter}))
	})
	if err != nil {
		return err
	}
	delete(f.queue.failed, slot)

	f.reading.Lock() // a read that began earlier may still be in those pages
	defer f.reading.Unlock()
	if err = f.db.wipe(clean); err == nil {
		err = f.db.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("slot %q is deleted, but erasing its bytes failed: %w; compact the file to be rid of them", slot, bare(err))
	}
	return nil
}
