package migrate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
)

// checkRemoved finds the values that a save of one release has no place for.
func (c *checker) checkRemoved(t *trace) {
	for _, r := range t.replaced {
		aside := "old_" + r.To
		c.add(r.step, Finding{Rule: RuleRemoved, Name: r.To, Position: r.Position,
			Message: fmt.Sprintf("step %d renames %s onto %s, and so replaces the value that %[3]s has in saves of version %d",
				r.step, r.From, r.To, t.release.Version()),
			step: &draft{version: r.step, rename: map[string]string{r.To: aside}, drop: []string{aside}}})
	}
	var gone, added []decl.Variable
	for _, name := range slices.Sorted(maps.Keys(t.final)) {
		if _, declared := c.current.Lookup(name); !declared {
			v, _ := t.release.Lookup(t.final[name].origin)
			v.Name, v.Type = name, t.final[name].typ
			gone = append(gone, v)
		}
	}
	for _, v := range c.current.Variables() {
		if _, held := t.final[v.Name]; !held {
			added = append(added, v)
		}
	}
	heirs := findHeirs(gone, added)
	for _, v := range gone {
		if held := t.final[v.Name]; held.step > c.latest {
			c.add(held.step, c.leadsNowhere(v.Name, held, heirs[v.Name]))
		} else {
			c.add(0, c.removed(v, t.release.Version(), heirs[v.Name]))
		}
	}
}

func (c *checker) removed(v decl.Variable, release int, heir heir) Finding {
	f := Finding{Rule: RuleRemoved, Name: v.Name, Position: heir.Position, step: &draft{version: c.nextVersion()},
		Message: fmt.Sprintf("%s is in saves of version %d but is no longer declared, so its value would be lost; ", v.Name, release)}
	switch {
	case heir.Name == "":
		f.Position = c.current.Position("variables")
		f.Message += `drop it if that is meant, or else carry it over with "rename" or "set"`
		f.step.drop = []string{v.Name}
	case heir.newUnits:
		f.Message += fmt.Sprintf("if %s is the same thing in other units (the default was %v and is %v), write the factor in place of FACTOR",
			heir.Name, v.Default, heir.Default)
		// FACTOR does not parse, so a guess cannot ship unread.
		f.step.set, f.step.drop = map[string]string{heir.Name: reference(v.Name) + " * FACTOR"}, []string{v.Name}
	default:
		f.Message += "was it renamed to " + heir.Name + "?"
		f.step.rename = map[string]string{v.Name: heir.Name}
	}
	return f
}

func (c *checker) leadsNowhere(name string, held traced, heir heir) Finding {
	f := Finding{Rule: RuleStepUnknownName, Name: name, Position: held.position,
		Message: fmt.Sprintf("step %d writes %s, which is not declared and which no step renames or drops afterwards", held.step, name)}
	if heir.Name != "" {
		f.Message += "; did you mean " + heir.Name + "?"
	}
	f.step = &draft{version: c.nextVersion(), drop: []string{name}}
	for _, r := range c.step(held.step).Rename {
		if r.To == name && heir.Name != "" {
			f.step = &draft{version: held.step, rename: map[string]string{r.From: heir.Name}}
		}
	}
	for _, a := range c.step(held.step).Set {
		if a.Name == name && heir.Name != "" && f.step.rename == nil {
			f.step = &draft{version: held.step, set: map[string]string{heir.Name: a.Formula.String()}, unset: name}
		}
	}
	return f
}

// checkKept looks at the values that reach a declaration as they were saved.
func (c *checker) checkKept(t *trace) {
	for _, now := range c.current.Variables() {
		held, ok := t.final[now.Name]
		if !ok || held.formula.step != 0 {
			continue
		}
		old, _ := t.release.Lookup(held.origin)
		if old.Type != now.Type {
			if _, err := now.Coerce(hardest(old.Type)); err != nil {
				c.add(0, c.retyped(old, now, t.release.Version()))
				continue
			}
		}
		if was, _ := now.Coerce(old.Default); was != now.Default {
			c.add(0, Finding{Rule: RuleDefaultChanged, Level: LevelNote, Name: now.Name, Position: now.Position,
				Message: fmt.Sprintf("the default of %s was %v in version %d and is now %v; old saves keep their value, "+
					`so if its units changed it needs a "set" step`, now.Name, old.Default, t.release.Version(), now.Default)})
		}
	}
}

func (c *checker) retyped(old, now decl.Variable, release int) Finding {
	example, formula := hardest(old.Type), reference(now.Name)
	advice := "write a formula that converts it, or paste this one as it is to accept that"
	if old.Type == coerce.Float && now.Type == coerce.Int {
		formula, advice = "round("+formula+")", "this formula rounds it instead"
	}
	return Finding{Rule: RuleRetypeLoses, Name: now.Name, Position: now.Position, Example: example,
		Message: fmt.Sprintf("the type of %s was %v in version %d and is now %v, so a saved %v would fall back to the default; %s",
			now.Name, old.Type, release, now.Type, example, advice),
		step: &draft{version: c.nextVersion(), set: map[string]string{now.Name: formula}}}
}
