// Package ancestry keeps each slot's version vector, by which two copies of a
// slot can tell whether one already includes the other's progress.
package ancestry

import (
	"cmp"
	"slices"

	"github.com/carryover-go/carryover/persist/backend"
)

// most is how many writers a slot remembers. Each opening of the saves is one.
const most = 64

// ID returns what identifies a revision in every copy. One that was saved with no
// ancestry is known by its time, which copies and migrations keep.
func ID(e backend.Entry) backend.WriteID {
	return cmp.Or(e.ID, backend.WriteID{Writer: uint64(e.Time)})
}

// Knows reports whether r is sure to include the write id.
func Knows(r backend.Record, id backend.WriteID) bool {
	includes := func(known backend.WriteID) bool { return known.Writer == id.Writer && known.Count >= id.Count }
	return slices.ContainsFunc(r.Ancestry, includes) ||
		slices.ContainsFunc(r.Entries, func(e backend.Entry) bool { return includes(ID(e)) })
}

// Of returns r's ancestry. If r has none yet, its entries give one.
func Of(r backend.Record) []backend.WriteID {
	if len(r.Ancestry) > 0 {
		return r.Ancestry
	}
	var known []backend.WriteID
	for _, e := range r.Entries {
		known = add(known, ID(e))
	}
	return known
}

// Extend returns r's ancestry with the given writes added, as the latest.
func Extend(r backend.Record, writes ...backend.WriteID) []backend.WriteID {
	known := slices.Clone(Of(r))
	for _, id := range writes {
		known = add(known, id)
	}
	return known
}

func add(known []backend.WriteID, id backend.WriteID) []backend.WriteID {
	if i := slices.IndexFunc(known, func(k backend.WriteID) bool { return k.Writer == id.Writer }); i >= 0 {
		id.Count = max(id.Count, known[i].Count)
		known = slices.Delete(known, i, i+1)
	}
	known = append(known, id)
	return known[max(0, len(known)-most):]
}

// Fork returns the base for a merge: the last revision that r and other shared, if
// r still keeps it. An earlier shared one would hide a change that was made and
// then undone.
func Fork(r, other backend.Record) (backend.Entry, bool) {
	theirs := Of(other)
	for _, id := range slices.Backward(Of(r)) {
		i := slices.IndexFunc(theirs, func(known backend.WriteID) bool { return known.Writer == id.Writer })
		if i < 0 {
			continue
		}
		id.Count = min(id.Count, theirs[i].Count)
		i = slices.IndexFunc(r.Entries, func(e backend.Entry) bool { return ID(e) == id })
		// With no ancestry, a pinned revision may have had pruned ones after it.
		if i < 0 || id.Count == 0 && slices.ContainsFunc(slices.Concat(r.Entries, other.Entries), func(e backend.Entry) bool { return ID(e) == id && e.Pins != 0 }) {
			break
		}
		return r.Entries[i], true
	}
	return backend.Entry{}, false
}
