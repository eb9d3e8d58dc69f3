package migrate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/migrate/internal/steps"
	"github.com/carryover-go/carryover/persist/snapshot"
)

var (
	// ErrOtherHistory means that the save ran other steps than the declarations have
	// for one of its versions, as one from a beta branch may have.
	ErrOtherHistory = history.ErrOther
	// ErrTooOld means that the save's version is below the oldest that still loads.
	ErrTooOld = history.ErrTooOld
)

// withHistory raises the version of a save that has just run its steps, and notes them.
func withHistory(snap snapshot.Snapshot, decls *decl.Set) snapshot.Snapshot {
	record := history.TimelineOf(decls).Advance(history.Of(snap), snap.Version())
	snap = snap.WithVersion(decls.Version())
	history.Set(&snap, record)
	return snap
}

// withoutNeedlessRepairs leaves out each step that repairs a version which the save
// did not run in its faulty form. If the save is too old to say, that is reported.
func (m *migration) withoutNeedlessRepairs(all []decl.Step) []decl.Step {
	return slices.DeleteFunc(all, func(step decl.Step) bool {
		if step.Repairs == 0 || step.Version <= m.snap.Version() {
			return false
		}
		needs, known := history.TimelineOf(m.decls).NeedsRepair(history.Of(m.snap), m.snap.Version(), step.Repairs)
		if !known {
			names, _ := steps.Names([]decl.Step{step}, 0)
			reason := fmt.Sprintf("step %d repairs version %d, and the save does not say whether it ran that", step.Version, step.Repairs)
			m.report(Change{Kind: Skipped, Name: append(slices.Sorted(maps.Keys(names)), step.In)[0], Reason: reason})
		}
		return !needs
	})
}
