package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/migrate"
)

// mostInFull is how many saves get a table each. More get one summary.
const mostInFull = 10

// tally reports a migration, in memory that does not grow with the saves.
type tally struct {
	app                                     *app
	saves, outdated, written, lossy, failed int
	refused                                 int
	unreached                               unreached
	first                                   []outcome
	groups                                  map[groupKey]*group
}

type groupKey struct {
	name  string
	kind  migrate.Kind
	lossy bool
}

// group is one kind of change to one variable, across saves.
type group struct {
	example  migrate.Change
	place    string
	saves    int
	lastSave int
}

func newTally(a *app) *tally {
	if a.json {
		fmt.Fprint(a.out, `{"slots": [`)
	}
	return &tally{app: a, groups: map[groupKey]*group{}}
}

func (t *tally) add(o outcome) {
	if t.app.json {
		data, _ := t.app.marshalJSON(o.json(), "") // its types always marshal
		if t.saves+t.failed > 0 {
			fmt.Fprint(t.app.out, ",")
		}
		fmt.Fprintf(t.app.out, "\n%s", bytes.TrimSpace(data))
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
	for _, c := range o.report.Changes {
		key := groupKey{c.Name, c.Kind, c.Lossy}
		g := t.groups[key]
		if g == nil {
			g = &group{example: c, place: o.place()}
			t.groups[key] = g
		}
		if g.lastSave != t.saves { // two steps can compute one variable
			g.saves, g.lastSave = g.saves+1, t.saves
		}
	}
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
		fmt.Fprintf(t.app.out, "\n], \"slots_not_reached\": %d, \"files_not_reached\": %d}\n", t.unreached.slots, t.unreached.files)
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
	line := plural(t.saves+t.unreached.slots, "save") + ": " + strings.Join(parts, ", ") + "."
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

// printSummary lists losses first, then what was skipped, each by how many saves it touches.
func (t *tally) printSummary() {
	const barWidth = 10
	rank := func(g *group) int { return 2*count(g.example.Lossy) + count(g.example.Kind == migrate.Skipped) }
	groups := slices.SortedFunc(maps.Values(t.groups), func(a, b *group) int {
		return cmp.Or(rank(b)-rank(a), b.saves-a.saves, cmp.Compare(a.example.Name, b.example.Name), cmp.Compare(a.example.Kind, b.example.Kind))
	})
	rows := newTable("")
	for _, g := range groups {
		filled := (g.saves*barWidth + t.saves - 1) / t.saves
		mark, tint := markOf(g.example)
		rows.add(tint, mark+" "+strings.Repeat("█", filled)+strings.Repeat("░", barWidth-filled), share(g.saves, t.saves),
			fmt.Sprintf("%s %s in %s of %s saves, such as %s in %s",
				g.example.Name, verb(g.example.Kind), thousands(g.saves), thousands(t.saves), exampleText(g.example), g.place))
	}
	t.app.printTable(rows)
}

// share never rounds to none or all unless it is so.
func share(n, of int) string {
	percent := 100 * float64(n) / float64(of)
	if n < of {
		percent = min(max(percent, 0.1), 99.9)
	}
	return fmt.Sprintf("%5.1f%%", percent)
}

func verb(kind migrate.Kind) string {
	if kind == migrate.FellBack {
		return "fell back"
	}
	return "was " + string(kind)
}

func exampleText(c migrate.Change) string {
	switch {
	case c.Kind == migrate.Skipped, c.Old.IsZero() && c.Lossy:
		return "(" + shorten(c.Reason, 80) + ")"
	case c.Old.IsZero():
		return valueCell(c.New)
	case c.Kind == migrate.Converted, c.Kind == migrate.Computed:
		return valueCell(c.Old) + " to " + valueCell(c.New)
	}
	return valueCell(c.Old)
}
