package persist

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/buffers"
	"github.com/carryover-go/carryover/persist/internal/fault"
)

// Backend is a place that keeps saves. Package backend says how to write one.
type Backend = backend.Backend

// Options changes how saves are opened and kept. The zero Options is the defaults.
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
	// ByTime keeps older revisions too. It is stored with each slot at its next
	// save. Nil means what the slot has stored, which for a new slot is none.
	ByTime *ByTime
	// LockTimeout is how long to wait for a file that is open elsewhere. Zero
	// means one second, and a negative time means not to wait.
	LockTimeout time.Duration
	// Repair deals with damage as [Recover] does, when Open, List or a [Slot] meets it.
	// What a slot may have lost is stored with it, for its next load to tell.
	Repair bool
	// Clock gives the time of each save. Nil means the system's.
	Clock interface{ Now() time.Time }
	// Key, of 32 bytes, seals every save with AES-GCM. Nil means that saves are not sealed.
	Key []byte
	// OldKeys are accepted for reading too. A nil entry accepts saves that are not sealed.
	OldKeys [][]byte
	// OnError is called with each failure of a background save, on another goroutine.
	OnError func(slot string, err error)
}

// ByTime keeps the last save of each of the latest so many Hours, Days and Weeks
// that have one, in UTC.
type ByTime = backend.ByTime

// newFile checks the options, which may be nil, and returns a File that has no back end yet.
func newFile(options *Options) (*File, error) {
	var o Options
	if options != nil {
		o = *options
	}
	if o.Keep < 0 || o.Keep > math.MaxInt32 {
		return nil, errs.Errorf("Options.Keep is from 1 to %d, or 0 for the file's own number, not %d", math.MaxInt32, o.Keep)
	}
	keys, err := pieces.NewKeys(o.Key, o.OldKeys)
	if err != nil {
		return nil, err
	}
	if o.ByTime != nil {
		const most = 1000
		t := *o.ByTime
		if min(t.Hours, t.Days, t.Weeks) < 0 || max(t.Hours, t.Days, t.Weeks) > most {
			return nil, errs.Errorf("each count in Options.ByTime is from 0 to %d, and they are %+v", most, t)
		}
		o.ByTime = &t
	}
	return blankFile(o, keys), nil
}

func blankFile(o Options, keys pieces.Keys) *File {
	s := &shared{options: o, keys: keys, spare: buffers.New()}
	s.lines.init()
	s.memory.failedLoads = map[string]error{}
	return &File{s, context.Background()}
}

// attach gives a new File its back end.
//
//go:noinline
func (f *File) attach(b Backend) {
	f.name = b.String()
	f.backend = b
}

// File is an open save file, or the saves on any other [Backend]. It is safe for
// concurrent use: writes to a slot take turns, and reads run beside each other and
// beside a write.
type File struct {
	*shared
	ctx context.Context
}

// shared is what a File has in common with those that WithContext makes of it.
type shared struct {
	name    string // for errors
	options Options
	owner   string // the schema whose slots these are, or "" for those of any
	lines   lines
	memory  memory
	keys    pieces.Keys
	known   knownLinks
	live    liveTrees
	spare   buffers.Pool

	// sawDamage is set once a read has found damage. From then on a save checks
	// the whole of the revision before it, whoever wrote that.
	sawDamage atomic.Bool
	repaired  atomic.Pointer[Recovery] // the latest, since Open was called
	// generation counts the times that another file has taken the open one's place.
	generation atomic.Uint64
	// refusedChange is set while the file that took its place cannot be opened.
	refusedChange atomic.Bool

	using     sync.RWMutex // shared by each call to backend, and held alone to change these
	backend   Backend
	switching *switchover
	closed    bool
}

// Open opens the save file at path, creating it if it is missing and its folder
// exists. Options may be nil. Opening and closing a file changes no byte of it.
//
// Open checks the file's whole structure and its index of slots, and answers
// [ErrDamaged] if they are unsound; a revision is checked when it is read.
// Until Close, any other Open of the file gets [ErrLocked], unless both are
// read-only.
//
// In a browser, path names an IndexedDB database, which many tabs can have open.
func Open(path string, options *Options) (*File, error) {
	f, err := newFile(options)
	if err == nil {
		err = f.openPath(path)
	}
	if err != nil {
		return nil, fault.In(path, err)
	}
	return f, nil
}

// New returns the saves that b keeps. Closing them closes b. Options may be nil,
// and its MustExist and LockTimeout are not used.
func New(b Backend, options *Options) (*File, error) {
	if b == nil {
		return nil, errors.New("persist.New needs a back end, and was given nil")
	}
	f, err := newFile(options)
	if err != nil {
		return nil, fault.In(b.String(), err)
	}
	f.attach(b)
	return f, nil
}

// WithContext returns the same open saves, with calls that give up when ctx ends.
func (f *File) WithContext(ctx context.Context) *File { return &File{f.shared, ctx} }

// String names the file or other place, without any password.
func (f *File) String() string { return f.name }

// Close waits for every [File.SaveAsync] and releases the file. It returns the
// errors of those saves, unless a later write to the same slot succeeded. Any later
// call, Close too, returns [ErrClosed].
//
// If another program has replaced the file with one that cannot take its saves, Close
// keeps the old file beside it, with ".replaced" added to its name, and answers [ErrChanged].
func (f *File) Close() error {
	f.drain()
	f.using.Lock()
	defer f.using.Unlock()
	if f.closed {
		return f.named(closed())
	}
	f.closed = true
	replaced := f.leaveReplaced()
	return errs.Join(f.lines.failures(), f.named(errs.Join(replaced, f.backend.Close())))
}

// use runs call, which uses the back end, unless that is closed. If another file
// has replaced the open one, it switches to that and runs call again. Calls must
// not nest.
func (f *File) use(call func() error) error {
	const mostSwitches = 3
	for switches := 0; ; switches++ {
		generation, err := f.useOnce(call)
		if !errors.Is(err, ErrChanged) || f.options.ReadOnly || switches == mostSwitches {
			return err
		}
		if failed := f.follow(generation); failed != nil {
			f.refusedChange.Store(true)
			// The cause is only quoted: ErrDamaged would send the caller to repair a
			// file that sync may still be writing.
			return errs.Errorf("%w, and cannot be opened again: %s", ErrChanged, failed.Error())
		}
	}
}

func (f *File) useOnce(call func() error) (generation uint64, err error) {
	f.using.RLock()
	defer f.using.RUnlock()
	switch {
	case f.closed:
		err = closed()
	case f.ctx.Err() != nil:
		err = f.ctx.Err()
	case f.switching != nil:
		err = ErrChanged
	default:
		err = call()
	}
	return f.generation.Load(), err
}
