package steps

import (
	"slices"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// scope is a node that a step works on, and the way to it. It is what the
// step's formulas see.
type scope struct {
	run     *Run
	node    *Node
	parent  *scope // nil for the save itself
	index   int32  // among the parent's Kids
	pattern int32  // which of the step's picked it
}

func (s *scope) child(kid *Node, index int) *scope {
	c := &s.run.scopes.take(1)[0]
	*c = scope{s.run, kid, s, int32(index), s.pattern}
	return c
}

// key returns what a path calls the kid of n at that index.
func (n *Node) key(kid *Node, index int) value.Value {
	s := n.content().Shape()
	switch {
	case n.Form == List:
		return value.Int(int64(index))
	case n.Form == Pairs && kid.read().Origin != nil:
		return value.Packed(s.Key, s.Key.Default())
	case n.Form == Pairs:
		return value.Packed(s.Key, kid.Name)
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
func (s *scope) path() (path paths.Path) {
	for ; s.parent != nil; s = s.parent {
		path = append(path, s.parent.node.segment(s.node, int(s.index)))
	}
	slices.Reverse(path)
	return path
}

// variable returns the name of the variable that s is in, or "".
func (s *scope) variable() string {
	for s.parent != nil && s.parent.parent != nil {
		s = s.parent
	}
	return s.node.Name
}

// touch notes that the node's Kids have changed.
func (s *scope) touch() {
	for ; s != nil && (!s.node.Dirty || s.node.marks != nil); s = s.parent {
		if s.node.Dirty = true; s.node.marks != nil {
			s.node.marks.inferred = value.Value{}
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
	// Many elements may read the same table.
	d, ok := s.run.loaded[n]
	if !ok {
		d = s.run.load(n)
		s.run.loaded[n] = d
	}
	return d
}

func (r *Run) load(n *Node) formula.Datum {
	d := datum(n)
	r.runner.Spend(formula.Size(d))
	return d
}

// Element implements formula.Scope.
func (s *scope) Element() formula.Datum { return s.run.load(s.node) }

// Key implements formula.Scope.
func (s *scope) Key(level int) formula.Datum { return formula.Load(s.key(level)) }

func (s *scope) key(level int) value.Value {
	for ; s.parent != nil; s = s.parent {
		holder := s.parent.node
		if holder.Form == Record || holder.Form == Variant {
			continue
		}
		if level--; level < 0 && s.run.trace != nil && s.node.read().Each {
			return s.run.trace.sampleKey(holder)
		} else if level < 0 {
			return holder.key(s.node, int(s.index))
		}
	}
	return value.Value{}
}

// picker finds what one pattern names. It meets each node once, however many **
// the pattern has.
type picker struct {
	pattern paths.Pattern
	step    int32
	picked  []*scope
	matched bool
}

func (p *picker) walk(s *scope, at paths.Progress) {
	n, r := s.node, s.run
	if r.trace != nil && p.pattern.IsDeep(at) && r.trace.repeats(s) {
		return
	}
	// A pattern that ends in ** picks records alone, or it would rename maps' keys.
	endsDeep := p.pattern[len(p.pattern)-1].Kind == paths.Deep
	if p.pattern.Picks(at) && (!endsDeep || isRecord(n)) {
		p.matched = true
		if n.picked != p.step {
			n.picked = p.step
			p.picked = append(p.picked, s)
		}
	}
	if p.pattern.IsDone(at) || (endsDeep || !p.pattern.IsAtLast(at)) && holdsScalars(n) || !r.open(n) {
		return
	}
	r.runner.Spend(1)
	if r.runner.Exhausted() {
		return
	}
	if name, ok := p.pattern.OnlyName(at); ok {
		if kid, index := r.find(n, name); kid.Exists() {
			p.walk(s.child(kid, index), p.pattern.Advance(at, paths.Segment{Name: name}))
		}
		return
	}
	r.runner.Spend(len(n.Kids))
	into, wantsName := paths.Segment{Kind: paths.Each}, p.pattern.WantsName(at)
	for index, kid := range n.Kids {
		if wantsName || n.Form == Record || n.Form == Variant {
			into = n.segment(kid, index)
		}
		next := p.pattern.Advance(at, into)
		if next != 0 && kid.Exists() && (p.pattern.Picks(next) || kid.Dirty || !kid.Value.Kind().IsScalar()) {
			p.walk(s.child(kid, index), next)
		}
	}
}

func isRecord(n *Node) bool {
	form := n.Form
	if form == Closed {
		form = formOf(n.content().Shape())
	}
	return form == Record || form == Object && isDynamic(n)
}

func holdsScalars(n *Node) bool {
	s := n.content().Shape()
	return !n.Dirty && s != nil && s.Elem != nil && s.Elem.Kind.IsScalar()
}

// pick returns the scopes of a step, each once.
func (r *Run) pick() (scopes []*scope) {
	if r.step.In == "" {
		return []*scope{{run: r, node: r.root}}
	}
	patterns, _ := paths.ParsePatterns(r.step.In) // the declarations have been checked
	r.patterns = patterns
	for i, pattern := range patterns {
		p := picker{pattern: pattern, step: int32(r.index + 1), picked: scopes}
		p.walk(&scope{run: r, node: r.root, pattern: int32(i)}, pattern.Start())
		scopes = p.picked
		if r.trace != nil {
			r.trace.matched(r, pattern, p.matched)
		}
	}
	return slices.Clip(scopes)
}
