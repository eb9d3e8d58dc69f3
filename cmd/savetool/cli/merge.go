package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/merge"
	"github.com/carryover-go/carryover/persist"
)

func (a *app) mergeCommand() *cobra.Command {
	var values bool
	cmd := &cobra.Command{
		Use:   "merge FILE OTHER",
		Short: "Bring in another copy of the saves, such as a conflicted one",
		Long: `Bring the slots of OTHER into FILE, and never write to OTHER. A slot that only
OTHER has, or in which it is ahead, is taken. One that diverged is kept twice or,
with --values, becomes one if no value conflicts.

Exit status 1 means that a slot is kept twice, for the player to choose.`,
		Example: "  savetool merge saves.db 'saves (conflicted copy).db'\n  savetool merge profile.db laptop.db --values",
		Args:    takes(2),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var decls *decl.Set
			if values {
				if decls, err = a.loadDecls(); err != nil {
					return err
				}
			}
			return a.bringIn(args[0], writing, args[1], func(into, other *persist.File) ([]merge.Result, error) {
				return merge.Saves(into, other, decls)
			})
		},
	}
	cmd.Flags().BoolVar(&values, "values", false, "make one save of two that diverged, by the declarations")
	return cmd
}

func (a *app) copyCommand() *cobra.Command {
	var slots []string
	cmd := &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy slots, with their history, between files and databases",
		Long: `Copy every slot of FROM to TO, creating TO if need be. Nothing in TO is replaced:
a slot that it already has is dealt with as savetool merge does.`,
		Example: "  savetool copy saves.db postgres://game@db/saves\n  savetool copy postgres://game@db/saves ticket.db --slot player-41",
		Args:    takes(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.bringIn(args[1], creating, args[0], func(into, other *persist.File) (results []merge.Result, _ error) {
				done, err := into.Merge(other, &persist.MergeOptions{Slots: slots})
				for _, m := range done {
					results = append(results, merge.Result{Merged: m})
				}
				return results, err
			})
		},
	}
	cmd.Flags().StringArrayVar(&slots, "slot", nil, "only the slot of this `name`; it may be repeated")
	return cmd
}

func (a *app) bringIn(path string, need access, otherPath string, do func(into, other *persist.File) ([]merge.Result, error)) error {
	ours, _ := os.Stat(path)
	if theirs, _ := os.Stat(otherPath); path == otherPath || os.SameFile(ours, theirs) {
		return fmt.Errorf("%s and %s are the same saves", quotePath(path), quotePath(otherPath))
	}
	return a.withFile(otherPath, reading, func(other *persist.File) error {
		return a.withFile(path, need, func(into *persist.File) error {
			results, err := do(into, other)
			if err != nil && len(results) == 0 {
				return err
			}
			return cmp.Or(err, a.printMerged(results))
		})
	})
}

type mergedJSON struct {
	Slot      string          `json:"slot"`
	Outcome   persist.Outcome `json:"outcome"`
	Copy      string          `json:"copy"`
	Conflicts []conflictJSON  `json:"conflicts"`
	Error     *string         `json:"error"`
}

type conflictJSON struct {
	Path   coerce.Path  `json:"path"`
	Ours   coerce.Value `json:"ours"`
	Theirs coerce.Value `json:"theirs"`
	Reason string       `json:"reason"`
}

func (a *app) printMerged(results []merge.Result) error {
	var status error
	docs, counts := []mergedJSON{}, map[persist.Outcome]int{}
	for _, r := range results {
		counts[r.Outcome]++
		if r.Err != nil {
			status = exitFailed
			a.printError(r.Err)
		} else if r.Outcome == persist.KeptBoth && !errors.Is(status, exitFailed) {
			status = exitFound
		}
		doc := mergedJSON{r.Slot, r.Outcome, r.Copy, []conflictJSON{}, errorText(r.Err)}
		for _, c := range r.Conflicts {
			doc.Conflicts = append(doc.Conflicts, conflictJSON(c))
		}
		if a.json {
			docs = append(docs, doc)
		} else if len(results) <= mostInFull || r.Outcome == persist.KeptBoth {
			a.printOneMerged(r)
		}
	}
	return cmp.Or(a.result(map[string][]mergedJSON{"slots": docs}, "%s: %s taken, %s combined, %s kept twice, %s unchanged.",
		plural(len(results), "slot"), thousands(counts[persist.Taken]), thousands(counts[persist.Combined]), thousands(counts[persist.KeptBoth]),
		thousands(counts[persist.Unchanged]+counts[persist.StayDeleted])), status)
}

func (a *app) printOneMerged(r merge.Result) {
	a.printf("%s: %s", r.Slot, map[persist.Outcome]string{
		persist.Taken:       "taken",
		persist.Unchanged:   "nothing new",
		persist.StayDeleted: "stays deleted",
		persist.Combined:    "diverged, and the two are now one",
		persist.KeptBoth:    `diverged; the other side is now the slot "` + r.Copy + `"`,
		persist.Failed:      "could not be read",
	}[r.Outcome])
	if len(r.Conflicts) == 0 {
		return
	}
	t := newTable("  ", "CONFLICT", "OURS", "THEIRS", "")
	for _, c := range r.Conflicts {
		ours, theirs := valueCells(c.Ours, c.Theirs, 32)
		t.add(yellow, string(c.Path), ours, theirs, shorten(c.Reason, 200))
	}
	a.printTable(t)
}
