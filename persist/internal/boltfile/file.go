// Package boltfile is the back end that keeps saves in one bbolt file. It checks
// the file's structure before bbolt follows it, notices another program's
// changes, and rebuilds a damaged file. docs/file-format.md gives the bytes.
package boltfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/buffers"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/retain"
)

// DefaultWait is how long to wait for a file that is open elsewhere.
const DefaultWait = time.Second

// Options says how to open a file.
type Options struct {
	ReadOnly bool
	Create   bool          // if the file is missing
	Keep     int           // for a file that is created; 0 is the default
	Wait     time.Duration // for the lock; 0 is DefaultWait
}

// File is an open save file, and a [backend.Backend]. Commits take turns, and
// reads run beside each other and beside a commit.
type File struct {
	name    string // as the caller gave it
	options Options
	spare   buffers.Pool
	entries entryCache

	writing sync.Mutex // taken before reading
	waste   waste      // guarded by writing

	// reading is shared by reads. It is held alone, with writing, to change the
	// fields below or to wait for the reads under way.
	reading sync.RWMutex
	db      *database
	// restart is set while db must not be used: after a failed commit, or once
	// the file is rebuilt. The next call uses it to open the file again.
	restart func() (*database, error)
}

// Open locks the file at name and checks its structure.
func Open(name string, o Options) (*File, error) {
	o.Wait = cmp.Or(o.Wait, DefaultWait)
	path, err := absolute(name)
	if err != nil {
		return nil, err
	}
	return open(name, path, o)
}

func open(name, path string, o Options) (*File, error) {
	db, err := openDatabase(path, !o.ReadOnly, o.Wait)
	if errors.Is(err, fs.ErrNotExist) && o.Create {
		// If another process creates the file first, use that one.
		if err := create(path, cmp.Or(o.Keep, retain.DefaultKeep)); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot create the file: %w; see that its folder exists, has room and can be written to", fault.Bare(err))
		}
		db, err = openDatabase(path, true, o.Wait)
	}
	if err != nil {
		return nil, explain(err)
	}
	return &File{name: name, options: o, spare: buffers.New(), db: db}, nil
}

// absolute fixes a path against a later change of working folder. Outside
// Windows it must not be cleaned, which would misread ".." after a link.
func absolute(path string) (string, error) {
	switch {
	case path == "":
		return "", fmt.Errorf("%w; give the save file's path", fs.ErrNotExist)
	case filepath.IsAbs(path):
		return path, nil
	case runtime.GOOS == "windows":
		return filepath.Abs(path)
	}
	here, err := os.Getwd()
	return here + "/" + path, err
}

func (f *File) String() string { return f.name }

// Close releases the file.
func (f *File) Close() error { return f.db.close() }

// Repair is [Recover], with marks, for a file that is open.
func (f *File) Repair() (Recovery, error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	if err := f.ready(); err != nil {
		return Recovery{}, explain(err)
	}
	if err := f.db.unchanged(); err != nil {
		return Recovery{}, explain(err)
	}
	path := f.db.path
	f.reading.Lock()
	_ = f.db.close()
	f.restart = func() (*database, error) { return openDatabase(path, true, f.options.Wait) }
	f.reading.Unlock()
	r, err := Recover(path, true)
	return r, cmp.Or(err, explain(f.ready()))
}

// view runs read in a read transaction.
func (f *File) view(ctx context.Context, read func(*tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for {
		if done, err := f.tryView(read); done {
			return explain(err)
		}
		f.writing.Lock()
		err := f.ready()
		f.writing.Unlock()
		if err != nil {
			return explain(err)
		}
	}
}

func (f *File) tryView(read func(*tx) error) (done bool, err error) {
	f.reading.RLock()
	defer f.reading.RUnlock()
	if f.restart != nil {
		return false, nil
	}
	return true, f.db.view(read)
}

// ready makes f.db usable or says why it is not. The caller holds f.writing.
func (f *File) ready() error {
	if f.restart == nil {
		return nil
	}
	db, err := f.restart()
	if err != nil {
		return err
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	f.db, f.restart = db, nil
	return nil
}

// stop takes f.db out of use, until ready has opened the same file afresh. The
// caller holds both locks.
func (f *File) stop() {
	db := f.db
	f.restart = func() (*database, error) { return db.reopen(f.options.Wait) }
}

// update commits change, all or nothing. The caller holds f.writing and has
// called ready.
func (f *File) update(change func(*tx) error) error {
	if err := f.startWriting(); err != nil {
		return err
	}
	db := f.db
	err := db.update(change)
	if !db.failed() {
		return err
	}
	// bbolt's picture of the file cannot be trusted after a failed commit.
	f.reading.Lock()
	if !errors.Is(err, fault.ErrChanged) || db.displaced() {
		db.undo() // but never in a file that another program has rewritten
	}
	f.stop()
	f.reading.Unlock()
	_ = f.ready() // to take the lock back now; the next call tries again and reports
	return err
}

// startWriting opens bbolt for writing, where that was put off; see padsFile.
func (f *File) startWriting() error {
	db := f.db
	if !db.bolt.IsReadOnly() {
		return nil
	}
	if err := db.unchanged(); err != nil {
		return err
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	_ = db.bolt.Close()
	err := db.attach(true, f.options.Wait)
	if err == nil {
		return nil
	}
	if db.attach(false, f.options.Wait) != nil {
		f.stop()
	}
	return writeFailed(err)
}

// Preload reads the file through, before a pass over all its slots.
func (f *File) Preload() {
	f.reading.RLock()
	defer f.reading.RUnlock()
	if f.restart == nil {
		_ = disk.Preload(f.db.file) // the reads that follow report any fault
	}
}
