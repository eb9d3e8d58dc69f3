package portable

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// An export is a header, the schema's name, and the payload: a deflated snapshot.
// The magic, the format and the header's checksum keep their places in every
// format, which is how a newer format is told from a flipped bit.
const (
	// The line ending shows whether a transfer has treated the bytes as text.
	magic  = exportStart + "\r\n"
	format = 1

	formatAt      = 9
	flagsAt       = 10
	nameLenAt     = 11
	payloadLenAt  = 13
	snapshotLenAt = 17
	contentSumAt  = 21
	headerSumAt   = 25
	headerSize    = 29

	// sealed is the flag of a payload that was encrypted after it was deflated. It
	// begins with the key's ID.
	sealed    = 1 << 0
	keyIDSize = 8

	// maxExpansion is the most that deflate can make of one byte.
	maxExpansion = 1032

	// An export is rare and travels far, so size counts for more than time. Lower
	// levels make a world of tiles larger than gob and zlib do.
	level = flate.BestCompression
)

const handledAsText = "a program has treated its bytes as text; send it as a file, or export it as text"

// header is the fixed start of an export. Its lengths are in bytes.
type header struct {
	flags                            byte
	nameLen, payloadLen, snapshotLen int64
	contentSum                       uint32 // of the name and the payload
}

func (h header) total() int64 { return headerSize + h.nameLen + h.payloadLen }

// pack returns the export of a snapshot's bytes.
func pack(schema string, snap []byte, keys pieces.Keys) ([]byte, error) {
	if len(schema) > limit.Name {
		return nil, errors.New("the schema's name is over the limit of 1,024 bytes")
	}
	payload, err := deflate(snap)
	if err != nil {
		return nil, err
	}
	var flags byte
	if id := keys.Current(); id != 0 {
		flags = sealed
		payload = keys.Seal(binary.BigEndian.AppendUint64(nil, uint64(id)), payload, []byte(magic+schema))
	}
	data := make([]byte, headerSize, headerSize+len(schema)+len(payload))
	data = append(data, schema...)
	data = append(data, payload...)
	copy(data, magic)
	data[formatAt] = format
	data[flagsAt] = flags
	binary.BigEndian.PutUint16(data[nameLenAt:], uint16(len(schema)))
	binary.BigEndian.PutUint32(data[payloadLenAt:], uint32(len(payload)))
	binary.BigEndian.PutUint32(data[snapshotLenAt:], uint32(len(snap)))
	binary.BigEndian.PutUint32(data[contentSumAt:], crc32.ChecksumIEEE(data[headerSize:]))
	binary.BigEndian.PutUint32(data[headerSumAt:], crc32.ChecksumIEEE(data[:headerSumAt]))
	return data, nil
}

// unpack checks an export, and returns the snapshot's bytes.
func unpack(data []byte, keys pieces.Keys) (schema string, snap []byte, err error) {
	h, err := readHeader(data)
	if err != nil {
		return "", nil, err
	}
	if int64(len(data)) < h.total() {
		return "", nil, cutShort(100 * int64(len(data)) / h.total())
	}
	content := data[headerSize:h.total()]
	if crc32.ChecksumIEEE(content) != h.contentSum {
		return "", nil, damaged("it fails its checksum, so part of it was changed or left out")
	}
	// Saving a file can add a last line break, or padding.
	if after := data[h.total():]; len(bytes.Trim(after, " \t\r\n\x00")) > 0 {
		return "", nil, damaged(fmt.Sprintf("%d bytes follow its end", len(after)))
	}
	schema = string(content[:h.nameLen])
	payload := content[h.nameLen:]
	var key pieces.KeyID
	if h.flags&sealed != 0 && len(payload) >= keyIDSize {
		key = pieces.KeyID(binary.BigEndian.Uint64(payload))
		payload = payload[keyIDSize:]
	}
	payload, err = keys.Open(key, payload, []byte(magic+schema))
	if err != nil {
		return "", nil, err
	}
	snap, err = inflate(payload, h.snapshotLen)
	return schema, snap, err
}

func readHeader(data []byte) (header, error) {
	switch {
	case !beginsLike(data, magic):
		return header{}, damaged(handledAsText)
	case len(data) < headerSize:
		return header{}, cutShort(0)
	case binary.BigEndian.Uint32(data[headerSumAt:]) != crc32.ChecksumIEEE(data[:headerSumAt]), data[formatAt] == 0:
		return header{}, damaged("its first bytes fail their checksum")
	case data[formatAt] > format, data[flagsAt]&^sealed != 0:
		return header{}, fmt.Errorf("%w: a later release exported it; update the game or tool", snapshot.ErrNewerFormat)
	}
	h := header{
		flags:       data[flagsAt],
		nameLen:     int64(binary.BigEndian.Uint16(data[nameLenAt:])),
		payloadLen:  int64(binary.BigEndian.Uint32(data[payloadLenAt:])),
		snapshotLen: int64(binary.BigEndian.Uint32(data[snapshotLenAt:])),
		contentSum:  binary.BigEndian.Uint32(data[contentSumAt:]),
	}
	if err := limit.CheckSize(max(h.total(), h.snapshotLen)); err != nil {
		return header{}, fmt.Errorf("the exported save is %w", err)
	}
	return h, nil
}

func deflate(data []byte) ([]byte, error) {
	var out bytes.Buffer
	w, err := flate.NewWriter(&out, level)
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// inflate expands payload to exactly size bytes. It stops there, so a small payload
// that would expand without end costs no more than an honest one.
func inflate(payload []byte, size int64) ([]byte, error) {
	const wrongSize = "it does not expand to the size that it states"
	if size > maxExpansion*int64(len(payload)) {
		return nil, damaged(wrongSize)
	}
	r := flate.NewReader(bytes.NewReader(payload))
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, damaged(wrongSize)
	}
	if _, err := io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return nil, damaged(wrongSize)
	}
	return data, nil
}

func damaged(why string) error { return fmt.Errorf("%w: %s", snapshot.ErrDamaged, why) }

// ErrCutShort means that an export's end is missing. It comes with snapshot.ErrDamaged.
var ErrCutShort = errors.New("it is cut short")

// cutShort takes how much of the export is there, or 0 if that is not known.
func cutShort(percent int64) error {
	share := ""
	if percent > 0 {
		share = fmt.Sprintf(", and only %d%% of it is here", percent)
	}
	return fmt.Errorf("%w: %w%s; copy all of it, or send it as a file", snapshot.ErrDamaged, ErrCutShort, share)
}
