package pages

import (
	"io"
	"os"
	"slices"
)

// freelist is where the list of free pages lies.
type freelist struct {
	start  int64  // the offset of its first page number
	count  uint64 // how many pages are free
	extent uint64 // how many pages the list itself takes up
}

func findFreelist(r io.ReaderAt, m *Meta) (freelist, error) {
	id := m.freelist()
	if id >= m.pages() {
		return freelist{}, broken("it has no list of free pages")
	}
	start := int64(id) * m.pageSize()
	var head [headerSize + 8]byte
	if _, err := r.ReadAt(head[:], start); err != nil {
		return freelist{}, err
	}
	count, skip := uint64(u16(head[10:])), uint64(headerSize)
	if count == 0xFFFF { // the real count comes first in the list
		count, skip = u64(head[headerSize:]), headerSize+8
	}
	extent := uint64(u32(head[12:])) + 1
	if u64(head[:]) != id || u16(head[8:]) != freelistPage || extent > m.pages()-id ||
		count > m.pages() || skip+count*8 > extent*uint64(m.pageSize()) {
		return freelist{}, broken("its list of free pages has a bad header")
	}
	return freelist{start: start + int64(skip), count: count, extent: extent}, nil
}

// readFreelist returns the free pages in order, and how many pages the list
// itself takes up.
func readFreelist(r io.ReaderAt, m *Meta) (ids []uint64, extent uint64, err error) {
	list, err := findFreelist(r, m)
	if err != nil {
		return nil, 0, err
	}
	data := make([]byte, list.count*8)
	if _, err := r.ReadAt(data, list.start); err != nil {
		return nil, 0, err
	}
	ids = make([]uint64, list.count)
	for i := range ids {
		ids[i] = u64(data[i*8:])
		if ids[i] < 2 || ids[i] >= m.pages() {
			return nil, 0, broken("its list of free pages names page %d", ids[i])
		}
	}
	slices.Sort(ids)
	return ids, list.extent, nil
}

// Wipe fills with zeros the pages that the newest commit does not use, except
// those in clean, and returns them all in order. It does not sync. The file
// must have passed [Walk], and no transaction may be open on it.
func Wipe(f *os.File, size int64, m *Metas, clean []uint64) ([]uint64, error) {
	meta := m.Newest()
	unused, _, err := readFreelist(f, meta)
	if err != nil {
		return nil, err
	}
	for id := meta.pages(); id < uint64(size/meta.pageSize()); id++ {
		unused = append(unused, id)
	}
	page := make([]byte, meta.pageSize())
	for _, id := range unused {
		if _, ok := slices.BinarySearch(clean, id); ok {
			continue
		}
		at := int64(id) * meta.pageSize()
		if _, err := f.ReadAt(page, at); err != nil {
			return nil, err
		}
		if isZero(page) { // it may be a hole, which a full disk has no room to fill
			continue
		}
		clear(page)
		if _, err := f.WriteAt(page, at); err != nil {
			return nil, err
		}
	}
	return unused, nil
}

// Usage returns the bytes in free pages, and where the last page in use ends.
func Usage(r io.ReaderAt, m *Metas) (free, end int64, err error) {
	meta := m.Newest()
	list, err := findFreelist(r, meta)
	return int64(list.count) * meta.pageSize(), int64(meta.pages()) * meta.pageSize(), err
}
