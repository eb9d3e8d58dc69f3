package boltfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
)

// Changed reports whether another program has replaced, rewritten, cut or removed
// the file, so that the next call would return ErrChanged.
func (f *File) Changed() bool {
	f.writing.Lock()
	defer f.writing.Unlock()
	err := f.ready()
	if err == nil {
		err = f.db.unchanged()
	}
	if err == nil {
		// A transaction compares the head, which tells apart copies that look alike.
		err = f.db.view(func(*tx) error { return nil })
	}
	return errors.Is(explain(err), fault.ErrChanged)
}

// Reopen follows a call that returned ErrChanged, and no other call may be under
// way. It opens the file that is now at the path, or creates one if it is gone.
//
// old is a read-only view of the file that was open, as of its last successful
// commit. It is nil if that file was rewritten in place, since its bytes are then
// gone. The caller closes both results, and has no more use for f.
//
// After an error, f keeps what can be read of the old file and does not lock the
// new one. The caller can repair that one and call Reopen again, or close f.
func (f *File) Reopen() (next *File, old backend.Backend, err error) {
	db := f.db
	f.restart = func() (*database, error) { return nil, changed() }
	remains := db.remains()
	if remains == nil {
		// The path may still name this file, and our own lock would keep us out.
		_ = db.close()
	}

	options := f.options
	options.Create = !options.ReadOnly
	next, err = open(f.name, db.path, options)
	if err != nil || remains == nil {
		return next, nil, err
	}

	f.db = &database{path: db.path, closed: true}
	db.path = ""
	db.seen.Store(remains)
	return next, readOnly{&File{name: f.name, db: db}}, nil
}

// KeepReplaced durably copies the file that was open to a new name beside the one that
// has replaced it, and returns that name. It returns "" if the file was rewritten in
// place. old is what a Reopen that succeeded has returned, and otherwise nil.
func (f *File) KeepReplaced(old backend.Backend) (name string, err error) {
	db := f.db
	if view, ok := old.(readOnly); ok {
		db = view.db
	} else if db.remains() == nil {
		return "", nil
	}
	return disk.KeepBeside(f.db.path, db.file, ".replaced")
}

// displaced reports whether the path names another file now, or none. Our handle
// then keeps the old file's bytes on the disk until it is closed.
func (d *database) displaced() bool {
	named, err := os.Stat(d.path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !os.SameFile(named, d.last.info)
}

// remains returns the state of a displaced file that is still as this process
// left it, and otherwise nil.
func (d *database) remains() *state {
	if d.closed || d.condition.Load() == stuck || !d.displaced() {
		return nil
	}
	now, err := inspect(d.file)
	if err != nil || !d.wrote(now.head) {
		return nil
	}
	return now
}

// readOnly is a file that has lost its name, where a commit would be lost too.
type readOnly struct{ *File }

func (readOnly) Commit(context.Context, []backend.Write) error {
	return fmt.Errorf("%w: the file was replaced, and can only be read", fs.ErrPermission)
}
