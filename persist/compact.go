package persist

import (
	"fmt"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Compact rewrites the file without its unused space, keeping every revision,
// number and pin. It needs the file closed, and room on the disk for the new
// one. A crash leaves the old file or the new. If anything in the file is
// damaged it answers [ErrDamaged] and changes nothing.
func Compact(path string) error { return inFile(path, compact(path)) }

func compact(path string) error {
	o, err := lockOriginal(path)
	if err != nil {
		return err
	}
	defer disk.Release(o.file)
	if o.damage != nil {
		return o.damage
	}
	s, err := salvageFrom(o, snapshot.Verify)
	if err != nil {
		return err
	}
	for _, slot := range s.slots {
		if len(slot.lost) > 0 {
			return damaged(fmt.Sprintf("slot %q, revision %d cannot be read", slot.Name, slot.lost[0]))
		}
	}
	return o.replace(s.head, s.fill)
}
