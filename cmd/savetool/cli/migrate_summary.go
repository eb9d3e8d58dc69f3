package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/migrate"
)

// summary counts the saves that each kind of change touches, in memory that does
// not grow with their number. The zero summary is empty and ready.
type summary struct {
	saves int
	rows  map[summaryKey]*summaryRow
}

type summaryKey struct {
	place string // with [] for each index or key, as in Party[].HP
	kind  migrate.Kind
	lossy bool
}

// summaryRow is one kind of change to one place, across saves.
type summaryRow struct {
	summaryKey
	saves int
	// example is the first such change, and exampleSave is the name of its save.
	example     migrate.Change
	exampleSave string
	lastSave    int // so that a save counts once
}

// add counts the real changes in the report of the save that has this name.
func (s *summary) add(save string, report migrate.Report) {
	s.saves++
	if s.rows == nil {
		s.rows = map[summaryKey]*summaryRow{}
	}
	for _, c := range report.Net() {
		key := summaryKey{c.Pattern(), c.Kind, c.Lossy}
		row := s.rows[key]
		if row == nil {
			row = &summaryRow{summaryKey: key, example: c, exampleSave: save}
			s.rows[key] = row
		}
		if row.lastSave != s.saves {
			row.saves++
			row.lastSave = s.saves
		}
	}
}

// sorted lists losses first, then what was skipped, then the elements that steps remove
// and the values that they reset, and then the rest, each by how many saves it touches.
func (s *summary) sorted() []*summaryRow {
	return slices.SortedFunc(maps.Values(s.rows), func(a, b *summaryRow) int {
		return cmp.Or(a.rank()-b.rank(), b.saves-a.saves, cmp.Compare(a.place, b.place), cmp.Compare(a.kind, b.kind))
	})
}

func (r *summaryRow) rank() int {
	switch {
	case r.lossy:
		return 0
	case r.kind == migrate.Skipped:
		return 1
	case r.kind == migrate.Reset, r.kind == migrate.Dropped && strings.HasSuffix(r.place, "]"):
		return 2
	}
	return 3
}

// verb is what happened, as in "gold was computed" or "gold fell back".
func (r *summaryRow) verb() string {
	if r.kind == migrate.FellBack {
		return "fell back"
	}
	return "was " + string(r.kind)
}
