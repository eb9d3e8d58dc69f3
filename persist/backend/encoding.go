package backend

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/vmihailenco/msgpack/v5"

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

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

// MarshalBinary encodes all of r but its Stamp, with a checksum. It never fails.
func (r Record) MarshalBinary() ([]byte, error) {
	size := 32 + len(r.Slot) + len(r.Schema) + 56*len(r.Entries) + 12*(len(r.Ancestry)+len(r.Deleted))
	buffer := bytes.NewBuffer(make([]byte, formatAt, size))
	w := recordWriter{msgpack.GetEncoder()}
	defer msgpack.PutEncoder(w.Encoder)
	w.Reset(buffer)

	w.counts(format)
	w.text(r.Slot)
	w.text(r.Schema)
	w.counts(r.Keep, r.ByTime.Hours, r.ByTime.Days, r.ByTime.Weeks, int(r.Marks), len(r.Entries))
	for _, e := range r.Entries {
		w.numbers(e.Number, uint64(e.Time), e.Fingerprint, e.ID.Writer, e.ID.Count, e.Playthrough)
		w.counts(e.Version, int(e.Pins))
		w.flag(e.Blind)
		w.flag(e.Kept)
		w.text(e.Note)
	}
	w.ids(r.Ancestry)
	w.ids(r.Deleted)

	b := buffer.Bytes()
	binary.BigEndian.PutUint32(b, checksum(b[formatAt:]))
	return b, nil
}

// recordWriter writes to a bytes.Buffer, so it has no errors to report.
type recordWriter struct{ *msgpack.Encoder }

func (w recordWriter) text(s string) { _ = w.EncodeString(s) }
func (w recordWriter) flag(b bool)   { _ = w.EncodeBool(b) }

func (w recordWriter) numbers(numbers ...uint64) {
	for _, n := range numbers {
		_ = w.EncodeUint(n)
	}
}

func (w recordWriter) counts(counts ...int) {
	for _, n := range counts {
		w.numbers(uint64(n))
	}
}

func (w recordWriter) ids(ids []WriteID) {
	w.counts(len(ids))
	for _, id := range ids {
		w.numbers(id.Writer, id.Count)
	}
}

// UnmarshalBinary decodes what [Record.MarshalBinary] returns, in this release or
// an earlier one, and leaves Stamp as it is. Its errors match [snapshot.ErrDamaged]
// or [snapshot.ErrNewerFormat].
func (r *Record) UnmarshalBinary(data []byte) error {
	if len(data) < fieldsAt || binary.BigEndian.Uint32(data) != checksum(data[formatAt:]) {
		return fmt.Errorf("%w: a slot's record fails its checksum", snapshot.ErrDamaged)
	}
	var read Record
	var ok bool
	switch found := data[formatAt]; {
	case found > format:
		return fmt.Errorf("%w: a slot's record has format %d and this build reads up to %d; update the game or tool",
			snapshot.ErrNewerFormat, found, format)
	case found == format:
		read, ok = readRecord(data[fieldsAt:])
	case found == 2:
		read, ok = readFormat2(data[fieldsAt:])
	}
	if !ok {
		return fmt.Errorf("%w: a slot's record is malformed", snapshot.ErrDamaged)
	}
	read.Stamp = r.Stamp
	*r = read
	return nil
}

func readRecord(fields []byte) (r Record, ok bool) {
	d := recordReader{Decoder: msgpack.GetDecoder(), rest: bytes.NewReader(fields)}
	defer msgpack.PutDecoder(d.Decoder)
	d.Reset(d.rest)

	r.Slot = d.text()
	r.Schema = d.text()
	for _, n := range []*int{&r.Keep, &r.ByTime.Hours, &r.ByTime.Days, &r.ByTime.Weeks} {
		*n = d.count(math.MaxInt32)
	}
	r.Marks = Marks(d.count(int(MayBeOlder | Lost)))
	const smallestEntry = 11
	if n := d.count(d.rest.Len() / smallestEntry); n > 0 {
		r.Entries = make([]Entry, n, n+1) // A save appends one.
	}
	for i := range r.Entries {
		r.Entries[i] = Entry{
			Number:      d.number(),
			Time:        int64(d.number()),
			Fingerprint: d.number(),
			ID:          WriteID{Writer: d.number(), Count: d.number()},
			Playthrough: d.number(),
			Version:     d.count(math.MaxInt32),
			Pins:        Pins(d.count(int(allPins))),
			Blind:       d.flag(),
			Kept:        d.flag(),
			Note:        d.text(),
		}
	}
	r.Ancestry = d.ids()
	r.Deleted = d.ids()
	return r, !d.bad && d.rest.Len() == 0
}

// recordReader notes bad input instead of returning an error from each call. It
// checks every length against the bytes that are left before it allocates.
type recordReader struct {
	*msgpack.Decoder
	rest *bytes.Reader
	bad  bool
}

func (d *recordReader) number() uint64 {
	n, err := d.DecodeUint64()
	d.bad = d.bad || err != nil
	return n
}

func (d *recordReader) count(most int) int {
	n := d.number()
	if n > uint64(most) {
		d.bad = true
		return 0
	}
	return int(n)
}

func (d *recordReader) flag() bool {
	b, err := d.DecodeBool()
	d.bad = d.bad || err != nil
	return b
}

func (d *recordReader) text() string {
	n, err := d.DecodeBytesLen()
	if err != nil || n < 0 || n > d.rest.Len() {
		d.bad = true
		return ""
	}
	b := make([]byte, n)
	_, _ = d.rest.Read(b) // The length has been checked.
	return string(b)
}

func (d *recordReader) ids() (ids []WriteID) {
	n := d.count(d.rest.Len() / writeIDLen)
	if n > 0 {
		ids = make([]WriteID, n)
	}
	for i := range ids {
		ids[i] = WriteID{Writer: d.number(), Count: d.number()}
	}
	return ids
}
