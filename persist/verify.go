package persist

import (
	"errors"

	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Verification is what [Verify] found. It is plain data, the caller's own.
type Verification struct {
	// Slots and Revisions count what was checked, damaged or not.
	Slots, Revisions int
	// Damage is empty if the file is sound.
	Damage []Damage
}

// Damage is one damaged revision or, with no Slot, damage to the file's
// structure that kept its slots from being checked.
type Damage struct {
	Slot     string
	Revision uint64
	Err      error // matches [ErrDamaged]
}

// Verify checks the file's structure and decodes every revision, changing
// nothing. Damage goes in the report; an error means that it could not look, as
// with [ErrLocked], [ErrNotSaveFile] or [ErrNewerFormat].
func Verify(path string) (Verification, error) {
	f, err := Open(path, &Options{ReadOnly: true})
	if errors.Is(err, ErrDamaged) {
		return Verification{Damage: []Damage{{Err: err}}}, nil
	} else if err != nil {
		return Verification{}, err
	}
	defer f.Close()

	var v Verification
	err = f.view(func(t *tx) error {
		return t.eachSlot(func(s record.Slot) error {
			v.Slots++
			for _, e := range s.Entries {
				v.Revisions++
				if err := t.read(s.Name, e, decodes); errors.Is(err, ErrDamaged) {
					v.Damage = append(v.Damage, Damage{s.Name, e.Number, inFile(path, err)})
				} else if err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return Verification{}, err
	}
	return v, nil
}

func decodes(data []byte) error { return new(snapshot.Snapshot).UnmarshalBinary(data) }
