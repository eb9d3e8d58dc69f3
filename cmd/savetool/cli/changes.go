package cli

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// outcome is what became of one save: a slot, or a portable snapshot. An
// outcome with an error and no slot may stand for a whole file.
type outcome struct {
	file, slot    string
	before, after snapshot.Snapshot // only if the migration asked for them
	report        migrate.Report
	refusal       error // why --strict or another check forbids writing it
	outdated      bool  // it differs from what the declarations call for
	written       bool
	err           error
}

func (o outcome) place() string { return strings.TrimSuffix(o.file+" "+o.slot, " ") }

type outcomeJSON struct {
	File        string       `json:"file"`
	Slot        string       `json:"slot"`
	FromVersion int          `json:"from_version"`
	ToVersion   int          `json:"to_version"`
	Outdated    bool         `json:"outdated"`
	Written     bool         `json:"written"`
	Lossy       bool         `json:"lossy"`
	Changes     []changeJSON `json:"changes"`
	Error       *string      `json:"error"`
}

func (o outcome) json() outcomeJSON {
	r := o.report
	return outcomeJSON{o.file, o.slot, r.FromVersion, r.ToVersion, o.outdated, o.written, r.Lossy(), changesJSON(r.Changes), errorText(o.err)}
}

type changeJSON struct {
	Kind   migrate.Kind `json:"kind"`
	Name   string       `json:"name"`
	From   string       `json:"from"`
	Old    coerce.Value `json:"old"`
	New    coerce.Value `json:"new"`
	Reason string       `json:"reason"`
	Lossy  bool         `json:"lossy"`
}

func changesJSON(changes []migrate.Change) []changeJSON {
	docs := make([]changeJSON, len(changes))
	for i, c := range changes {
		docs[i] = changeJSON{c.Kind, c.Name, c.From, c.Old, c.New, c.Reason, c.Lossy}
	}
	return docs
}

func versions(r migrate.Report) string {
	if r.FromVersion == r.ToVersion {
		return fmt.Sprintf("version %d", r.ToVersion)
	}
	return fmt.Sprintf("version %d to %d", r.FromVersion, r.ToVersion)
}

// printChanges marks each change that lost a value with "!".
func (a *app) printChanges(changes []migrate.Change) {
	if len(changes) == 0 {
		return
	}
	t := newTable("", "  CHANGE", "NAME", "OLD", "NEW", "REASON")
	for _, c := range changes {
		mark, tint := markOf(c)
		t.add(tint, mark+" "+string(c.Kind), c.Name, valueCell(c.Old), valueCell(c.New), shorten(c.Reason, 200))
	}
	a.printTable(t)
}

func markOf(c migrate.Change) (string, color) {
	switch {
	case c.Lossy:
		return "!", red
	case c.Kind == migrate.Skipped:
		return " ", yellow
	}
	return " ", plain
}

func valueCell(v coerce.Value) string {
	if v.IsZero() {
		return "-"
	}
	return shorten(v.String(), 32)
}
