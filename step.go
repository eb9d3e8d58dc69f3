package carryover

import (
	"maps"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook"
)

// Step is what happens to a save on its way up to one version. Its parts run in
// the order of their fields. docs/steps.md has the rules, and recipes.
type Step struct {
	// Version is the one that the step leads to.
	Version int
	// In picks the records that it works on, such as "Party[].Items[]". If it is
	// empty, that is the game's own struct.
	In string
	// Rename maps old names to new ones.
	Rename map[string]string
	// Move maps old paths to new ones, and makes the records that they need.
	Move map[string]string
	// Set maps names to formulas, such as "div($XP, 100)".
	Set map[string]string
	// Func does in Go what Set or Keep does with formulas.
	Func *StepFunc
	// Keep is a formula. The elements for which it is false are removed.
	Keep string
	// Drop removes values on purpose.
	Drop []string
	// Amended says why the step differs from the one that was released.
	Amended string
	// Repairs limits the step to saves that ran that version before it was amended.
	Repairs int
}

// declareSteps returns a schema's own steps, and then those of its Also, which may be nil.
func declareSteps(steps []Step, types []bind.Type, also *decl.Set, version int) (specs []decl.StepSpec, err error) {
	specs = make([]decl.StepSpec, len(steps))
	for i := range steps {
		s := &steps[i]
		specs[i] = decl.StepSpec{Version: s.Version, In: s.In, Rename: s.Rename, Move: s.Move, Set: s.Set, Keep: s.Keep, Drop: s.Drop, Amended: s.Amended, Repairs: s.Repairs}
		if s.Func != nil && s.Func.bind != nil {
			if specs[i].Func, err = s.Func.bind(types); err != nil {
				return nil, errs.Errorf("in Steps[%d]: %w", i, err)
			}
		}
	}
	if also == nil {
		return specs, nil
	}
	if also.Version() > version {
		return nil, errs.Errorf("a save has one version, and that of Also is %d, above the schema's %d; raise Version", also.Version(), version)
	}
	theirs := hook.Steps(also).([]decl.Step)
	for j := range theirs {
		spec := theirs[j].Spec()
		i := plainStepOf(specs, spec.Version)
		if i < 0 || !spec.IsPlain() {
			specs = append(specs, spec)
		} else if !joinSteps(&specs[i], &spec) {
			return nil, errs.Errorf("both Steps[%d] and step %d of Also rename or set the same name; leave it in one", i, spec.Version)
		}
	}
	return specs, nil
}

// plainStepOf returns the index of a version's plain step, or -1.
func plainStepOf(specs []decl.StepSpec, version int) int {
	for i := range specs {
		if specs[i].Version == version && specs[i].IsPlain() {
			return i
		}
	}
	return -1
}

// joinSteps adds another plain step to own, since a version has only one. It takes over
// the other's maps, and reports false if the two rename or set the same name.
func joinSteps(own, other *decl.StepSpec) bool {
	names := len(own.Rename) + len(own.Set) + len(other.Rename) + len(other.Set)
	maps.Copy(other.Rename, own.Rename)
	maps.Copy(other.Set, own.Set)
	own.Rename, own.Set = other.Rename, other.Set
	own.Drop = append(other.Drop, own.Drop...)
	own.Amended = strings.TrimSpace(other.Amended + " " + own.Amended)
	return len(own.Rename)+len(own.Set) == names
}
