package backend

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/carryover-go/carryover/persist/snapshot"
)

// The checksum and the format keep their places in every format, which is how a
// newer format is told from a flipped bit. docs/file-format.md gives the bytes.
const (
	format = 2 // that of the save file's slot records which hold these bytes

	pinnedFlag = 1
	keptFlag   = 2
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

// MarshalBinary encodes all of r but its Stamp, with a checksum. It never fails.
func (r Record) MarshalBinary() ([]byte, error) {
	b := make([]byte, 4, 32+len(r.Slot)+40*len(r.Entries)+12*len(r.Ancestry))
	count := func(n int) { b = binary.AppendUvarint(b, uint64(n)) }
	word := func(n uint64) { b = binary.BigEndian.AppendUint64(b, n) }
	text := func(s string) { count(len(s)); b = append(b, s...) }
	id := func(id WriteID) { word(id.Writer); b = binary.AppendUvarint(b, id.Count) }

	count(format)
	text(r.Slot)
	for _, n := range []int{r.Keep, r.ByTime.Hours, r.ByTime.Days, r.ByTime.Weeks, int(r.Marks), len(r.Entries)} {
		count(n)
	}
	for _, e := range r.Entries {
		b = binary.AppendUvarint(b, e.Number)
		word(uint64(e.Time))
		word(e.Fingerprint)
		count(e.Version)
		flags := 0
		if e.Pinned {
			flags |= pinnedFlag
		}
		if e.Kept {
			flags |= keptFlag
		}
		count(flags)
		text(e.Note)
		id(e.ID)
	}
	count(len(r.Ancestry))
	for _, write := range r.Ancestry {
		id(write)
	}
	binary.BigEndian.PutUint32(b, checksum(b[4:]))
	return b, nil
}

// UnmarshalBinary decodes what [Record.MarshalBinary] returns, and leaves Stamp
// as it is. Its errors match [snapshot.ErrDamaged] or [snapshot.ErrNewerFormat].
func (r *Record) UnmarshalBinary(data []byte) error {
	if len(data) < 5 || binary.BigEndian.Uint32(data) != checksum(data[4:]) {
		return fmt.Errorf("%w: a slot's record fails its checksum", snapshot.ErrDamaged)
	}
	d := decoder{rest: data[4:]}
	f := d.count(math.MaxInt32)
	if f > format {
		return fmt.Errorf("%w: a slot's record has format %d and this build reads up to %d; update the game or tool",
			snapshot.ErrNewerFormat, f, format)
	}
	read := Record{Stamp: r.Stamp, Slot: d.text()}
	for _, n := range []*int{&read.Keep, &read.ByTime.Hours, &read.ByTime.Days, &read.ByTime.Weeks} {
		*n = d.count(math.MaxInt32)
	}
	read.Marks = Marks(d.count(int(MayBeOlder | Lost)))
	const smallestEntry, smallestID = 29, 9
	if n := d.count(len(d.rest) / smallestEntry); n > 0 {
		read.Entries = make([]Entry, n, n+1) // a save appends one
	}
	for i := range read.Entries {
		e := Entry{Number: d.number(), Time: int64(d.word()), Fingerprint: d.word(), Version: d.count(math.MaxInt32)}
		flags := d.count(pinnedFlag | keptFlag)
		e.Pinned, e.Kept, e.Note, e.ID = flags&pinnedFlag != 0, flags&keptFlag != 0, d.text(), d.id()
		read.Entries[i] = e
	}
	for range d.count(len(d.rest) / smallestID) {
		read.Ancestry = append(read.Ancestry, d.id())
	}
	if d.bad || f != format || len(d.rest) > 0 {
		return fmt.Errorf("%w: a slot's record is malformed", snapshot.ErrDamaged)
	}
	*r = read
	return nil
}

// decoder gives zeros once it has met bad input.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { d.rest, d.bad = nil, true }

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) count(most int) int {
	n := d.number()
	if n > uint64(most) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) take(n int) (b []byte) {
	if n > len(d.rest) {
		d.fail()
		return make([]byte, n)
	}
	b, d.rest = d.rest[:n], d.rest[n:]
	return b
}

func (d *decoder) word() uint64 { return binary.BigEndian.Uint64(d.take(8)) }
func (d *decoder) text() string { return string(d.take(d.count(len(d.rest)))) }
func (d *decoder) id() WriteID  { return WriteID{Writer: d.word(), Count: d.number()} }
