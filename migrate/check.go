package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// Check says, without any save, what current can lose for a player who comes
// from any of the released declarations. Findings are in the file's order.
//
// If it finds no error, no save of those releases gets a lossy report. That
// promise leaves out formulas, which can fail on a value, and variables that
// scripts created, which no declarations show.
func Check(current *decl.Set, released ...*decl.Set) []Finding {
	if len(released) == 0 {
		return nil
	}
	released = slices.Clone(released)
	slices.SortStableFunc(released, func(a, b *decl.Set) int { return b.Version() - a.Version() })
	c := checker{current: current, released: released, steps: current.Steps(), latest: released[0].Version(), seen: map[findingKey]int{}}
	var surveys []*survey
	for i, release := range released {
		// Those saves are refused on purpose. The latest release still shows which steps are new.
		if i > 0 && release.Version() < current.Oldest() {
			break
		}
		s := newSurvey(release, current, c.steps, steps.FirstLook)
		surveys = append(surveys, s)
		c.checkIdentity(release)
		c.checkReleasedSteps(release)
		if release.Version() < current.Oldest() {
			return c.findings
		}
		if s.Err != nil {
			c.add(0, Finding{Rule: RuleStepWrongType, Position: current.Position("migrations"),
				Message: fmt.Sprintf("the steps cannot be checked against version %d: %v", release.Version(), s.Err)})
			continue
		}
		c.checkRemoved(s)
		c.checkRetyped(s)
		c.checkDefaults(s)
		c.checkOverlaps(s)
		c.checkLikes(s)
	}
	c.checkNumbering(surveys)
	c.checkInputs(surveys)
	c.checkFormulas(surveys)
	slices.SortFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(a.Position.Line-b.Position.Line, a.Position.Column-b.Position.Column,
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Message, b.Message))
	})
	return c.findings
}

type checker struct {
	current  *decl.Set
	released []*decl.Set
	steps    []decl.Step
	latest   int // the highest released version; steps above it are new
	findings []Finding
	seen     map[findingKey]int
}

type findingKey struct {
	rule Rule
	name string
	path coerce.Path
	step int
}

// add keeps one finding for each rule, name and step: the latest release's,
// unless that is a note and an earlier release gives an error.
func (c *checker) add(step int, f Finding) {
	f.Level, f.guess, f.checker = cmp.Or(f.Level, LevelError), f.Doubtful, c
	if f.step != nil {
		if f.step.Version <= c.latest && f.step.Amended == "" {
			f.step.Amended = "say why"
		}
		f.Fix = f.step.JSON()
	}
	key := findingKey{f.Rule, f.Name, f.Path, step}
	if i, ok := c.seen[key]; !ok {
		c.seen[key] = len(c.findings)
		c.findings = append(c.findings, f)
	} else if c.findings[i].Level == LevelNote && f.Level == LevelError {
		c.findings[i] = f
	}
}

// nextVersion is the version that a new step must have.
func (c *checker) nextVersion() int { return max(c.current.Version(), c.latest+1) }

func (c *checker) checkIdentity(release *decl.Set) {
	if !c.current.Accepts(release.Game()) {
		c.add(0, Finding{Rule: RuleGameChanged, Position: c.current.Position("game"),
			Message: fmt.Sprintf("the game was %q in version %d and is now %q, so those saves would be refused",
				release.Game(), release.Version(), c.current.Game()),
			Fix: `"game": ` + jsonfile.Quote(release.Game())})
	}
	var message string
	switch version := c.current.Version(); {
	case version < release.Version():
		message = fmt.Sprintf("the version is %d, below the released %d, so those saves would be refused", version, release.Version())
	case version == release.Version() && (!sameVariables(release, c.current) || len(changedSteps(release, c.current)) > 0):
		message = fmt.Sprintf("names, types or steps differ from the released version %d, but the version is not higher", version)
	default:
		return
	}
	c.add(0, Finding{Rule: RuleVersionNotRaised, Position: c.current.Position("version"),
		Message: message, Fix: fmt.Sprintf(`"version": %d`, c.nextVersion())})
}

func sameVariables(a, b *decl.Set) bool {
	return a.Len() == b.Len() && !slices.ContainsFunc(a.Variables(), func(v decl.Variable) bool {
		other, _ := b.Lookup(v.Name)
		return other.Shape != v.Shape
	})
}
