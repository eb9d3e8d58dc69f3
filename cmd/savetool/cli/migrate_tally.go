package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/migrate/impact"
)

// mostInFull is how many saves get a table each. More get one summary.
const mostInFull = 10

// tally reports a migration, in memory that does not grow with the saves unless it has a page.
type tally struct {
	app                                     *app
	saves, outdated, written, lossy, failed int
	refused                                 int
	unreached                               unreached
	first                                   []outcome
	changes                                 summary
	page                                    *impact.Page // nil unless --report asks for one
}

func newTally(a *app, page *impact.Page) *tally {
	if a.json {
		fmt.Fprint(a.out, `{"slots": [`)
	}
	return &tally{app: a, page: page}
}

func (t *tally) add(o outcome) {
	if t.app.json {
		data, _ := t.app.marshalJSON(o.json(), "") // its types always marshal
		if t.saves+t.failed > 0 {
			fmt.Fprint(t.app.out, ",")
		}
		fmt.Fprintf(t.app.out, "\n%s", bytes.TrimSpace(data))
	}
	if t.page != nil {
		t.page.Add(bulk.Result{Slot: o.place(), Report: o.report, Refusal: o.refusal, Err: o.err})
	}
	if o.err != nil {
		t.failed++
		t.app.printError(o.err)
		return
	}
	t.saves++
	t.outdated += count(o.outdated)
	t.written += count(o.written)
	t.lossy += count(o.report.Lossy())
	t.refused += count(o.refusal != nil)
	if t.saves <= mostInFull {
		t.first = append(t.first, o)
	}
	if o.refusal != nil && !errors.Is(o.refusal, bulk.ErrLossy) && !t.app.json {
		t.app.printf("%s: %v", o.place(), o.refusal)
	}
	t.changes.add(o.place(), o.report)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// finish prints what is left to say. held is why nothing was written, if that is so.
func (t *tally) finish(held string) {
	switch {
	case t.app.json:
		fmt.Fprintf(t.app.out, "\n], \"summary\": %s, \"slots_left_to_others\": %d, \"slots_not_reached\": %d, \"files_not_reached\": %d}\n",
			t.summaryJSON(), t.unreached.others, t.unreached.slots, t.unreached.files)
		return
	case t.saves == 0 && t.unreached == unreached{}:
		return
	case t.saves <= mostInFull:
		t.printEach()
	default:
		t.printSummary()
	}
	parts := []string{thousands(t.written) + " migrated"}
	if left := t.outdated - t.written; t.written == 0 && left > 0 {
		parts[0] = thousands(left) + " to migrate"
	} else if left > 0 {
		parts = append(parts, thousands(left)+" left to migrate")
	}
	parts = append(parts, thousands(t.saves-t.outdated)+" already current", thousands(t.lossy)+" with a loss")
	if t.lossy > 0 {
		parts[len(parts)-1] += " (!)"
	}
	if t.unreached.slots > 0 {
		parts = append(parts, thousands(t.unreached.slots)+" not reached")
	}
	if t.unreached.others > 0 {
		parts = append(parts, thousands(t.unreached.others)+" current or done by other machines")
	}
	line := plural(t.saves+t.unreached.slots+t.unreached.others, "save") + ": " + strings.Join(parts, ", ") + "."
	if t.unreached.files > 0 {
		line += " Files not reached: " + thousands(t.unreached.files) + "."
	}
	if t.failed > 0 {
		line += " Bad files or slots passed over: " + thousands(t.failed) + "."
	}
	if held != "" {
		line += " " + held + ", so nothing was written."
	}
	t.app.printf("%s", line)
}

func (t *tally) printEach() {
	for _, o := range t.first {
		if !o.outdated {
			t.app.printf("%s: already current", o.place())
			continue
		}
		t.app.printf("%s: %s", o.place(), versions(o.report))
		t.app.printChanges(o.report.Changes)
		t.app.printf("")
	}
}

func (t *tally) printSummary() {
	const barWidth = 10
	rows := newTable("")
	for _, r := range t.changes.sorted() {
		filled := (r.saves*barWidth + t.saves - 1) / t.saves
		mark, tint := markOf(r.example)
		rows.add(tint, mark+" "+strings.Repeat("█", filled)+strings.Repeat("░", barWidth-filled), share(r.saves, t.saves),
			fmt.Sprintf("%s %s in %s of %s saves, such as %s in %s",
				r.place, r.verb(), thousands(r.saves), thousands(t.saves), exampleText(r.example), r.exampleSave))
	}
	t.app.printTable(rows)
}

func (t *tally) summaryJSON() []byte {
	type rowJSON struct {
		Path  string       `json:"path"`
		Kind  migrate.Kind `json:"kind"`
		Lossy bool         `json:"lossy"`
		Saves int          `json:"save_count"`
	}
	docs := []rowJSON{}
	for _, r := range t.changes.sorted() {
		docs = append(docs, rowJSON{r.place, r.kind, r.lossy, r.saves})
	}
	data, _ := t.app.marshalJSON(docs, "") // its types always marshal
	return bytes.TrimSpace(data)
}

// share never rounds to none or all unless it is so.
func share(n, of int) string {
	percent := 100 * float64(n) / float64(of)
	if n < of {
		percent = min(max(percent, 0.1), 99.9)
	}
	return fmt.Sprintf("%5.1f%%", percent)
}

func exampleText(c migrate.Change) string {
	old, now := valueCells(c.Old, c.New, cellWidth)
	at := ""
	if place := cmp.Or(c.Example, c.Path); place != "" && string(place) != c.Pattern() {
		at = " at " + shorten(string(place), 60)
	}
	switch {
	case c.Kind == migrate.Skipped, c.Old.IsZero() && c.Lossy:
		return "(" + shorten(c.Reason, 80) + ")"
	case c.Old.IsZero():
		return now + at
	case c.Kind == migrate.Converted, c.Kind == migrate.Computed, c.Kind == migrate.Reset:
		return old + " to " + now + at
	}
	return shorten(c.Old.String(), cellWidth) + at
}
