// Package record encodes the values in a save file. Each says
// what it is and carries its own checksum, so it can be trusted, and found by
// [Scan], without bbolt's structure. docs/file-format.md gives the bytes.
package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Marker begins every record and occurs nowhere inside one. Its first byte is
// used by neither UTF-8 nor msgpack, so it is rare and quick to search for.
const Marker = markerStem + "!"

const (
	markerStem  = "\xC1Carry\xC0"
	escapedStem = markerStem + "\x00"
)

// The fields up to and including the format keep their places in every format,
// which is how a newer format is told from a flipped bit.
const (
	firstFormat = 1
	format      = 3

	sumAt     = 8
	lengthAt  = 12
	formatAt  = 16
	kindAt    = 18
	fileAt    = 20
	counterAt = 28
	frameSize = 36
)

const (
	headKind = 1 + iota
	slotKind
	revisionKind
	packKind
	packEndKind // the second copy of a pack's header
)

// escape inserts a zero after each start of a [Marker] in data, which has one when a
// save file is attached to a save. It reports whether there was any.
func escape(data []byte) ([]byte, bool) {
	if !bytes.Contains(data, []byte(markerStem)) {
		return data, false
	}
	return bytes.ReplaceAll(data, []byte(markerStem), []byte(escapedStem)), true
}

func unescape(data []byte) []byte {
	if !bytes.Contains(data, []byte(escapedStem)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(escapedStem), []byte(markerStem))
}

// ErrBad means that bytes are not the record that they should be.
var ErrBad = errors.New("a record fails its checksum")

// Origin says which file a record was written to, and when in that file's life.
type Origin struct {
	File    uint64 // chosen at random when the file is created
	Counter uint64 // the last revision number given out
}

func u32(b []byte) uint32 { return binary.BigEndian.Uint32(b) }
func u64(b []byte) uint64 { return binary.BigEndian.Uint64(b) }

// Sum returns the checksum of an intact record.
func Sum(data []byte) uint64 { return uint64(u32(data[sumAt:])) }

// Frame is the start of a record. With its checksum and its counter, it tells one
// state of a record from another.
type Frame [frameSize]byte

// seal fills in the frame at the start of a record's header.
func seal(header []byte, format, kind uint16, o Origin) []byte {
	copy(header, Marker)
	binary.BigEndian.PutUint32(header[lengthAt:], uint32(len(header)))
	binary.BigEndian.PutUint16(header[formatAt:], format)
	binary.BigEndian.PutUint16(header[kindAt:], kind)
	binary.BigEndian.PutUint64(header[fileAt:], o.File)
	binary.BigEndian.PutUint64(header[counterAt:], o.Counter)
	binary.BigEndian.PutUint32(header[sumAt:], frame.Checksum(header[lengthAt:]))
	return header
}

// unsealed is a record whose header has passed its checksum.
type unsealed struct {
	Origin
	format uint16
	kind   uint16
	fields []byte // the rest of the header
	body   []byte // what follows it, unchecked
}

func unseal(data []byte) (unsealed, error) {
	if len(data) < kindAt || !bytes.HasPrefix(data, []byte(Marker)) {
		return unsealed{}, ErrBad
	}
	n := int64(u32(data[lengthAt:]))
	if n < kindAt || n > int64(len(data)) || u32(data[sumAt:]) != frame.Checksum(data[lengthAt:n]) {
		return unsealed{}, ErrBad
	}
	f := binary.BigEndian.Uint16(data[formatAt:])
	switch {
	case f > format:
		return unsealed{}, fmt.Errorf("%w: the file has a record of format %d and this build reads up to %d; update the game or tool",
			snapshot.ErrNewerFormat, f, format)
	case f < firstFormat || n < frameSize:
		return unsealed{}, ErrBad
	}
	return unsealed{
		Origin: Origin{File: u64(data[fileAt:]), Counter: u64(data[counterAt:])},
		format: f,
		kind:   binary.BigEndian.Uint16(data[kindAt:]),
		fields: data[frameSize:n],
		body:   data[n:],
	}, nil
}
