package carryover

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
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

// steps returns the schema's own steps, and then those of Also.
func (c *compiled[T]) steps() (specs []decl.StepSpec, err error) {
	for i, s := range c.Steps {
		spec := decl.StepSpec{Version: s.Version, In: s.In, Rename: s.Rename, Move: s.Move, Set: s.Set, Keep: s.Keep, Drop: s.Drop, Amended: s.Amended, Repairs: s.Repairs}
		if s.Func != nil && s.Func.bind != nil {
			if spec.Func, err = s.Func.bind(c.types); err != nil {
				return nil, fmt.Errorf("in Steps[%d]: %w", i, err)
			}
		}
		specs = append(specs, spec)
	}
	if c.Also == nil {
		return specs, nil
	}
	if c.Also.Version() > c.Version {
		return nil, fmt.Errorf("a save has one version, and that of Also is %d, above the schema's %d; raise Version", c.Also.Version(), c.Version)
	}
	for _, step := range c.Also.Steps() {
		spec := step.Spec()
		// A version has one plain step, so the two become one.
		i := slices.IndexFunc(specs, func(own decl.StepSpec) bool { return own.Version == spec.Version && own.IsPlain() && spec.IsPlain() })
		if i < 0 {
			specs = append(specs, spec)
			continue
		}
		own, names := specs[i], len(spec.Rename)+len(spec.Set)
		maps.Copy(spec.Rename, own.Rename)
		maps.Copy(spec.Set, own.Set)
		if len(spec.Rename)+len(spec.Set) < names+len(own.Rename)+len(own.Set) {
			return nil, fmt.Errorf("both Steps[%d] and step %d of Also rename or set the same name; leave it in one", i, spec.Version)
		}
		spec.Drop, spec.Amended = append(spec.Drop, own.Drop...), strings.TrimSpace(spec.Amended+" "+own.Amended)
		specs[i] = spec
	}
	return specs, nil
}
