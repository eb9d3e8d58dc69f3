package cli

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/notes"
	"github.com/carryover-go/carryover/internal/portable"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type importFlags struct {
	foreign.Options
	dryRun, strict bool
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import FILE SLOT SAVE",
		Short: "Bring in a JSON, ink or Yarn Spinner save, or an export",
		Long: `Read SAVE, reconcile it with the declarations, and save it as the newest
revision of SLOT, creating FILE if need be. Whatever is left out is reported.
A SAVE of - is standard input. A game's own savetool reads SAVE with its Legacy
decoder, unless --from or --at-version is given.`,
		Example:           "  savetool import saves.db slot1 old.json\n  savetool import saves.db slot1 story.json --from ink --at-version 1",
		Args:              takes(3),
		ValidArgsFunction: a.completeSlot,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("at-version") && flags.Version < 1 {
				return errors.New("--at-version must be 1 or more")
			}
			return a.importSave(args[0], args[1], args[2], flags)
		},
	}
	cmd.Flags().StringVar((*string)(&flags.Format), "from", "", "the save's `format`: json, ink or yarn (default: told from its keys)")
	cmd.Flags().IntVar(&flags.Version, "at-version", 0, "the version `N` that the save matches, so that later steps run (default: the current one)")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "report, and write nothing")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "if a value would be lost, write nothing and exit with 1")
	completeFlag(cmd, "from", "json", "ink", "yarn")
	return cmd
}

func (a *app) importSave(path, slot, source string, flags importFlags) error {
	decls, err := a.loadDecls()
	if err != nil {
		return err
	}
	data, schema, err := a.readForeign(source)
	if err != nil {
		return err
	}
	snap, report, err := a.convertForeign(source, data, decls, &flags.Options)
	if err != nil {
		return err
	}
	if flags.Version == 0 {
		a.suggestVersion(decls, report)
	}
	refused := flags.strict && report.Lossy()
	done := outcome{file: path, slot: slot, report: report, outdated: true, written: !flags.dryRun && !refused}
	var revision uint64
	ending := "but nothing was written"
	if refused {
		ending += ", since --strict allows no loss (!)"
	}
	if done.written {
		err = a.withNewSlot(path, slot, func(saves *persist.File) (err error) {
			if err := checkSameSchema(saves, slot, schema); err != nil {
				return fmt.Errorf("%s: %w", source, err)
			}
			before, absent := newest(saves, slot)
			revision, err = write(saves, saves.Save, slot, snap)
			if ending = fmt.Sprint("as revision ", revision); absent == nil {
				ending += fmt.Sprintf("; what it held is revision %d", before.Revision)
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	if !a.json {
		a.printChanges(report.Changes)
	}
	err = a.result(struct {
		Slots    []outcomeJSON `json:"slots"`
		Revision uint64        `json:"revision"`
	}{[]outcomeJSON{done.json()}, revision}, "%s %s into %s, %s, %s.",
		map[bool]string{true: "Imported", false: "Would import"}[done.written], plural(snap.Len(), "variable"), slot, versions(report), ending)
	if err == nil && refused {
		return exitFound
	}
	return err
}

// checkSameSchema keeps an export of a game's settings, say, out of a player's slot.
// A slot or an export that names no schema may be any.
func checkSameSchema(saves *persist.File, slot, schema string) error {
	loaded, _ := engine.Of(saves).LoadAll([]string{slot})
	if schema == "" || len(loaded) == 0 || loaded[0].Schema == "" || loaded[0].Schema == schema {
		return nil
	}
	return fmt.Errorf("it is an export of the schema named %q, and the slot %q belongs to %q; import it into that schema's own saves",
		schema, slot, loaded[0].Schema)
}

// readForeign reads another system's save. An export comes back as a bare snapshot,
// since package foreign has no key, with the name of its schema.
func (a *app) readForeign(path string) (data []byte, schema string, err error) {
	data, err = a.readInput(path)
	if err == nil && portable.FormOf(data) != 0 {
		save, err := a.decodePortable(path, data)
		if err != nil {
			return nil, "", err
		}
		data, err = save.Snapshot.MarshalBinary()
		return data, save.Schema, err
	}
	if err == nil && !utf8.Valid(data) && isSave(path) {
		return nil, "", fmt.Errorf("%s is a Carryover save, where a JSON one is wanted; check the arguments' order, or savetool export it first", quotePath(path))
	}
	return data, "", err
}

// convertForeign returns the data of the file at path as a snapshot that can be saved,
// and all that was done to make it.
func (a *app) convertForeign(path string, data []byte, decls *decl.Set, opts *foreign.Options) (snap snapshot.Snapshot, report migrate.Report, err error) {
	var leftOut []foreign.Note
	err = errors.ErrUnsupported
	if _, isOwn, _ := foreign.ReadExport(data); a.usesSchema() && !isOwn && *opts == (foreign.Options{}) {
		snap, leftOut, err = a.schema.Import(data)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		snap, leftOut, err = foreign.Import(data, decls, opts)
	}
	if err == nil {
		snap, report, err = migrate.Reconcile(snap, decls)
	}
	if err == nil {
		_, err = snap.MarshalBinary() // what cannot be saved must not create the file
	}
	if err != nil {
		return snap, report, fmt.Errorf("%s: %w", path, err)
	}
	report.Changes = notes.Prepend(leftOut, report.Changes)
	return snap, report, nil
}

// suggestVersion speaks up if a step that did not run knows a name that was dropped.
func (a *app) suggestVersion(decls *decl.Set, report migrate.Report) {
	dropped := map[string]bool{}
	for _, c := range report.Changes {
		dropped[c.Name] = c.Kind == migrate.Dropped && c.Lossy
	}
	for _, step := range decls.Steps() {
		names := step.Drop
		for _, r := range step.Rename {
			names = append(names, r.From)
		}
		if i := slices.IndexFunc(names, func(name string) bool { return dropped[name] }); i >= 0 && step.Version <= report.FromVersion {
			a.warnf("step %d knows %s; if the save is from before it, give --at-version %d", step.Version, names[i], step.Version-1)
			return
		}
	}
}
