package record

import (
	"bytes"
	"encoding/binary"
)

// Revision is the header of one save. The snapshot's bytes follow it.
type Revision struct {
	Origin
	Slot   string
	Born   uint64 // as in [Slot]
	Number uint64
	Time   int64 // Unix nanoseconds
}

const (
	bornAt        = 0
	numberAt      = 8
	timeAt        = 16
	bodyLenAt     = 24
	snapshotSumAt = 28
	escapedAt     = 32
	slotAt        = 33
)

// A snapshot's first 32 bytes end in a checksum that depends on all the rest.
// Repeating it ties a header to its own snapshot, with no second pass over it.
const snapshotSumFrom, snapshotSumTo = 28, 32

func headerSize(slot string) int { return frameSize + slotAt + len(slot) }

// AppendRevision appends to b a record that [Revision.Seal] has yet to finish:
// room for the header, then the snapshot, escaped.
func AppendRevision(b []byte, slot string, snap []byte) []byte {
	start := len(b)
	b = append(b, make([]byte, headerSize(slot))...)
	snap, escaped := escape(snap)
	if escaped {
		b[start+frameSize+escapedAt] = 1
	}
	return append(b, snap...)
}

// HeaderSize returns how many bytes of a snapshot its frame and header take, or
// all of them if they are too few to say.
func HeaderSize(snap []byte) int {
	const headerLenAt = 12
	if len(snap) < snapshotSumTo {
		return len(snap)
	}
	return int(min(snapshotSumTo+int64(u32(snap[headerLenAt:])), int64(len(snap))))
}

// Seal writes r as the header of a record from [AppendRevision].
func (r Revision) Seal(data []byte) {
	header, body := data[:headerSize(r.Slot)], data[headerSize(r.Slot):]
	fields := header[frameSize:]
	binary.BigEndian.PutUint64(fields[bornAt:], r.Born)
	binary.BigEndian.PutUint64(fields[numberAt:], r.Number)
	binary.BigEndian.PutUint64(fields[timeAt:], uint64(r.Time))
	binary.BigEndian.PutUint32(fields[bodyLenAt:], uint32(len(body)))
	copy(fields[snapshotSumAt:], body[snapshotSumFrom:snapshotSumTo])
	copy(fields[slotAt:], r.Slot)
	seal(header, format, revisionKind, r.Origin)
}

// ParseRevision returns a record's header and its snapshot's bytes, which may
// lie within data and have their own checksums still to be checked.
func ParseRevision(data []byte) (Revision, []byte, error) {
	f, err := unseal(data)
	if err != nil {
		return Revision{}, nil, err
	}
	r, bodyLen, err := f.revision()
	if err != nil {
		return Revision{}, nil, err
	}
	body := f.body
	if int64(len(body)) != bodyLen || len(body) < snapshotSumTo ||
		!bytes.Equal(body[snapshotSumFrom:snapshotSumTo], f.fields[snapshotSumAt:escapedAt]) {
		return Revision{}, nil, ErrBad
	}
	if f.fields[escapedAt] != 0 {
		body = unescape(body)
	}
	return r, body, nil
}

func (f unsealed) revision() (r Revision, bodyLen int64, err error) {
	if f.kind != revisionKind || len(f.fields) <= slotAt {
		return Revision{}, 0, ErrBad
	}
	return Revision{
		Origin: f.Origin,
		Slot:   string(f.fields[slotAt:]),
		Born:   u64(f.fields[bornAt:]),
		Number: u64(f.fields[numberAt:]),
		Time:   int64(u64(f.fields[timeAt:])),
	}, int64(u32(f.fields[bodyLenAt:])), nil
}
