package persist

import (
	"errors"

	"github.com/carryover-go/carryover/persist/internal/fault"
)

// Recovery is what [Recover] did. It is plain data, the caller's own.
type Recovery struct {
	// Original is where the damaged file was kept. It is empty if there was no
	// damage, and then the file was left alone.
	Original string
	// Slots is every slot of which anything was found, by name.
	Slots []RecoveredSlot
	// MayLackSlots is set if the file's index was lost, so that a slot may have
	// gone with no trace.
	MayLackSlots bool
}

// RecoveredSlot is what became of one slot.
type RecoveredSlot struct {
	Slot string
	// Revisions came back, newest first. With none, the slot no longer exists.
	Revisions []uint64
	// Lost revisions were known of but not intact, newest first.
	Lost []uint64
	// MayBeOlder is set unless the slot is known to load as it was last saved.
	MayBeOlder bool
}

// Recover rebuilds a damaged file from every intact revision in its bytes,
// however little of its structure is left. Each slot then loads as its newest
// intact revision. The original is kept beside it, with ".damaged" added to its
// name. If nothing is intact it answers [ErrDamaged] and leaves the file where it
// is, unless that was cut short or is all zeros.
//
// It needs the file closed, and room on the disk for two more of its size. A
// crash leaves the old file or the new.
func Recover(path string) (Recovery, error) {
	r, err := recoverPath(path, false)
	return r, fault.In(path, err)
}

// Compact rewrites the file without its unused space, keeping every revision,
// number and pin. It needs the file closed, and room on the disk for the new
// one. A crash leaves the old file or the new. If anything in the file is
// damaged it answers [ErrDamaged] and changes nothing.
func Compact(path string) error { return fault.In(path, compactPath(path)) }

// Repaired returns what [Options.Repair] last did to the file since Open was
// called. Its Original is empty if there has been no repair.
func (f *File) Repaired() Recovery {
	if done := f.repaired.Load(); done != nil {
		return *done
	}
	return Recovery{}
}

// repair rebuilds the file if cause is damage and the options allow it.
func (f *File) repair(cause error) (rebuilt bool, _ error) {
	if !errors.Is(cause, ErrDamaged) || !f.options.Repair || f.options.ReadOnly {
		return false, nil
	}
	err := f.use(func() error {
		done, err := rebuild(f.backend)
		if rebuilt = err == nil && done.Original != ""; rebuilt {
			f.repaired.Store(&done)
		}
		return err
	})
	return rebuilt, f.named(err)
}
