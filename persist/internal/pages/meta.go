// Package pages reads a bbolt file with plain, bounds-checked reads.
//
// bbolt checksums its two meta pages and trusts every other byte. A bad one can
// overflow the stack, exhaust memory or make a later write destroy other keys,
// so no file reaches bbolt before [Walk] has passed it.
package pages

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"math/bits"
)

// Size is the page size of every new file, whatever the system's own.
const Size = 4096

const (
	headerSize  = 16 // of a page: id, kind, count, overflow
	elementSize = 16
	metaSize    = 80 // a page header and the fields after it

	branchPage   = 0x01
	leafPage     = 0x02
	metaPage     = 0x04
	freelistPage = 0x10

	magic   = 0xED0CDAED
	version = 2
)

// ErrBroken is matched by every error that blames the file's contents.
var ErrBroken = errors.New("its structure is broken")

func broken(why string, args ...any) error {
	return fmt.Errorf("%w (%s)", ErrBroken, fmt.Sprintf(why, args...))
}

// bbolt writes its structures as they lie in memory.
func u16(b []byte) uint16 { return binary.NativeEndian.Uint16(b) }
func u32(b []byte) uint32 { return binary.NativeEndian.Uint32(b) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

// Meta is the part of a meta page that holds anything.
type Meta [metaSize]byte

// Valid reports whether the page is as bbolt wrote it.
func (m *Meta) Valid() bool {
	sum := fnv.New64a()
	sum.Write(m[headerSize:72])
	size := u32(m[24:])
	return m.hasMagic() && u32(m[20:]) == version && u64(m[72:]) == sum.Sum64() &&
		size >= 1<<10 && size <= 1<<16 && bits.OnesCount32(size) == 1
}

// Commit returns the number of the transaction that wrote the page.
func (m *Meta) Commit() uint64 { return u64(m[64:]) }

// HasFreelist reports whether the file stores its list of free pages, which
// bbolt can be told to leave out.
func (m *Meta) HasFreelist() bool { return m.freelist() != math.MaxUint64 }

func (m *Meta) hasMagic() bool   { return u32(m[16:]) == magic }
func (m *Meta) pageSize() int64  { return int64(u32(m[24:])) }
func (m *Meta) root() uint64     { return u64(m[32:]) }
func (m *Meta) freelist() uint64 { return u64(m[48:]) }
func (m *Meta) pages() uint64    { return u64(m[56:]) }

// Metas is both meta pages. Every commit changes one of them.
type Metas [2]Meta

// ReadMetas reads the meta pages, valid or not. What the file is too short to
// hold is left zero.
func ReadMetas(r io.ReaderAt) (Metas, error) {
	var m Metas
	for i := range m {
		if _, err := r.ReadAt(m[i][:], int64(i)*m.pageSize()); err != nil && err != io.EOF {
			return Metas{}, err
		}
	}
	return m, nil
}

// Write puts the meta pages back in their places.
func (m *Metas) Write(w io.WriterAt) error {
	for i := range m {
		if _, err := w.WriteAt(m[i][:], int64(i)*m.pageSize()); err != nil {
			return err
		}
	}
	return nil
}

// Valid reports whether both pages are. With one bad page bbolt would fall back
// on the other, and lose a commit without a word.
func (m *Metas) Valid() bool {
	return m[0].Valid() && m[1].Valid() && m[0].pageSize() == m[1].pageSize()
}

// HasMagic reports whether either page at least begins as bbolt's do.
func (m *Metas) HasMagic() bool { return m[0].hasMagic() || m[1].hasMagic() }

// Newest returns the page with the higher commit number.
func (m *Metas) Newest() *Meta {
	if m[1].Commit() > m[0].Commit() {
		return &m[1]
	}
	return &m[0]
}

// LastCommit returns the highest commit that the file can have reached, if
// either page is left to tell. A bad page may have been the newer of the two.
func (m *Metas) LastCommit() (commit uint64, known bool) {
	switch {
	case m.Valid():
		return m.Newest().Commit(), true
	case m[0].Valid():
		return m[0].Commit() + 1, true
	}
	return m[1].Commit() + 1, m[1].Valid()
}

func (m *Metas) pageSize() int64 {
	if m[0].Valid() {
		return m[0].pageSize()
	}
	return Size
}

// IsCut reports whether a file of that size ends before its last page.
func (m *Metas) IsCut(size int64) bool {
	return size < 2*Size || m.Valid() && uint64(size/m.Newest().pageSize()) < m.Newest().pages()
}
