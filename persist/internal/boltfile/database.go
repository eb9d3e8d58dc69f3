package boltfile

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
)

// database is bbolt over a file that is locked and has passed inspection. Views
// may run beside each other and beside one update; the rest needs it alone.
type database struct {
	path   string // empty once the file is only read for what it held; see [File.Reopen]
	file   *os.File
	bolt   *bbolt.DB
	closed bool

	seen      atomic.Pointer[state]
	condition atomic.Int32

	// The rest is the writer's.
	last  *state      // after the last good commit
	tried record.Head // of the latest commit, good or failed
	clean []uint64    // pages known to be zeros
	// hasNoOldCopy spares each sealed save a look for the copy that an upgrade leaves.
	hasNoOldCopy bool
}

// A database's condition says what must happen before it can commit.
//
//	opened   → ready   once the unused pages are zeroed
//	reopened → opened  once the meta pages are written again and synced
//	any      → stuck   for good, if bbolt faults as a transaction begins
const (
	// opened: unused pages may hold the records of an interrupted commit.
	opened int32 = iota
	// reopened: a commit failed, and the disk may hold its meta page or not.
	reopened
	ready
	// stuck: the file was cut under bbolt, which may never release its own locks.
	stuck
)

func openDatabase(path string, write bool, wait time.Duration) (*database, error) {
	file, err := lock(path, write, wait)
	if err != nil {
		return nil, err
	}
	d := &database{path: path, file: file}
	if err := d.start(write, wait); err != nil {
		disk.Release(file)
		return nil, err
	}
	return d, nil
}

func (d *database) start(write bool, wait time.Duration) (err error) {
	if d.last, err = inspect(d.file); err != nil {
		return err
	}
	return d.attach(write && !padsFile, wait)
}

// padsFile is true where bbolt, as it opens a file for writing, grows it to a power
// of two. There it reads only, until the first commit: a full disk must not
// keep a player from loading.
const padsFile = runtime.GOOS == "windows"

// attach opens bbolt.
func (d *database) attach(write bool, wait time.Duration) (err error) {
	if d.last.info.Size() > math.MaxInt {
		return errTooLarge
	}
	file := d.file
	if padsFile { // bbolt closes the handle that it is given, and the lock has to outlast it
		if file, err = os.OpenFile(d.path, map[bool]int{false: os.O_RDONLY, true: os.O_RDWR}[write], 0); err != nil {
			return err
		}
	}
	err = d.guard(func() (err error) {
		d.bolt, err = openBolt(file, bbolt.Options{ReadOnly: !write, Timeout: max(wait, 1)})
		return err
	})
	if err != nil {
		return err
	}
	d.bolt.AllocSize = 1 << 20 // cloud storage counts the slack too
	now := *d.last
	if padsFile {
		if now.info, err = d.file.Stat(); err != nil {
			d.bolt.Close()
			return err
		}
	}
	d.last = &now
	d.seen.Store(d.last)
	return nil
}

// openBolt hands file to bbolt, which closes it.
func openBolt(file *os.File, o bbolt.Options) (*bbolt.DB, error) {
	o.OpenFile = func(string, int, os.FileMode) (*os.File, error) { return file, nil }
	o.PageSize = pages.Size
	o.NoStatistics = true
	db, err := bbolt.Open(file.Name(), 0, &o)
	if err != nil && isMapFailure(err) {
		return nil, errTooLarge
	}
	return db, err
}

// close releases the file. It may be called again.
func (d *database) close() error {
	if d.closed {
		return nil
	}
	d.closed = true
	defer disk.Release(d.file)
	if d.condition.Load() == stuck || d.bolt == nil {
		return nil
	}
	return d.bolt.Close()
}

// guard turns a panic or a memory fault into an error. The file was sound when
// it was opened, so either another program or the disk itself is to blame.
func (d *database) guard(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("reading failed (%q), so the disk is failing or %w", fmt.Sprint(cause), changed())
		}
	}()
	return run()
}

// within runs use in a transaction, which it rolls back unless use commits it.
func (d *database) within(write bool, use func(*tx) error) error {
	if d.condition.Load() == stuck {
		return changed()
	}
	return d.guard(func() error {
		seen := d.seen.Load()
		bolt, err := d.begin(write)
		if err != nil {
			return err
		}
		defer bolt.Rollback() //nolint:errcheck // it fails only after a commit
		// Two copies of a file, each saved to once more, can have equal meta pages.
		head, err := readHead(bolt)
		if err != nil || !seen.moving && head != seen.head && d.seen.Load() == seen {
			return changed()
		}
		return use(newTx(bolt, head))
	})
}

func (d *database) begin(write bool) (*bbolt.Tx, error) {
	returned := false
	defer func() {
		if !returned {
			d.condition.Store(stuck)
		}
	}()
	bolt, err := d.bolt.Begin(write)
	returned = true
	return bolt, err
}

func (d *database) view(read func(*tx) error) error {
	for {
		seen := d.seen.Load()
		if touched, err := seen.check(d.path, d.file); err == nil {
			return d.within(false, func(t *tx) error {
				if !touched {
					t.checkUpTo = seen.inspected
				}
				return read(t)
			})
		} else if d.seen.Load() == seen { // otherwise our own commit changed the file: look again
			return err
		}
	}
}
