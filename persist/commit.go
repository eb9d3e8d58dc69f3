package persist

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/carryover-go/carryover/persist/internal/pages"
)

// unchanged checks, before any write, that the file is as this process left it.
func (d *database) unchanged() error {
	touched, err := d.last.check(d.path, d.file)
	if err != nil || !touched {
		return err
	}
	now, err := inspect(d.file)
	if errors.Is(err, ErrDamaged) || err == nil && now.head != d.last.head {
		return changed()
	} else if err != nil {
		return err
	}
	d.last, d.inherited = now, now.head.Counter
	d.seen.Store(now)
	return nil
}

// update runs change and commits it. If change fails, no byte is written.
func (d *database) update(change func(*tx) error) error {
	if err := d.unchanged(); err != nil {
		return err
	}
	if d.suspect.Load() {
		d.inherited = d.last.head.Counter
	}
	return d.within(true, func(t *tx) error {
		t.inherited = d.inherited
		if err := change(t); err != nil {
			return err
		}
		if err := d.prepare(); err != nil {
			return writeFailed(err)
		}
		return d.commit(t)
	})
}

// prepare clears up, before the first commit, after one that failed or was
// interrupted. No view can be reading an older commit yet.
func (d *database) prepare() error {
	if d.unsettled {
		if err := d.settle(); err != nil {
			return err
		}
		d.unsettled = false
	}
	if d.wiped {
		return nil
	}
	return d.wipe(nil)
}

// commit makes t durable. If it fails, the database must be opened afresh.
func (d *database) commit(t *tx) error {
	moving := &state{info: d.last.info, moving: true}
	d.seen.Store(moving)
	d.clean = nil
	err := t.commit()
	d.tried = t.head
	if err != nil {
		if _, why := moving.check(d.path, d.file); errors.Is(why, ErrChanged) {
			return why // and the disk is not to blame
		}
		return writeFailed(err)
	}
	now, err := look(d.file)
	if err != nil {
		return err
	}
	// A file replaced during the commit has taken the save with it.
	if _, err := moving.check(d.path, d.file); err != nil {
		return err
	}
	if !now.metas.Valid() || now.metas.Newest().Commit() != t.head.Commit {
		return changed()
	}
	now.head = t.head
	d.last = now
	d.seen.Store(now)
	return nil
}

func (d *database) failed() bool { return d.seen.Load().moving }

// undo takes back a failed commit, which is left visible if only its last sync
// failed. It is a best effort: the file is sound with that commit or without.
func (d *database) undo() {
	now, err := pages.ReadMetas(d.file)
	if err == nil && now != d.last.metas && slices.Contains(now[:], *d.last.metas.Newest()) {
		_ = d.settle()
	}
}

// settle writes the meta pages of the last good commit, and syncs them. After a
// failed sync, the disk may hold others that point to pages about to be reused.
func (d *database) settle() error {
	if err := d.last.metas.Write(d.file); err != nil {
		return err
	}
	return d.file.Sync()
}

// reopen returns a fresh database in place of d, which failed and was closed.
func (d *database) reopen(wait time.Duration) (*database, error) {
	next, err := openDatabase(d.path, true, wait)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotSaveFile) || errors.Is(err, ErrDamaged) {
		return nil, changed()
	} else if err != nil {
		return nil, err
	}
	if now := next.last; !os.SameFile(now.info, d.last.info) || now.head != d.last.head && now.head != d.tried {
		_ = next.close()
		return nil, changed()
	}
	next.unsettled = true
	return next, nil
}

// wipe zeroes the pages that hold nothing live, other than those in clean.
// [Recover] reads those pages too, and must find no deleted slot there, nor an
// interrupted save whose numbers have since been given to another.
func (d *database) wipe(clean []uint64) (err error) {
	if d.clean, err = pages.Wipe(d.file, d.last.info.Size(), &d.last.metas, clean); err != nil {
		return err
	}
	d.wiped = true
	// Those writes moved the file's time.
	now := *d.last
	if now.info, err = d.file.Stat(); err == nil && now.info.Size() == d.last.info.Size() {
		d.last = &now
	}
	return err
}
