package migrate

import (
	"fmt"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

var (
	// ErrOtherHistory means that the save ran other steps than the declarations have
	// for one of its versions, as one from a beta branch may have.
	ErrOtherHistory = history.ErrOther
	// ErrTooOld means that the save's version is below the oldest that still loads.
	ErrTooOld = history.ErrTooOld
)

// withoutNeedlessRepairs leaves out each step that repairs a version which the save
// did not run in its faulty form. If the save is too old to say, that is reported.
func (m *migration) withoutNeedlessRepairs(all []decl.Step) []decl.Step {
	version := m.snap.Version()
	kept, count := make([]decl.Step, len(all)), 0
	for i := range all {
		step, needed, known := &all[i], true, true
		if step.Repairs != 0 && step.Version > version {
			needed, known = history.TimelineOf(m.decls).NeedsRepair(history.Of(m.snap), version, step.Repairs)
		}
		if !known {
			c := Change{Kind: Skipped, Name: step.In}
			if names, _ := steps.Names(all[i:i+1], 0); len(names) > 0 {
				c.Name = sorts.Keys(names)[0]
			}
			c.Reason = fmt.Sprintf("step %d repairs version %d, and the save does not say whether it ran that", step.Version, step.Repairs)
			m.report(&c)
		}
		if needed {
			kept[count] = *step
			count++
		}
	}
	return kept[:count]
}
