// Package impact sums up what an update does to many saves, in memory that does
// not grow with their number, and writes that as a page for a designer.
package impact

import (
	"cmp"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/migrate"
)

// Tally gathers the reports of saves. The zero Tally is empty and ready. It is
// not safe for concurrent use.
type Tally struct {
	// Detailed also gathers the distributions and the worst cases that
	// [Tally.WriteHTML] shows, which takes longer. Set it before the first Add.
	Detailed bool

	saves, changed, lossy int
	rows                  map[rowKey]*Row
}

type rowKey struct {
	place string
	kind  migrate.Kind
	lossy bool
}

// Row is one kind of change to one place, across saves.
type Row struct {
	// Place has [] for each index or key, as in Party[].HP.
	Place string
	// Saves is how many saves it touches.
	Saves int
	// Example is the first such change, and ExampleSave the name of its save.
	Example     migrate.Change
	ExampleSave string

	lastSave int
	detail   detail
}

// Add counts the real changes in the report of the save that has this name.
func (t *Tally) Add(save string, report migrate.Report) {
	changes := report.Net()
	t.saves++
	if len(changes) > 0 {
		t.changed++
	}
	if report.Lossy() {
		t.lossy++
	}
	if t.Detailed {
		// Itemized repeats a migration that has just succeeded.
		if each, err := report.Itemized(); err == nil {
			changes = migrate.Report{Changes: each}.Net()
		}
	}
	if t.rows == nil {
		t.rows = map[rowKey]*Row{}
	}
	for _, c := range changes {
		key := rowKey{c.Pattern(), c.Kind, c.Lossy}
		row := t.rows[key]
		if row == nil {
			row = &Row{Place: key.place, Example: c, ExampleSave: save}
			t.rows[key] = row
		}
		if row.lastSave != t.saves {
			row.Saves, row.lastSave = row.Saves+1, t.saves
		}
		if t.Detailed {
			row.detail.add(t.saves, save, c)
		}
	}
}

// Rows lists losses first, then what was skipped, then the elements that steps remove
// and the values that they reset, and then the rest, each by how many saves it touches.
func (t *Tally) Rows() []*Row {
	return slices.SortedFunc(maps.Values(t.rows), func(a, b *Row) int {
		return cmp.Or(b.rank()-a.rank(), b.Saves-a.Saves, cmp.Compare(a.Place, b.Place), cmp.Compare(a.Example.Kind, b.Example.Kind))
	})
}

const (
	rankOther = iota
	rankRemoved
	rankSkipped
	rankLost
)

func (r *Row) rank() int {
	switch c := r.Example; {
	case c.Lossy:
		return rankLost
	case c.Kind == migrate.Skipped:
		return rankSkipped
	case c.Kind == migrate.Reset, c.Kind == migrate.Dropped && r.Place[len(r.Place)-1] == ']':
		return rankRemoved
	}
	return rankOther
}

// Verb is what happened, as in "gold was computed" or "gold fell back".
func (r *Row) Verb() string {
	if r.Example.Kind == migrate.FellBack {
		return "fell back"
	}
	return "was " + string(r.Example.Kind)
}
