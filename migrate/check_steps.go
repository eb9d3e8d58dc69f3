package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
)

func (c *checker) step(version int) decl.Step { return stepOf(c.steps, version) }

// stepOf returns the zero Step, which does nothing, if no step has that version.
func stepOf(steps []decl.Step, version int) decl.Step {
	if i, found := slices.BinarySearchFunc(steps, version, func(s decl.Step, v int) int { return s.Version - v }); found {
		return steps[i]
	}
	return decl.Step{}
}

// changedSteps returns the versions, up to a release's own, at which steps do
// something other than what the release did.
func changedSteps(release *decl.Set, steps []decl.Step) []int {
	shipped := release.Steps()
	var versions []int
	for _, s := range slices.Concat(shipped, steps) {
		if s.Version <= release.Version() && !slices.Contains(versions, s.Version) &&
			!sameEffect(stepOf(shipped, s.Version), stepOf(steps, s.Version)) {
			versions = append(versions, s.Version)
		}
	}
	return versions
}

func sameEffect(a, b decl.Step) bool {
	sameFormula := func(x, y decl.Assignment) bool {
		return x.Name == y.Name && parsed(x).Canonical() == parsed(y).Canonical()
	}
	return maps.Equal(draftOf(a).rename, draftOf(b).rename) && slices.EqualFunc(a.Set, b.Set, sameFormula) &&
		slices.Equal(slices.Sorted(slices.Values(a.Drop)), slices.Sorted(slices.Values(b.Drop)))
}

func (c *checker) checkReleasedSteps(release *decl.Set) {
	shipped := release.Steps()
	for _, version := range changedSteps(release, c.steps) {
		was, now := stepOf(shipped, version), c.step(version)
		f := Finding{Rule: RuleStepChanged, Position: now.Position}
		how := "edited"
		if was.Version == 0 {
			how = "added"
		} else if now.Version == 0 {
			how, f.Position = "removed", c.current.Position("migrations")
		}
		f.Message = fmt.Sprintf("step %d was %s after version %d was released, and saves that are past it will not run it again",
			version, how, release.Version())
		// The reason for an earlier amendment does not excuse this one.
		if now.Amended != "" && now.Amended != was.Amended {
			f = excused(f, now)
		} else {
			was.Version = version
			f.Message += fmt.Sprintf(`; put it back and make the change in step %d, or give a new reason in "amended"`, c.nextVersion())
			f.Fix = draftOf(was).String()
		}
		c.add(version, f)
	}
}

// excused makes f a note if the step gives a reason in "amended".
func excused(f Finding, step decl.Step) Finding {
	if step.Amended != "" {
		f.Level, f.Message = LevelNote, fmt.Sprintf("%s; amended: %q", f.Message, step.Amended)
	}
	return f
}

// checkInputs looks at what each step reads. traces has the latest release first.
func (c *checker) checkInputs(traces []*trace) {
	for _, step := range c.steps {
		for _, r := range step.Rename {
			c.checkKnown(traces, step, read{step.Version, true, r.From}, r.Position, func(meant string) *draft {
				return &draft{version: step.Version, rename: map[string]string{meant: r.To}}
			})
		}
		for _, a := range step.Set {
			required, optional := parsed(a).Inputs()
			for i, name := range slices.Concat(required, optional) {
				input := read{step.Version, false, name}
				if !c.checkKnown(traces, step, input, a.Position, func(meant string) *draft { return rewrite(step, a, name, reference(meant)) }) {
					continue
				}
				c.checkType(traces, input, a)
				if i < len(required) {
					c.checkPresent(traces, step, input, a)
				}
			}
		}
	}
}

// checkKnown reports a name that a new step finds in no release's saves, and
// returns false for one.
func (c *checker) checkKnown(traces []*trace, step decl.Step, input read, pos decl.Position, fix func(meant string) *draft) bool {
	if step.Version <= c.latest || slices.ContainsFunc(traces, func(t *trace) bool { _, ok := t.reads[input]; return ok }) {
		return true
	}
	f := Finding{Rule: RuleStepUnknownName, Name: input.name, Position: pos,
		Message: fmt.Sprintf("step %d reads %s, which no release has by then", step.Version, input.name)}
	switch renamed, meant := renamedTo(step, input), closest(input.name, traces[0].release.Variables()); {
	case step.Amended != "":
		f = excused(f, step)
	case renamed != "":
		f.Message += "; a step renames before it runs its formulas, so use " + renamed
		f.step = fix(renamed)
	case meant != "":
		f.Message += "; did you mean " + meant + "?"
		f.step = fix(meant)
	default:
		f.Message += `; correct the name or, if a script creates it, say so in "amended"`
	}
	c.add(step.Version, f)
	return false
}

func renamedTo(step decl.Step, input read) string {
	if input.rename {
		return ""
	}
	return draftOf(step).rename[input.name]
}

// checkPresent reports a required input that some release lacks although it
// has another input of the same formula, whose value would go unused.
func (c *checker) checkPresent(traces []*trace, step decl.Step, input read, a decl.Assignment) {
	for _, t := range traces {
		found := func(name string) bool { _, ok := t.reads[read{input.step, false, name}]; return ok }
		if found(input.name) || !slices.ContainsFunc(slices.Concat(parsed(a).Inputs()), found) {
			continue
		}
		fallback := "0"
		for _, other := range slices.Backward(traces) {
			if v, ok := other.release.Lookup(input.name); ok {
				fallback = v.Default.String()
			}
		}
		c.add(input.step, Finding{Rule: RuleStepInputDiffers, Name: input.name, Position: a.Position,
			Message: fmt.Sprintf("saves of version %d lack %s, so step %d would skip its formula for %s; supply a value with ??",
				t.release.Version(), input.name, input.step, a.Name),
			step: rewrite(step, a, input.name, "("+reference(input.name)+" ?? "+fallback+")")})
	}
}

// checkType reports an input whose type depends on the release that a save comes from.
func (c *checker) checkType(traces []*trace, input read, a decl.Assignment) {
	var latest *trace
	for _, t := range traces {
		switch got := t.reads[input]; {
		case got == 0:
		case latest == nil:
			latest = t
		case got != latest.reads[input]:
			want, earlier := latest.reads[input], latest.release.Version()
			f := Finding{Rule: RuleStepInputDiffers, Name: input.name, Position: a.Position,
				Message: fmt.Sprintf("the formula for %s in step %d finds %s as %v in saves of version %d, but as %v in those of version %d; "+
					"convert it in step %[7]d", a.Name, input.step, input.name, got, t.release.Version(), want, earlier)}
			// The fix goes in an earlier step, so it needs the name as it was then.
			_, sameName := latest.release.Lookup(input.name)
			if _, taken := draftOf(c.step(earlier)).set[input.name]; sameName && !taken && want == want.Elem() && earlier > t.release.Version() {
				f.step = &draft{version: earlier, set: map[string]string{input.name: fmt.Sprintf("%v(%s)", want, reference(input.name))}}
			}
			c.add(input.step, f)
		}
	}
}

// rewrite returns the step that has a formula's uses of name replaced, or nil
// if the name is spelled in some other way there.
func rewrite(step decl.Step, a decl.Assignment, name, with string) *draft {
	var out strings.Builder
	rest, ref := a.Formula.String(), reference(name)
	for {
		before, after, found := strings.Cut(rest, ref)
		out.WriteString(before)
		if !found {
			break
		}
		if after != "" && ref[0] == '$' && isIdentifier("x"+after[:1]) {
			out.WriteString(ref) // the start of a longer name
		} else {
			out.WriteString(with)
		}
		rest = after
	}
	if out.String() == a.Formula.String() {
		return nil
	}
	return &draft{version: step.Version, set: map[string]string{a.Name: out.String()}}
}
