package persist

import "github.com/carryover-go/carryover/persist/internal/fault"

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
