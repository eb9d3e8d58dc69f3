package steps

import (
	"cmp"
	"slices"

	"github.com/carryover-go/carryover/internal/convert"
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
	r.buffer = r.appendNode(slices.Grow(r.buffer[:0], 3*n.Value.Size()), n)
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

func (n *Node) count() (count int) {
	for _, kid := range n.Kids {
		if kid.Exists() {
			count++
		}
	}
	return count
}

// repack closes a list or a map of text keys that has only lost elements or
// renamed keys, so that it keeps its shape.
func (n *Node) repack() {
	s := n.content().Shape()
	if !n.Dirty || s == nil || s.Kind != shape.List && (s.Kind != shape.Map || s.Key != shape.String.Shape()) || n.read().Origin != nil {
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
	b := pack.AppendList(nil, n.count())
	if s.Kind == shape.Map {
		b = pack.AppendMap(nil, n.count())
	}
	for _, kid := range n.Kids {
		if !kid.Exists() {
			continue
		}
		if s.Kind == shape.Map {
			b = pack.AppendText(b, kid.Name)
		}
		b = kid.Value.Append(b)
	}
	if goType := n.Value.GoType(); goType != "" {
		n.Value, n.Dirty = value.Packed(shape.Any.Shape(), string(append(value.AppendGoType(nil, goType), b...))), false
		return
	}
	n.Value, n.Dirty = table.Packed(s, string(b)), false
}

func (r *Run) appendNode(b []byte, n *Node) []byte {
	switch {
	case n.marks != nil && n.marks.failure != "":
		return r.Embedded.Append(b, r.Shown(n), n.marks.failure)
	case !n.Dirty && !n.Computed:
		return r.Embedded.Append(b, n.Value, "")
	case n.goType() != "":
		b = r.Embedded.AppendGoType(b, n.goType())
	}
	if n.Dirty {
		return r.appendKids(b, n)
	}
	return n.Value.Append(b)
}

// goType returns the Go type that n is to keep if it stays an any, or "". n may be nil.
func (n *Node) goType() string {
	if n == nil {
		return ""
	}
	return cmp.Or(n.read().goType, n.Value.GoType())
}

func (r *Run) appendKids(b []byte, n *Node) []byte {
	switch count := n.count(); {
	case n.Form == Variant && count == 0:
		return append(b, pack.Nil)
	case n.Form.hasNames():
		b = pack.AppendMap(b, count)
	default:
		b = pack.AppendList(b, count)
	}
	for _, kid := range n.Kids {
		switch {
		case !kid.Exists():
			continue
		case n.Form.hasNames():
			b = pack.AppendText(b, kid.Name)
		case n.Form == Pairs && kid.read().Key != nil:
			b = r.appendNode(pack.AppendList(b, 2), kid.read().Key)
		case n.Form == Pairs:
			b = r.Embedded.Append(pack.AppendList(b, 2), n.key(kid, 0), "")
		}
		b = r.appendNode(b, kid)
	}
	return b
}
