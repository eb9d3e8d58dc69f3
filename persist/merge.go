package persist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/limit"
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
	f.queue.wait()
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
		m.other.queue.wait()
		for _, slot := range slices.Compact(slices.Sorted(slices.Values(m.Slots))) {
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
	_, err := m.f.update(slots, backend.Header, func(i int, e *edit) (err error) {
		results[i], err = m.take(e, theirs[i])
		return err
	})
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

// take moves e forward to theirs, if that is ahead. It answers KeptBoth, and changes
// nothing, if the two have diverged.
func (m *merger) take(e *edit, theirs backend.Record) (Merged, error) {
	result := Merged{Slot: theirs.Slot, Outcome: Unchanged}
	ours, exists := e.Newest()
	newest, _ := theirs.Newest()
	switch e.unchanged = true; {
	case ancestry.Knows(e.Record, ancestry.ID(newest)):
		if !exists {
			result.Outcome = StayDeleted
		}
		return result, nil
	case exists && !ancestry.Knows(theirs, ancestry.ID(ours)):
		if data, err := m.other.revisionBytes(theirs.Slot, newest.Number); err != nil || !m.f.holds(e, data) {
			result.Outcome = KeptBoth
			return result, nil
		}
	}
	result.Outcome = Taken
	return result, m.copyEntries(e, theirs, theirs.Entries, &result)
}

// copyEntries adds those of entries that e does not know of, and with them the
// other's ancestry. If the last is unreadable, it fails the result and adds none.
func (m *merger) copyEntries(e *edit, theirs backend.Record, entries []backend.Entry, result *Merged) error {
	known := backend.Record{Entries: e.Entries, Ancestry: ancestry.Of(e.Record)}
	datas := make([][]byte, len(entries))
	for i, entry := range entries {
		if ancestry.Knows(known, ancestry.ID(entry)) {
			continue
		}
		data, err := m.other.revisionBytes(theirs.Slot, entry.Number)
		switch {
		case err == nil:
			datas[i] = data
		case !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewerFormat) && !errors.Is(err, ErrNoRevision):
			return m.other.named(err)
		case i == len(entries)-1:
			result.Outcome = Failed
			fallthrough
		default:
			result.Err = m.other.named(err)
		}
	}
	if result.Outcome == Failed {
		return nil
	}
	if e.Stamp == 0 && m.f.options.ByTime == nil {
		e.ByTime, e.Keep = theirs.ByTime, cmp.Or(e.Keep, theirs.Keep)
	}
	e.Ancestry, e.Marks, e.unchanged = ancestry.Extend(e.Record, ancestry.Of(theirs)...), theirs.Marks, false
	for i, data := range datas {
		if data != nil {
			e.add(entries[i], data)
		}
	}
	e.prune()
	return nil
}

func (m *merger) diverged(theirs backend.Record) (result Merged, err error) {
	if m.Combine != nil {
		_, err = m.f.update([]string{theirs.Slot}, backend.Header, func(_ int, e *edit) (err error) {
			if result, err = m.take(e, theirs); err != nil || result.Outcome != KeptBoth {
				return err
			}
			return m.combine(e, theirs, &result)
		})
		if err != nil || result.Outcome != KeptBoth {
			return result, err
		}
		uncombined := result.Err
		defer func() { result.Err = errors.Join(result.Err, uncombined) }()
	}
	// The copy's name may be in use for a third side.
	for n := 1; ; n++ {
		name := copyName(theirs.Slot, n)
		_, err = m.f.update([]string{name}, backend.Header, func(_ int, e *edit) (err error) {
			result, err = m.take(e, theirs)
			return err
		})
		switch {
		case err != nil, result.Outcome == Failed, result.Outcome == StayDeleted:
			return result, err
		case result.Outcome == Taken:
			result.Outcome = KeptBoth
			fallthrough
		case result.Outcome == Unchanged:
			result.Copy = name
			return result, nil
		}
	}
}

func copyName(slot string, n int) string {
	suffix := " (conflicted copy)"
	if n > 1 {
		suffix = fmt.Sprintf(" (conflicted copy %d)", n)
	}
	return strings.ToValidUTF8(slot[:min(len(slot), limit.Name-len(suffix))], "") + suffix
}

// combine keeps both sides in the history, pinned, under the save made of them.
func (m *merger) combine(e *edit, theirs backend.Record, result *Merged) error {
	ourNewest, _ := e.Newest()
	theirNewest, _ := theirs.Newest()
	ours, errOurs := m.f.revision(e.Slot, ourNewest.Number)
	other, errOther := m.other.revision(e.Slot, theirNewest.Number)
	if errOurs != nil || errOther != nil {
		return nil //nolint:nilerr // keeping both reports what is unreadable
	}
	var base snapshot.Snapshot // which stays zero if it cannot be read
	if entry, ok := ancestry.Fork(e.Record, theirs); ok {
		base, _ = m.f.revision(e.Slot, entry.Number)
	} else if entry, ok := ancestry.Fork(theirs, e.Record); ok {
		base, _ = m.other.revision(e.Slot, entry.Number)
	}
	merged, ok, err := m.Combine(e.Slot, ours, other, base)
	var data []byte
	if err == nil && ok {
		data, err = merged.MarshalBinary()
	}
	if result.Err = err; err != nil || !ok {
		return nil //nolint:nilerr // both are kept
	}
	result.Outcome, theirNewest.Pins = Combined, backend.Replaced
	retain.Pin(e.Entries, len(e.Entries)-1, backend.Replaced)
	if err := m.copyEntries(e, theirs, []backend.Entry{theirNewest}, result); err != nil || result.Outcome == Failed {
		return err
	}
	m.f.addSave(e, data)
	e.prune()
	return nil
}
