// Package frame is the fixed prefix of a snapshot and of a manifest: their lengths
// and checksums. The magic, the format and the frame's own checksum keep their places
// in every format, which is how a newer format is told from a flipped bit.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
)

// Package snapshot exports and documents these.
var (
	ErrDamaged     = errors.New("the save is damaged")
	ErrNotSnapshot = errors.New("not a snapshot")
	ErrNewerFormat = errors.New("the save is in a newer format")
)

// Size is the length of a frame. The header and then the body follow it.
const Size = 32

const (
	formatAt    = 8
	headerLenAt = 12
	bodyLenAt   = 16
	headerSumAt = 20
	bodySumAt   = 24
	frameSumAt  = 28
)

// Kind is one thing that has a frame.
type Kind struct {
	// Magic is its first eight bytes.
	Magic string
	// Format is the one that is written, and the highest that is read.
	Format uint32
}

// Damaged returns an error that matches [ErrDamaged].
//
//go:noinline
func Damaged(why string, args ...any) error {
	return errs.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(why, args...))
}

// Checksum returns the CRC-32C of the parts, one after another.
//
//go:noinline
func Checksum(parts ...[]byte) (sum uint32) {
	for _, part := range parts {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return sum
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Seal fills in the frame at the start of data, which is whole.
func (k Kind) Seal(data []byte, headerLen int) {
	header, body := data[Size:Size+headerLen], data[Size+headerLen:]
	put := func(at int, n uint32) { binary.BigEndian.PutUint32(data[at:], n) }
	copy(data, k.Magic)
	put(formatAt, k.Format)
	put(headerLenAt, uint32(len(header)))
	put(bodyLenAt, uint32(len(body)))
	put(headerSumAt, Checksum(header))
	put(bodySumAt, Checksum(body))
	put(frameSumAt, Checksum(data[:frameSumAt]))
}

//go:noinline
func field(data []byte, at int) uint32 { return binary.BigEndian.Uint32(data[at:]) }

// FormatOf returns the format of data, whose frame has been checked.
func FormatOf(data []byte) uint32 { return field(data, formatAt) }

// CutHeader checks the frame and the header, and returns what follows unchecked.
func (k Kind) CutHeader(data []byte) (header, rest []byte, err error) {
	switch {
	case !strings.HasPrefix(k.Magic, string(data[:min(len(data), len(k.Magic))])):
		return nil, nil, errs.Errorf("%w, or else %w", ErrNotSnapshot, ErrDamaged)
	case len(data) < Size:
		return nil, nil, Damaged("it is cut short, at %d bytes", len(data))
	case field(data, frameSumAt) != Checksum(data[:frameSumAt]), FormatOf(data) == 0:
		return nil, nil, Damaged("its first bytes fail their checksum")
	case FormatOf(data) > k.Format:
		return nil, nil, errs.Errorf("%w: it has format %d and this build reads up to %d; update the game or tool",
			ErrNewerFormat, FormatOf(data), k.Format)
	}
	headerLen := int64(field(data, headerLenAt))
	if err := CheckSize(Size + headerLen + int64(field(data, bodyLenAt))); err != nil {
		return nil, nil, err
	}
	if int64(len(data)) < Size+headerLen {
		return nil, nil, Damaged("it is cut short, at %d bytes", len(data))
	}
	header, rest = data[Size:Size+headerLen], data[Size+headerLen:]
	if field(data, headerSumAt) != Checksum(header) {
		return nil, nil, Damaged("its header fails its checksum")
	}
	return header, rest, nil
}

// Unseal checks every length and checksum.
func (k Kind) Unseal(data []byte) (header, body []byte, err error) {
	if err := CheckSize(int64(len(data))); err != nil {
		return nil, nil, err
	}
	header, body, err = k.CutHeader(data)
	if err != nil {
		return nil, nil, err
	}
	if want := int(field(data, bodyLenAt)); len(body) != want {
		return nil, nil, Damaged("it has %d bytes and should have %d", len(data), len(data)-len(body)+want)
	}
	if field(data, bodySumAt) != Checksum(body) {
		return nil, nil, Damaged("its variables fail their checksum")
	}
	return header, body, nil
}

// CheckSize refuses a snapshot of more bytes than the limit.
func CheckSize(n int64) error {
	if err := limit.CheckSize(n); err != nil {
		return errs.Errorf("the snapshot is %w", err)
	}
	return nil
}
