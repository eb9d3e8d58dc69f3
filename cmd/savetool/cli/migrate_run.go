package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/ordered"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
)

// migration is one pass over the inputs.
type migration struct {
	app    *app
	decls  *decl.Set
	inputs []input
	slot   string                  // if not empty, the only one
	check  func(bulk.Result) error // refuses a save; it may be nil
	dryRun bool                    // the user asked for one
	write  bool
	inCopy bool // the input is the copy that --out made
	bar    *progressbar.ProgressBar
}

// unreached counts what a pass left without an outcome, because it was stopped
// or a write failed.
type unreached struct {
	slots  int // in the files that were opened
	files  int // that were never opened
	others int // slots of a database that were current, or that another machine took
}

// run gives every save's outcome to report, in the order of the inputs.
func (m migration) run(ctx context.Context, report func(outcome)) unreached {
	// The bar counts each file as one save until it is opened.
	m.bar = progressbar.NewOptions(len(m.inputs)+1,
		progressbar.OptionSetWriter(m.app.stderr), progressbar.OptionSetVisibility(isTerminal(m.app.stderr)),
		progressbar.OptionSetDescription(map[bool]string{true: "migrating", false: "reading"}[m.write]),
		progressbar.OptionSetWidth(30), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	// The bar's errors are failed writes to a terminal, which need not stop the job.
	defer func() { _ = m.bar.Clear() }()

	// An event is a save's outcome, or with none the end of a file.
	type event struct {
		outcome *outcome
		sum     bulk.Summary
	}
	left := unreached{files: len(m.inputs)}
	// Small files spend their time waiting for the disk, so more of them are
	// open than there are cores.
	ordered.Run(ctx, slices.Values(m.inputs), 4*runtime.GOMAXPROCS(0), func(in input, emit func(event)) {
		sum, err := m.file(ctx, in, func(o outcome) { emit(event{outcome: &o}) })
		if err != nil && !errors.Is(err, context.Canceled) {
			emit(event{outcome: &outcome{file: in.path, err: err}})
		}
		emit(event{sum: sum})
	}, func(e event) {
		if e.outcome == nil {
			left = unreached{left.slots + e.sum.NotReached, left.files - 1, left.others + e.sum.Others}
			return
		}
		if e.outcome.err != nil {
			_ = m.bar.Clear()
		}
		report(*e.outcome)
		_ = m.bar.Add(1)
	})
	return left
}

func (m migration) file(ctx context.Context, in input, emit func(outcome)) (sum bulk.Summary, err error) {
	switch {
	case in.err != nil:
		return sum, in.err
	case isPortable(in.path), m.dryRun && isExport(in.path):
		return sum, m.portable(in.path, emit)
	}
	need := reading
	if m.write {
		need = writing
	}
	options := bulk.Options{
		DryRun: !m.write, Check: m.check, SkipSurvey: true,
		Start: func(slots int) { m.bar.AddMax(slots - 1) },
		Each: func(r bulk.Result) {
			// Among several files, only some need have the slot.
			if len(m.inputs) == 1 || !errors.Is(r.Err, persist.ErrNoSlot) {
				emit(outcomeOf(in.path, r))
			}
		},
	}
	if m.slot != "" {
		options.Slots = []string{m.slot}
	}
	err = m.app.withFile(in.path, need, func(saves *persist.File) (err error) {
		sum, err = bulk.Migrate(ctx, saves, m.decls, &options)
		return err
	})
	if errors.Is(err, persist.ErrNotSaveFile) && isExport(in.path) {
		err = fmt.Errorf("%w; it is an export, which only --dry-run reads", err)
	}
	return sum, err
}

func outcomeOf(file string, r bulk.Result) outcome {
	o := outcome{file: file, slot: r.Slot, report: r.Report,
		outdated: r.Outdated, written: r.Written, refusal: r.Refusal, err: r.Err}
	if r.Err != nil && r.Report.FromVersion > 0 { // a failure to read names its own place
		o.err = inSlot(file, r.Slot, r.Err)
	}
	return o
}
