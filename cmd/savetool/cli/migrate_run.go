package cli

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/ordered"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// migration is one pass over the inputs.
type migration struct {
	app       *app
	decls     *decl.Set
	inputs    []input
	slot      string                  // if not empty, the only one
	check     func(bulk.Result) error // refuses a save; it may be nil
	snapshots bool                    // outcomes are to carry the save before and after
	write     bool
	inCopy    bool // the input is the copy that --out made
	bar       *progressbar.ProgressBar
}

// unreached counts what a pass left without an outcome, because it was stopped
// or a write failed.
type unreached struct {
	slots int // in the files that were opened
	files int // that were never opened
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
		outcome    *outcome
		notReached int
	}
	left := unreached{files: len(m.inputs)}
	// Small files spend their time waiting for the disk, so more of them are
	// open than there are cores.
	ordered.Run(ctx, slices.Values(m.inputs), 4*runtime.GOMAXPROCS(0), func(in input, emit func(event)) {
		notReached, err := m.file(ctx, in, func(o outcome) { emit(event{outcome: &o}) })
		if err != nil && !errors.Is(err, context.Canceled) {
			emit(event{outcome: &outcome{file: in.path, err: err}})
		}
		emit(event{notReached: notReached})
	}, func(e event) {
		if e.outcome == nil {
			left = unreached{left.slots + e.notReached, left.files - 1}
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

func (m migration) file(ctx context.Context, in input, emit func(outcome)) (notReached int, err error) {
	switch {
	case in.err != nil:
		return 0, in.err
	case isPortable(in.path):
		return 0, m.portable(in.path, emit)
	}
	need := reading
	if m.write {
		need = writing
	}
	options := bulk.Options{
		DryRun: !m.write, Check: m.check, SkipSurvey: true, KeepSnapshots: m.snapshots,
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
	err = m.app.withFile(in.path, need, func(saves *persist.File) error {
		sum, err := bulk.Migrate(ctx, saves, m.decls, &options)
		notReached = sum.NotReached
		return err
	})
	return notReached, err
}

func outcomeOf(file string, r bulk.Result) outcome {
	o := outcome{file: file, slot: r.Slot, before: r.Before, after: r.After, report: r.Report,
		outdated: r.Outdated, written: r.Written, refusal: r.Refusal, err: r.Err}
	if r.Err != nil && r.Report.FromVersion > 0 { // a failure to read names its own place
		o.err = inSlot(file, r.Slot, r.Err)
	}
	return o
}

// reconcile fills in o for a save that is in no slot, and returns the snapshot
// to write with its bytes, in buf, or no bytes.
func (m migration) reconcile(o *outcome, old snapshot.Snapshot, buf []byte) (snap snapshot.Snapshot, data []byte) {
	*o = outcomeOf(o.file, bulk.Try(old, m.decls, m.check))
	if m.write && o.outdated && o.err == nil && o.refusal == nil {
		data, _ = o.after.AppendBinary(buf[:0]) // Try has encoded it
	}
	return o.after, data
}
