package combine

import (
	"errors"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Saves that share objects are merged as their unfolded trees, in which each object has one
// place and is merged once. A reference names that place, so it must still mean the same
// object in the result: an index that was taken from one side needs that side's list.

// unfolded is one save as trees. The extras are numbered as a list's elements are, and
// so are taken from one side, all together.
type unfolded struct{ vars, extras []value.Variable }

func unfold(targets *value.Objects, vars []value.Variable) unfolded {
	trees := targets.Unfold(vars)
	return unfolded{trees[:len(vars):len(vars)], trees[len(vars):]}
}

// side is a set of the two saves.
type side uint8

const (
	ourSide side = 1 << iota
	theirSide
)

// taken is a value with references that the result has from a side, or from both alike.
type taken struct {
	path  paths.Path
	value value.Value
	from  side
}

func (m *merger) took(path paths.Path, v value.Value, from side) {
	if v.Objects() != nil {
		m.taken = append(m.taken, taken{path, v, from})
	}
}

// tookKey notes a key with references, if the result may have its entry.
func (m *merger) tookKey(path paths.Path, key value.Value, entry three) {
	var from side
	if !entry.ours.IsZero() {
		from |= ourSide
	}
	if !entry.theirs.IsZero() {
		from |= theirSide
	}
	isDeleted := from != ourSide|theirSide && !entry.base.IsZero()
	if from != 0 && !isDeleted {
		m.took(path, key, from)
	}
}

func isReference(v value.Value) bool {
	_, ok := v.Reference()
	return ok
}

func sameExtras(a, b unfolded) bool {
	return slices.EqualFunc(a.extras, b.extras, func(x, y value.Variable) bool { return x.Name == y.Name && x.Value.Equal(y.Value) })
}

// fold returns the graph of the merged variables. ok is false after a conflict between
// references and what they name.
func (m *merger) fold(targets *value.Objects, merged []value.Variable, ours, theirs, base unfolded) (_ []value.Value, ok bool) {
	result, from := unfolded{merged, ours.extras}, ourSide
	switch {
	case sameExtras(ours, theirs):
		from |= theirSide
	case m.hasBase && sameExtras(ours, base):
		result.extras, from = theirs.extras, theirSide
	case !m.hasBase || !sameExtras(theirs, base):
		m.conflict(paths.Of(slices.Concat(ours.extras, theirs.extras)[0].Name), value.Value{}, value.Value{},
			"both changed objects that are far down a chain of pointers, or that only keys lead to")
		return nil, false
	}
	for _, extra := range result.extras {
		m.took(paths.Of(extra.Name), extra.Value, from)
	}
	agree := agreement{result, ours, theirs, from, map[string]agreed{}}
	for _, t := range m.taken {
		for target := range t.value.References() {
			if agree.on(target.Path)&t.from == 0 {
				m.conflict(t.path, value.Value{}, value.Value{}, "it points to "+target.String()+", in a list that the other side has changed")
				return nil, false
			}
		}
	}
	values, err := targets.Fold(slices.Concat(result.vars, result.extras), len(merged))
	if err != nil {
		where := paths.Of(merged[0].Name)
		if dangling, ok := errors.AsType[*value.DanglingError](err); ok {
			where = dangling.Target
		}
		m.conflict(where, value.Value{}, value.Value{}, "one side points to it, and the other has removed it")
	}
	return values, err == nil
}

// agreement finds the sides whose references mean the same in the result.
type agreement struct {
	result, ours, theirs unfolded
	ofExtras             side
	known                map[string]agreed
}

// agreed is what the result and each side have at one place.
type agreed struct {
	parts  [3]map[string]value.Value
	isList bool
	sides  side // those that have the same list as the result
}

func (a agreement) on(path paths.Path) side {
	i, found := slices.BinarySearchFunc(a.result.vars, path[0].Name, func(v value.Variable, name string) int { return strings.Compare(v.Name, name) })
	if !found {
		return a.ofExtras
	}
	held := [3]value.Value{a.result.vars[i].Value, a.ours.vars[i].Value, a.theirs.vars[i].Value}
	for depth := 1; depth < len(path); depth++ {
		here := a.at(path[:depth], held)
		if here.isList {
			return here.sides
		}
		for i, parts := range here.parts {
			held[i] = parts[path[depth].Name]
		}
	}
	return ourSide | theirSide
}

// at takes a place apart once, however many references go through it.
func (a agreement) at(path paths.Path, held [3]value.Value) agreed {
	here, ok := a.known[path.String()]
	if ok {
		return here
	}
	here.isList = held[0].Content().Kind() == shape.List
	for i, v := range held {
		if i > 0 && v.Equal(held[0]) {
			here.sides |= side(i)
		}
		here.parts[i] = map[string]value.Value{}
		for _, part := range v.Content().Parts() {
			here.parts[i][part.Step[0].Name] = part.Value
		}
	}
	a.known[path.String()] = here
	return here
}
