package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
)

type migrateFlags struct {
	dryRun, strict    bool
	slot, out, report string
	asserts           []string
}

func (a *app) migrateCommand() *cobra.Command {
	var flags migrateFlags
	cmd := &cobra.Command{
		Use:   "migrate PATH...",
		Short: "Bring every save in files or folders up to the declarations",
		Long: `Reconcile every slot of each save file, and each portable snapshot, with the
declarations. A slot gets a new revision and keeps its old one; a portable
snapshot's original is kept beside it. A save that is current is not written.

Each save is migrated or untouched, even after Ctrl-C or a crash, so running
it again finishes the job. A bad file is named and passed over, with exit status 2.

A PATH may be a postgres:// URL; run the same command on many machines and they
share the work. A dry run also takes exports.`,
		Example: "  savetool migrate --dry-run --strict player-saves/\n  savetool migrate saves.db --out migrated.db\n" +
			`  savetool migrate --dry-run samples/ --report update.html --assert '$gold >= old("gold")'`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := notEmpty(cmd, "slot", "out", "report"); err != nil {
				return err
			}
			if len(paths) == 0 {
				return usageError(cmd)
			}
			relaxCollector()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once
			return a.migrate(ctx, paths, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "report, and write nothing")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "if any save would lose a value, write nothing and exit with 1")
	cmd.Flags().StringVar(&flags.slot, "slot", "", "only the slot of this `name`")
	cmd.Flags().StringVar(&flags.out, "out", "", "leave the one input alone, and migrate a copy at this new `file`")
	cmd.Flags().StringArrayVar(&flags.asserts, "assert", nil, "if this `formula` is false of any save, write nothing and exit with 1; old(\"name\") is a value before")
	cmd.Flags().StringVar(&flags.report, "report", "", "write a page for a designer to this HTML `file`")
	return cmd
}

func (a *app) migrate(ctx context.Context, paths []string, flags migrateFlags) error {
	decls, err := a.loadDecls()
	if err != nil {
		return err
	}
	m := migration{app: a, decls: decls, slot: flags.slot, dryRun: flags.dryRun}
	if m.check, err = checkOf(flags); err != nil {
		return err
	}
	if flags.report != "" {
		if err := checkReportPath(flags.report); err != nil {
			return err
		}
	}
	if flags.out == "" {
		m.inputs = withoutPages(a.findInputs(ctx, paths))
	} else if m.inputs, err = a.soleInput(paths, flags.out); err != nil {
		return err
	}
	if len(m.inputs) == 0 && ctx.Err() == nil {
		return errors.New("there are no files to migrate there")
	}
	m.write = !flags.dryRun
	held := "" // why nothing is written
	if flags.dryRun {
		held = "This was a dry run"
	} else if m.check != nil || flags.out != "" {
		// Look before writing: one refusal holds back every save, and --out
		// must not leave a file behind if no save can go into it.
		refused, usable := m.survey(ctx)
		if m.write = usable && !refused; refused {
			held = "--strict allows no loss"
			if len(flags.asserts) > 0 {
				held = "A check failed"
			}
		}
	}
	if m.write && flags.out != "" && ctx.Err() == nil {
		if err := a.copySave(m.inputs[0].path, flags.out); err != nil {
			return err
		}
		m.inputs, m.inCopy = []input{{path: flags.out}}, true
	}

	t := newTally(a, newPage(flags, decls))
	t.unreached = m.run(ctx, t.add)
	t.finish(held)
	if flags.report != "" {
		if err := t.writeReport(flags.report); err != nil {
			return err
		}
	}
	switch {
	case ctx.Err() != nil && m.inCopy:
		return fmt.Errorf("stopped; each save in the copy is migrated or untouched; %s", finishCopy(flags.out))
	case ctx.Err() != nil:
		return errors.New("stopped; each save is migrated or untouched, and running it again finishes the job")
	case t.failed > 0:
		return exitFailed
	case t.saves == 0 && flags.slot != "":
		return fmt.Errorf("%w %q in any of those files", persist.ErrNoSlot, flags.slot)
	case t.saves+t.unreached.others == 0 && !a.json:
		a.printf("There are no saves in those files.")
	case t.refused > 0 && m.write:
		return fmt.Errorf("%s changed after the survey, failed its check and so stayed untouched; run it again to see why", plural(t.refused, "save"))
	case t.refused > 0:
		return exitFound
	}
	return nil
}

// checkOf returns nil if the flags ask for no check.
func checkOf(flags migrateFlags) (func(bulk.Result) error, error) {
	var checks []func(bulk.Result) error
	for _, source := range flags.asserts {
		check, err := bulk.Assert(source)
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	if flags.strict {
		checks = append(checks, bulk.NoLoss)
	}
	if checks == nil {
		return nil, nil
	}
	return func(r bulk.Result) error {
		for _, check := range checks {
			if err := check(r); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// relaxCollector trades memory for time, unless the user has chosen: a
// migration keeps little alive and makes much garbage.
func relaxCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(208 << 20)
	}
}

// survey is a silent dry run. A file that it cannot read, perhaps because a game
// has it locked, keeps that error in m.inputs, so that no save is written unseen.
func (m migration) survey(ctx context.Context) (refused, usable bool) {
	m.write = false
	good, bad := 0, 0
	unread := map[string]error{}
	m.run(ctx, func(o outcome) {
		refused, good, bad = refused || o.refusal != nil, good+count(o.err == nil), bad+count(o.err != nil)
		if o.err != nil && o.slot == "" && o.report.FromVersion == 0 {
			unread[o.file] = o.err
		}
	})
	for i, in := range m.inputs {
		m.inputs[i].err = unread[in.path]
	}
	return refused, good > 0 || bad == 0 && m.slot == ""
}

func finishCopy(out string) string {
	return "to finish a copy that was stopped, migrate " + quotePath(out) + " itself, without --out"
}

// soleInput checks the arguments of --out.
func (a *app) soleInput(args []string, out string) ([]input, error) {
	if len(a.urls) > 0 {
		return nil, errors.New("--out is for files; savetool copy copies to or from a database")
	}
	paths, err := expandAll(args)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(paths[0]); len(paths) > 1 || err == nil && info.IsDir() {
		return nil, errors.New("--out takes one input file")
	}
	if _, err := os.Lstat(out); err == nil { // only to fail early; createFile decides
		return nil, fmt.Errorf("%s: %w; --out never replaces a file; %s", quotePath(out), fs.ErrExist, finishCopy(out))
	}
	return []input{{path: paths[0]}}, nil
}

// copySave copies a save file, with its history, or a portable snapshot.
func (a *app) copySave(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if isPortable(from) {
		// No lock guards it, so the very bytes that are copied must pass their checksums.
		_, data, err := a.readPortable(from)
		if err != nil {
			return err
		}
		return createFile(to, bytes.NewReader(data), ownerWrites{info})
	}
	return a.withFile(from, reading, func(*persist.File) error { // the lock keeps a game from writing meanwhile
		f, err := os.Open(from)
		if err != nil {
			return err
		}
		defer f.Close()
		return createFile(to, f, ownerWrites{info})
	})
}
