package savetest

import (
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// sharing is what the pointers of a generated save may do.
type sharing int

const (
	unshared sharing = iota // each has an object of its own
	shared                  // several may lead to one object, or to an element of a list
	cyclic                  // and one may lead back to an object that holds it
)

// draft is the objects of a save that is being generated. Every record that a pointer
// could lead to is one, and [value.Link] keeps only those that are reached twice.
type draft struct {
	sharing sharing
	objects []value.Object
	targets map[*shape.Shape][]int // by their declared shape, which tells Go types apart
}

// canShare reports whether a value is a record that may be one of those objects.
func (g *generator) canShare(at spot, s *shape.Shape) bool {
	inKey := slices.Contains(at.pattern, paths.Segment{Kind: paths.Key})
	return g.sharing != unshared && s.Kind == shape.Record && len(s.Members) > 0 && !inKey
}

// pointer returns an optional that leads to an object, which may be one that exists.
func (g *generator) pointer(at spot, optional *shape.Shape) value.Value {
	var n int
	if targets := g.targets[optional.Elem]; targets != nil && g.IntN(2) == 0 {
		n = pick(g, targets...)
	} else {
		n = g.object(at, optional.Elem)
	}
	return value.Packed(optional.Stored, string(pack.AppendLink(nil, pack.Pointer, n)))
}

// home returns an element of a list that is an object, so that a pointer may lead to it.
func (g *generator) home(at spot, s *shape.Shape) value.Value {
	return value.Packed(s.Stored, string(pack.AppendLink(nil, pack.Home, g.object(at, s))))
}

// object draws a record, and returns its number. If it can be a target while it is
// still being drawn, then something inside it may point back to it.
func (g *generator) object(at spot, s *shape.Shape) int {
	n := len(g.objects)
	g.objects = append(g.objects, value.Object{Shape: s.Stored})
	if g.sharing == cyclic {
		g.targets[s] = append(g.targets[s], n)
	}
	data := g.draw(at, s, value.Value{}).Packed()
	g.objects[n].Data = data
	if g.sharing != cyclic {
		g.targets[s] = append(g.targets[s], n)
	}
	return n
}

// link replaces the variables, whose bytes lead into the draft, with the finished graph.
func (d *draft) link(vars []snapshot.Variable) error {
	if d.objects == nil {
		return nil
	}
	roots := make([]value.Object, len(vars))
	for i, v := range vars {
		roots[i] = value.Object{Shape: value.Value(v.Value).Shape(), Data: value.Value(v.Value).Packed()}
	}
	values, err := value.Link(roots, d.objects)
	for i, v := range values {
		vars[i].Value = coerce.Value(v)
	}
	return err
}

func hasPointers(root place) bool {
	return slices.ContainsFunc(root.all(), func(p place) bool {
		return slices.ContainsFunc(p.shape.Parts(), func(s *shape.Shape) bool { return s.Kind == shape.Optional && s.Elem.Kind == shape.Record })
	})
}

// sharingsOf returns the kinds of graph to generate for a release. One that was
// recorded without its Go types saved each pointer as a copy. A Go step that follows
// pointers may never return from a cycle, which the game may well not have.
func (s *suite) sharingsOf(r *release) []sharing {
	if r.types == nil || !hasPointers(r.root) {
		return nil
	}
	if slices.ContainsFunc(s.decls.Steps(), func(step decl.Step) bool {
		return step.Func != nil && step.Version > r.version && hasPointers(place{shape: shape.Ref(step.Func.Takes).Shape()})
	}) {
		return []sharing{shared}
	}
	return []sharing{shared, cyclic}
}

func variablesOf(snap snapshot.Snapshot) (vars []value.Variable) {
	for name, v := range snap.All() {
		vars = append(vars, value.Variable{Name: name, Value: value.Value(v)})
	}
	return vars
}

func sharesObjects(snap snapshot.Snapshot) bool {
	return slices.ContainsFunc(variablesOf(snap), func(v value.Variable) bool { return v.Value.Objects() != nil })
}
