package bulk

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/ordered"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A commit costs two syncs however little it holds, and memory grows with what
// it holds, so slots are written in batches of about this size.
const (
	batchBytes = 2 << 20
	batchSlots = 1024
)

// batch is slots that are committed together, and then reported.
type batch struct {
	results []Result
	snaps   map[string]snapshot.Snapshot
	bytes   int
}

// run is one pass over the slots. All cores load and reconcile, while the batch
// before is being committed.
func run(ctx context.Context, saves *persist.File, decls *decl.Set, o Options) (sum Summary, err error) {
	names := o.Slots
	if names == nil {
		if names, err = saves.Slots(); err != nil {
			return sum, err
		}
	}
	if o.Start != nil {
		o.Start(len(names))
	}

	work, giveUp := context.WithCancel(ctx)
	defer giveUp()
	full, done := make(chan batch), make(chan error)
	go func() {
		var err error
		for b := range full {
			if err == nil {
				err = b.commit(saves, &sum, o)
			}
			if err != nil {
				giveUp()
			}
		}
		done <- err
	}()

	type sized struct {
		Result
		bytes int
	}
	next := batch{snaps: map[string]snapshot.Snapshot{}}
	// A goroutine for each slot would cost as much as a small slot does.
	ordered.Run(work, slices.Chunk(names, min(16, len(names)/256+1)), 2*runtime.GOMAXPROCS(0), func(run []string, emit func(sized)) {
		var buf []byte
		for _, slot := range run {
			old, err := saves.Load(slot)
			r := Result{Slot: slot, Err: err}
			if err == nil {
				r, buf = reconcile(slot, old, decls, o.Check, buf)
			}
			emit(sized{r, len(buf)})
		}
	}, func(r sized) {
		next.results, next.bytes = append(next.results, r.Result), next.bytes+r.bytes
		if r.Outdated && r.Err == nil && r.Refusal == nil && !o.DryRun {
			next.snaps[r.Slot] = r.After
		}
		if next.bytes >= batchBytes || len(next.results) >= batchSlots {
			full <- next
			next = batch{snaps: map[string]snapshot.Snapshot{}}
		}
	})
	full <- next
	close(full)
	err = <-done
	if sum.NotReached = len(names) - sum.Saves - sum.Failed; sum.NotReached > 0 {
		err = cmp.Or(err, ctx.Err())
	}
	return sum, err
}

func (b batch) commit(saves *persist.File, sum *Summary, o Options) error {
	if len(b.snaps) > 0 {
		if err := saves.SaveAll(b.snaps); err != nil {
			return err
		}
	}
	for _, r := range b.results {
		_, r.Written = b.snaps[r.Slot]
		if !o.KeepSnapshots {
			r.Before, r.After = snapshot.Snapshot{}, snapshot.Snapshot{}
		}
		if sum.add(r); o.Each != nil {
			o.Each(r)
		}
	}
	return nil
}
