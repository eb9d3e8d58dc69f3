package steps

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/decl"
)

// doneByTwins returns the set of records that step i shares with its twins: the steps of its
// version that differ from it only in In. They run as one, so that an object which two of
// them reach is changed once.
func (r *Run) doneByTwins(steps []decl.Step, i int) map[*Node]bool {
	if r.trace != nil || steps[i].In == "" {
		return nil
	}
	done := r.twins[i]
	seen := []string{steps[i].In}
	for j := i + 1; done == nil && j < len(steps) && steps[j].Version == steps[i].Version; j++ {
		if r.twins[j] == nil && steps[j].In != "" && !slices.Contains(seen, steps[j].In) && SameWork(steps[i], steps[j]) {
			if r.twins[i] == nil {
				r.twins[i] = map[*Node]bool{}
			}
			r.twins[j], seen = r.twins[i], append(seen, steps[j].In)
		}
	}
	if r.twins[i] == nil && r.Objects.Len() > 0 {
		return map[*Node]bool{}
	}
	return r.twins[i]
}

// SameWork reports whether two steps do the same to each record that they pick.
func SameWork(a, b decl.Step) bool {
	spell := func(step decl.Step) (parts []string) {
		for _, r := range step.Rename {
			parts = append(parts, fmt.Sprintf("rename %q %q", r.From, r.To))
		}
		for _, m := range step.Move {
			parts = append(parts, fmt.Sprintf("move %q %q", m.From, m.To))
		}
		for _, a := range step.Set {
			parts = append(parts, fmt.Sprintf("set %q %v", a.Name, Parsed(a.Formula).Canonical()))
		}
		for _, name := range step.Drop {
			parts = append(parts, "drop "+name)
		}
		if step.Keep != nil {
			parts = append(parts, "keep "+Parsed(step.Keep).Canonical())
		}
		if step.Func != nil {
			parts = append(parts, "func "+step.Func.Name)
		}
		slices.Sort(parts)
		return parts
	}
	return slices.Equal(spell(a), spell(b))
}

// isDone reports whether the step has had the record of s already, and notes that it has now.
func (r *Run) isDone(s *scope) bool {
	if r.done == nil {
		return false
	}
	done := r.done[s.node]
	r.done[s.node] = true
	return done
}
