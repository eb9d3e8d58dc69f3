package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
)

func (a *app) diffCommand() *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "diff FILE SLOT [FILE2 SLOT2]",
		Short: "Compare two revisions or saves, path by path",
		Long: `Compare a slot's newest revision with the one before it, or with another slot's
newest. For a portable snapshot or an export, leave its SLOT out. Across an
update, the declarations name the step behind each change.

Exit status 1 means that they differ.`,
		Example:           "  savetool diff saves.db slot1\n  savetool diff saves.db slot1 --from 4 --to 9\n  savetool diff saves.db slot1 laptop.db slot1",
		Args:              takes(2, 3, 4),
		ValidArgsFunction: a.completeSlot,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "from", "to"); err != nil {
				return err
			}
			old, now, err := a.readSides(cmd, args, from, to)
			if err == nil {
				old, now, err = a.readDifferingParts(old, now)
			}
			if err != nil {
				return err
			}
			return a.diff(old, now)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the old side's revision `N`")
	cmd.Flags().StringVar(&to, "to", "", "the new side's revision `N`")
	return cmd
}

func (a *app) readSides(cmd *cobra.Command, args []string, from, to string) (old, now stored, err error) {
	first, second := args[:2], args[2:]
	if isLoneSave(args[0]) {
		first, second = args[:1], args[1:]
	}
	if len(second) > 2 {
		return old, now, usageError(cmd)
	} else if len(second) > 0 {
		now, err = a.readStored(cmd, second, to)
	} else if now, err = a.readStored(cmd, first, to); err == nil && from == "" {
		from, err = a.revisionBefore(args[0], now)
	}
	if err == nil {
		old, err = a.readStored(cmd, first, from)
	}
	return old, now, err
}

func (a *app) revisionBefore(path string, s stored) (number string, _ error) {
	err := a.withFile(path, reading, func(saves *persist.File) error {
		history, err := saves.History(s.slot)
		for _, info := range history {
			if info.Revision < s.revision {
				number = strconv.FormatUint(info.Revision, 10)
				return nil
			}
		}
		return cmp.Or(err, inSlot(path, s.slot, fmt.Errorf("it keeps no revision before %d; name another save to compare it with", s.revision)))
	})
	return number, err
}

func (a *app) diff(old, now stored) error {
	found := migrate.Compare(old.snap, now.snap)
	if old.snap.Version() < now.snap.Version() {
		explained, err := a.explain(old, now)
		if err == nil {
			found = explained
		} else if a.declGiven {
			return err
		} else {
			a.warnf("the steps behind these changes are not named: %v", err)
		}
	}
	if err := a.printDifferences(old, now, found); err != nil || len(found) == 0 {
		return err
	}
	return exitFound
}

func (a *app) explain(old, now stored) ([]migrate.Difference, error) {
	decls, err := a.loadDecls()
	if err != nil {
		return nil, err
	} else if now.snap.Version() > decls.Version() {
		return nil, errors.New("the declarations are older than the save")
	}
	return migrate.Explain(old.snap, now.snap, decls)
}

func (a *app) printDifferences(old, now stored, found []migrate.Difference) error {
	type differenceJSON struct {
		Path  coerce.Path  `json:"path"`
		Old   coerce.Value `json:"old"`
		New   coerce.Value `json:"new"`
		Cause string       `json:"cause"`
	}
	if a.json {
		docs := make([]differenceJSON, len(found))
		for i, d := range found {
			docs[i] = differenceJSON(d)
		}
		return a.printJSON(struct {
			From    uint64           `json:"from_revision"`
			To      uint64           `json:"to_revision"`
			Changes []differenceJSON `json:"changes"`
		}{old.revision, now.revision, docs})
	}
	a.printf("old: %s", old.title())
	a.printf("new: %s", now.title())
	if len(found) == 0 {
		a.printf("Their variables are the same.")
		return nil
	}
	t := newTable("  ", "PATH", "OLD", "NEW", "")
	for _, d := range found {
		if d.Cause != "" {
			t.rows[0][3] = "CAUSE"
		}
		before, after := valueCells(d.Old, d.New, 48)
		t.add(plain, string(d.Path), before, after, shorten(d.Cause, 200))
	}
	a.printTable(t)
	return nil
}

// isLoneSave reports whether an argument is one save, with no slots.
func isLoneSave(path string) bool {
	return path == "-" || isPortable(path) || isExport(path)
}
