package snapshot

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/limit"
)

var (
	// ErrDamaged means that the bytes are not as they were saved.
	ErrDamaged = frame.ErrDamaged
	// ErrNotSnapshot means that the bytes do not begin as a snapshot does.
	// Damage can cause that, so such an error matches [ErrDamaged] too.
	ErrNotSnapshot = frame.ErrNotSnapshot
	// ErrNewerFormat means that a later release of Carryover wrote the bytes.
	ErrNewerFormat = frame.ErrNewerFormat
)

// The frame is the fixed prefix before the header and the body. The magic, the
// format and the frame's own checksum keep their places in every format, which
// is how a newer format is told from a flipped bit.
const (
	magic = "\x89CARRYS\n"

	flatFormat   = 1 // only the twelve types
	nestedFormat = 2 // with a table of shapes
	graphFormat  = 3 // with a table of objects too

	formatAt    = 8
	headerLenAt = 12
	bodyLenAt   = 16
	headerSumAt = 20
	bodySumAt   = 24
	frameSumAt  = 28
	frameSize   = 32
)

func damaged(why string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(why, args...))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// seal fills in the frame at the start of a whole snapshot.
func seal(data []byte, headerLen int) {
	header, body := data[frameSize:frameSize+headerLen], data[frameSize+headerLen:]
	put := func(at int, n uint32) { binary.BigEndian.PutUint32(data[at:], n) }
	copy(data, magic)
	put(formatAt, graphFormat)
	put(headerLenAt, uint32(len(header)))
	put(bodyLenAt, uint32(len(body)))
	put(headerSumAt, checksum(header))
	put(bodySumAt, checksum(body))
	put(frameSumAt, checksum(data[:frameSumAt]))
}

func field(data []byte, at int) uint32 { return binary.BigEndian.Uint32(data[at:]) }

// cutHeader checks the frame and the header, and returns what follows unchecked.
func cutHeader(data []byte) (header, rest []byte, err error) {
	switch {
	case !strings.HasPrefix(magic, string(data[:min(len(data), len(magic))])):
		return nil, nil, fmt.Errorf("%w, or else %w", ErrNotSnapshot, ErrDamaged)
	case len(data) < frameSize:
		return nil, nil, damaged("it is cut short, at %d bytes", len(data))
	case field(data, frameSumAt) != checksum(data[:frameSumAt]), field(data, formatAt) == 0:
		return nil, nil, damaged("its first bytes fail their checksum")
	case field(data, formatAt) > graphFormat:
		return nil, nil, fmt.Errorf("%w: it has format %d and this build reads up to %d; update the game or tool",
			ErrNewerFormat, field(data, formatAt), graphFormat)
	}
	headerLen := int64(field(data, headerLenAt))
	if err := checkSize(frameSize + headerLen + int64(field(data, bodyLenAt))); err != nil {
		return nil, nil, err
	}
	if int64(len(data)) < frameSize+headerLen {
		return nil, nil, damaged("it is cut short, at %d bytes", len(data))
	}
	header, rest = data[frameSize:frameSize+headerLen], data[frameSize+headerLen:]
	if field(data, headerSumAt) != checksum(header) {
		return nil, nil, damaged("its header fails its checksum")
	}
	return header, rest, nil
}

// unseal checks every length and checksum.
func unseal(data []byte) (header, body []byte, err error) {
	if err := checkSize(int64(len(data))); err != nil {
		return nil, nil, err
	}
	if header, body, err = cutHeader(data); err != nil {
		return nil, nil, err
	}
	if want := int(field(data, bodyLenAt)); len(body) != want {
		return nil, nil, damaged("it has %d bytes and should have %d", len(data), len(data)-len(body)+want)
	}
	if field(data, bodySumAt) != checksum(body) {
		return nil, nil, damaged("its variables fail their checksum")
	}
	return header, body, nil
}

func checkSize(n int64) error {
	if err := limit.CheckSize(n); err != nil {
		return fmt.Errorf("the snapshot is %w", err)
	}
	return nil
}

// Verify checks the length and checksums of a snapshot's bytes without
// decoding them.
func Verify(data []byte) error {
	_, _, err := unseal(data)
	return err
}
