package backend

import (
	"encoding/binary"
	"math"
)

// readFormat2 reads the fields of a record of format 2.
//
// That format counted a writer's writes across all slots, so its ancestry can claim
// a write that the slot never had. Each of its IDs is therefore taken to name one
// write and to imply no other, and only a tombstone's ancestry is kept.
func readFormat2(fields []byte) (r Record, ok bool) {
	const (
		pinnedFlag    = 1
		keptFlag      = 2
		smallestEntry = 29
		smallestID    = 9
	)
	d := varintReader{rest: fields}
	r.Slot = d.text()
	for _, n := range []*int{&r.Keep, &r.ByTime.Hours, &r.ByTime.Days, &r.ByTime.Weeks} {
		*n = d.count(math.MaxInt32)
	}
	r.Marks = Marks(d.count(int(MayBeOlder | Lost)))
	for range d.count(len(d.rest) / smallestEntry) {
		e := Entry{Number: d.number(), Time: int64(d.word()), Fingerprint: d.word(), Version: d.count(math.MaxInt32)}
		flags := d.count(pinnedFlag | keptFlag)
		if flags&pinnedFlag != 0 {
			e.Pins = BeforeUpdate
		}
		e.Kept = flags&keptFlag != 0
		e.Note = d.text()
		e.ID = d.id()
		r.Entries = append(r.Entries, e)
	}
	for range d.count(len(d.rest) / smallestID) {
		id := d.id()
		if len(r.Entries) == 0 && r.Marks == 0 {
			r.Deleted = append(r.Deleted, id)
		}
	}
	return r, !d.bad && len(d.rest) == 0
}

// varintReader returns zeros once it has met bad input.
type varintReader struct {
	rest []byte
	bad  bool
}

func (d *varintReader) fail() { d.rest, d.bad = nil, true }

func (d *varintReader) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *varintReader) count(most int) int {
	n := d.number()
	if n > uint64(most) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *varintReader) take(n int) (b []byte) {
	if n > len(d.rest) {
		d.fail()
		return make([]byte, n)
	}
	b, d.rest = d.rest[:n], d.rest[n:]
	return b
}

func (d *varintReader) word() uint64 { return binary.BigEndian.Uint64(d.take(8)) }
func (d *varintReader) text() string { return string(d.take(d.count(len(d.rest)))) }

// id folds the count into the writer, which is random, so that each write has its own.
func (d *varintReader) id() WriteID { return WriteID{Writer: d.word() + d.number()} }
