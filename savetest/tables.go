package savetest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
)

// checkTables sees that a step deals with each id that a release's tables had and
// today's lack. Ids are no part of the declarations, so the release check cannot.
func (s *suite) checkTables(r *release) {
	if len(r.types.Tables) == 0 {
		return
	}
	today := s.tables()
	for _, from := range r.root.all() {
		old, now := r.types.Tables[from.shape.Table], today[from.shape.Table]
		gone := slices.DeleteFunc(slices.Clone(old), func(id string) bool { return slices.Contains(now, id) })
		if len(gone) == 0 {
			continue
		}
		id := func(text string) value.Value { return value.String(text).As(from.shape) }
		// With an id that stays, a filter cannot hide where the place ends up.
		stays := old[max(0, slices.IndexFunc(old, func(id string) bool { return slices.Contains(now, id) }))]
		p := s.newProbe(r, from, id(stays), id(""))
		to, ok := p.choose(func(to place) bool { return to.shape.Table == from.shape.Table })
		if !ok {
			continue
		}
		_, usual := p.load(id(""))
		lost := slices.DeleteFunc(gone, func(text string) bool {
			loaded, report := p.load(id(text))
			got := firstAt(loaded, to.pattern)
			return (usual.Lossy() || !report.Lossy()) && (got.IsZero() || to.shape.HasID(got.Text()))
		})
		if len(lost) > 0 {
			s.review(lostIDs(r, to, lost, slices.DeleteFunc(slices.Clone(now), func(id string) bool { return slices.Contains(old, id) })))
		}
	}
}

// tables returns today's ids, by the name of their table.
func (s *suite) tables() map[string][]string {
	tables := map[string][]string{}
	for _, p := range s.places {
		if p.shape.IDs != nil && tables[p.shape.Table] == nil {
			tables[p.shape.Table] = p.shape.IDs()
		}
	}
	return tables
}

// lostIDs offers a rename to a new id: one that has the old one in it, or the only one.
func lostIDs(r *release, at place, lost, added []string) review {
	change := review{release: r, place: at.pattern, isLoss: true,
		what:   fmt.Sprintf("the table %s no longer has %q, so what holds that would be lost", at.shape.Table, lost),
		advice: "Put it back or, if it was renamed, paste the fix"}
	var table []string
	for _, id := range lost {
		i := slices.IndexFunc(added, func(other string) bool {
			return strings.Contains(other, id) || strings.Contains(id, other) || len(added) == 1 && len(lost) == 1
		})
		heir := "ID" // which does not parse, so it cannot ship unread
		if i >= 0 {
			heir = strconv.Quote(added[i])
		} else {
			change.advice = "Put it back, or remove what holds it with a Keep, or paste the fix and write what it becomes in place of ID"
		}
		table = append(table, strconv.Quote(id)+": "+heir)
	}
	change.formula = "rename(%[1]s, {" + strings.ReplaceAll(strings.Join(table, ", "), "%", "%%") + "})"
	if at.pattern[len(at.pattern)-1].Kind == paths.Key {
		change.advice += "; two keys that become one need a rule"
	}
	return change
}
