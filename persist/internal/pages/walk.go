package pages

import (
	"bytes"
	"io"
	"slices"
)

// Key is one key of a top-level bucket, or with no Bucket, the name of one. Its
// slices are valid only during the visit.
type Key struct {
	Bucket []byte
	Name   []byte
	Value  []byte // nil if the key is a bucket
}

// Walk checks that bbolt can safely read and write the file: every page lies
// within it and is either free or reached exactly once, every element lies
// within its page, and keys are in order. It visits the keys of the top two
// levels in order. Buckets on the third level may hold only values, which it
// does not read. Both meta pages must be valid.
func Walk(r io.ReaderAt, size int64, m *Metas, visit func(Key) error) error {
	meta := m.Newest()
	if meta.pages() < 4 || meta.pages() > uint64(size/meta.pageSize()) {
		return broken("it is cut short, at %d bytes", size)
	}
	w := walker{file: r, pageSize: meta.pageSize(), used: make([]bool, meta.pages()), visit: visit}
	w.used[0], w.used[1] = true, true
	if err := w.tree(meta.root(), place{}); err != nil {
		return err
	}
	free, extent, err := readFreelist(r, meta)
	if err != nil {
		return err
	}
	if err := w.claim(meta.freelist(), extent); err != nil {
		return err
	}
	for _, id := range free {
		if err := w.claim(id, 1); err != nil {
			return err
		}
	}
	if id := slices.Index(w.used, false); id >= 0 {
		return broken("page %d is neither free nor in use", id)
	}
	return nil
}

// maxDepth is far above the height of any three real trees.
const maxDepth = 64

type walker struct {
	file     io.ReaderAt
	pageSize int64
	used     []bool
	buffers  [maxDepth][]byte // one for each page on the way down
	visit    func(Key) error
}

// place is where a node stands, and what its parent says of its keys.
type place struct {
	depth  int // in pages
	level  int // in buckets: 0 is the root
	bucket []byte
	first  []byte // the node's first key; nil for a bucket's top node
	bound  []byte // above its last key; nil for no bound
}

// node is a page and its overflow, read only as far as needed, or a small
// bucket that lies whole inside its parent's value.
type node struct {
	id   uint64
	data []byte
	size int64
}

func (w *walker) claim(id, extent uint64) error {
	if total := uint64(len(w.used)); id >= total || extent > total-id {
		return broken("page %d is past the end", id)
	}
	for i := id; i < id+extent; i++ {
		if w.used[i] {
			return broken("page %d is used twice", i)
		}
		w.used[i] = true
	}
	return nil
}

// need makes n.data at least end bytes long.
func (w *walker) need(n *node, end int64) error {
	have := len(n.data)
	switch {
	case end > n.size || end >= 1<<31:
		return broken("page %d runs past its end", n.id)
	case end <= int64(have):
		return nil
	}
	n.data = slices.Grow(n.data, int(end)-have)[:end]
	_, err := w.file.ReadAt(n.data[have:], int64(n.id)*w.pageSize+int64(have))
	return err
}

func (w *walker) tree(id uint64, at place) error {
	if at.depth >= maxDepth {
		return broken("page %d lies too deep", id)
	}
	if err := w.claim(id, 1); err != nil {
		return err
	}
	n := node{id: id, data: w.buffers[at.depth][:0], size: w.pageSize}
	first := w.pageSize
	if at.level == 2 {
		first = 64 // enough for one short key
	}
	if err := w.need(&n, first); err != nil {
		return err
	}
	w.buffers[at.depth] = n.data
	if u64(n.data) != id {
		return broken("page %d has lost its number", id)
	}
	if overflow := u32(n.data[12:]); overflow > 0 {
		if err := w.claim(id+1, uint64(overflow)); err != nil {
			return err
		}
		n.size += int64(overflow) * w.pageSize
	}
	return w.node(&n, at)
}

// element is a key with its child page, in a branch, or its value, in a leaf.
type element struct {
	key, value, end int64 // offsets in the node
	child           uint64
	flags           uint32
}

func (n *node) element(i int64, branch bool) element {
	at := headerSize + i*elementSize
	b := n.data[at:]
	if branch {
		key := at + int64(u32(b))
		end := key + int64(u32(b[4:]))
		return element{key: key, value: end, end: end, child: u64(b[8:])}
	}
	key := at + int64(u32(b[4:]))
	value := key + int64(u32(b[8:]))
	return element{key: key, value: value, end: value + int64(u32(b[12:])), flags: u32(b)}
}

func (w *walker) node(n *node, at place) error {
	kind, count := u16(n.data[8:]), int64(u16(n.data[10:]))
	branch := kind == branchPage && n.id != 0
	if !branch && kind != leafPage || branch && count < 2 || count == 0 && at.first != nil {
		return broken("page %d has a bad header", n.id)
	}
	if err := w.checkKeys(n, count, branch, at); err != nil {
		return err
	}
	for i := range count {
		e := n.element(i, branch)
		if !branch {
			if err := w.leaf(n, e, at); err != nil {
				return err
			}
			continue
		}
		child := at
		child.depth++
		child.first = n.data[e.key:e.value]
		if i+1 < count {
			next := n.element(i+1, branch)
			child.bound = n.data[next.key:next.value]
		}
		if err := w.tree(e.child, child); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys reads as far as the last key, and checks that the elements follow
// one another with no gap, in order, and between the parent's keys.
func (w *walker) checkKeys(n *node, count int64, branch bool, at place) error {
	next := headerSize + count*elementSize
	if err := w.need(n, next); err != nil {
		return err
	}
	var previous []byte
	for i := range count {
		e := n.element(i, branch)
		if e.key != next || e.value == e.key || e.end > n.size || e.flags > 1 {
			return broken("page %d has a bad element", n.id)
		}
		if err := w.need(n, e.value); err != nil {
			return err
		}
		key := n.data[e.key:e.value]
		// bbolt finds a node in its parent by its first key, so they must be equal.
		if i == 0 && at.first != nil && !bytes.Equal(key, at.first) ||
			bytes.Compare(previous, key) >= 0 ||
			at.bound != nil && bytes.Compare(key, at.bound) >= 0 {
			return broken("page %d has keys out of order", n.id)
		}
		previous, next = key, e.end
	}
	return nil
}

func (w *walker) leaf(n *node, e element, at place) error {
	const bucketSize = 16 // its top page, and a sequence
	isBucket := e.flags == 1
	if at.level == 2 && !isBucket {
		return nil
	}
	if at.level == 2 || at.level == 0 && !isBucket || isBucket && n.id == 0 {
		return broken("page %d has a key of the wrong kind", n.id)
	}
	if err := w.need(n, e.end); err != nil {
		return err
	}
	key, value := n.data[e.key:e.value], n.data[e.value:e.end]
	if !isBucket {
		return w.visit(Key{Bucket: at.bucket, Name: key, Value: value})
	}
	if err := w.visit(Key{Bucket: at.bucket, Name: key}); err != nil {
		return err
	}
	inside := place{depth: at.depth + 1, level: at.level + 1, bucket: key}
	switch {
	case len(value) == bucketSize:
		return w.tree(u64(value), inside)
	case len(value) >= bucketSize+headerSize && u64(value) == 0 && u64(value[bucketSize:]) == 0:
		inline := value[bucketSize:]
		return w.node(&node{data: inline, size: int64(len(inline))}, inside)
	}
	return broken("page %d has a bad bucket", n.id)
}
