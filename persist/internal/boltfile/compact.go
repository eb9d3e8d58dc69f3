package boltfile

import (
	"errors"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/pages"
)

// Compact rewrites a sound file without its unused space. The format stays as it is.
func Compact(path string) error {
	f, err := Open(path, Options{})
	if err != nil {
		return err
	}
	return errors.Join(explain(f.compact()), f.Close())
}

// leastWaste is the number of free bytes below which compacting is not worth its syncs.
const leastWaste = 256 << 10

// waste is what a File remembers in order to compact only when that will last.
type waste struct {
	// recent is about the size of the largest of the last few commits. A revision
	// needs its pages in one run, so steady autosaves leave a few gaps of that size
	// and fill them again. Those are not waste.
	recent int64
	// failedAt is how many bytes were free when compacting last failed.
	failedAt int64
}

// shrink compacts the file if it is mostly free pages, after a commit that added
// size bytes. The caller holds f.writing.
//
// Compacting copies less than it frees, so its cost is in proportion to what was
// written before. If it fails the file stays as it was, and the commit stands.
func (f *File) shrink(size int64, deleted bool) {
	w := &f.waste
	w.recent = max(size, w.recent-w.recent/8)
	if deleted {
		w.recent = size
	}
	if f.db.last.info.Size() < leastWaste {
		return
	}
	free, end, err := pages.Usage(f.db.file, &f.db.last.metas)
	const gaps = 4
	used, wasted := end-free, free-gaps*w.recent
	if err != nil || wasted < max(used, leastWaste) || free < 2*w.failedAt {
		return
	}
	if disk.Room(f.db.file) < 2*used+f.db.reserve() { // Windows pads the new file.
		return
	}
	w.failedAt = 0
	if f.compact() != nil {
		w.failedAt = free
	}
	_ = f.ready() // to take the lock now; the next call tries again and reports
}

// compact puts a copy without free pages in the file's place, and arranges for the
// next call to open it. The caller holds f.writing and has called ready.
//
// The old file stays open until then where the system allows. If cloud sync
// replaces the new one in between, [File.Reopen] can still read every save.
func (f *File) compact() error {
	f.reading.Lock()
	defer f.reading.Unlock()
	db := f.db
	if err := db.unchanged(); err != nil {
		return err
	}
	held, err := disk.Borrow(db.path, db.file, func() { _ = db.close() })
	if err != nil {
		return writeFailed(err)
	}
	defer held.Release()

	o := original{Original: held, state: db.last}
	built, err := o.replace(db.last.head, func(b *builder) error { return db.view(b.addAll) })
	if built == nil {
		return err
	}
	if err != nil && !db.displaced() {
		f.stop() // The rename failed, and on Windows the file was closed for it.
		return err
	}
	f.restart = func() (*database, error) {
		// Until the rename is durable, a power cut would take later saves with it.
		if err != nil {
			if err := disk.SyncFolder(held.Path); err != nil {
				return nil, writeFailed(err)
			}
		}
		return db.handOver(f.options.Wait, func(now *state) bool { return now.head == built.head })
	}
	return err
}
