// Package notes shows the notes of an import as rows of a migration's report.
package notes

import (
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
)

// Prepend returns a change for each note, followed by changes.
func Prepend(notes []foreign.Note, changes []migrate.Change) []migrate.Change {
	if len(notes) == 0 {
		return changes
	}
	var all []migrate.Change
	for _, n := range notes {
		c := migrate.Change{Kind: migrate.Converted, Name: n.Name, New: n.Value, Reason: n.Reason, Lossy: n.Lossy}
		if n.Lossy {
			c.Kind = migrate.Dropped
		} else if n.Value.IsZero() {
			c.Kind = migrate.Skipped
		}
		all = append(all, c)
	}
	return append(all, changes...)
}
