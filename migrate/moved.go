package migrate

import (
	"slices"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// moveDepth is how far into a record that is gone, or new, a moved field is sought.
const moveDepth = 3

// home is a field that an update adds, to which one that is gone may have moved.
type home struct {
	path  paths.Pattern
	taken bool
}

// homes has those fields by the ways to know them.
type homes map[homeKey][]*home

type homeKey struct{ within, name, shape string }

// splitAtElement returns the innermost element that a path is in, and the rest of
// the path. A move cannot leave that element.
func splitAtElement(path paths.Pattern) (within, rest paths.Pattern) {
	start := len(path)
	for start > 0 && path[start-1].Kind == paths.One {
		start--
	}
	return path[:start], path[start:]
}

// keysOf returns the ways to know a field: by all of its names, as "stats.gold" is
// Stats.Gold, and by its last.
func keysOf(path paths.Pattern, s *shape.Shape) []homeKey {
	within, rest := splitAtElement(path)
	kind := s.Content().Stored.String()
	return []homeKey{
		{within.String(), "all " + string(letters(rest.String())), kind},
		{within.String(), string(letters(path[len(path)-1].Name)), kind},
	}
}

// keyOfFamily is the same for all the fields that could hold one value.
func keyOfFamily(path paths.Pattern, s *shape.Shape) homeKey {
	within, _ := splitAtElement(path)
	return homeKey{within: within.String(), shape: "any " + family(s.Content()).String()}
}

// eachField calls visit for a place and, unless that returns false, for its fields.
func eachField(path paths.Pattern, s *shape.Shape, depth int, visit func(paths.Pattern, *shape.Shape) bool) {
	if s == nil || !visit(path, s) || s.Content().Kind != shape.Record || depth == 0 {
		return
	}
	for _, m := range s.Content().Members {
		eachField(path.Field(m.Name), m.Shape, depth-1, visit)
	}
}

func newHomes(added []*group) homes {
	h := homes{}
	for _, g := range added {
		for _, path := range g.all {
			eachField(path, g.To, moveDepth, func(path paths.Pattern, s *shape.Shape) bool {
				field := &home{path: path}
				for _, key := range append(keysOf(path, s), keyOfFamily(path, s)) {
					h[key] = append(h[key], field)
				}
				return len(h) < maxPairs
			})
		}
	}
	return h
}

// find returns the moves that give a field that is gone, or its own fields, the
// only new place of the same name and type. A place is given once.
func (h homes) find(g *group) (in string, moves names) {
	moves = names{}
	eachField(g.Path, g.From, moveDepth, func(path paths.Pattern, s *shape.Shape) bool {
		for _, key := range keysOf(path, s) {
			if to := h[key]; len(to) == 1 && !to[0].taken && placeOf(to[0].path).in != placeOf(path).in {
				_, from := splitAtElement(path)
				_, target := splitAtElement(to[0].path)
				moves[from.String()], to[0].taken = target.String(), true
				return false
			}
		}
		return true
	})
	return g.elements(), moves
}

// guess returns a move to the new place that is left, of a type that could hold a
// field that is gone, whose name is the most alike. It returns nil if there is none.
func (h homes) guess(g *group) (in string, moves names) {
	if g.From == nil {
		return "", nil
	}
	var best *home
	likeness := func(to *home) float64 { return nameLikeness(g.field, to.path[len(to.path)-1].Name) }
	for _, to := range h[keyOfFamily(g.Path, g.From)] {
		if !to.taken && placeOf(to.path).in != placeOf(g.Path).in && (best == nil || likeness(to) > likeness(best)) {
			best = to
		}
	}
	if best == nil {
		return "", nil
	}
	best.taken = true
	_, from := splitAtElement(g.Path)
	_, target := splitAtElement(best.path)
	return g.elements(), names{from.String(): target.String()}
}

// elements is the "in" of a move. The same record may be stored in other places,
// which need the same move.
func (g *group) elements() string {
	_, first := splitAtElement(g.Path)
	var ins []paths.Pattern
	for _, path := range g.all {
		if within, rest := splitAtElement(path); slices.Equal(rest, first) {
			ins = append(ins, within)
		}
	}
	return joinPatterns(ins, " | ")
}
