package bulk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/ordered"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A commit costs two syncs however little it holds, and memory grows with what
// it holds, so slots are written in batches of about this size.
const (
	batchBytes = 2 << 20
	batchSlots = 1024
)

// pass is one run over the slots.
type pass struct {
	Options
	saves *persist.File
	reads *persist.File // the same, until the job is stopped; a commit is seen through
	decls *decl.Set

	isFile bool // a file holds the slots of one schema
	shared bool // other machines may be at work too
	// passed has the outdated slots that were reported and not written, which a
	// second round of claims must skip.
	passed sync.Map
}

func run(ctx context.Context, saves *persist.File, decls *decl.Set, o Options) (sum Summary, _ error) {
	work, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	p := &pass{Options: o, saves: saves, reads: saves.WithContext(work), decls: decls}
	_, p.isFile = engine.Of(saves).Backend().(preloader)
	list, err := p.list(work, giveUp)
	if err != nil {
		return sum, err
	}
	if o.Start != nil {
		o.Start(list.toTake)
	}
	// While one page's batch is being committed, all cores work on the next pages.
	ordered.Run(work, list.pages, list.workers, func(page page, emit func([]Result)) {
		defer page.release()
		if err := p.take(work, page.slots, emit); err != nil {
			giveUp(err)
		}
	}, func(results []Result) {
		for _, r := range results {
			if sum.add(r); o.Each != nil {
				o.Each(r)
			}
		}
	})
	err = context.Cause(work)
	left := max(0, list.slots-sum.Saves-sum.Failed)
	if p.shared && err == nil {
		sum.Others = left
	} else if sum.NotReached = left; left == 0 && !p.shared {
		err = nil
	}
	return sum, err
}

// take migrates slots, and emits their results as each batch becomes durable.
func (p *pass) take(ctx context.Context, slots []string, emit func([]Result)) error {
	var b batch
	// Slots are read a few at a time until it is known how large they are.
	for n := 1; len(slots) > 0 && ctx.Err() == nil; {
		n = min(n, len(slots))
		size := b.bytes
		p.load(&b, slots[:n])
		if b.err != nil {
			return b.err
		}
		slots, size = slots[n:], (b.bytes-size)/n+1
		n = max(1, min(4*n, batchBytes/8/size))
		if b.bytes < batchBytes && len(slots) > 0 {
			continue
		}
		err := p.commit(&b)
		if emit(b.results); err != nil {
			return err
		}
		b = batch{}
	}
	return nil
}

// batch is slots that are committed together, and then reported.
type batch struct {
	results []Result
	writes  []engine.Loaded
	places  []int // of each write's result
	bytes   int
	err     error
}

func (p *pass) load(b *batch, slots []string) {
	if i := slices.IndexFunc(slots, func(slot string) bool { return limit.CheckSlot(slot) != nil }); i >= 0 {
		p.load(b, slots[:i])
		b.results = append(b.results, Result{Slot: slots[i], Err: limit.CheckSlot(slots[i])})
		p.load(b, slots[i+1:])
		return
	}
	loaded, err := engine.Of(p.reads).LoadAll(slots)
	b.err = cmp.Or(b.err, err)
	for _, l := range loaded {
		r, size := Result{Slot: l.Slot, Err: l.Err}, 0
		switch {
		case l.Err != nil:
		case p.isAnotherSchemas(l):
			r.Report.FromVersion, r.Report.ToVersion = l.Snapshot.Version(), l.Snapshot.Version()
			r.Before, r.After = l.Snapshot, l.Snapshot
		case len(l.Trees) > 0:
			r = p.reconcileParts(&l)
		default:
			r, size = reconcile(l.Slot, l.Snapshot, p.decls, p.Check)
			l.Snapshot = r.After
		}
		b.bytes += max(size, l.Size)
		switch writes := r.Outdated && r.Err == nil && r.Refusal == nil && !p.DryRun; {
		case writes:
			b.writes, b.places = append(b.writes, l), append(b.places, len(b.results))
		case !p.shared:
		case r.Err == nil && !r.Outdated, errors.Is(r.Err, persist.ErrNoSlot):
			continue // another machine or the player got there first
		default:
			p.passed.Store(l.Slot, true)
		}
		if !p.KeepSnapshots {
			r.Before, r.After = snapshot.Snapshot{}, snapshot.Snapshot{}
		}
		b.results = append(b.results, r)
	}
}

// isAnotherSchemas reports whether a slot is for other declarations, as a player's
// settings are on a back end that they share with the game. Declarations do not name
// their schema, so it goes by whether they would keep any of the slot's fields.
func (p *pass) isAnotherSchemas(l engine.Loaded) bool {
	if l.Schema == "" || p.isFile {
		return false
	}
	fields := 0
	for v := range l.Snapshot.Variables() {
		if _, known := p.decls.Lookup(v.Name); known {
			return false
		}
		if !v.Undeclared {
			fields++
		}
	}
	_, report, err := migrate.Reconcile(l.Snapshot, p.decls)
	for _, c := range report.Changes {
		if c.Kind == migrate.Dropped && c.Path == "" && c.Lossy {
			fields--
		}
	}
	return err == nil && report.Lossy() && fields == 0
}

// commit writes the batch. A slot that a player has saved meanwhile is read again.
// After an error b has only the results that are durable.
func (p *pass) commit(b *batch) error {
	if len(b.writes) == 0 {
		return nil
	}
	written, err := engine.Of(p.saves).SaveMigrated(b.writes)
	if err != nil {
		b.results = nil
		return err
	}
	var again batch
	for i, place := range b.places {
		if b.results[place].Written = written[i]; !written[i] {
			b.results[place].Slot = ""
			p.load(&again, []string{b.writes[i].Slot})
		}
	}
	if err = again.err; err == nil {
		err = p.commit(&again)
	} else {
		again.results = nil
	}
	b.results = append(slices.DeleteFunc(b.results, func(r Result) bool { return r.Slot == "" && r.Err == nil }), again.results...)
	return err
}
