package persist

import (
	"cmp"
	"errors"
	"slices"

	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Outcome is what [File.Merge] did with one slot of the other copy.
type Outcome string

// The outcomes.
const (
	Taken       Outcome = "taken"        // only the other had it, or the other was ahead
	Unchanged   Outcome = "unchanged"    // this copy already has all its progress
	StayDeleted Outcome = "stay_deleted" // it was deleted here, and not played there since
	KeptBoth    Outcome = "kept_both"    // the two diverged, and the other's is in Merged.Copy
	Combined    Outcome = "combined"     // the two diverged, and MergeOptions.Combine made one of them
	Failed      Outcome = "failed"       // see Merged.Err
)

// Merged is what became of one slot of the other copy.
type Merged struct {
	Slot    string
	Outcome Outcome
	// Copy is the slot that holds the other's side, if the two diverged.
	Copy string
	// Err is why a revision could not be brought in. Unless Outcome is Failed, it
	// was not the newest.
	Err error
}

// MergeOptions changes what [File.Merge] does.
type MergeOptions struct {
	// Slots, unless it is nil, names the only slots to bring in.
	Slots []string
	// Combine makes one save of two that diverged, or returns false to keep both.
	// base is the revision that they last had in common, or zero if that is gone.
	// Package migrate/merge has one.
	Combine func(slot string, ours, theirs, base snapshot.Snapshot) (_ snapshot.Snapshot, ok bool, _ error)
}

// Merge brings in the slots of another copy of the saves, with their history, and
// returns what became of each. It never writes to other, removes nothing from f
// but what history would prune, and changes nothing if it is called again.
// Options may be nil.
//
// A slot that diverged stays as it is, and the other's side comes in beside it as
// "NAME (conflicted copy)", for the player to choose.
func (f *File) Merge(other *File, options *MergeOptions) (results []Merged, err error) {
	m := merger{f: f, other: other, MergeOptions: *cmp.Or(options, &MergeOptions{})}
	const batchEntries = 256
	var batch []backend.Record
	entries := 0
	flush := func() error {
		done, err := m.merge(batch)
		results, batch, entries = append(results, done...), nil, 0
		return err
	}
	for r, err := range m.sources() {
		if err != nil {
			return results, other.named(err)
		}
		if len(r.Entries) > 0 {
			batch, entries = append(batch, r), entries+len(r.Entries)
		}
		if entries >= batchEntries {
			if err := flush(); err != nil {
				return results, f.named(err)
			}
		}
	}
	err = flush()
	return results, f.named(err)
}

type merger struct {
	f, other *File
	MergeOptions
}

func (m *merger) sources() func(func(backend.Record, error) bool) {
	if m.Slots == nil {
		return m.other.records()
	}
	return func(yield func(backend.Record, error) bool) {
		if err := m.other.awaitSlots(m.Slots...); err != nil {
			yield(backend.Record{}, err)
			return
		}
		slots := slices.Clone(m.Slots)
		sorts.Strings(slots)
		for _, slot := range slices.Compact(slots) {
			if !yield(m.other.existing(slot)) {
				return
			}
		}
	}
}

// merge takes what it can in one commit, and then deals with each slot that diverged.
func (m *merger) merge(theirs []backend.Record) ([]Merged, error) {
	results, slots := make([]Merged, len(theirs)), make([]string, len(theirs))
	for i, r := range theirs {
		slots[i] = r.Slot
	}
	_, err := m.f.updateInTurn(change{slots: slots, part: backend.Header}, each(func(i int, e *edit) (err error) {
		results[i], err = m.take(e, theirs[i])
		return err
	}))
	if err != nil {
		return nil, err
	}
	for i := range results {
		if results[i].Outcome != KeptBoth {
			continue
		}
		if results[i], err = m.diverged(theirs[i]); err != nil {
			return results[:i], err
		}
	}
	return results, nil
}

// take moves e forward to theirs, if that is ahead. It returns KeptBoth, and changes
// nothing, unless it can prove that one side contains the other.
func (m *merger) take(e *edit, theirs backend.Record) (Merged, error) {
	result := Merged{Slot: theirs.Slot, Outcome: Unchanged}
	ours, exists := e.Newest()
	newest, _ := theirs.Newest()
	e.unchanged = true
	// A conflicted copy's name is used again and again, so what was once deleted from
	// it says nothing about the side that it is offered now.
	has := ancestry.Knows
	if exists && e.Slot != theirs.Slot {
		has = ancestry.Includes
	}
	switch {
	case !m.f.owns(&theirs):
		return Merged{Slot: theirs.Slot, Outcome: Failed, Err: m.other.named(m.f.checkOwner(&theirs))}, nil
	case e.refuseSealed() != nil:
		return Merged{Slot: theirs.Slot, Outcome: Failed, Err: m.f.named(e.broken)}, nil
	case errors.Is(e.broken, ErrDamaged):
		// Whatever the ancestry says, the other side may be the only one that loads.
		if !ancestry.Knows(theirs, ancestry.ID(ours)) || ancestry.Same(ours, newest) {
			result.Outcome = KeptBoth
			return result, nil
		}
	case has(e.Record, ancestry.ID(newest)) && hasEveryPin(e.Record, theirs, has):
		if !exists {
			result.Outcome = StayDeleted
		}
		return result, nil
	case exists && !ancestry.Knows(theirs, ancestry.ID(ours)):
		same, err := m.other.copyOf(theirs.Slot, newest.Number, nil)
		if err != nil || !m.f.holds(e, same) {
			result.Outcome = KeptBoth
			return result, nil
		}
	}
	result.Outcome = Taken
	var pin backend.Pins
	if exists && !continues(theirs, ours) {
		pin = backend.Replaced
	}
	return result, m.copyEntries(e, theirs, theirs.Entries, pin, &result)
}

// hasEveryPin reports whether ours has had each revision that theirs pins. Having their
// newest does not prove it: a merge of two sides with the same bytes keeps the pins of
// both under the newest of one. Older formats have no ancestry to tell by.
func hasEveryPin(ours, theirs backend.Record, has func(backend.Record, backend.WriteID) bool) bool {
	return !slices.ContainsFunc(theirs.Entries, func(e backend.Entry) bool {
		return (e.Pins != 0 || e.Kept) && e.ID.Count > 0 && !has(ours, e.ID)
	})
}

// continues reports whether the newest revision of r is sure to have been played on
// from the given one. Older formats did not record where a playthrough began.
func continues(r backend.Record, from backend.Entry) bool {
	newest, _ := r.Newest()
	for _, e := range slices.Backward(r.Entries) {
		if ancestry.Same(e, from) {
			break
		}
		if e.ID.Count == 0 {
			return false
		}
	}
	return newest.Playthrough == from.Playthrough && ancestry.Includes(r, ancestry.ID(from))
}

// copyEntries adds those of entries that e does not know of, and with them the
// other's ancestry. It gives the revision that was newest the pin. If the last entry
// is unreadable, it fails the result and changes nothing.
func (m *merger) copyEntries(e *edit, theirs backend.Record, entries []backend.Entry, pin backend.Pins, result *Merged) error {
	copies := make([]*addition, len(entries))
	checker := &pieceChecker{source: m.other.source(theirs.Slot)}
	for i, entry := range entries {
		isLast := i == len(entries)-1
		if !isLast && ancestry.Knows(e.Record, ancestry.ID(entry)) {
			continue
		}
		copied, err := m.other.copyOf(theirs.Slot, entry.Number, checker)
		if err == nil {
			copies[i] = copied
			continue
		}
		if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewerFormat) && !errors.Is(err, ErrNoRevision) && !errors.Is(err, ErrWrongKey) {
			return m.other.named(err)
		}
		result.Err = m.other.named(err)
		if isLast {
			result.Outcome = Failed
			return nil
		}
	}
	if e.Stamp == 0 && m.f.options.ByTime == nil {
		e.ByTime = theirs.ByTime
		e.Keep = cmp.Or(e.Keep, theirs.Keep)
	}
	e.unchanged = false
	e.Schema = cmp.Or(e.Schema, theirs.Schema)
	e.Marks = theirs.Marks
	ancestry.Absorb(&e.Record, theirs)
	e.copyPins(theirs)
	displaced := len(e.Entries) - 1
	for i, copied := range copies {
		if copied != nil {
			e.add(entries[i], copied)
		}
	}
	if displaced >= 0 { // This comes last, so that the other's pins cannot evict it.
		retain.Pin(e.Entries, displaced, pin)
	}
	e.prune()
	return nil
}

// copyPins gives each revision that both sides have the pins that the other gave it.
func (e *edit) copyPins(theirs backend.Record) {
	type revision struct {
		id      backend.WriteID
		version int
	}
	pinned := map[revision]backend.Entry{}
	for _, entry := range theirs.Entries {
		if entry.Pins != 0 || entry.Kept {
			pinned[revision{ancestry.ID(entry), entry.Version}] = entry
		}
	}
	for i := range e.Entries {
		ours := &e.Entries[i]
		other := pinned[revision{ancestry.ID(*ours), ours.Version}]
		if other.Kept && !ours.Kept {
			ours.Kept = true
			ours.Note = other.Note
		}
		retain.Pin(e.Entries, i, other.Pins&^ours.Pins)
	}
}
