package diff

import (
	"iter"
	"strconv"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// Variables yields where two saves differ, in the order of the variables' names. A shared
// object is compared once, at the place that has it when the save is unfolded. The other
// places differ only if they lead to another object.
func Variables(old, now []value.Variable) iter.Seq[change.Change] {
	return func(yield func(change.Change) bool) {
		newDiffer(nil, yield).trees(old, now)
	}
}

// trees unfolds two saves and compares them.
func (d *differ) trees(old, now []value.Variable) bool {
	targets := new(value.Objects)
	sides := map[string]*[2]value.Value{}
	for side, vars := range [][]value.Variable{old, now} {
		for _, tree := range targets.Unfold(vars) {
			both := sides[tree.Name]
			if both == nil {
				both = new([2]value.Value)
				sides[tree.Name] = both
			}
			both[side] = tree.Value
		}
	}
	if d.match != nil && targets.Len() > 0 {
		// A first pass learns where the elements of lists have moved to.
		d.moved = map[element]int{}
		first := *d
		first.report = func(paths.Path, value.Value, value.Value) bool { return true }
		first.variables(sides)
	}
	return d.variables(sides)
}

func (d *differ) variables(sides map[string]*[2]value.Value) bool {
	for _, name := range sorts.Keys(sides) {
		path, both := d.start.Clone(), sides[name]
		if name != "" {
			path = path.Field(name)
		}
		if !d.values(path, both[0], both[1]) {
			return false
		}
	}
	return true
}

// element is an index in the old save, of the list that has this path in the new one.
type element struct {
	list  string
	index string
}

// noteMoved records an element's new index, which is -1 if it is gone.
func (d *differ) noteMoved(list paths.Path, from, to int) {
	if d.moved != nil && from != to {
		d.moved[element{list.String(), strconv.Itoa(from)}] = to
	}
}

// sameTarget reports whether two values are references to what is the same object in both saves.
func (d *differ) sameTarget(a, b value.Value) bool {
	old, wasReference := a.Reference()
	now, isReference := b.Reference()
	if !wasReference || !isReference {
		return false
	}
	path := d.start.Clone()
	for _, segment := range old.Path {
		if index, ok := d.moved[element{path.String(), segment.Name}]; ok {
			segment.Name = strconv.Itoa(index)
		}
		path = path.Push(segment.Kind, segment.Name)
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
