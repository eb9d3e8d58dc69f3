package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// checkInputs looks at what each step reads. surveys has the latest release first.
func (c *checker) checkInputs(surveys []*survey) {
	for i, step := range c.steps {
		if !c.checkIn(surveys, i) {
			continue
		}
		for _, r := range slices.Concat(step.Rename, step.Move) {
			c.checkKnown(surveys, steps.Read{Step: i, Rename: true, Name: r.From}, r.Position, func(meant string) *draft {
				fix := c.edit(i)
				if fix.Rename = (names{meant: r.To}); slices.Contains(step.Move, r) {
					fix.Rename, fix.Move = nil, names{paths.Of(meant).String(): r.To}
				}
				return fix
			})
		}
		c.checkDrops(surveys, i)
		for _, u := range c.uses(i) {
			for _, in := range u.inputs {
				read := steps.Read{Step: i, Name: in.Name}
				if !c.checkKnown(surveys, read, u.position, func(meant string) *draft { return c.rewrite(u, in.Name, formula.Reference(meant)) }) {
					continue
				}
				c.checkType(surveys, read, u)
				if !in.Optional {
					c.checkPresent(surveys, read, u)
					c.checkFilled(surveys, read, u)
				}
			}
		}
	}
}

// checkIn reports the paths of a new step that pick nothing in any release's
// saves. It returns false if none picks anything.
func (c *checker) checkIn(surveys []*survey, i int) bool {
	step := c.steps[i]
	if step.In == "" || step.Version <= c.latest {
		return true
	}
	patterns, _ := paths.ParsePatterns(step.In)
	found := false
	for _, pattern := range patterns {
		if slices.ContainsFunc(surveys, func(s *survey) bool { return s.Matched[steps.Read{Step: i, Name: pattern.String()}] }) {
			found = true
			continue
		}
		f := c.findingAt(RuleStepUnknownName, pattern)
		f.Position, f.Message = step.Position, fmt.Sprintf("step %d works in %v, which no release has by then", step.Version, pattern)
		c.add(i+1, excused(f, step))
	}
	if found && len(step.Rename)+len(step.Set)+len(step.Drop) > 0 && !slices.ContainsFunc(surveys, func(s *survey) bool { return s.Records[i] > 0 }) {
		c.add(i+1, excused(Finding{Rule: RuleStepUnknownName, Position: step.Position,
			Message: fmt.Sprintf("step %d works in %s, which has no fields; for the elements of a list, end the path with []", step.Version, step.In)}, step))
		return false
	}
	return found
}

// checkKnown reports a name that a new step finds in no release's saves, and
// returns false for one.
func (c *checker) checkKnown(surveys []*survey, input steps.Read, pos decl.Position, fix func(meant string) *draft) bool {
	step := c.steps[input.Step]
	if step.Version <= c.latest || slices.ContainsFunc(surveys, func(s *survey) bool { _, ok := s.Reads[input]; return ok }) {
		return true
	}
	f := Finding{Rule: RuleStepUnknownName, Name: input.Name, Position: pos,
		Message: fmt.Sprintf("step %d reads %s, which no release has by then", step.Version, input.Name)}
	if step.In != "" {
		f.Message += " in " + step.In
	}
	switch renamed, meant := step.Spec().Rename[input.Name], closest(input.Name, c.namesIn(surveys[0], input.Step)); {
	case step.Amended != "":
		f = excused(f, step)
	case renamed != "" && !input.Rename:
		f.Message += "; a step renames before it runs its formulas, so use " + renamed
		f.step = fix(renamed)
	case meant != "":
		f.Message += "; did you mean " + meant + "?"
		f.step = fix(meant)
	default:
		f.Message += `; correct the name or, if a script creates it, say so in "amended"`
	}
	c.add(input.Step+1, f)
	return false
}

// checkPresent reports a required input that some release lacks although it
// has another input of the same formula, whose value would go unused.
func (c *checker) checkPresent(surveys []*survey, input steps.Read, u use) {
	step := c.steps[input.Step]
	for _, s := range surveys {
		found := func(in formula.Input) bool { _, ok := s.Reads[steps.Read{Step: input.Step, Name: in.Name}]; return ok }
		if found(formula.Input{Name: input.Name}) || !slices.ContainsFunc(u.inputs, found) {
			continue
		}
		fallback, advice := "0", "supply a value with ??"
		for _, other := range slices.Backward(surveys) {
			if v, ok := other.release.Lookup(input.Name); ok && step.In == "" {
				fallback = v.Default.String()
			} else if held := other.Reads[input]; held != nil && step.In != "" {
				fallback = value.Packed(held, held.Default()).String()
			}
		}
		if u.formula == nil {
			advice = "make that field a pointer"
		}
		c.add(input.Step+1, Finding{Rule: RuleStepInputDiffers, Name: input.Name, Position: u.position,
			Message: fmt.Sprintf("saves of version %d lack %s, so step %d would skip its %s; %s", s.release.Version(), input.Name, step.Version, u.name, advice),
			step:    c.rewrite(u, input.Name, "("+formula.Reference(input.Name)+" ?? "+fallback+")")})
	}
}

// checkFilled reports a new formula that needs an optional. Where that is empty the
// formula is skipped, which is right only if its result is to be empty too.
func (c *checker) checkFilled(surveys []*survey, input steps.Read, u use) {
	step := c.steps[input.Step]
	i := slices.IndexFunc(surveys, func(s *survey) bool { return s.Reads[input] != nil && s.Reads[input].Kind == shape.Optional })
	if i < 0 || step.Version <= c.latest || u.formula == nil || u.Name == steps.KeepTarget {
		return
	}
	isOptional := func(r result) bool { return r.node.Traced().Formula == u.Target && r.to.Kind == shape.Optional }
	if len(u.inputs) == 1 && (u.Name == input.Name || slices.ContainsFunc(surveys[i].results, isOptional)) {
		return
	}
	f := Finding{Rule: RuleStepInputDiffers, Name: input.Name, Position: u.position, Message: fmt.Sprintf(
		"%s may be empty in saves of version %d, and step %d would then skip its %s; supply a value with ??",
		input.Name, surveys[i].release.Version(), step.Version, u.name)}
	held := surveys[i].Reads[input].Content()
	// No formula can write an empty optional.
	if zero := value.Packed(held, held.Default()).String(); !strings.Contains(zero, "null") && step.Amended == "" {
		f.step = c.rewrite(u, input.Name, "("+formula.Reference(input.Name)+" ?? "+zero+")")
	}
	c.add(input.Step+1, excused(f, step))
}

// checkDrops reports a name that a new step drops, which no release has, and which is
// nearly one that they have. That field would keep a value that it was to lose.
func (c *checker) checkDrops(surveys []*survey, i int) {
	step := c.steps[i]
	if step.Version <= c.latest {
		return
	}
	for _, name := range step.Drop {
		if slices.ContainsFunc(surveys, func(s *survey) bool { return s.Dropped[steps.Read{Step: i, Name: name}] }) {
			continue
		}
		if meant := closest(name, c.namesIn(surveys[0], i)); meant != "" {
			c.add(i+1, excused(Finding{Rule: RuleStepUnknownName, Name: name, Position: step.Position,
				Message: fmt.Sprintf("step %d drops %s, which no release has by then; did you mean %s?", step.Version, name, meant)}, step))
		}
	}
}

// namesIn returns the names that step number i finds in a release's saves.
func (c *checker) namesIn(s *survey, i int) []string {
	known := slices.Clone(s.Fields[i])
	if c.steps[i].In == "" {
		for _, v := range s.release.Variables() {
			known = append(known, v.Name)
		}
	}
	return known
}

// asRead names a shape's type as formulas see it.
func asRead(s *shape.Shape) string {
	switch s = s.Content(); {
	case s.Kind.IsInt():
		return "int"
	case s.Kind.IsFloat():
		return "float"
	case s.Kind == shape.Enum:
		return "string"
	case s.Kind == shape.Array || s.Kind == shape.List && s.Type == shape.Other:
		return "list"
	case !s.Kind.IsScalar() && s.Type == shape.Other:
		return "object"
	}
	return s.String()
}

// checkType reports an input whose type depends on the release that a save comes
// from. A function's argument is converted, so that makes no difference to it.
func (c *checker) checkType(surveys []*survey, input steps.Read, u use) {
	var latest *survey
	step := c.steps[input.Step]
	for _, s := range surveys {
		switch got := s.Reads[input]; {
		case got == nil || u.formula == nil:
		case latest == nil:
			latest = s
		case asRead(got) != asRead(latest.Reads[input]):
			want, earlier := latest.Reads[input], latest.release.Version()
			f := Finding{Rule: RuleStepInputDiffers, Name: input.Name, Position: u.position,
				Message: fmt.Sprintf("the %s in step %d finds %s as %v in saves of version %d, but as %v in those of version %d; "+
					"convert it in step %[7]d", u.name, step.Version, input.Name, got, s.release.Version(), want, earlier)}
			// The fix goes in an earlier step, so it needs the name as it was then.
			_, sameName := latest.release.Lookup(input.Name)
			taken := slices.ContainsFunc(stepsOf(c.steps, earlier), func(s decl.Step) bool { return slices.Contains(steps.Targets(&s), input.Name) })
			if (sameName || step.In != "") && !taken && want.Kind <= shape.String && earlier > s.release.Version() {
				f.step = &draft{StepSpec: decl.StepSpec{Version: earlier, In: step.In, Set: names{input.Name: fmt.Sprintf("%v(%s)", want, formula.Reference(input.Name))}}}
			}
			c.add(input.Step+1, f)
		}
	}
}

// rewrite returns the step that has a formula's uses of name replaced, or nil
// if the name is spelled in some other way there.
func (c *checker) rewrite(u use, name, with string) *draft {
	if u.formula == nil {
		return nil
	}
	var out strings.Builder
	rest, ref := u.formula.Source(), formula.Reference(name)
	for {
		before, after, found := strings.Cut(rest, ref)
		out.WriteString(before)
		if !found {
			break
		}
		if after != "" && ref[0] == '$' && formula.IsIdentifier("x"+after[:1]) {
			out.WriteString(ref) // the start of a longer name
		} else {
			out.WriteString(with)
		}
		rest = after
	}
	if out.String() == u.formula.Source() {
		return nil
	}
	fix := c.edit(u.Step)
	if fix.Set = (names{u.Name: out.String()}); u.Name == steps.KeepTarget {
		fix.Set, fix.Keep = nil, out.String()
	}
	return fix
}
