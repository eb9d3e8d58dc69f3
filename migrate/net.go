package migrate

import (
	"cmp"
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
)

// Net returns only what a player could notice, for a summary. Steps that compute
// one place in turn are one change, and none if it ends as it began. A value that
// is dropped and added again is [Reset]. Where a list, map or record was computed
// whole, the changes are those of the parts that differ.
func (r Report) Net() []Change { return net(r.Changes, false) }

// NetItemized is [Report.Net] with one change for each element, as in [Report.Itemized].
func (r Report) NetItemized() ([]Change, error) {
	changes, err := r.Itemized()
	return net(changes, true), err
}

func net(changes []Change, itemize bool) []Change {
	if !slices.ContainsFunc(changes, func(c Change) bool { return c.Kind == Computed || c.Kind == Dropped && !c.Lossy }) {
		return changes
	}
	joined := make([]Change, 0, len(changes))
	latest := map[string]int{}
	for _, c := range changes {
		i, seen := latest[c.Where()]
		if !seen || !joined[i].absorb(c) {
			latest[c.Where()], joined = len(joined), append(joined, c)
		}
	}
	net := make([]Change, 0, len(joined))
	for _, c := range joined {
		old, now := value.Value(c.Old), value.Value(c.New)
		switch {
		case c.Kind != Computed && c.Kind != Reset, c.Lossy, c.Count > 1, isLink(old) || isLink(now):
			net = append(net, c)
		case c.Kind == Computed && !old.IsZero() && !old.Kind().IsScalar():
			net = append(net, c.parts(itemize)...)
		case !diff.Same(old, now):
			net = append(net, c)
		}
	}
	return net
}

// isLink reports whether v is a shared object as a whole. To point to another is one change.
func isLink(v value.Value) bool {
	_, _, ok := v.Link()
	return ok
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

// parts has one change for each way in which the parts of Old and New differ,
// or if itemize is set, one for each such part.
func (c Change) parts(itemize bool) []Change {
	root, err := paths.ParsePath(cmp.Or(string(c.Path), paths.Of(c.Name).String()))
	patterns, err2 := paths.ParsePatterns(cmp.Or(c.pattern, root.String()))
	if err != nil || err2 != nil {
		return []Change{c} // it is deeper than a path can be written
	}
	differences := slices.Collect(diff.Values(root, value.Value(c.Old), value.Value(c.New)))
	from := moves(differences)
	type group struct {
		pattern string
		kind    change.Kind
	}
	firsts := map[group]*change.Change{}
	var rows []*change.Change
	for i := range differences {
		d := &differences[i]
		d.Kind, d.Reason = change.Computed, c.Reason
		d.Pattern = patterns[0].With(d.Pattern[len(root):]...)
		source, moved := from[i]
		switch {
		case len(d.Path) == len(root):
			return []Change{c}
		case moved && d.New.IsZero():
			continue
		case moved:
			d.Kind, d.From, d.Old = change.Renamed, source.String(), d.New
		case d.New.IsZero():
			d.Kind = change.Dropped
		case d.Old.IsZero():
			d.Kind = change.Added
		}
		g := group{d.Pattern.String(), d.Kind}
		if firsts[g] != nil && !itemize {
			firsts[g].Count++
			continue
		}
		firsts[g] = d
		rows = append(rows, d)
	}
	found := make([]Change, len(rows))
	for i, row := range rows {
		publish(&found[i], row)
	}
	return found
}

// moves pairs each value that left one key or index with an equal one that came to
// another, which is no loss. For both of a pair it has the path that was left.
func moves(differences []change.Change) map[int]paths.Path {
	type item struct {
		pattern string
		value   value.Value
	}
	left, from := map[item][]int{}, map[int]paths.Path{}
	for i, d := range differences {
		if d.New.IsZero() {
			key := item{d.Pattern.String(), d.Old}
			left[key] = append(left[key], i)
		}
	}
	for i, d := range differences {
		key := item{d.Pattern.String(), d.New}
		if d.Old.IsZero() && len(left[key]) > 0 {
			source := left[key][0]
			left[key] = left[key][1:]
			from[i], from[source] = differences[source].Path, differences[source].Path
		}
	}
	return from
}
