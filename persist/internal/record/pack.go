package record

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"sort"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/persist/backend"
)

// A pack holds some pieces of one slot, in the order of their IDs. Revisions share
// pieces, so one damaged page must cost none of them:
//
//	header | pieces | parity | header again
//
// The parity is one page long, which also keeps the headers on different pages. It
// makes the XOR of every 4,096th byte of the pieces and the parity zero. One page
// holds just one of each such set of bytes, so it can be worked out from the rest.
const (
	stripe = 4096

	// A row of the header's table is a piece's ID, where it ends, and its checksum.
	rowEndAt = 16
	rowSumAt = 20
	rowSize  = 24
)

// Pack is the header of a pack.
type Pack struct {
	Origin
	Slot string
	// HeaderSize is the length of each of the two headers.
	HeaderSize int
	table      []byte
}

// Len returns the number of pieces, which is not 0.
func (p Pack) Len() int { return len(p.table) / rowSize }

// ID returns the ID of piece i.
func (p Pack) ID(i int) backend.PieceID { return backend.PieceID(p.table[i*rowSize:]) }

// Find returns the index of a piece, and whether the pack has it.
func (p Pack) Find(id backend.PieceID) (int, bool) {
	return sort.Find(p.Len(), func(i int) int { return bytes.Compare(id[:], p.table[i*rowSize:][:len(id)]) })
}

// Span returns where piece i lies in the body, which follows the first header.
func (p Pack) Span(i int) (start, end int) {
	if i > 0 {
		start = int(u32(p.table[(i-1)*rowSize+rowEndAt:]))
	}
	return start, int(u32(p.table[i*rowSize+rowEndAt:]))
}

// BodySize returns the length of the pieces and the parity.
func (p Pack) BodySize() int {
	_, end := p.Span(p.Len() - 1)
	return end + stripe
}

// EncodePack returns a pack of one or more pieces, whose IDs ascend.
func EncodePack(o Origin, slot string, pieces []backend.Piece) []byte {
	const countSize = 4
	headerSize := frameSize + countSize + len(pieces)*rowSize + len(slot)
	size := 2*headerSize + stripe
	for _, piece := range pieces {
		size += len(piece.Data)
	}
	header := make([]byte, frameSize, headerSize)
	header = binary.BigEndian.AppendUint32(header, uint32(len(pieces)))
	b := make([]byte, headerSize, size)
	for _, piece := range pieces {
		stored, _ := escape(piece.Data)
		b = append(b, stored...)
		header = append(header, piece.ID[:]...)
		header = binary.BigEndian.AppendUint32(header, uint32(len(b)-headerSize))
		header = binary.BigEndian.AppendUint32(header, frame.Checksum(stored))
	}
	header = append(header, slot...)
	copy(b, seal(header, format, packKind, o))

	// The parity goes on from the column in which the pieces end.
	sums, column := columnSums(b[headerSize:]), (len(b)-headerSize)%stripe
	b = append(b, sums[column:]...)
	b = append(b, sums[:column]...)
	return append(b, seal(header, format, packEndKind, o)...)
}

// columnSums returns the XOR of every 4,096th byte, from each of the first 4,096.
func columnSums(data []byte) *[stripe]byte {
	var sums [stripe]byte
	for len(data) > 0 {
		data = data[subtle.XORBytes(sums[:], sums[:], data):]
	}
	return &sums
}

// ParsePack returns a pack's header, from either copy, and its unchecked body.
func ParsePack(data []byte) (Pack, []byte, error) {
	p, err := parsePackHeader(data, packKind)
	if err != nil {
		last := max(0, bytes.LastIndex(data, []byte(Marker)))
		p, err = parsePackHeader(data[last:], packEndKind)
	}
	if err != nil {
		return Pack{}, nil, err
	}
	if len(data) != 2*p.HeaderSize+p.BodySize() {
		return Pack{}, nil, ErrBad
	}
	return p, data[p.HeaderSize:][:p.BodySize()], nil
}

func parsePackHeader(data []byte, kind uint16) (Pack, error) {
	f, err := unseal(data)
	if err != nil {
		return Pack{}, err
	}
	if f.kind != kind || len(f.fields) < 4 {
		return Pack{}, ErrBad
	}
	tableSize, rest := int64(u32(f.fields))*rowSize, f.fields[4:]
	if tableSize == 0 || tableSize >= int64(len(rest)) {
		return Pack{}, ErrBad
	}
	p := Pack{Origin: f.Origin, Slot: string(rest[tableSize:]), HeaderSize: frameSize + len(f.fields), table: rest[:tableSize]}
	const largestBody = 1 << 30
	var previous uint32
	for at := rowEndAt; at < len(p.table); at += rowSize {
		end := u32(p.table[at:])
		if end < previous || end > largestBody {
			return Pack{}, ErrBad
		}
		previous = end
	}
	return p, nil
}

// Piece returns piece i from the bytes of its span, or false if they are damaged.
// The result may be those bytes themselves.
func (p Pack) Piece(i int, stored []byte) ([]byte, bool) {
	if frame.Checksum(stored) != u32(p.table[i*rowSize+rowSumAt:]) {
		return nil, false
	}
	return unescape(stored), true
}

// Mend returns piece i from a body in which one page is damaged, or false if more
// are. The body begins at the given offset from the start of a page.
//
// The column sums say what changed in each column but not on which page, so Mend
// tries each page of the piece until the checksum holds.
func (p Pack) Mend(i int, body []byte, offset int) ([]byte, bool) {
	sums := columnSums(body)
	start, end := p.Span(i)
	for page := start - (start+offset)%stripe; page < end; page += stripe {
		guess := bytes.Clone(body[start:end])
		for at := max(page, start); at < min(page+stripe, end); at++ {
			guess[at-start] ^= sums[at%stripe]
		}
		if data, ok := p.Piece(i, guess); ok {
			return data, true
		}
	}
	return nil, false
}

// PackIsIntact reports whether no byte of a pack is damaged, even one that can be mended.
func PackIsIntact(data []byte) bool {
	p, err := parsePackHeader(data, packKind)
	if err != nil || len(data) != 2*p.HeaderSize+p.BodySize() {
		return false
	}
	body, second := data[p.HeaderSize:][:p.BodySize()], data[len(data)-p.HeaderSize:]
	if _, err := parsePackHeader(second, packEndKind); err != nil {
		return false
	}
	for i := range p.Len() {
		start, end := p.Span(i)
		if _, ok := p.Piece(i, body[start:end]); !ok {
			return false
		}
	}
	return *columnSums(body) == [stripe]byte{}
}
