package steps

import (
	"math/bits"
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
	case n.Form == Pairs && kid.read().Origin != "":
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

func (s *scope) path() string {
	switch {
	case s.parent == nil:
		return ""
	case s.run.trace != nil:
		return s.parent.node.PathTo(s.parent.path(), s.node)
	}
	return value.PathToItem(s.parent.path(), s.parent.node.key(s.node, int(s.index)))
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

// picker finds what one pattern names. It keeps its place in the pattern as a
// set of bits, so that it meets each node once however many ** there are.
type picker struct {
	pattern paths.Pattern
	step    int32
	picked  []*scope
	matched bool
}

func (p *picker) walk(s *scope, at uint64) {
	n, r, end := s.node, s.run, uint64(1)<<len(p.pattern)
	deep := uint64(0)
	for i, segment := range p.pattern {
		if at&(1<<i) != 0 && segment.Kind == paths.Deep {
			at, deep = at|2<<i, deep|1<<i
		}
	}
	if r.trace != nil && deep != 0 && r.trace.repeats(s) {
		return
	}
	// A pattern that ends in ** picks records alone, or it would rename maps' keys.
	endsDeep := p.pattern[len(p.pattern)-1].Kind == paths.Deep
	if at&end != 0 && (!endsDeep || isRecord(n)) {
		if p.matched = true; n.picked != p.step {
			n.picked, p.picked = p.step, append(p.picked, s)
		}
	}
	if at &^= end; at == 0 || (endsDeep || at&(end>>1) == 0) && holdsScalars(n) || !r.open(n) {
		return
	}
	if r.runner.Spend(1); r.runner.Exhausted() {
		return
	}
	if i := bits.TrailingZeros64(at); at == 1<<i && p.pattern[i].Kind == paths.One {
		if kid, index := r.find(n, p.pattern[i].Name); kid.Exists() {
			p.walk(s.child(kid, index), at<<1)
		}
		return
	}
	r.runner.Spend(len(n.Kids))
	for index, kid := range n.Kids {
		if next := deep | p.advance(at, n, kid, index); next != 0 && kid.Exists() && (next&end != 0 || kid.Dirty || !kid.Value.Kind().IsScalar()) {
			p.walk(s.child(kid, index), next)
		}
	}
}

// advance returns the places in the pattern that going into kid leads to.
func (p *picker) advance(at uint64, n, kid *Node, index int) (next uint64) {
	for i, segment := range p.pattern {
		switch {
		case at&(1<<i) == 0:
		case segment.Kind == paths.Each && n.Form != Record && n.Form != Variant,
			segment.Kind == paths.One && n.key(kid, index).KeyText() == segment.Name:
			next |= 2 << i
		}
	}
	return next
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
	r.patterns = r.patterns[:0]
	for i, pattern := range patterns {
		p := picker{pattern: pattern, step: int32(r.index + 1), picked: scopes}
		p.walk(&scope{run: r, node: r.root, pattern: int32(i)}, 1)
		scopes, r.patterns = p.picked, append(r.patterns, pattern.String())
		if r.trace != nil {
			r.trace.matched(r, pattern, p.matched)
		}
	}
	return slices.Clip(scopes)
}
