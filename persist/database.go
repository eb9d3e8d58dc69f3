package persist

import (
	"fmt"
	"os"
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
	path string
	file *os.File
	bolt *bbolt.DB

	seen atomic.Pointer[state]
	// jammed is set while bbolt may hold its own locks for good, having faulted
	// on a file that was cut at the very moment a transaction began.
	jammed atomic.Bool
	// suspect is set once a read has found damage. From then on a save reads the
	// last revision through, whoever wrote it.
	suspect atomic.Bool

	// The rest is the writer's.
	last      *state      // after the last good commit
	tried     record.Head // of the latest commit, good or failed
	unsettled bool        // whether a commit has failed and none followed it
	wiped     bool        // whether unused pages have been wiped since opening
	clean     []uint64    // pages known to be zeros
	// Revisions numbered above inherited were written here, to a file that
	// nobody has touched since, so a save need not read the last one through.
	inherited uint64
}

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
	err = d.guard(func() (err error) {
		d.bolt, err = openBolt(d.file, bbolt.Options{ReadOnly: !write, Timeout: max(wait, 1)})
		return err
	})
	if err != nil {
		return err
	}
	d.bolt.AllocSize = 1 << 20 // cloud storage counts the slack too
	// On Windows, bbolt has just padded the file to the size of its map.
	if d.last.info, err = d.file.Stat(); err != nil {
		d.bolt.Close()
		return err
	}
	d.inherited = d.last.head.Counter
	d.seen.Store(d.last)
	return nil
}

// openBolt hands file to bbolt, which closes it.
func openBolt(file *os.File, o bbolt.Options) (*bbolt.DB, error) {
	o.OpenFile = func(string, int, os.FileMode) (*os.File, error) { return file, nil }
	o.PageSize = pages.Size
	o.NoStatistics = true
	return bbolt.Open(file.Name(), 0, &o)
}

func (d *database) close() error {
	if d.jammed.Load() {
		disk.Release(d.file)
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
	if d.jammed.Load() {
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
		t := newTx(bolt, head)
		err = use(t)
		if t.sawDamage {
			d.suspect.Store(true)
		}
		return err
	})
}

func (d *database) begin(write bool) (*bbolt.Tx, error) {
	returned := false
	defer func() {
		if !returned {
			d.jammed.Store(true)
		}
	}()
	bolt, err := d.bolt.Begin(write)
	returned = true
	return bolt, err
}

func (d *database) view(read func(*tx) error) error {
	for {
		seen := d.seen.Load()
		if _, err := seen.check(d.path, d.file); err == nil {
			return d.within(false, read)
		} else if d.seen.Load() == seen { // or else a commit of ours made the change
			return err
		}
	}
}
