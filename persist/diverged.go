package persist

import (
	"errors"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// diverged deals with a slot in which neither side contains the other. It combines
// the two if it may and can, and otherwise keeps both.
func (m *merger) diverged(theirs backend.Record) (Merged, error) {
	if m.Combine == nil {
		return m.keepBoth(theirs)
	}
	combined, err := m.mergeInto(theirs.Slot, theirs, m.combine)
	if err != nil || combined.Outcome != KeptBoth {
		return combined, err
	}
	result, err := m.keepBoth(theirs)
	result.Err = errors.Join(result.Err, combined.Err)
	return result, err
}

// mergeInto takes theirs into one slot. If they have diverged it calls otherwise,
// unless that is nil.
func (m *merger) mergeInto(slot string, theirs backend.Record, otherwise func(*edit, backend.Record, *Merged) error) (result Merged, err error) {
	_, err = m.f.updateInTurn(change{slots: []string{slot}, part: backend.Header}, each(func(_ int, e *edit) (err error) {
		result, err = m.take(e, theirs)
		if err != nil || result.Outcome != KeptBoth || otherwise == nil {
			return err
		}
		return otherwise(e, theirs, &result)
	}))
	return result, err
}

// keepBoth brings the other side in under a name of its own. The first such name may
// already hold a third side.
func (m *merger) keepBoth(theirs backend.Record) (Merged, error) {
	for n := 1; ; n++ {
		name := ancestry.CopyName(theirs.Slot, n)
		result, err := m.mergeInto(name, theirs, nil)
		switch {
		case err != nil, result.Outcome == Failed, result.Outcome == StayDeleted:
			return result, err
		case result.Outcome == KeptBoth:
			continue
		case result.Outcome == Taken:
			result.Outcome = KeptBoth
		}
		result.Copy = name
		return result, nil
	}
}

// combine keeps both sides in the history, pinned, under the save made of them. It
// leaves the result at KeptBoth if they cannot be combined.
func (m *merger) combine(e *edit, theirs backend.Record, result *Merged) error {
	ourNewest, _ := e.Newest()
	theirNewest, _ := theirs.Newest()
	if ourNewest.Playthrough != theirNewest.Playthrough {
		return nil // The values of a new game are not changes to those of the old one.
	}
	ours, errOurs := m.f.revision(e.Slot, ourNewest.Number)
	other, errOther := m.other.revision(e.Slot, theirNewest.Number)
	if errOurs != nil || errOther != nil {
		return nil //nolint:nilerr // Keeping both reports what is unreadable.
	}
	merged, ok, err := m.Combine(e.Slot, ours, other, m.base(e.Record, theirs))
	var data []byte
	if err == nil && ok {
		data, err = merged.MarshalBinary()
	}
	result.Err = err
	if err != nil || !ok {
		return nil //nolint:nilerr // Both are kept.
	}
	result.Outcome = Combined
	err = m.copyEntries(e, theirs, []backend.Entry{theirNewest}, backend.Replaced, result)
	if err != nil || result.Outcome == Failed {
		return err
	}
	m.f.addSave(e, &addition{plain: data}, link{continues: true, pin: backend.Replaced}, false)
	return nil
}

// base returns the last revision that both sides had, or the zero Snapshot if neither
// can still read it.
func (m *merger) base(ours, theirs backend.Record) (base snapshot.Snapshot) {
	if entry, ok := ancestry.Fork(ours, theirs); ok {
		base, _ = m.f.revision(ours.Slot, entry.Number)
	} else if entry, ok := ancestry.Fork(theirs, ours); ok {
		base, _ = m.other.revision(theirs.Slot, entry.Number)
	}
	return base
}
