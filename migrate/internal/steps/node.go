package steps

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// Form is how a node has been opened.
type Form uint8

// The forms.
const (
	Closed  Form = iota // no step has looked inside
	Record              // Kids are fields, in name order
	Object              // Kids are entries, in the order of their keys' text
	Variant             // the one kid is named for a union's variant
	List                // Kids are elements
	Pairs               // Kids are entries, each named by its packed key
)

func (f Form) hasNames() bool { return Record <= f && f <= Variant }

// Node is one value of a save on its way through the steps. It stays packed
// until a step looks inside it. A node that is removed stays among its parent's
// Kids, and no longer exists.
type Node struct {
	Name string
	// Value is all of the node, unless it is Dirty.
	Value value.Value
	Kids  []*Node
	marks *marks
	Form  Form
	// Dirty means that Kids have changed.
	Dirty bool
	// Computed means that a formula gave Value, which has yet to meet a shape.
	Computed bool
	picked   int32 // the last of a run's picks that did
}

// marks is what few nodes need. All of it follows a rename.
type marks struct {
	failure    string      // why its formula failed; the value is then the one from before
	wanted     string      // why a formula that reads it did not run to the end
	goType     string      // that of the any which a formula has replaced
	undeclared bool        // a script created it
	inferred   value.Value // what later formulas read of a list that mixes ints and floats
	// storedShape is that of an enum or a text which a step has replaced.
	storedShape *shape.Shape
	Traced
}

var noMarks marks

func (n *Node) read() *marks {
	if n == nil || n.marks == nil {
		return &noMarks
	}
	return n.marks
}

//go:noinline
func (n *Node) mark() *marks {
	if n.marks == nil {
		n.marks = new(marks)
	}
	return n.marks
}

// Exists reports whether n holds a value or a failure. n may be nil.
func (n *Node) Exists() bool {
	return n != nil && (n.Dirty || !n.Value.IsZero() || n.marks != nil && n.marks.failure != "")
}

// holdsSomething is Exists for what would be a loss, which an empty optional is not.
func (n *Node) holdsSomething() bool {
	return n.Exists() && (n.Dirty || n.Failure() != "" || !n.Value.Inner().IsZero())
}

// Failure says why a formula could not compute n, or is "".
func (n *Node) Failure() string {
	if n == nil || n.marks == nil {
		return ""
	}
	return n.marks.failure
}

// Undeclared reports whether n is a variable that a script created.
func (n *Node) Undeclared() bool { return n.read().undeclared }

func (n *Node) remove() { *n = Node{Name: n.Name} }

// contentShape is the shape of n's value, seen through optionals and anys.
//
//go:noinline
func (n *Node) contentShape() *shape.Shape { return n.Value.Content().Shape() }

// holdsJSON reports whether n is the text that a JSON marshaler wrote.
func (n *Node) holdsJSON() bool { return n.contentShape() == shape.JSON.Shape() }

// slab hands out memory in pieces, since a step can open a million nodes.
type slab[T any] struct{ free []T }

func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.free = make([]T, max(n, min(2*cap(s.free)+64, 256)))
	}
	piece := s.free[:n:n]
	s.free = s.free[n:]
	return piece
}

//go:noinline
func (r *Run) newNode() *Node { return &r.nodes.take(1)[0] }

// makeKids gives n blank Kids, with room for a new field.
func (r *Run) makeKids(n *Node, count int) {
	nodes, kids := r.nodes.take(count), r.kids.take(count + 1)[:count]
	for i := range nodes {
		kids[i] = &nodes[i]
	}
	n.Kids = kids
}

//go:noinline
func addNode(list *[]*Node, n *Node) { *list = append(*list, n) }

// open gives n its Kids, and reports whether it has parts at all.
func (r *Run) open(n *Node) bool {
	if !n.Exists() || n.Failure() != "" || n.read().Repeats {
		return false
	}
	if n.Form != Closed {
		return true
	}
	if _, _, isLink := linkOf(n.Value); isLink {
		return false // its parts are those of its target
	}
	if r.onSamples && !n.Computed {
		return r.openSample(n)
	}
	v := n.Value.Content()
	if v.Shape() == shape.JSON.Shape() {
		// From now on it is an any, which the converter hands back to the type's unmarshaler.
		parsed, ok := convert.ParseJSON(v.Text())
		if content := parsed.Content(); ok && formOf(content.Shape()) != Closed {
			n.Value, v = parsed, content
		}
	}
	if n.Form = formOf(v.Shape()); n.Form == Variant && v.Member() == "" {
		n.Form = Closed
	}
	switch n.Form {
	case Closed:
		return false
	case Variant:
		n.Kids = []*Node{{Name: v.Member(), Value: v.Inner()}}
		return true
	}
	s, table := v.Shape(), v.Objects()
	count, data := pack.Len(v.Packed())
	r.makeKids(n, count)
	for i, kid := range n.Kids {
		elem := s.Elem
		switch n.Form {
		case Record:
			kid.Name, elem = s.Members[i].Name, s.Members[i].Shape
		case Object:
			var key value.Value
			key, data = value.Read(s.Key, data)
			kid.Name = key.ScalarText()
		case Pairs:
			kid.Name, data = pack.Cut(data)
		}
		kid.Value, data = table.Read(elem, data)
		kid.Computed = n.Computed
	}
	if n.Form == Object && s.Key.Kind != shape.String {
		sorts.Func(n.Kids, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	}
	return true
}

//go:noinline
func formOf(s *shape.Shape) Form {
	switch {
	case s == nil:
	case s.Kind == shape.Record:
		return Record
	case s.Kind == shape.Union:
		return Variant
	case s.Kind == shape.List, s.Kind == shape.Array:
		return List
	case s.Kind == shape.Map && s.Key.Kind.IsScalar():
		return Object
	case s.Kind == shape.Map:
		return Pairs
	}
	return Closed
}

//go:noinline
func (n *Node) search(name string) (int, bool) {
	low, high := 0, len(n.Kids)
	for low < high {
		if middle := (low + high) / 2; n.Kids[middle].Name < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(n.Kids) && n.Kids[low].Name == name
}

// find returns the part of an open node that a path names, and its index. It may
// be nil, or not exist.
func (r *Run) find(n *Node, name string) (*Node, int) {
	if r.onSamples && !n.Computed && n.Form != Record && n.Form != Variant {
		return n.singleOut(name)
	}
	switch {
	case n.Form.hasNames():
		if i, found := n.search(name); found {
			return n.Kids[i], i
		}
	case n.Form == List:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Kids) {
			return n.Kids[i], i
		}
	case n.Form == Pairs:
		if i := slices.IndexFunc(n.Kids, func(kid *Node) bool { return n.key(kid, 0).KeyText() == name }); i >= 0 {
			return n.Kids[i], i
		}
	}
	return nil, -1
}

// field returns the part of an open node that has this name, or nil.
func (r *Run) field(n *Node, name string) *Node {
	if !n.Form.hasNames() {
		return nil
	}
	kid, _ := r.find(n, name)
	return kid
}

// put makes kid the part of n with its name, in place of any other.
func (n *Node) put(kid *Node) {
	i, found := n.search(kid.Name)
	if !found {
		addNode(&n.Kids, nil)
		copy(n.Kids[i+1:], n.Kids[i:])
	}
	n.Kids[i] = kid
}

// take detaches a part of n, and leaves one that does not exist in its place.
func (r *Run) take(n, kid *Node) {
	gone := r.newNode()
	gone.Name = kid.Name
	n.put(gone)
}

// datum returns n as a formula reads it.
func (r *Run) datum(n *Node) formula.Datum {
	switch m := n.read(); {
	case n == nil:
		return nil
	case m.failure != "":
		return &formula.Failed{Reason: m.failure, Old: n.Value}
	case !m.inferred.IsZero():
		return formula.Load(m.inferred)
	case !n.Dirty:
		return r.loadValue(n.Value)
	}
	keys, items := make([]string, n.count()), make([]formula.Datum, n.count())
	i := 0
	for _, kid := range n.Kids {
		if !kid.Exists() {
			continue
		}
		item := r.datum(kid)
		if n.Form == Pairs {
			key := cmp.Or(kid.read().Key, &Node{Value: n.key(kid, 0)})
			item = formula.Collect(nil, []formula.Datum{r.datum(key), item}, false)
		}
		keys[i], items[i] = kid.Name, item
		i++
	}
	return formula.Collect(keys, items, n.Form.hasNames())
}

func (r *Run) loadValue(v value.Value) formula.Datum {
	if v.Objects() == nil {
		return formula.Load(v)
	}
	return formula.LoadWith(v, r.linked)
}

// nodeWork is what making a node costs, as formulas count work.
const nodeWork = 8

// become gives n, which is blank, the result of a formula.
func (r *Run) become(n *Node, d formula.Datum) {
	if failed, ok := d.(*formula.Failed); ok {
		n.Value, n.mark().failure = failed.Old, failed.Reason
		return
	}
	if v, ok := formula.Plain(d); ok {
		n.Value = r.copyHomes(v)
		n.Computed = v.Objects() == nil && (v.Shape().Type != shape.Other || v.Kind() == shape.Uint64)
		return
	}
	keys, items, isMap := formula.Parts(d)
	if r.runner.Spend(nodeWork * len(items)); r.runner.Exhausted() {
		return
	}
	n.Form, n.Dirty, n.Computed = List, true, true
	if isMap {
		n.Form = Object
	}
	r.makeKids(n, len(items))
	for i, kid := range n.Kids {
		if isMap {
			kid.Name = keys[i]
		}
		r.become(kid, items[i])
	}
}
