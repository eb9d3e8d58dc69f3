package record

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/carryover-go/carryover/internal/limit"
)

// Found is the records of one file that a scan came across, stale ones too.
type Found struct {
	Heads     []Head
	Slots     []Slot
	Revisions []Located
	Packs     []*LocatedPack
}

// Len returns the number of records.
func (f *Found) Len() int { return len(f.Heads) + len(f.Slots) + len(f.Revisions) + len(f.Packs) }

// Located is a revision with an intact header. Its body is unchecked, and
// shorter than the header says if another record or the file's end cuts in.
type Located struct {
	Revision
	Offset, Size int64
}

// LocatedPack is a pack with an intact header, and the offset of its unchecked body.
type LocatedPack struct {
	Pack
	Body int64
}

// Scan finds every record whose header is intact, by [Origin.File].
func Scan(r io.ReaderAt, size int64) (map[uint64]*Found, error) {
	starts, err := markers(r, size)
	if err != nil {
		return nil, err
	}
	files := map[uint64]*Found{}
	var buf []byte
	for i, start := range starts {
		room := size - start
		if i+1 < len(starts) {
			room = starts[i+1] - start
		}
		buf, err = readHeader(r, start, room, buf)
		if err == nil {
			err = add(files, buf, start, room)
		}
		if err != nil && !errors.Is(err, ErrBad) {
			return nil, err
		}
	}
	return files, nil
}

// markers returns the offset of every [Marker].
func markers(r io.ReaderAt, size int64) ([]int64, error) {
	const step = 64 << 10
	var starts []int64
	buf := make([]byte, step+len(Marker)-1)
	for offset := int64(0); offset < size; offset += step {
		n, err := r.ReadAt(buf, offset)
		if err != nil && err != io.EOF {
			return nil, err
		}
		for at := 0; ; at += len(Marker) {
			i := bytes.Index(buf[at:n], []byte(Marker))
			if i < 0 {
				break
			}
			at += i
			starts = append(starts, offset+int64(at))
		}
	}
	return starts, nil
}

func readHeader(r io.ReaderAt, start, room int64, buf []byte) ([]byte, error) {
	if room < formatAt {
		return buf, ErrBad
	}
	buf = slices.Grow(buf[:0], formatAt)[:formatAt]
	if _, err := r.ReadAt(buf, start); err != nil {
		return buf, err
	}
	n := int64(u32(buf[lengthAt:]))
	if n > min(room, limit.Bytes) {
		return buf, ErrBad
	}
	buf = slices.Grow(buf[:0], int(n))[:n]
	_, err := r.ReadAt(buf, start)
	return buf, err
}

func add(files map[uint64]*Found, header []byte, start, room int64) error {
	f, err := unseal(header)
	if err != nil {
		return err
	}
	found := files[f.File]
	if found == nil {
		found = &Found{}
		files[f.File] = found
	}
	switch f.kind {
	case headKind:
		h, err := ParseHead(header)
		if err != nil {
			return err
		}
		found.Heads = append(found.Heads, h)
	case slotKind:
		s, err := ParseSlot(bytes.Clone(header)) // The caller reuses header.
		if err != nil {
			return err
		}
		found.Slots = append(found.Slots, s)
	case packKind, packEndKind:
		p, err := parsePackHeader(bytes.Clone(header), f.kind)
		if err != nil {
			return err
		}
		body := start + int64(p.HeaderSize)
		if f.kind == packEndKind {
			body = start - int64(p.BodySize())
		}
		isSecondHeader := len(found.Packs) > 0 && found.Packs[len(found.Packs)-1].Body == body
		if !isSecondHeader && body >= 0 {
			found.Packs = append(found.Packs, &LocatedPack{p, body})
		}
	default:
		r, bodyLen, err := f.revision()
		if err != nil {
			return err
		}
		// Escaping adds at most one byte in seven.
		size := min(int64(len(header))+bodyLen, room, 2*limit.Bytes)
		found.Revisions = append(found.Revisions, Located{r, start, size})
	}
	return nil
}
