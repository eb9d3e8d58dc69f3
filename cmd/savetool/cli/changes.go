package cli

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate"
)

// outcome is what became of one save: a slot, or a portable snapshot. An
// outcome with an error and no slot may stand for a whole file.
type outcome struct {
	file, slot string
	report     migrate.Report
	refusal    error // why --strict or another check forbids writing it
	outdated   bool  // it differs from what the declarations call for
	written    bool
	err        error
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
	Refusal     *string      `json:"refusal"`
}

func (o outcome) json() outcomeJSON {
	r := o.report
	return outcomeJSON{o.file, o.slot, r.FromVersion, r.ToVersion, o.outdated, o.written, r.Lossy(), changesJSON(r.Changes), errorText(o.err), errorText(o.refusal)}
}

type changeJSON struct {
	Kind   migrate.Kind `json:"kind"`
	Name   string       `json:"name"`
	From   string       `json:"from"`
	Old    coerce.Value `json:"old"`
	New    coerce.Value `json:"new"`
	Reason string       `json:"reason"`
	Lossy  bool         `json:"lossy"`
	// These are only for a change inside a variable.
	Path    coerce.Path `json:"path,omitempty"`
	Count   int         `json:"count,omitempty"`
	Example coerce.Path `json:"example,omitempty"`
}

func changesJSON(changes []migrate.Change) []changeJSON {
	docs := make([]changeJSON, len(changes))
	for i, c := range changes {
		docs[i] = changeJSON{c.Kind, c.Name, c.From, c.Old, c.New, c.Reason, c.Lossy, c.Path, c.Count, c.Example}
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
		rows := []migrate.Change{c}
		if max(len(c.Old.String()), len(c.New.String())) > cellWidth { // show the parts that differ
			if parts := (migrate.Report{Changes: rows}).Net(); len(parts) > 0 {
				rows = parts
			}
		}
		for _, c := range rows {
			mark, tint := markOf(c)
			where := c.Where()
			if c.Count > 1 {
				where += " ×" + thousands(c.Count)
			}
			old, now := valueCells(c.Old, c.New, cellWidth)
			t.add(tint, mark+" "+string(c.Kind), where, old, now, shorten(c.Reason, 200))
		}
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

const cellWidth = 32

// valueCells shortens two values to n characters each. If they begin alike for
// longer than that, it shows where they differ.
func valueCells(old, now coerce.Value, n int) (string, string) {
	cell := func(v coerce.Value) []rune {
		if v.IsZero() {
			return []rune("-")
		}
		return []rune(v.String())
	}
	a, b, same := cell(old), cell(now), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same >= n-1 && same < max(len(a), len(b)) && max(len(a), len(b)) > n {
		return shorten("…"+string(a[same-n/3:]), n), shorten("…"+string(b[same-n/3:]), n)
	}
	return shorten(string(a), n), shorten(string(b), n)
}
