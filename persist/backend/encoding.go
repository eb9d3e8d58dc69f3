package backend

import (
	"encoding/binary"
	"math"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/sequence"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A record is a checksum, a format number and then a sequence of msgpack values.
// The first two keep their places in every format, which is how a newer format is
// told from a flipped bit. docs/file-format.md gives the bytes.
const (
	format     = 3
	formatAt   = 4
	fieldsAt   = 5
	allPins    = BeforeUpdate | Replaced | ReplacedBlindly
	writeIDLen = 2 // the fewest bytes that an ID can take
)

// MarshalBinary encodes all of r but its Stamp, with a checksum. It never fails.
func (r Record) MarshalBinary() ([]byte, error) {
	size := 32 + len(r.Slot) + len(r.Schema) + 56*len(r.Entries) + 12*(len(r.Ancestry)+len(r.Deleted))
	b := sequence.Append(make([]byte, formatAt, size), func(w sequence.Writer) {
		w.Counts(format)
		w.Text(r.Slot)
		w.Text(r.Schema)
		w.Counts(r.Keep, r.ByTime.Hours, r.ByTime.Days, r.ByTime.Weeks, int(r.Marks))
		w.Flag(r.Staged)
		w.Counts(len(r.Entries))
		for _, e := range r.Entries {
			w.Numbers(e.Number, uint64(e.Time), e.Fingerprint, e.ID.Writer, e.ID.Count, e.Playthrough)
			w.Counts(e.Version, int(e.Pins))
			w.Flag(e.Linked)
			w.Flag(e.Blind)
			w.Flag(e.Kept)
			w.Text(e.Note)
		}
		writeIDs(w, r.Ancestry)
		writeIDs(w, r.Deleted)
	})
	binary.BigEndian.PutUint32(b, frame.Checksum(b[formatAt:]))
	return b, nil
}

func writeIDs(w sequence.Writer, ids []WriteID) {
	w.Counts(len(ids))
	for _, id := range ids {
		w.Numbers(id.Writer, id.Count)
	}
}

// UnmarshalBinary decodes what [Record.MarshalBinary] returns, in this release or
// an earlier one, and leaves Stamp as it is. Its errors match [snapshot.ErrDamaged]
// or [snapshot.ErrNewerFormat].
func (r *Record) UnmarshalBinary(data []byte) error {
	if len(data) < fieldsAt || binary.BigEndian.Uint32(data) != frame.Checksum(data[formatAt:]) {
		return errs.Errorf("%w: a slot's record fails its checksum", snapshot.ErrDamaged)
	}
	var read Record
	var ok bool
	switch found := data[formatAt]; {
	case found > format:
		return errs.Errorf("%w: a slot's record has format %d and this build reads up to %d; update the game or tool",
			snapshot.ErrNewerFormat, found, format)
	case found == format:
		ok = sequence.Read(data[fieldsAt:], read.read)
	case found == 2:
		read, ok = readFormat2(data[fieldsAt:])
	}
	if !ok {
		return errs.Errorf("%w: a slot's record is malformed", snapshot.ErrDamaged)
	}
	read.Stamp = r.Stamp
	*r = read
	return nil
}

func (r *Record) read(d *sequence.Reader) {
	r.Slot = d.Text()
	r.Schema = d.Text()
	for _, n := range []*int{&r.Keep, &r.ByTime.Hours, &r.ByTime.Days, &r.ByTime.Weeks} {
		*n = d.Count(math.MaxInt32)
	}
	r.Marks = Marks(d.Count(int(MayBeOlder | Lost)))
	r.Staged = d.Flag()
	const smallestEntry = 12
	if n := d.Count(d.Left() / smallestEntry); n > 0 {
		r.Entries = make([]Entry, n, n+1) // A save appends one.
	}
	for i := range r.Entries {
		r.Entries[i] = Entry{
			Number:      d.Number(),
			Time:        int64(d.Number()),
			Fingerprint: d.Number(),
			ID:          WriteID{Writer: d.Number(), Count: d.Number()},
			Playthrough: d.Number(),
			Version:     d.Count(math.MaxInt32),
			Pins:        Pins(d.Count(int(allPins))),
			Linked:      d.Flag(),
			Blind:       d.Flag(),
			Kept:        d.Flag(),
			Note:        d.Text(),
		}
	}
	r.Ancestry = readIDs(d)
	r.Deleted = readIDs(d)
}

func readIDs(d *sequence.Reader) (ids []WriteID) {
	if n := d.Count(d.Left() / writeIDLen); n > 0 {
		ids = make([]WriteID, n)
	}
	for i := range ids {
		ids[i] = WriteID{Writer: d.Number(), Count: d.Number()}
	}
	return ids
}
