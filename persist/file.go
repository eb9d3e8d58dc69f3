package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync"
	"time"
)

const (
	defaultKeep = 5
	defaultWait = time.Second
)

// Options changes how [Open] treats a file. The zero Options is the defaults.
type Options struct {
	// ReadOnly shares the file with other readers, and refuses every write with
	// an error that matches [fs.ErrPermission]. It implies MustExist.
	ReadOnly bool
	// MustExist answers [fs.ErrNotExist] instead of creating a missing file.
	MustExist bool
	// Keep is how many recent revisions each slot keeps, besides pinned ones.
	// It is stored with the next write, and applies to a slot at its next save.
	// Zero means the stored number, which is 5 in a new file.
	Keep int
	// LockTimeout is how long to wait for a file that is open elsewhere. Zero
	// means one second, and a negative time means not to wait.
	LockTimeout time.Duration
}

// File is an open save file. It is safe for concurrent use: writes take turns,
// and reads run beside each other and beside a write.
type File struct {
	name    string // as the caller gave it, for errors
	options Options
	queue   queue
	spare   buffers

	writing sync.Mutex // taken before reading

	// reading is shared by reads. It is held alone, with writing, to change the
	// fields below or to wait for the reads under way.
	reading sync.RWMutex
	db      *database
	down    bool // db has failed and is closed
	closed  bool
}

// Open opens the save file at path, creating it if it is missing and its folder
// exists. Options may be nil. Opening and closing a file changes no byte of it.
//
// Open checks the file's whole structure and its index of slots, and answers
// [ErrDamaged] if they are unsound; a revision is checked when it is read.
// Until Close, any other Open of the file gets [ErrLocked], unless both are
// read-only.
func Open(path string, options *Options) (*File, error) {
	f := &File{name: path, spare: make(buffers, 2)}
	if options != nil {
		f.options = *options
	}
	f.options.LockTimeout = cmp.Or(f.options.LockTimeout, defaultWait)
	if err := f.open(); err != nil {
		return nil, inFile(path, err)
	}
	f.queue.init()
	return f, nil
}

func (f *File) open() error {
	o := f.options
	if o.Keep < 0 || o.Keep > math.MaxInt32 {
		return fmt.Errorf("Options.Keep is from 1 to %d, or 0 for the file's own number, not %d", math.MaxInt32, o.Keep)
	}
	path, err := absolute(f.name)
	if err != nil {
		return err
	}
	f.db, err = openDatabase(path, !o.ReadOnly, o.LockTimeout)
	if errors.Is(err, fs.ErrNotExist) && !o.ReadOnly && !o.MustExist {
		// If another process gets there first, its file is as good.
		if err := create(path, cmp.Or(o.Keep, defaultKeep)); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("cannot create the file: %w; see that its folder exists, has room and can be written to", bare(err))
		}
		f.db, err = openDatabase(path, true, o.LockTimeout)
	}
	return err
}

// Close waits for every [File.SaveAsync] and releases the file. It returns the
// failures among those saves that no later save or deletion of the same slot
// made good. Any later call, Close too, answers [ErrClosed].
func (f *File) Close() error {
	f.queue.close()
	f.writing.Lock()
	defer f.writing.Unlock()
	f.reading.Lock()
	defer f.reading.Unlock()
	if f.closed {
		return inFile(f.name, closed())
	}
	f.closed = true
	if f.down {
		return f.queue.failures()
	}
	return errors.Join(f.queue.failures(), inFile(f.name, f.db.close()))
}

// view runs read after every save queued so far.
func (f *File) view(read func(*tx) error) error {
	f.queue.wait()
	for {
		if done, err := f.tryView(read); done {
			return inFile(f.name, err)
		}
		f.writing.Lock()
		err := f.ready()
		f.writing.Unlock()
		if err != nil {
			return inFile(f.name, err)
		}
	}
}

func (f *File) tryView(read func(*tx) error) (done bool, err error) {
	f.reading.RLock()
	defer f.reading.RUnlock()
	if f.closed || f.down {
		return false, nil
	}
	return true, f.db.view(read)
}

// ready makes f.db usable or says why it is not. The caller holds f.writing.
func (f *File) ready() error {
	if f.closed {
		return closed()
	}
	if !f.down {
		return nil
	}
	db, err := f.db.reopen(f.options.LockTimeout)
	if err != nil {
		return err
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	f.db, f.down = db, false
	return nil
}

// writable is ready for a write.
func (f *File) writable() error {
	err := f.ready()
	if err == nil && f.options.ReadOnly {
		return fmt.Errorf("%w: the file was opened read-only; open it again without ReadOnly", fs.ErrPermission)
	}
	return err
}

// update commits change, all or nothing. The caller holds f.writing and has
// found the file writable.
func (f *File) update(change func(*tx) error) error {
	err := f.db.update(func(t *tx) error {
		t.head.Keep = cmp.Or(f.options.Keep, t.head.Keep)
		return change(t)
	})
	if !f.db.failed() {
		return err
	}
	// bbolt's picture of the file cannot be trusted after a failed commit.
	f.reading.Lock()
	if !errors.Is(err, ErrChanged) {
		f.db.undo()
	}
	_ = f.db.close()
	f.down = true
	f.reading.Unlock()
	_ = f.ready() // to take the lock back now; the next call tries again and reports
	return err
}
