package cli

import (
	"context"
	"io"
	"runtime"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// migration is one pass over the inputs.
type migration struct {
	decls  *decl.Set
	inputs []input
	slot   string // if not empty, the only one
	strict bool
	write  bool
	inCopy bool      // the input is the copy that --out made
	stderr io.Writer // for the bar
	bar    *progressbar.ProgressBar
}

// run gives every save's outcome to report, in the order of the inputs.
func (m migration) run(ctx context.Context, report func(outcome)) {
	// The bar counts each file as one save until it is opened.
	m.bar = progressbar.NewOptions(len(m.inputs)+1,
		progressbar.OptionSetWriter(m.stderr), progressbar.OptionSetVisibility(isTerminal(m.stderr)),
		progressbar.OptionSetDescription(map[bool]string{true: "migrating", false: "reading"}[m.write]),
		progressbar.OptionSetWidth(30), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	// The bar's errors are failed writes to a terminal, which need not stop the job.
	defer func() { _ = m.bar.Clear() }()
	// Small files spend their time waiting for the disk, so more of them are
	// open than there are cores.
	inOrder(ctx, m.inputs, 4*runtime.GOMAXPROCS(0), func(in input, emit func(outcome)) {
		if err := m.file(ctx, in, emit); err != nil {
			emit(outcome{file: in.path, err: err})
		}
	}, func(o outcome) {
		if o.err != nil {
			_ = m.bar.Clear()
		}
		report(o)
		_ = m.bar.Add(1)
	})
}

func (m migration) file(ctx context.Context, in input, emit func(outcome)) error {
	switch {
	case in.err != nil:
		return in.err
	case isPortable(in.path):
		return m.portable(in.path, emit)
	}
	need := reading
	if m.write {
		need = writing
	}
	return withFile(in.path, need, func(saves *persist.File) error { return m.slots(ctx, in.path, saves, emit) })
}

// reconcile fills in o, and returns the snapshot to write with its bytes, in
// buf, or no bytes.
func (m migration) reconcile(o *outcome, old snapshot.Snapshot, buf []byte) (snap snapshot.Snapshot, data []byte) {
	snap, report, err := migrate.Reconcile(old, m.decls)
	if err == nil && !snap.Equal(old) {
		// Encoding here spreads that work over the cores, and finds a save that
		// has outgrown a limit before it can fail a whole batch.
		o.outdated = true
		data, err = snap.AppendBinary(buf[:0])
	}
	if err != nil {
		o.report = migrate.Report{FromVersion: old.Version(), ToVersion: m.decls.Version()}
		o.err = inSlot(o.file, o.slot, err)
		return snap, nil
	}
	if o.report = report; !m.write || m.strict && report.Lossy() {
		return snap, nil
	}
	return snap, data
}

// inOrder runs work on up to n items at once, and gives what each emits to
// consume in the items' order. Once ctx is done it starts no more of them.
func inOrder[T, R any](ctx context.Context, items []T, n int, work func(T, func(R)), consume func(R)) {
	queue := make(chan chan R, n-1)
	go func() {
		defer close(queue)
		for _, item := range items {
			if ctx.Err() != nil {
				return
			}
			results := make(chan R, 16)
			queue <- results
			go func() {
				defer close(results)
				work(item, func(r R) { results <- r })
			}()
		}
	}()
	for results := range queue {
		for r := range results {
			consume(r)
		}
	}
}
