package steps

import (
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// scope is a node that a step works on, and the way to it. It is what the
// step's formulas see.
type scope struct {
	run *Run
	// place is the field or element. node has its parts: it is the object that place links
	// to, or else place itself.
	place, node *Node
	parent      *scope // nil for the save itself
	// anchor saves going up a long chain. It is the scope of the variable or, if isFar, the
	// last one whose path is short enough to show.
	anchor  *scope
	index   int32  // among the parent's Kids
	pattern uint16 // which of the step's picked it; past 65,535 only the grouping of changes suffers
	depth   uint8  // up to paths.MaxShown
	flags   uint8
}

// The flags of a scope.
const (
	isFar  = 1 << iota // it is so far down a chain of objects that its path is cut short
	isLike             // a like picked it
)

//go:noinline
func addScope(list *[]*scope, s *scope) { *list = append(*list, s) }

func (s *scope) child(kid *Node, index int) *scope {
	c := &s.run.scopes.take(1)[0]
	*c = scope{s.run, kid, kid, s, s.anchor, int32(index), s.pattern, min(s.depth+1, paths.MaxShown), s.flags & isFar}
	if s.parent == nil {
		c.anchor = c
	}
	if kid.Value.Objects() != nil {
		c.node = s.run.target(kid)
		if s.depth == paths.MaxShown && c.flags&isFar == 0 {
			c.anchor, c.flags = s, isFar
		}
	}
	return c
}

// key returns what a path calls the kid of n at that index.
func (n *Node) key(kid *Node, index int) value.Value {
	s := n.contentShape()
	switch {
	case n.Form == List:
		return value.Int(int64(index))
	case n.Form == Pairs && kid.read().Origin != nil:
		return value.Packed(s.Key, s.Key.Default())
	case n.Form == Pairs:
		return n.Value.Objects().Packed(s.Key, kid.Name)
	case n.Form == Object && s != nil && s.Key.Kind != shape.String:
		if key, ok := convert.Scalar(s.Key, value.String(kid.Name)); ok {
			return key
		}
	}
	return value.String(kid.Name)
}

// segment returns the step from n to its kid at that index.
func (n *Node) segment(kid *Node, index int) paths.Segment {
	switch {
	case index == inKeyIndex:
		return paths.Segment{Kind: paths.Key}
	case n.Form == Record, n.Form == Variant:
		return paths.Segment{Name: kid.Name}
	case kid.read().Each:
		return paths.Segment{Kind: paths.Each}
	case n.Form == Object, n.Form == List && kid.Name != "":
		return paths.Segment{Kind: paths.Item, Name: kid.Name}
	}
	return paths.Segment{Kind: paths.Item, Name: n.key(kid, index).KeyText()}
}

// path returns the way to s. In a trace it may have [] for the element that stands for all.
func (s *scope) path() paths.Path {
	if s.flags&isFar != 0 {
		return joinPaths(s.anchor.path(), paths.Path{{Kind: paths.Deep}})
	}
	depth := 0
	for at := s; at.parent != nil; at = at.parent {
		depth++
	}
	path := make(paths.Path, depth)
	for ; s.parent != nil; s = s.parent {
		depth--
		path[depth] = s.parent.node.segment(s.place, int(s.index))
	}
	return path
}

// variable returns the name of the variable that s is in, or "".
func (s *scope) variable() string {
	if s.parent == nil {
		return ""
	}
	return s.anchor.anchor.place.Name
}

// touch notes that the node's Kids have changed. What links to an object need not know.
//
//go:noinline
func (s *scope) touch() {
	for ; s != nil && (!s.node.Dirty || s.node.marks != nil); s = s.parent {
		if s.node.Dirty = true; s.node.marks != nil {
			s.node.marks.inferred = value.Value{}
		}
		if s.node != s.place {
			return
		}
	}
}

// holder returns the node whose fields a formula reads, or nil.
func (s *scope) holder(where formula.Where) *Node {
	switch where {
	case formula.Root:
		return s.run.root
	case formula.Parent:
		// Lists, maps and unions are passed over, but JSON has only objects for records.
		for at := s; at.parent != nil; at = at.parent {
			n := at.parent.node
			if n.Form == Record || n.Form == Object && isDynamic(n) && at != s {
				return n
			}
		}
		return nil
	}
	return s.node
}

// isDynamic reports whether n is from JSON or a formula, and so has no shape to
// say whether it is a record or a map.
func isDynamic(n *Node) bool { return n.Computed || n.Value.Kind() == shape.Any }

// input returns the node that a formula names, which may be nil.
func (s *scope) input(where formula.Where, name string) *Node {
	if holder := s.holder(where); s.run.open(holder) {
		return s.run.field(holder, name)
	}
	return nil
}

// Field implements formula.Scope.
func (s *scope) Field(where formula.Where, name string) formula.Datum {
	n := s.input(where, name)
	if where == formula.Own && s.parent != nil {
		return s.run.load(n)
	}
	return s.run.loadOnce(n)
}

// loadOnce is load for a table or an object, which many elements may read.
func (r *Run) loadOnce(n *Node) formula.Datum {
	d, ok := r.loaded[n]
	if !ok {
		d = r.load(n)
		r.loaded[n] = d
	}
	return d
}

func (r *Run) load(n *Node) formula.Datum {
	d := r.datum(n)
	r.runner.Spend(formula.Size(d))
	return d
}

// Element implements formula.Scope.
func (s *scope) Element() formula.Datum { return s.run.load(s.place) }

// Key implements formula.Scope.
func (s *scope) Key(level int) formula.Datum { return s.run.loadValue(s.key(level)) }

func (s *scope) key(level int) value.Value {
	for ; s.parent != nil; s = s.parent {
		holder := s.parent.node
		if holder.Form == Record || holder.Form == Variant {
			continue
		}
		if level--; level < 0 && s.run.onSamples && s.node.read().Each {
			return s.run.sampleKey(holder)
		} else if level < 0 {
			return holder.key(s.place, int(s.index))
		}
	}
	return value.Value{}
}
