package record

import (
	"encoding/binary"
	"slices"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/persist/backend"
)

// IsOld reports whether an intact record has a format before the current one.
func IsOld(data []byte) bool { return binary.BigEndian.Uint16(data[formatAt:]) < format }

// parseFormat1 decodes what follows Born in a slot record of format 1.
func parseFormat1(b []byte) (backend.Record, error) {
	const countSize, entrySize = 4, 29
	if len(b) < countSize {
		return backend.Record{}, ErrBad
	}
	count := int64(u32(b))
	b = b[countSize:]
	if count*entrySize >= int64(len(b)) {
		return backend.Record{}, ErrBad
	}
	entries := make([]backend.Entry, count)
	for i := range entries {
		entries[i] = backend.Entry{Number: u64(b), Time: int64(u64(b[8:])), Fingerprint: u64(b[16:]), Version: int(u32(b[24:]))}
		if b[28] != 0 {
			entries[i].Pins = backend.BeforeUpdate
		}
		b = b[entrySize:]
	}
	return backend.Record{Slot: string(b), Entries: entries}, nil
}

// OldTombstone encodes a deleted slot in format 2, for a file that has not been
// upgraded. Deleting must not upgrade a file: an upgrade keeps a copy of it, which
// needs room on the disk and would hold the deleted saves.
//
// The tombstone lists the deleted writes, so that a merge does not bring them back.
// Those of such a file all have a Count of 0, and read back unchanged.
func (s Slot) OldTombstone() []byte {
	const portableFormat, checksumSize = 2, 4
	b := make([]byte, checksumSize)
	b = binary.AppendUvarint(b, portableFormat)
	b = binary.AppendUvarint(b, uint64(len(s.Slot)))
	b = append(b, s.Slot...)
	const marks, entries = 0, 0
	for _, n := range []int{s.Keep, s.ByTime.Hours, s.ByTime.Days, s.ByTime.Weeks, marks, entries} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	deleted := slices.Concat(s.Deleted, s.Ancestry)
	deleted = slices.DeleteFunc(deleted, func(id backend.WriteID) bool { return id.Count > 0 })
	b = binary.AppendUvarint(b, uint64(len(deleted)))
	for _, id := range deleted {
		b = binary.BigEndian.AppendUint64(b, id.Writer)
		b = binary.AppendUvarint(b, id.Count)
	}
	binary.BigEndian.PutUint32(b, frame.Checksum(b[checksumSize:]))
	return s.sealed(portableFormat, b)
}
