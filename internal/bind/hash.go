package bind

import "github.com/zeebo/xxh3"

// FieldAt returns a pointer to the field that is saved under the given name, or nil if
// that lies behind an embedded pointer.
func (p *Plan) FieldAt(pointer any, name string) any {
	f := p.root.fields[p.root.shape.Find(name)]
	if f.embed != 0 {
		return nil
	}
	return p.address(pointer).plus(f.offset).pointer(f.node.typ)
}

// Box is a struct that gives any value a name, so that it can be bound as a game is.
type Box[V any] struct {
	Part V `save:"part"`
}

// Boxed returns the Box that v already is, since the two are laid out alike.
func Boxed[V any](v *V) *Box[V] { return as[Box[V]](addressTo(v)) }

// IsPlainData reports whether the plan's type holds only numbers, text and times, in
// structs, arrays and slices. Nothing in such a value points to anything else.
func (p *Plan) IsPlainData() bool { return p.root.isPlainData(map[*node]bool{}) }

func (n *node) isPlainData(seen map[*node]bool) bool {
	if seen[n] {
		return false // It holds itself, and may be too deep to follow.
	}
	seen[n] = true
	defer delete(seen, n)
	switch n.op {
	case opSlice, opArray:
		return n.elem.isPlainData(seen)
	case opRecord:
		for _, f := range n.fields {
			if f.embed != 0 || !f.node.isPlainData(seen) {
				return false
			}
		}
		return true
	}
	return n.op <= opString || n.op == opBytes || n.op == opTime || n.op == opUnknown
}

// isFlat reports whether all that is saved of plain data lies in its own bytes.
func (n *node) isFlat() bool {
	return !n.within(func(n *node) bool { return n.op == opString || n.op == opSlice || n.op == opBytes || n.op == opUnknown })
}

// MemoryHasher hashes values of plain data as they lie in memory, which is far quicker
// than encoding them. Equal hashes mean equal saves. Unequal ones mean nothing, since
// padding and unsaved fields count too.
type MemoryHasher struct {
	plan *Plan
	flat map[*node]bool
	hash xxh3.Hasher
}

// NewMemoryHasher returns a hasher for a plan of plain data. It is for one goroutine.
func (p *Plan) NewMemoryHasher() *MemoryHasher { return &MemoryHasher{plan: p, flat: map[*node]bool{}} }

// Hash returns the hash of what pointer points to.
func (h *MemoryHasher) Hash(pointer any) [16]byte {
	h.hash.Reset()
	h.add(h.plan.root, h.plan.address(pointer), 1)
	return h.hash.Sum128().Bytes()
}

// add hashes count values of n's type that start at a, and then what they lead to. Their
// own bytes include the length of each string and slice.
func (h *MemoryHasher) add(n *node, a address, count int) {
	if count == 0 || n.size == 0 {
		return
	}
	_, _ = h.hash.Write(elements[byte](a, count*int(n.size)))
	h.follow(n, a, count)
}

func (h *MemoryHasher) follow(n *node, first address, count int) {
	flat, known := h.flat[n]
	if !known {
		flat = n.isFlat()
		h.flat[n] = flat
	}
	for i := 0; i < count && !flat; i++ {
		a := first.plus(uintptr(i) * n.size)
		switch n.op {
		case opString, opUnknown:
			_, _ = h.hash.WriteString(*as[string](a))
		case opBytes:
			_, _ = h.hash.Write(*as[[]byte](a))
		case opSlice:
			h.add(n.elem, as[slice](a).first, as[slice](a).len)
		case opArray:
			h.follow(n.elem, a, n.typ.Len())
		case opRecord:
			for _, f := range n.fields {
				if f.node.size > 0 {
					h.follow(f.node, a.plus(f.offset), 1)
				}
			}
		}
	}
}
