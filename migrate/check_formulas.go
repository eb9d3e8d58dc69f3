package migrate

import (
	"cmp"
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
)

// checkFormulas reports new formulas that their types alone defeat, in saves of
// every release that runs them. Where only some releases are at fault, it is
// their inputs that differ.
func (c *checker) checkFormulas(traces []*trace) {
	faults, works := map[target]string{}, map[target]bool{}
	for _, t := range traces {
		misfits := c.misfits(t)
		for formula, err := range t.ran {
			switch {
			case err != nil:
				faults[formula] = cmp.Or(faults[formula], "would fail for the types that saves have: "+err.Error())
			case misfits[formula] != "":
				faults[formula] = cmp.Or(faults[formula], misfits[formula])
			default:
				works[formula] = true
			}
		}
	}
	for _, step := range c.steps {
		for _, a := range step.Set {
			formula := target{step.Version, a.Name}
			if step.Version <= c.latest || faults[formula] == "" || works[formula] || acceptsFallback(a) {
				continue
			}
			f := Finding{Rule: RuleStepWrongType, Name: a.Name, Position: a.Position,
				Message: fmt.Sprintf("the formula for %s in step %d %s", a.Name, step.Version, faults[formula])}
			c.add(step.Version, excused(f, step))
		}
	}
}

// acceptsFallback reports whether a is "x": "$x".
func acceptsFallback(a decl.Assignment) bool {
	name, _ := parsed(a).Variable()
	return name == a.Name
}

// misfits says why, for each formula whose result can never fit its declaration.
func (c *checker) misfits(t *trace) map[target]string {
	found := map[target]string{}
	for name, held := range t.final {
		if d, ok := c.current.Lookup(name); ok && held.formula.step != 0 && held.typ != 0 && !canFit(held.typ, d.Type) {
			found[held.formula] = fmt.Sprintf("gives the type %v, which never fits %s, declared as %v", held.typ, name, d.Type)
		}
	}
	return found
}

// canFit reports whether any value of one type, but an empty collection, fits another.
func canFit(from, to coerce.Type) bool {
	_, asNumber := coerce.To(to, holding(from, "1", "1", "1"))
	_, asBool := coerce.To(to, holding(from, "1", "1", "true"))
	return asNumber == nil || asBool == nil
}
