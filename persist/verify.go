package persist

import (
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
)

// Verification is what [Verify] found. It is plain data, the caller's own.
type Verification struct {
	// Slots and Revisions count what was checked, damaged or not.
	Slots, Revisions int
	// Damage is empty if the file is sound.
	Damage []Damage
}

// Damage is one damaged revision. With no Revision it is in a slot's pieces,
// and with no Slot it is damage to the file's structure that kept its slots
// from being checked.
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
		if err := f.verifySlot(r, &v); err != nil {
			return Verification{}, f.named(err)
		}
	}
	var mended []string
	err := f.use(func() (err error) {
		mended, err = mendedSlots(f.ctx, f.backend)
		return err
	})
	for _, slot := range mended {
		cause := fmt.Errorf("slot %q: %w, in pieces that their parity can still mend; %s", slot, ErrDamaged, fault.UseRecover)
		v.Damage = append(v.Damage, Damage{Slot: slot, Err: f.named(cause)})
	}
	return v, f.named(err)
}

// verifySlot checks that each revision decodes and has all its pieces, and that each
// piece has a revision.
func (f *File) verifySlot(r backend.Record, v *Verification) error {
	checker := &pieceChecker{source: f.source(r.Slot)}
	damageBefore := len(v.Damage)
	for _, e := range r.Entries {
		err := f.verifyRevision(r.Slot, e.Number, checker)
		switch {
		case errors.Is(err, ErrNoRevision): // It was pruned meanwhile.
			continue
		case errors.Is(err, ErrDamaged):
			v.Damage = append(v.Damage, Damage{r.Slot, e.Number, f.named(err)})
		case err != nil:
			return err
		}
		v.Revisions++
	}
	if r.Staged || len(v.Damage) > damageBefore {
		return nil // Pieces with no revision are expected, and the next save removes them.
	}
	unlinked, err := f.unlinked(r.Slot, pieces.Forest{Links: checker.sound, Index: checker.source.Index})
	if err != nil || len(unlinked) == 0 {
		return err
	}
	now, err := f.record(r.Slot)
	if err == nil && now.Stamp == r.Stamp {
		cause := fmt.Errorf("slot %q: %w: %d of its pieces belong to no revision", r.Slot, ErrDamaged, len(unlinked))
		v.Damage = append(v.Damage, Damage{Slot: r.Slot, Err: f.named(cause)})
	}
	return err
}

// verifyRevision checks a revision that another key sealed by its checksums alone.
func (f *File) verifyRevision(slot string, n uint64, checker *pieceChecker) error {
	_, err := f.copyOf(slot, n, checker)
	if !errors.Is(err, ErrWrongKey) {
		return err
	}
	var header pieces.Header
	err = f.readRevision(slot, n, func(stored []byte) error {
		header, err = pieces.ReadHeader(stored)
		return err
	})
	if err != nil {
		return err
	}
	return f.explainPieces(slot, n, checker.check(header.Links))
}
