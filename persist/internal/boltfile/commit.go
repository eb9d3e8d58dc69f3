package boltfile

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// unchanged checks, before any write, that the file is as this process left it.
func (d *database) unchanged() error {
	touched, err := d.last.check(d.path, d.file)
	if err != nil || !touched {
		return err
	}
	now, err := inspect(d.file)
	if errors.Is(err, snapshot.ErrDamaged) || err == nil && now.head != d.last.head {
		return changed()
	} else if err != nil {
		return err
	}
	d.last = now
	d.seen.Store(now)
	return nil
}

// update runs change and commits it. If change fails, no byte is written.
func (d *database) update(change func(*tx) error) error {
	if err := d.unchanged(); err != nil {
		return err
	}
	return d.within(true, func(t *tx) error {
		if err := change(t); err != nil {
			return err
		}
		if err := d.prepare(); err != nil {
			return writeFailed(err)
		}
		return d.commit(t)
	})
}

// prepare makes the database ready. It has work only before the first commit,
// when no reader can be using a page that it zeroes.
func (d *database) prepare() error {
	if d.condition.Load() == reopened {
		if err := d.settle(); err != nil {
			return err
		}
		d.condition.CompareAndSwap(reopened, opened)
	}
	if d.condition.Load() == ready {
		return nil
	}
	return d.wipe(nil)
}

// commit makes t durable. If it fails, the database must be opened afresh.
func (d *database) commit(t *tx) error {
	moving := &state{info: d.last.info, inspected: d.last.inspected, moving: true}
	d.seen.Store(moving)
	d.clean = nil
	err := t.commit()
	d.tried = t.head
	if err != nil {
		if _, why := moving.check(d.path, d.file); errors.Is(why, fault.ErrChanged) {
			return why // another program caused the failure, not the disk
		}
		return writeFailed(err)
	}
	now, err := look(d.file)
	if err != nil {
		return err
	}
	// If the file was replaced during the commit, the save went to the old one.
	if _, err := moving.check(d.path, d.file); err != nil {
		return err
	}
	if !now.metas.Valid() || now.metas.Newest().Commit() != t.head.Commit {
		return changed()
	}
	now.head, now.inspected = t.head, d.last.inspected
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

// reopen closes d, whose commit failed, and returns a fresh database in its place.
func (d *database) reopen(wait time.Duration) (*database, error) {
	if d.displaced() {
		return nil, changed() // d stays open, as it may hold the only copy of some saves
	}
	_ = d.close()
	next, err := d.handOver(wait, func(now *state) bool { return os.SameFile(now.info, d.last.info) && d.wrote(now.head) })
	if err == nil {
		next.condition.Store(reopened)
	}
	return next, err
}

// wrote reports whether head is that of d's last commit, good or failed.
func (d *database) wrote(head record.Head) bool { return head == d.last.head || head == d.tried }

// handOver opens the file at d's path. If it is the one expected, d is closed.
func (d *database) handOver(wait time.Duration, expected func(*state) bool) (*database, error) {
	next, err := openDatabase(d.path, true, wait)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrNotSaveFile) || errors.Is(err, snapshot.ErrDamaged) {
		return nil, changed()
	} else if err != nil {
		return nil, err
	}
	if !expected(next.last) {
		_ = next.close()
		return nil, changed()
	}
	_ = d.close()
	return next, nil
}

// wipe zeroes the pages that hold nothing live, other than those in clean.
// Recover reads those pages too, and must find no deleted slot there, nor an
// interrupted save whose numbers have since been given to another.
func (d *database) wipe(clean []uint64) (err error) {
	if d.clean, err = pages.Wipe(d.file, d.last.info.Size(), &d.last.metas, clean); err != nil {
		return err
	}
	d.condition.CompareAndSwap(opened, ready)
	// Those writes moved the file's time.
	now := *d.last
	if now.info, err = d.file.Stat(); err == nil && now.info.Size() == d.last.info.Size() {
		d.last = &now
		d.seen.Store(&now)
	}
	return err
}
