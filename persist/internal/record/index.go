package record

import (
	"encoding/binary"
	"math"

	"github.com/carryover-go/carryover/persist/backend"
)

// Head is the one record that describes the whole file.
type Head struct {
	Origin
	Commit uint64 // the bbolt transaction that wrote it
	Sum    uint64 // of the checksums of all Slot records
	Keep   int
}

// Bytes encodes h.
func (h Head) Bytes() []byte {
	b := make([]byte, frameSize, frameSize+20)
	b = binary.BigEndian.AppendUint64(b, h.Commit)
	b = binary.BigEndian.AppendUint64(b, h.Sum)
	b = binary.BigEndian.AppendUint32(b, uint32(h.Keep))
	return seal(b, format, headKind, h.Origin)
}

// ParseHead decodes what [Head.Bytes] returns.
func ParseHead(data []byte) (Head, error) {
	f, err := unseal(data)
	if err != nil {
		return Head{}, err
	}
	if f.kind != headKind || len(f.fields) != 20 || len(f.body) != 0 {
		return Head{}, ErrBad
	}
	keep := u32(f.fields[16:])
	if keep < 1 || keep > math.MaxInt32 {
		return Head{}, ErrBad
	}
	return Head{Origin: f.Origin, Commit: u64(f.fields), Sum: u64(f.fields[8:]), Keep: int(keep)}, nil
}

// Slot is a slot's record as the file stores it. Its Stamp is its counter.
type Slot struct {
	Origin
	backend.Record
	// Born is the number given to the slot's first save since it was last
	// deleted, or for a tombstone, to the deletion.
	Born uint64
}

const entrySize = 29

// Bytes encodes s, in format 1 if that can hold it.
func (s Slot) Bytes() []byte {
	b := make([]byte, frameSize, frameSize+12+len(s.Entries)*entrySize+len(s.Slot))
	b = binary.BigEndian.AppendUint64(b, s.Born)
	if !s.Plain() {
		rest, _ := s.MarshalBinary()
		return seal(append(b, rest...), extendedFormat, slotKind, s.Origin)
	}
	b = binary.BigEndian.AppendUint32(b, uint32(len(s.Entries)))
	for _, e := range s.Entries {
		b = binary.BigEndian.AppendUint64(b, e.Number)
		b = binary.BigEndian.AppendUint64(b, uint64(e.Time))
		b = binary.BigEndian.AppendUint64(b, e.Fingerprint)
		b = binary.BigEndian.AppendUint32(b, uint32(e.Version))
		var pinned byte
		if e.Pins != 0 {
			pinned = 1
		}
		b = append(b, pinned)
	}
	return seal(append(b, s.Slot...), format, slotKind, s.Origin)
}

// ParseSlot decodes what [Slot.Bytes] returns.
func ParseSlot(data []byte) (Slot, error) {
	f, err := unseal(data)
	if err != nil {
		return Slot{}, err
	}
	if f.kind != slotKind || len(f.fields) < 12 || len(f.body) != 0 {
		return Slot{}, ErrBad
	}
	s := Slot{Origin: f.Origin, Born: u64(f.fields)}
	s.Stamp = f.Counter
	if f.format == extendedFormat {
		if s.UnmarshalBinary(f.fields[8:]) != nil {
			return Slot{}, ErrBad
		}
		return s, nil
	}
	count, b := int64(u32(f.fields[8:])), f.fields[12:]
	if count*entrySize >= int64(len(b)) {
		return Slot{}, ErrBad
	}
	s.Entries = make([]backend.Entry, count, count+1)
	for i := range s.Entries {
		s.Entries[i] = backend.Entry{
			Number:      u64(b),
			Time:        int64(u64(b[8:])),
			Fingerprint: u64(b[16:]),
			Version:     int(u32(b[24:])),
			Pins:        backend.Pins(min(b[28], 1)) * backend.BeforeUpdate,
		}
		b = b[entrySize:]
	}
	s.Slot = string(b)
	return s, nil
}
