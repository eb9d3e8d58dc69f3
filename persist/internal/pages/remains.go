package pages

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Remains reports whether a file whose meta pages are bad could once have been
// a bbolt file with mark in its values. An empty or zeroed file could; an
// archive that holds such a file, with its pages out of place, could not.
func Remains(r io.ReaderAt, m *Metas, mark []byte) (bool, error) {
	const lookAt = 16 << 20 // so that a huge file of another kind is refused quickly
	if m[0].marked() || m[1].marked() {
		return true, nil
	}
	blank := true
	buf := make([]byte, Size)
	for id := range int64(lookAt / Size) {
		n, err := r.ReadAt(buf, id*Size)
		if err != nil && err != io.EOF {
			return false, err
		}
		page := buf[:n]
		if n > headerSize && u64(page) == uint64(id) && u16(page[8:]) == leafPage && bytes.Contains(page, mark) {
			return true, nil
		}
		blank = blank && (isZero(page) || id == 0 && bytes.HasPrefix(opening(), page))
		if n < Size {
			break
		}
	}
	return blank, nil
}

// opening returns the bytes that every bbolt file begins with.
func opening() []byte {
	b := make([]byte, headerSize)
	binary.NativeEndian.PutUint16(b[8:], metaPage)
	return binary.NativeEndian.AppendUint32(b, magic)
}

func isZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
