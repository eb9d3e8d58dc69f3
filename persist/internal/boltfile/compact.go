package boltfile

import (
	"fmt"

	"github.com/carryover-go/carryover/persist/snapshot"
)

// Compact rewrites a sound file without its unused space.
func Compact(path string) error { return explain(compact(path)) }

func compact(path string) error {
	o, err := lockOriginal(path)
	if err != nil {
		return err
	}
	defer o.Release()
	if o.damage != nil {
		return o.damage
	}
	s, err := salvageFrom(o, snapshot.Verify)
	if err != nil {
		return err
	}
	for _, slot := range s.slots {
		if len(slot.lost) > 0 {
			return damaged(fmt.Sprintf("slot %q, revision %d cannot be read", slot.list.Slot, slot.lost[0]))
		}
	}
	return o.replace(s.head, s.fill)
}
