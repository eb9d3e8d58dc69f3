// Package ancestry keeps each slot's version vector, by which two copies of a
// slot can tell whether one already includes the other's progress.
//
// A vector may forget a write, which at worst makes a merge keep both sides. It
// must never claim a write that the slot has not had, since a merge would then
// drop that write.
package ancestry

import (
	"slices"

	"github.com/carryover-go/carryover/persist/backend"
)

// A slot remembers this many writers of its present revisions, and of deleted ones.
const (
	mostWriters = 64
	mostDeleted = 256
)

// ID returns what identifies a revision in every copy. One of format 1 has no ID of
// its own and is known by its time, which copies and migrations keep.
func ID(e backend.Entry) backend.WriteID {
	if e.ID == (backend.WriteID{}) {
		return backend.WriteID{Writer: uint64(e.Time)}
	}
	return e.ID
}

// Same reports whether a and b are one save, or one is a migration of the other.
//
//go:noinline
func Same(a, b backend.Entry) bool { return ID(a) == ID(b) && a.Time == b.Time }

// Next returns the ID for a write to r by a process whose last write to that slot
// was last. An ID stands for all of its writer's earlier ones, so the count goes on
// only if r has that last write. If r does not, as when an older copy has replaced
// the file, the process becomes the writer fresh.
func Next(r backend.Record, last backend.WriteID, fresh uint64) backend.WriteID {
	if last.Count > 0 && slices.Contains(r.Ancestry, last) {
		return backend.WriteID{Writer: last.Writer, Count: last.Count + 1}
	}
	return backend.WriteID{Writer: fresh, Count: 1}
}

// Knows reports whether r is sure to have had the write id, even if it was deleted.
func Knows(r backend.Record, id backend.WriteID) bool {
	return Includes(r, id) || covers(r.Deleted, id)
}

// Includes reports whether the write id is sure to be in the past of r's revisions.
func Includes(r backend.Record, id backend.WriteID) bool {
	return covers(r.Ancestry, id) || slices.ContainsFunc(r.Entries, func(e backend.Entry) bool { return implies(ID(e), id) })
}

// Followed reports whether a slot that is now as now has had the write that made
// written, whose ID is the last of its ancestry. known is false if so many writers
// may have come since that the slot would have forgotten it.
func Followed(written, now backend.Record) (followed, known bool) {
	if len(written.Ancestry) == 0 {
		return false, false
	}
	id := written.Ancestry[len(written.Ancestry)-1]
	if covers(now.Ancestry, id) || covers(now.Deleted, id) {
		return true, true
	}
	hasRoom := len(now.Ancestry)+len(now.Deleted) < mostWriters
	hasEarlier := slices.ContainsFunc(now.Ancestry, func(e backend.WriteID) bool { return slices.Contains(written.Ancestry, e) })
	return false, hasRoom || hasEarlier
}

//go:noinline
func covers(vector []backend.WriteID, id backend.WriteID) bool {
	return slices.ContainsFunc(vector, func(known backend.WriteID) bool { return implies(known, id) })
}

func implies(known, id backend.WriteID) bool {
	return known.Writer == id.Writer && known.Count >= id.Count
}

// Of returns r's ancestry. If r has none, its entries give one.
func Of(r backend.Record) []backend.WriteID {
	if len(r.Ancestry) > 0 {
		return r.Ancestry
	}
	var known []backend.WriteID
	for _, e := range r.Entries {
		known = add(known, ID(e), mostWriters)
	}
	return known
}

// Extend adds a write to r's ancestry.
func Extend(r *backend.Record, id backend.WriteID) {
	r.Ancestry = union(Of(*r), []backend.WriteID{id}, mostWriters)
}

// Absorb adds all that other has had to r's ancestry.
func Absorb(r *backend.Record, other backend.Record) {
	r.Ancestry = union(Of(*r), Of(other), mostWriters)
	r.Deleted = union(r.Deleted, other.Deleted, mostDeleted)
}

// Bury moves r's ancestry to what r remembers of deleted revisions.
func Bury(r *backend.Record) {
	r.Deleted = union(r.Deleted, Of(*r), mostDeleted)
	r.Ancestry = nil
}

//go:noinline
func union(vector, later []backend.WriteID, most int) []backend.WriteID {
	vector = slices.Clone(vector)
	for _, id := range later {
		vector = add(vector, id, most)
	}
	return vector
}

// add makes id's writer the latest, and forgets the earliest ones past the limit.
func add(vector []backend.WriteID, id backend.WriteID, most int) []backend.WriteID {
	if i := indexOf(vector, id.Writer); i >= 0 {
		id.Count = max(id.Count, vector[i].Count)
		copy(vector[i:], vector[i+1:])
		vector = vector[:len(vector)-1]
	}
	vector = append(vector, id)
	return vector[max(0, len(vector)-most):]
}

func indexOf(vector []backend.WriteID, writer uint64) int {
	return slices.IndexFunc(vector, func(known backend.WriteID) bool { return known.Writer == writer })
}

// Fork returns the base for a merge: the last revision that r and other shared, if
// r still keeps it. An earlier shared one would hide a change that was made and
// then undone.
func Fork(r, other backend.Record) (backend.Entry, bool) {
	theirs := Of(other)
	for _, id := range slices.Backward(Of(r)) {
		shared := indexOf(theirs, id.Writer)
		if shared < 0 {
			continue
		}
		id.Count = min(id.Count, theirs[shared].Count)
		i := slices.IndexFunc(r.Entries, func(e backend.Entry) bool { return ID(e) == id })
		if i < 0 || id.Count == 0 && mayHideLater(id, r, other) {
			break
		}
		return r.Entries[i], true
	}
	return backend.Entry{}, false
}

// mayHideLater reports whether a revision from an older format may have had shared
// ones after it that were pruned. Those formats leave no trace of them, and only a
// pin keeps a revision longer than the ones that follow it.
func mayHideLater(id backend.WriteID, r, other backend.Record) bool {
	return slices.ContainsFunc(slices.Concat(r.Entries, other.Entries), func(e backend.Entry) bool {
		return ID(e) == id && (e.Pins != 0 || e.Kept)
	})
}
