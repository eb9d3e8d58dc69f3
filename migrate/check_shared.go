package migrate

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// checkOverlaps reports two new steps of one version that set the same field at two
// places which may be one object, as Leader and Party[] may. That object would get
// both formulas. Steps that differ only in their "in" run as one, and so are safe.
func (c *checker) checkOverlaps(s *survey) {
	for j, second := range c.steps {
		for i, first := range c.steps[:j] {
			if second.Version <= c.latest || first.Version != second.Version || first.In == second.In || steps.SameWork(&first, &second) {
				continue
			}
			targets := steps.Targets(&first)
			both := slices.IndexFunc(targets, func(name string) bool { return slices.Contains(steps.Targets(&second), name) })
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

// checkLikes reports a new like(…) whose shape two types have, as a position and a size
// may. The release's declarations name its records and enums. Only today's Go types can
// tell a named int or string from a plain one.
func (c *checker) checkLikes(s *survey) {
	for read, shapes := range s.Likes {
		step := c.steps[read.Step]
		if step.Version <= c.latest {
			continue
		}
		for _, stored := range shapes {
			types := typesWith(s.release, stored)
			if len(types) < 2 {
				types = typesWith(c.current, stored)
			}
			if len(types) > 1 {
				c.add(read.Step+1, excused(Finding{Rule: RuleLikeAmbiguous, Name: read.Name, Position: step.Position, Message: fmt.Sprintf(
					`like(%s) in step %d picks both %s and %s, which are stored alike; list the paths that are meant or, if it is both, say so in "amended"`,
					read.Name, step.Version, types[0], types[1])}, step))
			}
		}
	}
}

// typesWith returns the names of the declared types that have one stored shape.
func typesWith(decls *decl.Set, stored *shape.Shape) (names []string) {
	var queue []*shape.Shape
	for _, v := range decls.Variables() {
		queue = append(queue, shapeOf(v))
	}
	for seen := map[*shape.Shape]bool{}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] {
			continue
		}
		seen[s] = true
		queue = append(queue, s.Parts()...)
		if s.Stored == stored && s.GoType != nil {
			names = addNew(names, s.GoType.String())
		} else if s.Stored == stored {
			names = addNew(names, s.String())
		}
	}
	slices.Sort(names)
	return names
}
