package diff

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
)

// Variables yields where two saves differ, in the order of the variables' names. A shared
// object is compared once, at the place that has it when the save is unfolded. The other
// places differ only if they lead to another object.
func Variables(old, now []value.Variable) iter.Seq[change.Change] {
	return compareTrees(nil, old, now)
}

func compareTrees(start paths.Path, old, now []value.Variable) iter.Seq[change.Change] {
	targets := new(value.Objects)
	sides := map[string][2]value.Value{}
	for side, vars := range [][]value.Variable{old, now} {
		for _, tree := range targets.Unfold(vars) {
			both := sides[tree.Name]
			both[side] = tree.Value
			sides[tree.Name] = both
		}
	}
	run := func(d differ) {
		for _, name := range slices.Sorted(maps.Keys(sides)) {
			path := slices.Clone(start)
			if name != "" {
				path = path.Field(name)
			}
			if !d.values(path, sides[name][0], sides[name][1]) {
				return
			}
		}
	}
	return func(yield func(change.Change) bool) {
		d := differ{yield: yield, start: start}
		if targets.Len() > 0 {
			// A first pass learns where the elements of lists have moved to.
			d.moved = map[element]int{}
			run(differ{yield: func(change.Change) bool { return true }, moved: d.moved, start: start})
		}
		run(d)
	}
}

// element is an index in the old save, of the list that has this path in the new one.
type element struct {
	list  string
	index string
}

// noteMoved records an element's new index, which is -1 if it is gone.
func (d differ) noteMoved(list paths.Path, from, to int) {
	if d.moved != nil && from != to {
		d.moved[element{list.String(), strconv.Itoa(from)}] = to
	}
}

// sameTarget reports whether two references lead to what is the same object in both saves.
func (d differ) sameTarget(old, now value.Target) bool {
	path := slices.Clone(d.start)
	for _, segment := range old.Path {
		if index, ok := d.moved[element{path.String(), segment.Name}]; ok {
			segment.Name = strconv.Itoa(index)
		}
		path = append(path, segment)
	}
	return path[len(d.start):].String() == now.String()
}

// withoutTargets returns v for a view in which all references look alike, since an
// element stays the same one though what it points to has moved.
func withoutTargets(v value.Value) value.Value {
	if v.Objects() == nil {
		return v
	}
	return v.Objects().ShowingLinks(func(b []byte, _ int) []byte { return append(b, pack.True) }).Packed(v.Shape(), v.Packed())
}
