package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// use is one formula of a step, or its function.
type use struct {
	steps.Target
	formula  *formula.Formula // nil for a function
	inputs   []formula.Input
	position decl.Position
	name     string // for a message
}

func (c *checker) uses(i int) (all []use) {
	step := c.steps[i]
	for _, a := range step.Set {
		f := steps.Parsed(a.Formula)
		all = append(all, use{steps.Target{Step: i, Name: a.Name}, f, f.Reads(), a.Position, "formula for " + a.Name})
	}
	if f := steps.Parsed(step.Keep); f != nil {
		all = append(all, use{steps.Target{Step: i, Name: steps.KeepTarget}, f, f.Reads(), step.Position, `formula for "keep"`})
	}
	if step.Func != nil {
		all = append(all, use{steps.Target{Step: i}, nil, steps.FuncInputs(step.Func), step.Position, "func " + step.Func.Name})
	}
	return all
}

// probe is how the results of one formula met their declarations, over many samples.
type probe struct {
	result
	fits           bool
	misfit         value.Value
	lost, leftOver *change.Change
}

// probe runs a release's steps on harder and harder samples.
func (c *checker) probe(first *survey) map[steps.Target]*probe {
	probes := map[steps.Target]*probe{}
	isNew := func(r result) bool { return c.steps[r.node.Traced().Formula.Step].Version > c.latest }
	if !slices.ContainsFunc(first.results, isNew) {
		return nil
	}
	const mixedRounds = 16 // in which samples no longer move in step
	for round := steps.FirstLook; round < first.Rounds+mixedRounds; round++ {
		s := first
		if round != steps.FirstLook {
			s = newSurvey(first.release, c.current, c.steps, round)
		}
		for _, r := range s.results {
			if target := r.node.Traced().Formula; isNew(r) && r.node.Failure() == "" {
				probes[target] = cmp.Or(probes[target], &probe{result: r})
				probes[target].try(s, r, round)
			}
		}
	}
	return probes
}

func (p *probe) try(s *survey, r result, round int) {
	converter := convert.Converter{Path: paths.Path(r.path), To: r.to, Embedded: &s.Embedded}
	if _, err := converter.Convert(s.Close(r.node)); err != nil {
		return
	}
	shown, fits := s.Shown(r.node), true
	for _, change := range converter.Changes {
		switch {
		case change.Reason == convert.NotDeclared:
			p.leftOver = cmp.Or(p.leftOver, change)
		case change.Lossy && !change.Old.IsZero():
			if fits = false; p.lost == nil && round != steps.FirstLook {
				p.result, p.lost, p.misfit = r, change, shown
			}
		}
	}
	// An empty collection fits any other, and so shows nothing.
	p.fits = p.fits || fits && (shown.Kind().IsScalar() || shown.Inner().Len() > 0)
}

// checkFormulas reports new formulas that must fail on the types of their inputs, in
// saves of every release that runs them, and those with results that may not fit. Where
// only some releases defeat one, it is their inputs that differ.
func (c *checker) checkFormulas(surveys []*survey) {
	faults, works, doubts := map[steps.Target]string{}, map[steps.Target]bool{}, map[steps.Target]*probe{}
	for _, s := range surveys {
		probes := c.probe(s)
		for target, fault := range s.Ran {
			p := probes[target]
			if fault == "" && p != nil && p.lost != nil && !p.fits && p.misfit.Shape().Type != shape.Other && p.to.Type != shape.Other {
				fault = fmt.Sprintf("gives the type %v, which never fits %s, declared as %v", p.misfit.Shape(), describe(p.path), p.to)
			}
			if faults[target] = cmp.Or(faults[target], fault); fault != "" {
				continue
			}
			if works[target] = true; p != nil && (p.lost != nil || p.leftOver != nil) {
				doubts[target] = cmp.Or(doubts[target], p)
			}
		}
	}
	for i, step := range c.steps {
		for _, u := range c.uses(i) {
			f := Finding{Rule: RuleStepWrongType, Name: u.Name, Position: u.position, Message: fmt.Sprintf("the %s in step %d ", u.name, step.Version)}
			copied, _ := u.copies()
			switch p := doubts[u.Target]; {
			case step.Version <= c.latest:
				continue
			case faults[u.Target] != "" && !works[u.Target] && (copied != u.Name || u.formula == nil):
				f.Message += faults[u.Target]
			case p != nil && p.leftOver != nil:
				f.Rule = RuleStepMayNotFit
				f.Message += "gives " + p.leftOver.Pattern.String() + ", which is not declared, so its value would be lost"
			case p != nil && !c.acceptsFallback(u, p) && !c.inputsDiffer(u):
				c.mayNotFit(&f, u, p)
			default:
				continue
			}
			if u.Name == steps.KeepTarget {
				f.Name = ""
			}
			c.add(i+1, excused(f, step))
		}
	}
}

func (c *checker) mayNotFit(f *Finding, u use, p *probe) {
	f.Rule = RuleStepMayNotFit
	f.Message += fmt.Sprintf("can give what does not fit %s (%s), so that value would be lost; ", describe(p.lost.Pattern), p.lost.Reason)
	if u.formula == nil || rounding(p.misfit.Shape(), p.to.Content(), "") == "" {
		f.Message += `make every result fit, or say in "amended" why no save gives that one`
		return
	}
	f.Message += "this formula rounds it"
	if c.steps[u.Step].Amended == "" {
		f.step = c.edit(u.Step)
		f.step.Set = names{u.Name: rounding(p.misfit.Shape(), p.to.Content(), u.formula.Source())}
	}
}

// copies returns the field that is all of the formula.
func (u use) copies() (name string, ok bool) {
	if u.formula == nil {
		return "", false
	}
	return u.formula.Variable()
}

// acceptsFallback reports whether u is "x": "$x", or else a copy, which often
// fits, of a variable that keeps its value.
func (c *checker) acceptsFallback(u use, p *probe) bool {
	name, ok := u.copies()
	_, declared := c.current.Lookup(name)
	step := c.steps[u.Step]
	return ok && (name == u.Name || p.fits && declared && step.In == "" && !slices.Contains(slices.Concat(step.Drop, steps.Targets(&step)), name))
}

// inputsDiffer reports whether a finding about u's inputs has to be fixed first.
func (c *checker) inputsDiffer(u use) bool {
	return slices.ContainsFunc(u.inputs, func(in formula.Input) bool {
		_, found := c.seen[findingKey{rule: RuleStepInputDiffers, name: in.Name, step: u.Step + 1}]
		return found
	})
}
