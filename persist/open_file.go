//go:build !wasm

package persist

import (
	"context"
	"errors"

	"github.com/carryover-go/carryover/persist/internal/boltfile"
)

// The open_*.go files are all that package persist knows of its built-in back ends.

func (f *File) openPath(path string) error {
	o := &f.options
	options := boltfile.Options{ReadOnly: o.ReadOnly, Create: !o.ReadOnly && !o.MustExist, Keep: o.Keep, Wait: o.LockTimeout}
	file, err := boltfile.Open(path, options)
	if errors.Is(err, ErrDamaged) && o.Repair && !o.ReadOnly {
		var repair Recovery
		repair, err = recoverPath(path, true)
		if err == nil {
			f.repaired.Store(&repair)
			file, err = boltfile.Open(path, options)
		}
	}
	if err == nil {
		f.attach(file)
	}
	return err
}

// rebuild recovers b if it is the save file.
func rebuild(b Backend) (Recovery, error) {
	if file, ok := b.(*boltfile.File); ok {
		return recovery(file.Repair())
	}
	return Recovery{}, nil
}

// wouldVanish reports whether b is a save file that another program has changed.
func wouldVanish(b Backend) bool {
	file, ok := b.(*boltfile.File)
	return ok && file.Changed()
}

// reopen opens the file that has taken the place of b.
func reopen(b Backend, o Options) (_ *switchover, repair Recovery, err error) {
	file, ok := b.(*boltfile.File)
	if !ok {
		return nil, repair, errors.ErrUnsupported
	}
	next, old, err := file.Reopen()
	if errors.Is(err, ErrDamaged) && o.Repair {
		repair, err = recoverPath(file.String(), true)
		if err == nil {
			next, old, err = file.Reopen()
		}
	}
	if err != nil {
		return nil, repair, err
	}
	return &switchover{next: next, old: old}, repair, nil
}

// keepBeside copies the save file b, which another has replaced, to a new name beside
// that one. It returns "" if nothing is left of b. s is the switch under way, or nil.
func keepBeside(b Backend, s *switchover) (name string, err error) {
	file, ok := b.(*boltfile.File)
	if !ok {
		return "", nil
	}
	var old Backend
	if s != nil {
		old = s.old
	}
	return file.KeepReplaced(old)
}

// mendedSlots returns the slots of a save file whose pieces are read despite damage.
func mendedSlots(ctx context.Context, b Backend) ([]string, error) {
	if file, ok := b.(*boltfile.File); ok {
		return file.DamagedPieces(ctx)
	}
	return nil, nil
}

func compactPath(path string) error { return boltfile.Compact(path) }

func recoverPath(path string, mark bool) (Recovery, error) {
	return recovery(boltfile.Recover(path, mark))
}

func recovery(done boltfile.Recovery, err error) (Recovery, error) {
	r := Recovery{Original: done.Original, MayLackSlots: done.MayLackSlots}
	for _, slot := range done.Slots {
		r.Slots = append(r.Slots, RecoveredSlot(slot))
	}
	return r, err
}
