package steps

import (
	"slices"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// link is one node on the way to a record that a step picked in a trace.
type link struct {
	path  paths.Pattern
	shape *shape.Shape // seen through optionals; nil if a step made the node
	// isReference is true if Go may hold it by a pointer: in an optional, as a variant or as a map.
	isReference bool
}

// route returns the way to s, innermost first.
func route(s *scope) []link {
	if s.parent == nil {
		return nil
	}
	outer, held := route(s.parent), s.node.Value.Shape()
	var path paths.Pattern
	if outer != nil {
		path = outer[0].path
	}
	isReference := held != nil && (held.Kind == shape.Optional || held.Kind == shape.Map || s.parent.node.Form == Variant)
	return slices.Insert(outer, 0, link{s.parent.node.PathTo(path, s.node), held.Content(), isReference})
}

// Overlap returns two different places, picked by the steps with these indexes, that
// may be one object in some save.
func (t *Trace) Overlap(first, second int) (a, b paths.Pattern, found bool) {
	for _, x := range t.routes[first] {
		for _, y := range t.routes[second] {
			if mayBeOne(x, y) {
				return x[0].path, y[0].path, true
			}
		}
	}
	return nil, nil, false
}

// mayBeOne goes outward along two routes for as long as they lie alike in their holders.
// They may be one if, on the way, one of them is held by a pointer.
func mayBeOne(x, y []link) bool {
	for i := range min(len(x), len(y)) {
		a, b := x[i], y[i]
		if a.shape == nil || a.shape != b.shape || slices.Equal(a.path, b.path) {
			return false
		}
		if a.isReference || b.isReference {
			return true
		}
		if a.path[len(a.path)-1] != b.path[len(b.path)-1] {
			return false
		}
	}
	return false
}
