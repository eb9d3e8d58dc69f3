//go:build !wasm

package persist

import "github.com/carryover-go/carryover/persist/internal/boltfile"

// This file and open_wasm.go are all that package persist knows of its built-in
// back ends.

func openPath(path string, o Options) (Backend, error) {
	return boltfile.Open(path, boltfile.Options{
		ReadOnly: o.ReadOnly, Create: !o.ReadOnly && !o.MustExist, Keep: o.Keep, Wait: o.LockTimeout,
	})
}

// isSaveFile reports whether b is the save file, whose format 1 has no ancestry.
func isSaveFile(b Backend) bool {
	_, ok := b.(*boltfile.File)
	return ok
}

func compactPath(path string) error { return boltfile.Compact(path) }

func recoverPath(path string, mark bool) (Recovery, error) {
	done, err := boltfile.Recover(path, mark)
	r := Recovery{Original: done.Original, MayLackSlots: done.MayLackSlots}
	for _, slot := range done.Slots {
		r.Slots = append(r.Slots, RecoveredSlot(slot))
	}
	return r, err
}
