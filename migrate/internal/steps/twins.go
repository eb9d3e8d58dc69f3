package steps

import (
	"slices"

	"github.com/carryover-go/carryover/decl"
)

// doneByTwins returns the set of records that step i shares with its twins: the steps of its
// version that differ from it only in In. They run as one, so that an object which two of
// them reach is changed once.
func (r *Run) doneByTwins(steps []decl.Step, i int) map[*Node]bool {
	step := &steps[i]
	if r.onSamples || step.In == "" {
		return nil
	}
	if done := r.twins[i]; done != nil {
		return done
	}
	done, seen := map[*Node]bool{}, map[string]bool{step.In: true}
	for j := i + 1; j < len(steps) && steps[j].Version == step.Version; j++ {
		if other := &steps[j]; r.twins[j] == nil && other.In != "" && !seen[other.In] && SameWork(step, other) {
			r.twins[j], seen[other.In] = done, true
		}
	}
	if len(seen) == 1 && r.Objects.Len() == 0 {
		return nil
	}
	return done
}

// SameWork reports whether two steps do the same to each record that they pick.
func SameWork(a, b *decl.Step) bool {
	if (a.Func == nil) != (b.Func == nil) || a.Func != nil && a.Func.Name != b.Func.Name {
		return false
	}
	if len(a.Set) != len(b.Set) || len(a.Drop) != len(b.Drop) {
		return false
	}
	// Declarations keep all but Drop sorted, and allow no name twice.
	for i := range a.Set {
		if x, y := &a.Set[i], &b.Set[i]; x.Name != y.Name || !sameFormula(x.Formula, y.Formula) {
			return false
		}
	}
	dropped := map[string]bool{}
	addNames(dropped, a.Drop...)
	addNames(dropped, b.Drop...)
	return len(dropped) == len(a.Drop) && sameRenames(a.Rename, b.Rename) && sameRenames(a.Move, b.Move) && sameFormula(a.Keep, b.Keep)
}

func sameFormula(a, b *decl.Formula) bool {
	return a == b || a != nil && b != nil && Parsed(a).Canonical() == Parsed(b).Canonical()
}

//go:noinline
func sameRenames(a, b []decl.Rename) bool {
	return slices.EqualFunc(a, b, func(x, y decl.Rename) bool { return x.From == y.From && x.To == y.To })
}

// isDone reports whether the step has had the record of s already, and notes that it has now.
//
//go:noinline
func (r *Run) isDone(s *scope) bool {
	if r.done == nil {
		return false
	}
	done := r.done[s.node]
	r.done[s.node] = true
	return done
}
