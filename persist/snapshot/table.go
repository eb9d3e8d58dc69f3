package snapshot

import (
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// pageSize trades the bytes copied for each changed variable against the
// length of the page list, which every change copies.
const pageSize = 16

// table is variables sorted by name and cut into immutable pages. A changed
// table shares its other pages, and their encoded bytes, with the original,
// so taking and saving a snapshot costs little more than what changed.
type table struct {
	pages []*page
	len   int
}

type page struct {
	vars    []Variable // never empty
	encoded atomic.Pointer[encodedPage]
}

// newTable takes ownership of vars, which are sorted and distinct.
func newTable(vars []Variable) table {
	var t table
	t.push(vars)
	return t
}

// push adds variables that sort after all that t has.
func (t *table) push(vars []Variable) {
	if len(vars) == 0 {
		return
	}
	t.len += len(vars)
	pages := make([]page, max(1, len(vars)/pageSize))
	t.pages = slices.Grow(t.pages, len(pages))
	for i := range pages {
		if pages[i].vars = vars[i*pageSize:]; i < len(pages)-1 {
			pages[i].vars = pages[i].vars[:pageSize]
		}
		t.pages = append(t.pages, &pages[i])
	}
}

// pageFor returns the index of the page where name is or would go.
func pageFor(pages []*page, name string) int {
	if len(pages) > 1 && pages[1].vars[0].Name > name {
		return 0 // as it mostly is in a run of changes
	}
	return sort.Search(len(pages)-1, func(i int) bool { return pages[i+1].vars[0].Name > name })
}

func search(vars []Variable, name string) (i int, found bool) {
	i = sort.Search(len(vars), func(i int) bool { return vars[i].Name >= name })
	return i, i < len(vars) && vars[i].Name == name
}

func (t table) get(name string) Variable {
	if t.len == 0 {
		return Variable{}
	}
	vars := t.pages[pageFor(t.pages, name)].vars
	if i, found := search(vars, name); found {
		return vars[i]
	}
	return Variable{}
}

func byName(a, b Variable) int { return strings.Compare(a.Name, b.Name) }

func (t table) with(changes []Variable) table {
	if len(changes) == 0 {
		return t
	}
	if !slices.IsSortedFunc(changes, byName) {
		changes = slices.Clone(changes)
		sorts.Stable(changes, byName)
	}
	if t.len == 0 {
		return newTable(merge(nil, changes))
	}
	next := table{pages: make([]*page, 0, len(t.pages)+1), len: t.len}
	rest := t.pages
	for len(changes) > 0 {
		i, n := pageFor(rest, changes[0].Name), len(changes)
		if i+1 < len(rest) {
			for n = 1; n < len(changes) && changes[n].Name < rest[i+1].vars[0].Name; {
				n++
			}
		}
		next.pages = append(next.pages, rest[:i]...)
		next.len -= len(rest[i].vars)
		next.push(merge(rest[i].vars, changes[:n]))
		rest, changes = rest[i+1:], changes[n:]
	}
	next.pages = append(next.pages, rest...)
	return next
}

// merge applies sorted changes to sorted variables, in a new slice.
func merge(vars, changes []Variable) []Variable {
	out := make([]Variable, 0, len(vars)+len(changes))
	for c, change := range changes {
		if c+1 < len(changes) && changes[c+1].Name == change.Name {
			continue
		}
		i, found := search(vars, change.Name)
		out, vars = append(out, vars[:i]...), vars[i:]
		if found {
			vars = vars[1:]
		}
		if !change.Value.IsZero() {
			out = append(out, change)
		}
	}
	return append(out, vars...)
}

func (t table) equal(other table) bool {
	if t.len != other.len {
		return false
	}
	// The two may be cut into pages at different places.
	var theirs []Variable
	var ourGraph, theirGraph []value.Value
	rest := other.pages
	for _, p := range t.pages {
		for i := range p.vars {
			if len(theirs) == 0 {
				theirs, rest = rest[0].vars, rest[1:]
			}
			a, b := p.vars[i], theirs[0]
			if x, y := value.Value(a.Value), value.Value(b.Value); x.Objects() != nil || y.Objects() != nil {
				// These are equal only together, since they may share objects.
				ourGraph, theirGraph = append(ourGraph, x), append(theirGraph, y)
				a.Value = b.Value
			}
			if a != b {
				return false
			}
			theirs = theirs[1:]
		}
	}
	return value.SameGraph(ourGraph, theirGraph)
}
