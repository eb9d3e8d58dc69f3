package steps

import (
	"cmp"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Close packs n for the converter. What steps have changed or computed comes as
// an Input, which the run's Embedded explains.
func (r *Run) Close(n *Node) value.Value {
	if n.repack(); !n.Dirty && !n.Computed && n.Failure() == "" {
		return n.Value
	}
	// Opened records are written with their names, which about triples them.
	if room := 3 * n.Value.Size(); cap(r.buffer) < room {
		r.buffer = make([]byte, 0, room)
	}
	r.buffer = r.appendNode(r.buffer[:0], n)
	return value.Packed(shape.Input.Shape(), string(r.buffer))
}

// Shown returns what n holds as a value that could be saved. n may be nil.
func (r *Run) Shown(n *Node) value.Value {
	if n == nil {
		return value.Value{}
	}
	if object := r.target(n); object.Dirty || r.storage(n) != nil {
		n = object
	}
	if n.repack(); !n.Dirty {
		return n.Value
	}
	if inferred := n.read().inferred; !inferred.IsZero() {
		return inferred
	}
	return convert.Storable(r.Embedded.Plain(value.Packed(shape.Input.Shape(), string(r.appendKids(nil, n)))))
}

//go:noinline
func (n *Node) count() (count int) {
	for _, kid := range n.Kids {
		if kid.Exists() {
			count++
		}
	}
	return count
}

// appendHead appends the start of a map or a list.
//
//go:noinline
func appendHead(b []byte, isMap bool, count int) []byte {
	if isMap {
		return pack.AppendMap(b, count)
	}
	return pack.AppendList(b, count)
}

// repack closes a list or a map of text keys that has only lost elements or
// renamed keys, so that it keeps its shape.
func (n *Node) repack() {
	if !n.Dirty {
		return
	}
	s := n.contentShape()
	if s == nil || s.Kind != shape.List && (s.Kind != shape.Map || s.Key != shape.String.Shape()) || n.read().Origin != nil {
		return
	}
	if s.Kind == shape.Map && s.Elem.Kind == shape.Any && n.count() == 0 {
		return // an imported object, which is hollow as an emptied record is
	}
	var table *value.Objects
	for _, kid := range n.Kids {
		table = cmp.Or(table, kid.Value.Objects())
		if kid.Exists() && (kid.Dirty || kid.Failure() != "" || kid.Value.Shape() != s.Elem || kid.Computed && s.Type == shape.Other) {
			return
		}
	}
	var b []byte
	goType := n.Value.GoType()
	if goType != "" {
		b = value.AppendGoType(b, goType)
	}
	b = appendHead(b, s.Kind == shape.Map, n.count())
	for _, kid := range n.Kids {
		if !kid.Exists() {
			continue
		}
		if s.Kind == shape.Map {
			b = pack.AppendText(b, kid.Name)
		}
		b = kid.Value.Append(b)
	}
	if goType != "" {
		table, s = nil, shape.Any.Shape()
	}
	n.Value, n.Dirty = table.Packed(s, string(b)), false
}

func (r *Run) appendNode(b []byte, n *Node) []byte {
	switch {
	case n.marks != nil && n.marks.failure != "":
		return r.Embedded.Append(b, r.Shown(n), n.marks.failure)
	case !n.Dirty && !n.Computed:
		return r.Embedded.Append(b, n.Value, "")
	}
	var was *shape.Shape
	if r.FormerShape != nil {
		was = r.FormerShape(n)
	}
	if goType := n.goType(); goType != "" || was != nil {
		b = r.Embedded.AppendMark(b, goType, was)
	}
	if n.Dirty {
		return r.appendKids(b, n)
	}
	return n.Value.Append(b)
}

// FormerShape returns the shape that n had before steps changed it, or nil if it had none.
func FormerShape(n *Node) *shape.Shape {
	switch {
	case n.Computed:
		return n.read().storedShape
	case n.Value.IsZero(): // A move has made it.
		return shape.EmptyRecord()
	}
	return n.Value.Shape()
}

// goType returns the Go type that n is to keep if it stays an any, or "". n may be nil.
func (n *Node) goType() string {
	if n == nil {
		return ""
	}
	return cmp.Or(n.read().goType, n.Value.GoType())
}

// isPacked reports whether n goes to the converter. An empty Unknown does not, since it
// would become an entry if its record is now declared as a map.
//
//go:noinline
func (n *Node) isPacked() bool {
	isEmptyUnknown := n.Value.Objects() == nil && n.Failure() == "" && kept.IsEmpty(n.Value)
	return n.Exists() && !isEmptyUnknown
}

func (r *Run) appendKids(b []byte, n *Node) []byte {
	count := 0
	for _, kid := range n.Kids {
		if kid.isPacked() {
			count++
		}
	}
	if n.Form == Variant && count == 0 {
		return append(b, pack.Nil)
	}
	b = appendHead(b, n.Form.hasNames(), count)
	for _, kid := range n.Kids {
		switch {
		case !kid.isPacked():
			continue
		case n.Form.hasNames():
			b = pack.AppendText(b, kid.Name)
		case n.Form == Pairs && kid.read().Key != nil:
			b = r.appendNode(appendHead(b, false, 2), kid.read().Key)
		case n.Form == Pairs:
			b = r.Embedded.Append(appendHead(b, false, 2), n.key(kid, 0), "")
		}
		b = r.appendNode(b, kid)
	}
	return b
}
