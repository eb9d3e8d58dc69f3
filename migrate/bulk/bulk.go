// Package bulk brings every slot of a [persist.File] up to a game's
// declarations, on any back end and on all cores.
//
// Each slot is migrated or untouched, whenever the job stops, so running it
// again finishes it. A migrated slot gets a new revision and keeps its old one.
//
// On PostgreSQL any number of machines may run the same job, while players save,
// and they share the work.
package bulk

import (
	"context"
	"errors"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// ErrLossy is how [NoLoss] refuses a save.
var ErrLossy = errors.New("the save would lose a value")

// Options changes what [Migrate] does. The zero Options migrates every slot.
type Options struct {
	// Slots, unless it is nil, names the only slots to take.
	Slots []string
	// DryRun reports, and writes nothing.
	DryRun bool

	// Check sees each save before and after, and refuses it by returning an
	// error. Migrate first surveys every save, and if one is refused it writes
	// none. Check is called from several goroutines at once, and again for a
	// save that is about to be written.
	Check func(Result) error
	// SkipSurvey leaves out that survey, for a caller that has made its own with
	// DryRun, over several files. A refusal then holds back that save alone.
	SkipSurvey bool

	// Each gets every slot's result once it is final, one call at a time.
	Each func(Result)
	// KeepSnapshots gives Each the results' Before and After, at some cost in
	// memory and time.
	KeepSnapshots bool
	// Start is told how many slots there are to take, before the first result.
	Start func(slots int)
}

// Result is what became of one save.
type Result struct {
	Slot string
	// Before and After are the save as it was stored and as the declarations
	// would have it. See [Options.KeepSnapshots].
	Before, After snapshot.Snapshot
	Report        migrate.Report
	// Outdated means that After differs from Before.
	Outdated bool
	Written  bool
	// Refusal is what [Options.Check] returned.
	Refusal error
	// Err is why the save could not be read or migrated. It was passed over.
	Err error
}

// Summary counts the results.
type Summary struct {
	// Saves were read and reconciled. The next four are among them.
	Saves, Outdated, Written, Lossy, Refused int
	// Failed slots have a [Result.Err].
	Failed int
	// NotReached slots have no result, because the job stopped. They are untouched.
	NotReached int
	// Others have no result because, on a shared back end, they were current or
	// another machine migrated them.
	Others int
}

// NoLoss is an [Options.Check] that refuses a save that would lose a value.
func NoLoss(r Result) error {
	if r.Report.Lossy() {
		return ErrLossy
	}
	return nil
}

// Migrate reconciles the slots of saves with decls, and writes those that
// change. Options may be nil.
//
// A bad or refused slot is no error: see the Summary. An error means that the
// job stopped, because ctx was done or the back end failed, and the Summary
// says how far it came.
func Migrate(ctx context.Context, saves *persist.File, decls *decl.Set, options *Options) (Summary, error) {
	var o Options
	if options != nil {
		o = *options
	}
	if o.Check != nil && !o.DryRun && !o.SkipSurvey {
		survey, err := run(ctx, saves, decls, Options{Slots: o.Slots, DryRun: true, Check: o.Check})
		if err != nil {
			return Summary{NotReached: survey.Saves + survey.Failed + survey.NotReached}, err
		}
		o.DryRun = survey.Refused > 0
	}
	return run(ctx, saves, decls, o)
}

// Try gives the result that [Migrate] would for a save that is in no slot,
// such as a portable snapshot, and writes nothing. check may be nil.
func Try(save snapshot.Snapshot, decls *decl.Set, check func(Result) error) Result {
	r, _ := reconcile("", save, decls, check)
	return r
}

// reconcile also returns about how many bytes After takes.
func reconcile(slot string, save snapshot.Snapshot, decls *decl.Set, check func(Result) error) (r Result, size int) {
	after, report, err := migrate.Reconcile(save, decls)
	r = Result{Slot: slot, Before: save, Outdated: err == nil && !after.Equal(save)}
	for name, v := range after.All() {
		size += len(name) + value.Value(v).Size()
	}
	// Find a save that has outgrown a limit before it can fail a whole batch.
	if r.Outdated && (size > limit.Bytes/16 || len(after.AttachmentNames()) > 0) {
		_, err = after.MarshalBinary()
	}
	if err != nil {
		r.Report, r.Err = migrate.Report{FromVersion: save.Version(), ToVersion: decls.Version()}, err
		return r, 0
	}
	if r.After, r.Report = after, report; check != nil {
		r.Refusal = check(r)
	}
	return r, size
}

func (s *Summary) add(r Result) {
	count := func(n *int, so bool) {
		if so {
			*n++
		}
	}
	count(&s.Failed, r.Err != nil)
	count(&s.Saves, r.Err == nil)
	count(&s.Outdated, r.Err == nil && r.Outdated)
	count(&s.Written, r.Written)
	count(&s.Lossy, r.Report.Lossy())
	count(&s.Refused, r.Refusal != nil)
}
