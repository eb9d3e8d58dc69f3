package value

import (
	"slices"
	"sync"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// Object is packed bytes with their stored shape. The bytes may hold links.
type Object struct {
	Shape *shape.Shape
	Data  string
}

// Objects is the table that links lead into: the objects of a save that are reached
// from more than one place. docs/format.md describes links.
//
// A table that [Link] or [CheckObjects] made is immutable. One that starts as the zero
// Objects is a draft, which its maker may add to. A nil table is that of a tree.
type Objects struct {
	list  []Object
	homes []bool
	roots []Value // the values for which it is canonical

	// carriers has, for each stored shape, the copy by which values find this table.
	carriers sync.Map

	adopted map[adoption]int
	// An unfolded tree's table has the places that its references name.
	targets []Target
	numbers map[targetKey]int
	empties map[*shape.Shape]string

	showLink func(b []byte, n int) []byte
}

type adoption struct {
	from *Objects
	n    int
}

// Objects returns the table that v's links lead into, or nil if it has none.
func (v Value) Objects() *Objects {
	if v.shape == nil {
		return nil
	}
	t, _ := v.shape.Objects.(*Objects)
	return t
}

func (v Value) hasLinks() bool { return v.shape != nil && v.shape.Objects != nil }

// Link returns the link that v is, if v as a whole is one.
func (v Value) Link() (kind pack.LinkKind, n int, ok bool) {
	if !v.hasLinks() || !IsLink(v.shape, v.text) {
		return 0, 0, false
	}
	kind, n, _ = pack.ReadLink(v.text)
	return kind, n, true
}

// IsLink reports whether the first value of data, whose shape is s, is a link as a whole.
func IsLink(s *shape.Shape, data string) bool { return pack.IsLink(data) && !holdsSharedMap(s, data) }

// resolved returns the object's own value if v is its home or a shared map.
func (v Value) resolved() Value {
	for v.hasLinks() {
		kind, n, ok := v.Link()
		if !ok || kind == pack.Pointer {
			break
		}
		v = v.Objects().Value(n)
	}
	return v
}

// Len returns the number of objects.
func (t *Objects) Len() int {
	if t == nil {
		return 0
	}
	return len(t.list)
}

// Size is about the number of bytes that [Objects.Append] writes.
func (t *Objects) Size() (size int) {
	for n := range t.Len() {
		size += 2 + len(t.list[n].Data)
	}
	return size
}

// At returns object n.
func (t *Objects) At(n int) Object { return t.list[n] }

// Value returns the value of object n.
//
//go:noinline
func (t *Objects) Value(n int) Value { return t.Packed(t.list[n].Shape, t.list[n].Data) }

// HasHome reports whether object n is an element or a field of some other value.
func (t *Objects) HasHome(n int) bool { return n < len(t.homes) && t.homes[n] }

// Packed is [Packed] for bytes whose links lead into t.
func (t *Objects) Packed(s *shape.Shape, data string) Value {
	if t == nil || !pack.HasLink(data) {
		return Packed(s, data)
	}
	carrier, ok := t.carriers.Load(s.Stored)
	if !ok {
		carrier, _ = t.carriers.LoadOrStore(s.Stored, s.Stored.Carrying(t))
	}
	v := Value{shape: carrier.(*shape.Shape), text: data}
	if s.Kind.IsScalar() {
		v.bits = v.resolved().bits
	}
	return v
}

// Read is [Read] for bytes whose links lead into t.
func (t *Objects) Read(s *shape.Shape, data string) (v Value, rest string) {
	if t == nil || s.Kind.IsScalar() && !pack.IsLink(data) {
		return Read(s, data)
	}
	data, rest = pack.Cut(data)
	return t.Packed(s, data), rest
}

// Append appends the table as a snapshot holds it.
func (t *Objects) Append(b []byte, shapes *shape.Table) []byte {
	b = pack.AppendList(b, t.Len())
	for n := range t.Len() {
		b = shapes.AppendRef(pack.AppendList(b, 2), t.list[n].Shape)
		b = pack.AppendPacked(b, t.list[n].Data)
	}
	return b
}

// Add puts an object in a draft, and returns its number.
//
//go:noinline
func (t *Objects) Add(o Object) int {
	t.list = append(t.list, o)
	return len(t.list) - 1
}

// addRoot returns a value for which t is canonical.
func (t *Objects) addRoot(s *shape.Shape, data string) Value {
	v := t.Packed(s, data)
	if v.hasLinks() {
		t.roots = append(t.roots, v)
	}
	return v
}

// Set gives an object of a draft its bytes.
func (t *Objects) Set(n int, data string) { t.list[n].Data = data }

// Adopt copies into a draft each object that v leads to, and returns v with its
// links leading to the copies. Values from one table go on sharing what they shared.
func (t *Objects) Adopt(v Value) Value {
	from := v.Objects()
	if from == nil || from == t {
		return v
	}
	if t.adopted == nil {
		t.adopted = map[adoption]int{}
	}
	number := func(_ pack.LinkKind, n int) int {
		copied, ok := t.adopted[adoption{from, n}]
		if !ok {
			copied = t.Add(from.list[n])
			t.adopted[adoption{from, n}] = copied
		}
		return copied
	}
	first := t.Len()
	data := pack.Renumber(v.text, number)
	for n := first; n < t.Len(); n++ {
		t.Set(n, pack.Renumber(t.list[n].Data, number))
	}
	return t.Packed(v.shape, data)
}

// Link is [Link] for roots whose links lead into a draft.
func (t *Objects) Link(roots []Object) ([]Value, error) { return Link(roots, t.list) }

// Relink returns the values with one canonical table, and that table. It is nil if
// they share nothing. Absent values and trees are returned as they are.
func Relink(values []Value) ([]Value, *Objects) {
	var linked []Value
	for _, v := range values {
		if v.hasLinks() {
			linked = append(linked, v)
		}
	}
	if len(linked) == 0 {
		return values, nil
	}
	if t := linked[0].Objects(); slices.Equal(t.roots, linked) {
		return values, t
	}
	draft, roots := new(Objects), make([]Object, len(linked))
	for i, v := range linked {
		roots[i] = Object{v.Shape(), draft.Adopt(v).text}
	}
	linked, t := link(roots, draft.list)
	values = slices.Clone(values)
	for i, v := range values {
		if v.hasLinks() {
			values[i], linked = linked[0], linked[1:]
		}
	}
	return values, t
}

// SameGraph reports whether two lists of variables would be saved as the same bytes.
func SameGraph(a, b []Value) bool {
	return sameGraph(a, b, func(x, y string) bool { return x == y })
}

func sameGraph(a, b []Value, same func(x, y string) bool) bool {
	a, s := Relink(a)
	b, t := Relink(b)
	if s.Len() != t.Len() {
		return false
	}
	for n := range s.Len() {
		if s.list[n].Shape != t.list[n].Shape || !same(s.list[n].Data, t.list[n].Data) {
			return false
		}
	}
	return slices.EqualFunc(a, b, func(x, y Value) bool {
		return x.Shape() == y.Shape() && (x.IsZero() || same(x.Packed(), y.Packed()))
	})
}

// maxTree is the size past which [Value.Tree] copies no object a second time.
const maxTree = 1 << 20

// Tree returns v with a copy of each object in place of each link to it. It is for
// defaults, which are small. A link that closes a cycle becomes an empty value, and
// so does one that would take the copy past the limits on size or depth.
func (v Value) Tree() Value {
	if !v.hasLinks() {
		return v
	}
	c := treeCopier{table: v.Objects(), isInside: map[int]bool{}}
	// Keys that were pointers must be put in order again, and may now be equal.
	return sortKeys(Packed(v.shape, string(c.append(nil, v.text, 0))))
}

type treeCopier struct {
	table *Objects
	// isInside has each object that has been copied, and is true while that goes on.
	isInside map[int]bool
}

// append copies bytes that are inside depth objects.
//
//go:noinline
func (c *treeCopier) append(b []byte, data string, depth int) []byte {
	return pack.ReplaceLinks(b, data, func(b []byte, at int) []byte {
		kind, n := pack.LinkAt(data, at)
		o := &c.table.list[n]
		isInside, wasCopied := c.isInside[n]
		switch isCut := isInside || depth > 200 || wasCopied && len(b) > maxTree; {
		case isCut && kind == pack.Pointer:
			b = pack.AppendNil(b)
		case isCut:
			b = o.Shape.AppendDefault(b)
		default:
			c.isInside[n] = true
			b = c.append(appendWrapping(b, kind, o.Shape), o.Data, depth+1)
			c.isInside[n] = false
		}
		return b
	})
}

func sortKeys(v Value) Value {
	if v.Kind().IsScalar() || v.Kind().IsDynamic() {
		return v
	}
	parts, kept := v.Parts(), 0
	taken := map[Value]bool{}
	for i := range parts {
		if part := &parts[i]; part.Key.IsZero() || !taken[part.Key] {
			taken[part.Key] = true
			part.Value = sortKeys(part.Value)
			parts[kept] = *part
			kept++
		}
	}
	if kept == 0 {
		return v
	}
	return v.WithParts(parts[:kept])
}

// wrapping is the number of arrays that go around an object of shape s when it replaces a link.
func wrapping(kind pack.LinkKind, s *shape.Shape) int32 {
	if kind == pack.Pointer && s.Kind.IsNullable() {
		return 1
	}
	return 0
}

// appendWrapping appends the start of such an array.
func appendWrapping(b []byte, kind pack.LinkKind, s *shape.Shape) []byte {
	if wrapping(kind, s) > 0 {
		return pack.AppendList(b, 1)
	}
	return b
}
