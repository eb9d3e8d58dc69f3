package persist

import (
	"errors"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Errors to tell apart with [errors.Is]. Each is returned wrapped, with the
// file's path and what to do next.
var (
	// ErrNoSlot means that the slot was never saved, or was deleted.
	ErrNoSlot = errors.New("no such slot")
	// ErrNoRevision means that the slot keeps no revision of that number.
	ErrNoRevision = backend.ErrNoRevision
	// ErrDamaged means that the file, or one revision in it, is not as it was
	// saved. [Recover] keeps all that is intact.
	ErrDamaged = snapshot.ErrDamaged
	// ErrLocked means that the file stayed open elsewhere for the whole wait.
	ErrLocked = fault.ErrLocked
	// ErrNotSaveFile means that the path names something else.
	ErrNotSaveFile = fault.ErrNotSaveFile
	// ErrNewerFormat means that a later release of Carryover wrote the data.
	ErrNewerFormat = snapshot.ErrNewerFormat
	// ErrProtected means that the slot's newest revision is of a higher version,
	// of another game, or unreadable. [File.Overwrite] saves over it.
	ErrProtected = errors.New("the slot is protected")
	// ErrChanged means that another program, such as cloud sync, has changed the
	// open file, and the call could not go on with the file that is there now.
	ErrChanged = fault.ErrChanged
	// ErrConflict means that someone else has saved the slot since the caller
	// loaded or saved it.
	ErrConflict = backend.ErrConflict
	// ErrUncertain means that the connection to a database failed during a save, and
	// it could not be found out whether the save was stored. Load the slot to see.
	ErrUncertain = backend.ErrUncertain
	// ErrWrongKey means that the save was sealed with a key that is neither
	// [Options.Key] nor among [Options.OldKeys]. Nothing repairs or replaces such a save.
	ErrWrongKey = pieces.ErrWrongKey
	// ErrLost means that damage took every revision of the slot. It stays so
	// until the slot is overwritten or deleted.
	ErrLost = errors.New("the save was lost to damage")
	// ErrEarlierSave wraps the failure of a [Slot.SaveAsync] that nobody read. A
	// call that saves and then answers it has itself succeeded.
	ErrEarlierSave = errors.New("an earlier SaveAsync failed")
	// ErrClosed means that [File.Close] has been called.
	ErrClosed = errors.New("the save file is closed")
)

//go:noinline
func closed() error { return errs.Errorf("%w; open it again", ErrClosed) }

//go:noinline
func conflict(slot string) error {
	return errs.Errorf("slot %q: %w; load it again, or overwrite it on purpose", slot, ErrConflict)
}

// absent says why a record with no entries cannot be loaded.
func absent(r backend.Record) error {
	const wayOut = "overwrite or delete the slot to start again"
	switch {
	case r.Marks&backend.Lost == 0:
		return errs.Errorf("%w %q; list the slots to see which there are", ErrNoSlot, r.Slot)
	case r.Stamp == 0:
		return errs.Errorf("%w %q, and the file's index was damaged, so if there was one %w; %s", ErrNoSlot, r.Slot, ErrLost, wayOut)
	}
	return errs.Errorf("slot %q: %w; %s", r.Slot, ErrLost, wayOut)
}

//go:noinline
func noRevision(slot string, n uint64) error {
	return errs.Errorf("%w %d in slot %q; its history lists those it keeps", ErrNoRevision, n, slot)
}

// unreadable explains err, which came from reading a revision's bytes.
func (f *File) unreadable(slot string, n uint64, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNewerFormat), errors.Is(err, ErrWrongKey):
		return errs.Errorf("slot %q, revision %d: %w", slot, n, err)
	}
	f.sawDamage.Store(true)
	f.known.ofPieces.Clear() // Any of them may be the damaged one.
	return errs.Errorf("slot %q, revision %d: %w; load an earlier revision, or %s", slot, n, ErrDamaged, fault.UseRecover)
}

// named names the file in an error on its way to the caller.
//
//go:noinline
func (f *File) named(err error) error { return fault.In(f.name, err) }

// firstError returns one unless it is nil, and otherwise other.
func firstError(one, other error) error {
	if one != nil {
		return one
	}
	return other
}
