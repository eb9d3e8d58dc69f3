package migrate

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// checkOverlaps reports two new steps of one version that set the same field at two
// places which may be one object, as Leader and Party[] may. That object would get
// both formulas. Steps that differ only in their "in" run as one, and so are safe.
func (c *checker) checkOverlaps(s *survey) {
	for j, second := range c.steps {
		for i, first := range c.steps[:j] {
			if second.Version <= c.latest || first.Version != second.Version || first.In == second.In || steps.SameWork(first, second) {
				continue
			}
			targets := steps.Targets(first)
			both := slices.IndexFunc(targets, func(name string) bool { return slices.Contains(steps.Targets(second), name) })
			a, b, overlap := s.Overlap(i, j)
			if both < 0 || !overlap {
				continue
			}
			f := c.findingAt(RuleStepsOverlap, b.Field(targets[both]))
			f.Position = second.Position
			f.Message = fmt.Sprintf("two steps of version %d set %s, in %v and in %v, and an object that is in both places would get both; "+
				`make them one step with both paths in its "in" or, if no object ever is, say so in "amended"`, second.Version, targets[both], a, b)
			if first.Amended != "" {
				c.add(j+1, excused(f, first))
			} else {
				c.add(j+1, excused(f, second))
			}
		}
	}
}
