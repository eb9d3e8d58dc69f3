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
	// Old means that the file has not been upgraded to the current format, so the
	// release that wrote it can still open it.
	Old bool
}

const headFieldsSize = 20

// Bytes encodes h. The fields are the same in every format.
func (h Head) Bytes() []byte {
	b := make([]byte, frameSize, frameSize+headFieldsSize)
	b = binary.BigEndian.AppendUint64(b, h.Commit)
	b = binary.BigEndian.AppendUint64(b, h.Sum)
	b = binary.BigEndian.AppendUint32(b, uint32(h.Keep))
	if h.Old {
		return seal(b, firstFormat, headKind, h.Origin)
	}
	return seal(b, format, headKind, h.Origin)
}

// ParseHead decodes what [Head.Bytes] returns.
func ParseHead(data []byte) (Head, error) {
	f, err := unseal(data)
	if err != nil {
		return Head{}, err
	}
	if f.kind != headKind || len(f.fields) != headFieldsSize || len(f.body) != 0 {
		return Head{}, ErrBad
	}
	keep := u32(f.fields[16:])
	if keep < 1 || keep > math.MaxInt32 {
		return Head{}, ErrBad
	}
	return Head{Origin: f.Origin, Commit: u64(f.fields), Sum: u64(f.fields[8:]), Keep: int(keep), Old: f.format < format}, nil
}

// Slot is a slot's record as the file stores it. Its Stamp is its counter.
type Slot struct {
	Origin
	backend.Record
	// Born is the number given to the slot's first save since it was last
	// deleted, or for a tombstone, to the deletion.
	Born uint64
	// Stored is the slice that [ParseSlot] was given. It may have an older format,
	// so encoding the record again would not give the same bytes or checksum.
	Stored []byte
}

const bornSize = 8

// Bytes encodes s in the current format.
func (s Slot) Bytes() []byte {
	portable, _ := s.MarshalBinary() // It never fails.
	return s.sealed(format, portable)
}

func (s Slot) sealed(format uint16, portable []byte) []byte {
	b := make([]byte, frameSize, frameSize+bornSize+len(portable))
	b = binary.BigEndian.AppendUint64(b, s.Born)
	return seal(append(b, portable...), format, slotKind, s.Origin)
}

// ParseSlot decodes a slot record of any format.
func ParseSlot(data []byte) (Slot, error) {
	f, err := unseal(data)
	if err != nil {
		return Slot{}, err
	}
	if f.kind != slotKind || len(f.fields) < bornSize || len(f.body) != 0 {
		return Slot{}, ErrBad
	}
	s := Slot{Origin: f.Origin, Born: u64(f.fields), Stored: data}
	if f.format == firstFormat {
		s.Record, err = parseFormat1(f.fields[bornSize:])
	} else {
		err = s.UnmarshalBinary(f.fields[bornSize:])
	}
	if err != nil {
		return Slot{}, ErrBad
	}
	s.Stamp = f.Counter
	return s, nil
}
