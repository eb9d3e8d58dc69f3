package shape

import (
	"hash/fnv"
	"strings"
	"sync/atomic"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
)

// Table is the stored shapes of a snapshot, each once, in the order in which a
// depth-first walk first meets them. docs/format.md describes its bytes.
type Table struct {
	shapes  []*Shape
	index   map[*Shape]int
	members int
}

// Add puts a stored shape and all that it leads to in the table.
func (t *Table) Add(s *Shape) {
	if _, ok := t.index[s]; ok || s.Kind < List {
		return
	}
	if t.index == nil {
		t.index = map[*Shape]int{}
	}
	t.index[s], t.shapes = len(t.shapes), append(t.shapes, s)
	t.members += len(s.Members)
	for _, part := range s.Parts() {
		t.Add(part)
	}
}

// Shapes returns those in the table, which the caller must not change.
func (t *Table) Shapes() []*Shape { return t.shapes }

// Check refuses a table that could not be read back.
func (t *Table) Check() error { return CheckCounts(len(t.shapes), t.members) }

// AppendRef appends a shape's place in the table, or its name if it has no parts.
func (t *Table) AppendRef(b []byte, s *Shape) []byte {
	if s.Kind < List {
		return pack.AppendText(b, s.String())
	}
	return pack.AppendInt(b, int64(t.index[s]))
}

// Append appends the table's bytes.
func (t *Table) Append(b []byte) []byte {
	b = pack.AppendList(b, len(t.shapes))
	for _, s := range t.shapes {
		b = pack.AppendText(pack.AppendList(b, entryLen(s.Kind)), s.Kind.String())
		if s.Key != nil {
			b = t.AppendRef(b, s.Key)
		}
		if s.Elem != nil {
			b = t.AppendRef(b, s.Elem)
		}
		if s.Kind == Array {
			b = pack.AppendInt(b, int64(s.Len))
		}
		if s.Kind >= Record {
			b = pack.AppendMap(b, len(s.Members))
		}
		for i := range s.Members {
			m := &s.Members[i]
			b = pack.AppendText(b, m.Name)
			if s.Kind == Enum {
				b = pack.AppendInt(b, m.Number)
			} else {
				b = t.AppendRef(b, m.Shape)
			}
		}
	}
	return b
}

func entryLen(k Kind) int {
	if k == Array || k == Map || k == Enum {
		return 3
	}
	return 2
}

// Hash is a stored shape's part in a snapshot's fingerprint.
func (s *Shape) Hash() uint64 {
	if s.Type != Other {
		return uint64(s.Type)
	}
	s.hash.once.Do(func() {
		var t Table
		t.Add(s)
		h := fnv.New64a()
		h.Write(t.AppendRef(t.Append(nil), s))
		s.hash.sum = h.Sum64()
	})
	return s.hash.sum
}

// lastRead spares the work of reading the same table again, as every load of
// one game's saves would. It also keeps those shapes interned between loads.
var lastRead atomic.Pointer[readTable]

type readTable struct {
	bytes string
	table Table
}

// ReadTable reads what [Table.Append] wrote.
func ReadTable(r *pack.Reader) *Table {
	start := r.Rest
	if last := lastRead.Load(); last != nil && strings.HasPrefix(start, last.bytes) {
		r.Rest = start[len(last.bytes):]
		return &last.table
	}
	n := r.Len(pack.List)
	if r.Check(CheckCounts(n, 0)); r.Err != nil {
		return new(Table)
	}
	t := Table{shapes: make([]*Shape, n)}
	for i := range t.shapes {
		t.shapes[i] = new(Shape)
	}
	for _, s := range t.shapes {
		t.readEntry(r, s)
	}
	if r.Err == nil {
		r.Check(Resolve(t.shapes...))
	}
	if r.Err != nil {
		return new(Table)
	}
	for i, s := range t.shapes {
		t.shapes[i] = s.Stored
	}
	lastRead.Store(&readTable{strings.Clone(start[:len(start)-len(r.Rest)]), t})
	return &t
}

func (t *Table) readEntry(r *pack.Reader, s *Shape) {
	size, name := r.Len(pack.List), r.Text()
	for k := List; k <= Union; k++ {
		if name == k.String() && size == entryLen(k) {
			s.Kind = k
		}
	}
	if s.Kind == 0 {
		r.Missing("a kind of shape")
		return
	}
	if s.Kind == Map {
		s.Key = t.ReadRef(r)
	}
	if s.Kind != Record && s.Kind != Union {
		s.Elem = t.ReadRef(r)
	}
	if s.Kind == Array {
		n := r.Int()
		if n < 0 || n > limit.Bytes {
			r.Missing("an array's length")
		}
		s.Len = int(n)
	}
	if s.Kind < Record {
		return
	}
	n := r.Len(pack.Map)
	t.members += n
	r.Check(CheckCounts(0, t.members))
	var m Member
	for i := 0; i < n && r.Err == nil; i++ {
		if m.Name = r.KeyAfter(i, m.Name); s.Kind == Enum {
			m.Number = r.Int()
		} else {
			m.Shape = t.ReadRef(r)
		}
		s.Members = append(s.Members, m)
	}
}

// ReadRef reads what [Table.AppendRef] wrote. It returns nil after an error.
func (t *Table) ReadRef(r *pack.Reader) (s *Shape) {
	if r.Peek() == pack.String {
		s = Primitive(r.Text())
	} else if i := r.Int(); r.Err == nil && i >= 0 && i < int64(len(t.shapes)) {
		s = t.shapes[i]
	}
	if s == nil {
		r.Missing("a shape")
	}
	return s
}
