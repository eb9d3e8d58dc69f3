package cli

import (
	"context"
	"runtime"
	"slices"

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
	outcomes []outcome
	snaps    map[string]snapshot.Snapshot
	bytes    int
}

// reconciled is one slot, ready to join a batch.
type reconciled struct {
	outcome
	snap  snapshot.Snapshot
	bytes int // zero if it is not to be written
}

// slots migrates one save file. All cores load and reconcile, while the batch
// before is being committed.
func (m migration) slots(ctx context.Context, path string, saves *persist.File, emit func(outcome)) error {
	names, err := m.slotNames(saves)
	if err != nil {
		return err
	}
	m.bar.AddMax(len(names) - 1)

	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	full, done := make(chan batch), make(chan error)
	go func() {
		var err error
		for b := range full {
			if err == nil {
				err = b.commit(saves, emit)
			}
			if err != nil {
				giveUp()
			}
		}
		done <- err
	}()

	next := batch{snaps: map[string]snapshot.Snapshot{}}
	// A goroutine for each slot would cost as much as a small slot does.
	runs := slices.Collect(slices.Chunk(names, min(16, len(names)/256+1)))
	inOrder(ctx, runs, 2*runtime.GOMAXPROCS(0), func(run []string, emit func(reconciled)) {
		var buf []byte
		for _, slot := range run {
			r := reconciled{outcome: outcome{file: path, slot: slot}}
			if old, err := saves.Load(slot); err != nil {
				r.err = err
			} else if snap, data := m.reconcile(&r.outcome, old, buf); data != nil {
				r.snap, r.bytes, buf = snap, len(data), data
			}
			emit(r)
		}
	}, func(r reconciled) {
		next.outcomes = append(next.outcomes, r.outcome)
		if r.bytes > 0 {
			next.snaps[r.slot], next.bytes = r.snap, next.bytes+r.bytes
		}
		if next.bytes >= batchBytes || len(next.outcomes) >= batchSlots {
			full <- next
			next = batch{snaps: map[string]snapshot.Snapshot{}}
		}
	})
	full <- next
	close(full)
	return <-done
}

func (m migration) slotNames(saves *persist.File) ([]string, error) {
	if m.slot != "" && len(m.inputs) == 1 {
		return []string{m.slot}, nil // and Load says so if it is not there
	}
	names, err := saves.Slots()
	return slices.DeleteFunc(names, func(name string) bool { return m.slot != "" && name != m.slot }), err
}

func (b batch) commit(saves *persist.File, emit func(outcome)) error {
	if len(b.snaps) > 0 {
		if err := saves.SaveAll(b.snaps); err != nil {
			return err
		}
	}
	for _, o := range b.outcomes {
		_, o.written = b.snaps[o.slot]
		emit(o)
	}
	return nil
}
