package steps

import (
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A like(P) picks every value that has the stored shape of the places that P picks. One save
// may have no such place, as when P is in an empty list, so a trace finds the shape.

// resolveLikes sets r.Likes for the steps above the snapshot's version.
func (r *Run) resolveLikes(snap snapshot.Snapshot, steps []decl.Step) error {
	last := -1
	for i, step := range steps {
		if step.Version > snap.Version() && strings.Contains(step.In, "like") {
			last = i
		}
	}
	if last < 0 {
		return nil
	}
	shapeOf := func(name string) *shape.Shape {
		v, _ := snap.Get(name)
		return value.Value(v).Shape()
	}
	variables := func() (all []decl.Variable) {
		for name := range snap.All() {
			all = append(all, decl.Variable{Name: name})
		}
		return all
	}
	t := NewTrace(steps[:last+1], snap.Version(), FirstLook, shapeOf, variables)
	r.Likes = t.Likes
	return t.Err
}

// storedShape is the shape by which a like knows n, seen through optionals. It is nil for
// what a formula has built.
func (n *Node) storedShape() *shape.Shape {
	if s := n.read().storedShape; s != nil || n.Computed {
		return s
	}
	return n.Value.Shape().Content()
}

// hasNamedValues reports whether Rename changes a value of shape s, and not its fields.
func hasNamedValues(s *shape.Shape) bool {
	return s != nil && (s.Kind == shape.Enum || s.Kind == shape.String && s.Via != shape.JSON)
}

// pickLike returns the scopes that like(…) picks. The step's keyed gets the maps whose keys it picks.
func (r *Run) pickLike(like paths.Segment, root *scope) []*scope {
	patterns, _ := paths.ParsePatterns(like.Name) // the declarations have been checked
	read := Read{Step: r.index, Name: like.Name}
	samples := func() []*scope {
		r.picks++
		p := picker{pattern: patterns[0], step: r.picks}
		p.run(root)
		return p.picked
	}
	if r.trace != nil {
		for _, s := range samples() {
			if of := s.node.storedShape(); of != nil && !slices.Contains(r.Likes[read], of) {
				r.Likes[read] = append(r.Likes[read], of)
			}
		}
	}
	if slices.Contains(r.Likes[read], shape.Any.Shape()) {
		return samples() // imported JSON has no shapes to tell what else is like it
	}
	f := finder{shapes: r.Likes[read], mayHold: map[*shape.Shape]bool{}, entered: map[*Node]bool{}, queue: []*scope{root}}
	for ; len(f.queue) > 0 && !r.runner.Exhausted(); f.queue = f.queue[1:] {
		f.search(f.queue[0])
	}
	return f.found
}

// finder searches a save for the values of some shapes, breadth first.
type finder struct {
	shapes  []*shape.Shape
	mayHold map[*shape.Shape]bool
	entered map[*Node]bool
	queue   []*scope
	found   []*scope
}

func (f *finder) search(s *scope) {
	n, r := s.node, s.run
	of := n.storedShape()
	if r.trace != nil && r.trace.repeats(s) {
		return
	}
	if slices.Contains(f.shapes, of) {
		f.found = append(f.found, s)
	}
	if !n.Dirty && (of == nil || !slices.ContainsFunc(of.Parts(), f.leadsToShapes)) || f.entered[n] || !r.open(n) {
		return
	}
	if n != s.place {
		f.entered[n] = true
	}
	r.runner.Spend(len(n.Kids))
	hasKeys := of != nil && of.Kind == shape.Map && f.leadsToShapes(of.Key)
	if hasKeys && n.Form == Object && hasNamedValues(of.Key) {
		r.keyed = append(r.keyed, s)
	}
	for index, kid := range n.Kids {
		if !kid.Exists() {
			continue
		}
		if held := kid.storedShape(); kid.Dirty || held != nil && f.leadsToShapes(held) {
			f.queue = append(f.queue, s.child(kid, index))
		}
		if hasKeys && n.Form == Pairs {
			f.queue = append(f.queue, s.child(r.keyNode(n, kid), inKeyIndex))
		}
	}
}

// leadsToShapes reports whether a value of shape s can be, or hold, one that is looked for.
func (f *finder) leadsToShapes(s *shape.Shape) bool {
	leads, known := f.mayHold[s]
	if known {
		return leads
	}
	seen := map[*shape.Shape]bool{s: true}
	for queue := []*shape.Shape{s}; len(queue) > 0 && !leads; queue = queue[1:] {
		leads = slices.Contains(f.shapes, queue[0])
		for _, part := range queue[0].Parts() {
			if !seen[part] {
				seen[part] = true
				queue = append(queue, part)
			}
		}
	}
	f.mayHold[s] = leads
	return leads
}

// keyNode returns the key of an entry of n as a node, so that a step can change it.
func (r *Run) keyNode(n, entry *Node) *Node {
	m := entry.mark()
	switch {
	case m.Key != nil:
	case r.trace != nil:
		m.Key = r.trace.node(entry.Name, n.storedShape().Key, n.read().Origin.With(paths.Segment{Kind: paths.Key}))
	default:
		m.Key = &Node{Name: entry.Name, Value: n.key(entry, 0)}
	}
	return m.Key
}

// renameValues applies Rename to the enum members, ids and texts that a like has picked.
func (r *Run) renameValues(scopes []*scope) {
	for _, s := range scopes {
		n, of := s.node, s.node.storedShape()
		if s.flags&isLike == 0 || !hasNamedValues(of) || len(r.step.Rename) == 0 || n.Failure() != "" || r.isDone(s) {
			continue
		}
		if r.trace != nil {
			r.trace.renameValue(r, n, of)
			continue
		}
		old := n.content()
		if !hasNamedValues(old.Shape()) {
			continue // it is empty, or a formula has made it something else
		}
		i := slices.IndexFunc(r.step.Rename, func(rename decl.Rename) bool { return rename.From == old.ScalarText() })
		if i < 0 {
			continue
		}
		from, to := r.step.Rename[i].From, value.String(r.step.Rename[i].To)
		if c := r.reportAt(s, change.Renamed, nil, from, false); c != nil {
			c.From, c.Old, c.New, c.Reason = from, old, to, r.label+": was "+from
		}
		n.Value, n.Computed, n.mark().storedShape = to, true, of
		s.parent.touch()
	}
}

// renameValue notes the members that no value of n has any more, and the names that it may now have.
func (t *Trace) renameValue(r *Run, n *Node, of *shape.Shape) {
	t.Records[r.index]++
	m := n.mark()
	before := slices.Clone(m.RenamedTo)
	for _, rename := range r.step.Rename {
		if of.Kind == shape.String || of.Find(rename.From) >= 0 || slices.Contains(before, rename.From) {
			t.read(r, Read{r.index, true, rename.From}, n)
			m.Excluded = append(m.Excluded, rename.From)
			m.RenamedTo = slices.DeleteFunc(m.RenamedTo, func(name string) bool { return name == rename.From })
		}
	}
	for _, rename := range r.step.Rename {
		if slices.Contains(m.Excluded, rename.From) {
			m.RenamedTo = append(m.RenamedTo, rename.To)
		}
	}
	for _, member := range of.Members {
		t.Fields[r.index] = append(t.Fields[r.index], member.Name)
	}
}
