// Package engine is what the library's own packages need from package persist, and
// its users do not.
package engine

import (
	"context"
	"sync/atomic"

	"github.com/carryover-go/carryover/internal/parts"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Of returns the inner side of a *persist.File. Package persist sets it.
var Of func(file any) File

// File is the inner side of a persist.File, and has its context.
type File interface {
	// Backend returns the place that keeps the saves.
	Backend() backend.Backend
	// Claim marks each slot that is written from now on as the schema's, and keeps
	// the other schemas' slots from being loaded or listed. It is called once,
	// before any other use of the file.
	Claim(Owner)
	// Handle returns a handle to a slot, which has loaded nothing.
	Handle(slot string) Handle
	// Keys returns those of the file's options.
	Keys() pieces.Keys
	// Peek returns a revision, or the newest for 0, and does not count as a load.
	Peek(slot string, revision uint64) (Stored, error)
	// Unused returns those of the distinct slots that have never been saved or deleted.
	Unused(slots []string) ([]string, error)
	// Update replaces the newest revisions of distinct slots with what change makes
	// of them, in one commit. It calls change again after a conflict.
	Update(slots []string, change func([]Stored) ([]Changed, error)) error

	// SlotsAfter returns the first n names that come after the given one.
	SlotsAfter(name string, n int) ([]string, error)
	// LoadAll loads many distinct slots in one read, with a result for each, in order.
	LoadAll(slots []string) ([]Loaded, error)
	// SaveMigrated stores, in one commit, results of LoadAll whose snapshots have been
	// migrated. Such a revision keeps the time at which the player saved, and is no
	// conflict for a game that loaded the one before it. A slot that was saved or
	// deleted since it was loaded is left alone, and is false in the result.
	SaveMigrated(slots []Loaded) (written []bool, err error)
}

// Owner is the schema whose saves a File holds.
type Owner struct {
	Name string
	// Apart gives the schema slots of its own, beside those of a schema that uses
	// the same names on the same back end.
	Apart bool
	// Recognises reports whether a save from a slot with no owner is this schema's.
	Recognises func(snapshot.Snapshot) bool
}

// Handle is a persist.Slot whose calls each take a context.
type Handle interface {
	Load(ctx context.Context, resume func(Found) (lossy bool, err error)) error
	Save(ctx context.Context, save Save) error
	SaveAsync(ctx context.Context, save Save) <-chan error
	Restore(ctx context.Context, revision uint64) error
	Delete(ctx context.Context, how Deletion) error
	// Wait returns once the slot's background saves are done.
	Wait(ctx context.Context) error
	// Unreported returns, once, the failure of a background save that nobody read.
	Unreported() error
	// Revision returns the number of the revision last loaded or saved, or 0.
	Revision() uint64
	// SameSave reports whether other has last loaded or saved the same save. Numbers
	// cannot tell, since two copies of a file give the same ones to different saves.
	SameSave(other Handle) bool
}

// Stored is a revision whose parts have not been read.
type Stored struct {
	// Snapshot has an empty map for each variable that is kept in parts.
	Snapshot snapshot.Snapshot
	// Trees has those variables' parts, by name.
	Trees map[string]*parts.Tree
}

// Whole returns the revision as one snapshot, and releases its trees.
func (s Stored) Whole() (snapshot.Snapshot, error) {
	snap, err := parts.Join(s.Snapshot, s.Trees)
	s.Release()
	return snap, err
}

// Release says that the trees are of no more use. That spares the slot from rescuing
// their pieces, and is otherwise left to the garbage collector.
func (s Stored) Release() {
	for _, tree := range s.Trees {
		tree.Release()
	}
}

// Found is a persist.Found whose parts have not been read.
type Found struct {
	Stored
	Unused               bool
	Repaired, MayBeOlder bool
}

// Save is one request to save.
type Save struct {
	Snapshot snapshot.Snapshot
	// Drafts has the variables that are kept in parts, which are empty maps in Snapshot.
	// It is nil if there are none.
	Drafts Drafts
	// Err is why the snapshot could not be made. The save then fails with it, and is
	// reported as any other failure is.
	Err error
	// Overwrite replaces whatever the slot holds.
	Overwrite bool
	// Foreign means that the game did not come from the revision that the handle has.
	// It is read in the save's turn, since an earlier save of that game may clear it. Nil
	// means false.
	Foreign *atomic.Bool
	// Expect may be nil.
	Expect *Expectation
	// Legacy, unless it is nil, finds a save from before Carryover for a slot that
	// has never been used. It returns the zero Snapshot if there is none.
	Legacy func() (snapshot.Snapshot, error)
	// Done, unless it is nil, gets the result before any later call on the slot begins.
	Done func(error)
}

// Drafts is a [parts.Drafts]. As an interface it keeps the code that builds trees out
// of a game that has no Parts.
type Drafts interface {
	Equal(roots map[string]pieces.Root, key pieces.KeyID) bool
	Store(slot parts.Slot, keys pieces.Keys, nodes *parts.Nodes) (map[string]pieces.Root, error)
	HandOver(trees map[string]*parts.Tree)
	ReleaseBases()
}

// Deletion is one request to delete.
type Deletion struct {
	// Erase removes the slot's name too.
	Erase bool
	// Waiting means that an earlier save waits to be taken over, so that a slot
	// which has never been used gets a tombstone.
	Waiting bool
	// Expect may be nil.
	Expect *Expectation
}

// Expectation refuses writes unless a given revision is the slot's newest.
type Expectation struct {
	// Revision is 0 for an empty slot.
	Revision uint64
	// Met is set by the first write that succeeds, and ends the expectation.
	Met atomic.Bool
}

// Changed is what an update made of one slot.
type Changed struct {
	Snapshot snapshot.Snapshot
	Drafts   Drafts // as in [Save]
	// Lossy means that loading the slot lost a value, so its old revision is pinned.
	Lossy bool
}

// Loaded is a slot's newest revision.
type Loaded struct {
	Slot     string
	Schema   string // the slot's owner, if it has one
	Revision uint64
	Time     int64 // when it was saved, which tells it from the same number in another file
	Stored
	// Drafts is for SaveMigrated, as in [Save].
	Drafts Drafts
	Size   int // of its bytes
	// Err is why the slot cannot be loaded.
	Err error
}
