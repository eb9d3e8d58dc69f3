package persist

import (
	"errors"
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
	return f.Verify()
}

// Verify decodes every revision, changing nothing. Damage goes in the report.
func (f *File) Verify() (Verification, error) {
	var v Verification
	for r, err := range f.records() {
		if err != nil {
			return Verification{}, f.named(err)
		}
		if len(r.Entries) > 0 {
			v.Slots++
		}
		for _, e := range r.Entries {
			switch _, err := f.revision(r.Slot, e.Number); {
			case errors.Is(err, ErrNoRevision): // pruned meanwhile
				continue
			case errors.Is(err, ErrDamaged):
				v.Damage = append(v.Damage, Damage{r.Slot, e.Number, f.named(err)})
			case err != nil:
				return Verification{}, f.named(err)
			}
			v.Revisions++
		}
	}
	return v, nil
}
