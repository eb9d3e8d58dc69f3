//go:build !wasm

package persist

import (
	"errors"

	"github.com/carryover-go/carryover/persist/internal/boltfile"
)

// The open_*.go files are all that package persist knows of its built-in back ends.

func openPath(path string, o Options) (b Backend, repaired bool, err error) {
	options := boltfile.Options{ReadOnly: o.ReadOnly, Create: !o.ReadOnly && !o.MustExist, Keep: o.Keep, Wait: o.LockTimeout}
	b, err = boltfile.Open(path, options)
	if repaired = errors.Is(err, ErrDamaged) && o.Repair && !o.ReadOnly; repaired {
		if _, err = boltfile.Recover(path, true); err == nil {
			b, err = boltfile.Open(path, options)
		}
	}
	return b, repaired, err
}

// rebuild recovers b if it is the save file, and reports whether it is.
func rebuild(b Backend) (ok bool, err error) {
	file, ok := b.(*boltfile.File)
	if ok {
		_, err = file.Repair()
	}
	return ok, err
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
