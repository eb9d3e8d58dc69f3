package pages

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Remains is what the start of a file looks like when its structure cannot be
// followed.
type Remains struct {
	// Marked is whether a leaf page that is in its place holds the mark. The
	// pages of a file inside an archive are out of place.
	Marked bool
	// Blank is whether there are only zeros, or only the first few bytes of a
	// bbolt file, or nothing.
	Blank bool
}

// Sift looks through the start of a file for mark.
func Sift(r io.ReaderAt, mark []byte) (Remains, error) {
	const lookAt = 16 << 20 // so that a huge file of another kind is refused quickly
	blank := true
	buf := make([]byte, Size)
	for id := range int64(lookAt / Size) {
		n, err := r.ReadAt(buf, id*Size)
		if err != nil && err != io.EOF {
			return Remains{}, err
		}
		page := buf[:n]
		if n > headerSize && u64(page) == uint64(id) && u16(page[8:]) == leafPage && bytes.Contains(page, mark) {
			return Remains{Marked: true}, nil
		}
		blank = blank && (isZero(page) || id == 0 && bytes.HasPrefix(opening(), page))
		if n < Size {
			break
		}
	}
	return Remains{Blank: blank}, nil
}

// opening returns the bytes that every bbolt file begins with.
func opening() []byte {
	b := make([]byte, headerSize)
	binary.NativeEndian.PutUint16(b[8:], metaPage)
	return binary.NativeEndian.AppendUint32(b, magic)
}

func isZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// HasCRLF reports whether a file was copied as text, which put a carriage return
// before every line feed and so moved all that follows.
func HasCRLF(r io.ReaderAt, size int64) (bool, error) {
	start := make([]byte, min(size, 1<<20))
	if _, err := r.ReadAt(start, 0); err != nil {
		return false, err
	}
	feeds := bytes.Count(start, []byte("\n"))
	return size%Size != 0 && feeds > 0 && feeds == bytes.Count(start, []byte("\r\n")), nil
}
