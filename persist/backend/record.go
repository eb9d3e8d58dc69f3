package backend

// Record is all that is known of a slot but the bytes of its revisions. A back
// end needs only Slot and Stamp, and can store the rest as [Record.MarshalBinary]
// gives it. A deleted slot keeps a record with no entries, called a tombstone.
type Record struct {
	Slot string
	// Stamp rises with every write to the slot. It is 0 if there was none.
	Stamp uint64
	// Schema names the schema whose saves the slot holds. It is empty if the
	// slot's writers did not say.
	Schema string
	// Entries describe the revisions that the slot keeps, oldest first.
	Entries []Entry
	// Keep is how many recent revisions the slot keeps, or 0 for the default.
	Keep int
	// ByTime says which older revisions it keeps.
	ByTime ByTime
	// Marks say what damage has done to the slot.
	Marks Marks
	// Staged means that the slot may have pieces that no revision links to. A save too
	// large for one commit stores its pieces ahead of its revision.
	Staged bool
	// Ancestry is a version vector of bounded length: the latest write of each
	// recent writer to the slot, oldest first.
	Ancestry []WriteID
	// Deleted is the ancestry of what deletions have removed from the slot. It is
	// kept apart so that later writes never push it out.
	Deleted []WriteID
}

// Entry is what is known of a revision without reading it.
type Entry struct {
	Number uint64
	// Time is when the player saved it, in Unix nanoseconds.
	Time        int64
	Fingerprint uint64
	Version     int
	// HeaderSize is how many bytes the snapshot's frame and header take. It is set
	// in [Write.Added], and is not part of a stored record.
	HeaderSize int
	// Pins are the pins that persist made. A slot has a limited number of each kind.
	Pins Pins
	// Kept is a pin that a person made, with its Note. It lasts until removed.
	Kept bool
	Note string
	// Linked means that the revision links to pieces.
	Linked bool
	// Blind means that the revision was saved by a handle that had loaded nothing.
	Blind bool
	// ID is the write that made the revision. Every copy and every migration of the
	// revision has the same one.
	ID WriteID
	// Playthrough is the same for revisions that continue one another. It is 0 for
	// a slot's first playthrough, and is chosen at random for each later one.
	Playthrough uint64
}

// WriteID tells one write to a slot from every other, on any machine.
type WriteID struct {
	// Writer is chosen at random for each run of writes by one process to one slot.
	Writer uint64
	// Count numbers the writes of that run from 1, and each includes the ones
	// before it. An ID whose Count is 0 names one write and implies no other.
	Count uint64
}

// Pins is a set of reasons to keep a revision.
type Pins uint8

const (
	// BeforeUpdate marks the last revision before an update changed the save.
	BeforeUpdate Pins = 1 << iota
	// Replaced marks a revision that was replaced on purpose, as by a new game.
	Replaced
	// ReplacedBlindly marks one that was replaced by a save that had not loaded it.
	ReplacedBlindly
)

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
