package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
)

// Net returns only what a player could notice, for a summary. Steps that compute
// one place in turn are one change, and none if it ends as it began. A value that
// is dropped and added again is [Reset]. Where a list, map or record was computed
// whole, the changes are those of the parts that differ.
func (r Report) Net() []Change {
	if !slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Kind == Computed || c.Kind == Dropped && !c.Lossy }) {
		return r.Changes
	}
	joined := make([]Change, 0, len(r.Changes))
	latest := map[string]int{}
	for _, c := range r.Changes {
		i, seen := latest[c.Where()]
		if !seen || !joined[i].absorb(c) {
			latest[c.Where()], joined = len(joined), append(joined, c)
		}
	}
	net := make([]Change, 0, len(joined))
	for _, c := range joined {
		old, now := value.Value(c.Old), value.Value(c.New)
		switch {
		case c.Kind != Computed && c.Kind != Reset, c.Lossy, c.Count > 1:
			net = append(net, c)
		case c.Kind == Computed && !old.IsZero() && !old.Kind().IsScalar():
			net = append(net, c.parts()...)
		case !diff.Same(old, now):
			net = append(net, c)
		}
	}
	return net
}

// absorb makes c stand for a later change at the same place too, if it can.
func (c *Change) absorb(next Change) bool {
	switch {
	case c.Lossy || next.Lossy || c.Example != next.Example || c.Count != next.Count:
		return false
	case c.Kind == Dropped && next.Kind == Added:
		c.Kind = Reset
	case c.Kind == Dropped && next.Kind == Computed, c.Kind == Computed && next.Kind == Computed:
		c.Kind, c.Reason = Computed, c.Reason+"; "+next.Reason
	default:
		return false
	}
	c.New = next.New
	return true
}

// parts has one change for each way in which the parts of Old and New differ.
func (c Change) parts() (found []Change) {
	type group struct {
		pattern string
		kind    Kind
	}
	index := map[group]int{}
	root := cmp.Or(string(c.Path), paths.Join(c.Name))
	differences := slices.Collect(diff.Values(root, value.Value(c.Old), value.Value(c.New)))
	from := moves(differences)
	for i, d := range differences {
		part := c
		source, moved := from[i]
		switch part.Old, part.New = coerce.Value(d.Old), coerce.Value(d.New); {
		case d.Path == root:
			return []Change{c}
		case moved && d.New.IsZero():
			continue
		case moved:
			part.Kind, part.From, part.Old = Renamed, source, part.New
		case d.New.IsZero():
			part.Kind = Dropped
		case d.Old.IsZero():
			part.Kind = Added
		}
		g := group{cmp.Or(c.pattern, root) + strings.TrimPrefix(d.Pattern, root), part.Kind}
		if i, ok := index[g]; ok {
			first := found[i]
			found[i] = first.at(g.pattern, string(cmp.Or(first.Example, first.Path)), first.Count+1)
		} else {
			index[g], found = len(found), append(found, part.at(g.pattern, d.Path, 1))
		}
	}
	return found
}

// moves pairs each value that left one key or index with an equal one that came to
// another, which is no loss. For both of a pair it has the path that was left.
func moves(differences []diff.Difference) map[int]string {
	type item struct {
		pattern string
		value   value.Value
	}
	left, from := map[item][]int{}, map[int]string{}
	for i, d := range differences {
		if key := (item{d.Pattern, d.Old}); d.New.IsZero() {
			left[key] = append(left[key], i)
		}
	}
	for i, d := range differences {
		if key := (item{d.Pattern, d.New}); d.Old.IsZero() && len(left[key]) > 0 {
			source := left[key][0]
			from[i], from[source], left[key] = differences[source].Path, differences[source].Path, left[key][1:]
		}
	}
	return from
}
