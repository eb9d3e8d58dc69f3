package backend

import "slices"

// Record is all that is known of a slot but the bytes of its revisions. A back
// end needs only Slot and Stamp, and can store the rest as [Record.MarshalBinary]
// gives it. A deleted slot keeps a record with no entries, called a tombstone.
type Record struct {
	Slot string
	// Stamp rises with every write to the slot. It is 0 if there was none.
	Stamp uint64
	// Entries describe the revisions that the slot keeps, oldest first.
	Entries []Entry
	// Keep is how many recent revisions the slot keeps, or 0 for the default.
	Keep int
	// ByTime says which older revisions it keeps.
	ByTime ByTime
	// Marks say what damage has done to the slot.
	Marks Marks
	// Ancestry has the latest write of each writer that has lately written to the
	// slot, oldest first. It is a version vector of bounded length.
	Ancestry []WriteID
}

// Entry is what is known of a revision without reading it.
type Entry struct {
	Number uint64
	// Time is when the player saved it, in Unix nanoseconds. An entry has the time
	// of the one before it only if it is a migration of that one.
	Time        int64
	Fingerprint uint64
	Version     int
	// HeaderSize is how many bytes the snapshot's frame and header take. It is set
	// in [Write.Added], and is not part of a stored record.
	HeaderSize int
	// Pinned is a pin that persist made, of which a slot has a limited number.
	Pinned bool
	// Kept is a pin that a person made, with its Note. It lasts until removed.
	Kept bool
	Note string
	// ID is the write that made the revision, and is the same in every copy and
	// every migration of it. It is zero if the slot had no ancestry then.
	ID WriteID
}

// WriteID tells one write from every other, on any machine.
type WriteID struct {
	Writer uint64 // chosen at random when the saves are opened
	Count  uint64 // rises with each of that writer's writes
}

// ByTime keeps the last save of each of the latest so many hours, days and weeks
// that have one.
type ByTime struct{ Hours, Days, Weeks int }

// Marks is a set of flags.
type Marks uint8

const (
	// MayBeOlder means that damage may have taken a later save than the newest.
	MayBeOlder Marks = 1 << iota
	// Lost means that damage took every revision.
	Lost
)

// Newest returns the last entry, and whether there is any.
func (r Record) Newest() (Entry, bool) {
	if len(r.Entries) == 0 {
		return Entry{}, false
	}
	return r.Entries[len(r.Entries)-1], true
}

// Plain reports whether r holds only what format 1 of the save file can.
func (r Record) Plain() bool {
	return r.ByTime == ByTime{} && r.Marks == 0 && len(r.Ancestry) == 0 &&
		!slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Kept || e.ID != WriteID{} })
}
