package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
)

func (a *app) importCommand() *cobra.Command {
	var opts foreign.Options
	cmd := &cobra.Command{
		Use:   "import FILE SLOT SAVE",
		Short: "Bring in a JSON, ink or Yarn Spinner save, or an export",
		Long: `Read SAVE, reconcile it with the declarations, and save it as the newest
revision of SLOT, creating FILE if need be. Whatever is left out is reported.`,
		Example:           "  savetool import saves.db slot1 old.json\n  savetool import saves.db slot1 story.json --from ink --at-version 1",
		Args:              takes(3),
		ValidArgsFunction: completeSlot,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("at-version") && opts.Version < 1 {
				return errors.New("--at-version must be 1 or more")
			}
			return a.importSave(args[0], args[1], args[2], &opts)
		},
	}
	cmd.Flags().StringVar((*string)(&opts.Format), "from", "", "the save's `format`: json, ink or yarn (default: told from its keys)")
	cmd.Flags().IntVar(&opts.Version, "at-version", 0, "the version `N` that the save matches, so that later steps run (default: the current one)")
	completeFlag(cmd, "from", "json", "ink", "yarn")
	return cmd
}

func completeFlag(cmd *cobra.Command, flag string, choices ...string) {
	// It fails only for a flag that is not there.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) importSave(path, slot, source string, opts *foreign.Options) error {
	decls, err := a.loadDecls()
	if err != nil {
		return err
	}
	data, err := limit.ReadFile(source)
	if err != nil {
		return err
	}
	snap, notes, err := foreign.Import(data, decls, opts)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	snap, report, err := migrate.Reconcile(snap, decls)
	if err == nil {
		_, err = snap.MarshalBinary() // what cannot be saved must not create the file
	}
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	report.Changes = append(noteChanges(notes), report.Changes...)
	return withNewSlot(path, slot, func(saves *persist.File) error {
		revision, err := write(saves, saves.Save, slot, snap)
		if err != nil {
			return err
		}
		if !a.json {
			a.printChanges(report.Changes)
		}
		done := outcome{file: path, slot: slot, report: report, written: true}
		return a.result(map[string][]outcomeJSON{"slots": {done.json()}},
			"Imported %s into %s, %s, as revision %d.", plural(snap.Len(), "variable"), slot, versions(report), revision)
	})
}

func noteChanges(notes []foreign.Note) []migrate.Change {
	changes := make([]migrate.Change, len(notes))
	for i, n := range notes {
		changes[i] = migrate.Change{Kind: migrate.Converted, Name: n.Name, New: n.Value, Reason: n.Reason}
		if n.Value.IsZero() {
			changes[i].Kind = migrate.Skipped
		}
	}
	return changes
}
