package persist

import (
	"slices"

	"github.com/carryover-go/carryover/persist/internal/record"
)

const maxPins = 16

// pin pins the last revision but one if the last has other declarations, and
// keeps the pins within maxPins. Entries are oldest first.
func pin(entries []record.Entry) []record.Entry {
	if len(entries) < 2 {
		return entries
	}
	before, last := &entries[len(entries)-2], entries[len(entries)-1]
	if before.Version == last.Version && before.Fingerprint == last.Fingerprint {
		return entries
	}
	before.Pinned = true

	var pins []int
	for i, e := range entries {
		if e.Pinned {
			pins = append(pins, i)
		}
	}
	if len(pins) > maxPins {
		// A pin is spare if a later revision stands for its version.
		spare := slices.IndexFunc(pins, func(i int) bool {
			return slices.ContainsFunc(entries[i+1:], func(e record.Entry) bool { return e.Version == entries[i].Version })
		})
		entries[pins[max(spare, 0)]].Pinned = false
	}
	return entries
}

// prune splits entries into the pinned and the last keep, and the rest.
func prune(entries []record.Entry, keep int) (kept, dropped []record.Entry) {
	kept = entries[:0]
	for i, e := range entries {
		if e.Pinned || len(entries)-i <= keep {
			kept = append(kept, e)
		} else {
			dropped = append(dropped, e)
		}
	}
	return kept, dropped
}
