package steps

import (
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// A like(P) picks every value that has the stored shape of the places that P picks. One save
// may have no such place, as when P is in an empty list, so a run on samples finds the shape.

// resolveLikes sets r.Likes for the steps above a version.
func (r *Run) resolveLikes(steps []decl.Step, above int) error {
	for len(steps) > 0 && !hasLike(&steps[len(steps)-1], above) {
		steps = steps[:len(steps)-1]
	}
	if len(steps) == 0 {
		return nil
	}
	samples := newRun(r.names)
	r.Likes = samples.Likes
	return samples.runOnSamples(steps, above, true, func(name string) *shape.Shape { return r.field(r.root, name).Value.Shape() })
}

func hasLike(step *decl.Step, above int) bool {
	if step.Version <= above {
		return false
	}
	patterns, _ := paths.ParsePatterns(step.In) // the declarations have been checked
	return slices.ContainsFunc(patterns, func(p paths.Pattern) bool { return p[0].Kind == paths.Like })
}

// storedShape is the shape by which a like knows n, seen through optionals. It is nil for
// what a formula has built.
//
//go:noinline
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
func (r *Run) pickLike(like string, root *scope) []*scope {
	read := Read{Step: r.index, Name: like}
	shapes := r.Likes[read]
	if r.onSamples || r.withKeptShapes != nil {
		for _, s := range r.pickExamples(like, root) {
			if of := s.node.storedShape(); of != nil && !slices.Contains(shapes, of) {
				addShape(&shapes, of)
				r.Likes[read] = shapes
			}
		}
	}
	if slices.Contains(shapes, shape.Any.Shape()) {
		return r.pickExamples(like, root) // imported JSON has no shapes to tell what else is like it
	}
	if r.withKeptShapes != nil {
		shapes = r.withKeptShapes(shapes)
	}
	f := finder{shapes: shapes, mayHold: map[*shape.Shape]bool{}, entered: map[*Node]bool{}}
	addScope(&f.queue, root)
	for i := 0; i < len(f.queue) && !r.runner.Exhausted(); i++ {
		f.search(f.queue[i])
	}
	return f.found
}

// pickExamples returns the scopes that the pattern inside a like picks.
func (r *Run) pickExamples(like string, root *scope) []*scope {
	patterns, _ := paths.ParsePatterns(like) // the declarations have been checked
	r.picks++
	p := picker{pattern: patterns[0], step: r.picks}
	p.run(root)
	return p.picked
}

//go:noinline
func addShape(list *[]*shape.Shape, s *shape.Shape) { *list = append(*list, s) }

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
	if r.onSamples && s.repeats() {
		return
	}
	if slices.Contains(f.shapes, of) {
		addScope(&f.found, s)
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
		addScope(&r.keyed, s)
	}
	for index, kid := range n.Kids {
		if !kid.Exists() {
			continue
		}
		if held := kid.storedShape(); kid.Dirty || held != nil && f.leadsToShapes(held) {
			addScope(&f.queue, s.child(kid, index))
		}
		if hasKeys && n.Form == Pairs {
			addScope(&f.queue, s.child(r.keyNode(n, kid), inKeyIndex))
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
				addShape(&queue, part)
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
	case r.onSamples:
		m.Key = r.sampleNode(entry.Name, n.storedShape().Key, n.read().Origin, paths.Key)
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
		if r.notes != nil {
			r.notes.renameValue(n, of)
		}
		old := n.Value.Content()
		// It may also be empty, or a formula may have made it something else.
		if r.onSamples || !hasNamedValues(old.Shape()) {
			continue
		}
		from := old.ScalarText()
		for i := range r.step.Rename {
			rename := &r.step.Rename[i]
			if rename.From != from {
				continue
			}
			to := value.String(rename.To)
			if c := r.reportAt(s, change.Renamed, nil, from, false); c != nil {
				c.From, c.Old, c.New, c.Reason = from, old, to, r.label+": was "+from
			}
			n.Value, n.Computed, n.mark().storedShape = to, true, of
			s.parent.touch()
		}
	}
}
