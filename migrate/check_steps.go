package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/shape"
)

// stepsOf returns the steps of one version.
func stepsOf(all []decl.Step, version int) []decl.Step {
	from := func(version int) int {
		i, _ := slices.BinarySearchFunc(all, version, func(s decl.Step, v int) int { return s.Version - v })
		return i
	}
	return all[from(version):][:from(version+1)-from(version)]
}

// changedSteps returns the versions, up to a release's own, at which steps do
// something other than what the release did.
// The steps up to the oldest version that still loads will never run again.
func changedSteps(release, current *decl.Set) []int {
	shipped, all := release.Steps(), current.Steps()
	var versions []int
	for _, s := range slices.Concat(shipped, all) {
		if current.Oldest() < s.Version && s.Version <= release.Version() && !slices.Contains(versions, s.Version) &&
			!slices.Equal(effects(release, shipped, s.Version), effects(current, all, s.Version)) {
			versions = append(versions, s.Version)
		}
	}
	return versions
}

// effects spells out the steps of one version so that respelling them is no change.
// It has all that a save's digest has, and what each Go function takes and gives.
func effects(decls *decl.Set, all []decl.Step, version int) []string {
	texts := slices.Clone(history.TimelineOf(decls).Steps(version))
	for _, step := range stepsOf(all, version) {
		if f := step.Func; f != nil {
			texts = append(texts, fmt.Sprint(shape.Ref(f.Takes).Shape().Stored.Hash(), shape.Ref(f.Gives).Shape().Stored.Hash(), slices.Sorted(maps.Values(f.From))))
		}
	}
	return texts
}

func (c *checker) checkReleasedSteps(release *decl.Set) {
	shipped := release.Steps()
	for _, version := range changedSteps(release, c.current) {
		was, now := stepsOf(shipped, version), stepsOf(c.steps, version)
		f, how := Finding{Rule: RuleStepChanged, Position: c.current.Position("migrations")}, "removed"
		if len(now) > 0 {
			f.Position, how = now[0].Position, "edited"
		}
		if len(was) == 0 {
			was, how = []decl.Step{{Version: version}}, "added"
		}
		f.Message = fmt.Sprintf("step %d was %s after version %d was released, and saves that are past it will not run it again",
			version, how, release.Version())
		// The reason for an earlier amendment does not excuse this one.
		if i := slices.IndexFunc(now, func(step decl.Step) bool {
			return step.Amended != "" && !slices.ContainsFunc(was, func(old decl.Step) bool { return old.Amended == step.Amended })
		}); i >= 0 {
			c.add(version, excused(f, now[i]))
			continue
		}
		f.Message += fmt.Sprintf(`; put it back and make the change in step %d, or give a new reason in "amended"`, c.nextVersion())
		var texts []string
		for _, step := range was {
			texts = append(texts, step.Spec().JSON())
		}
		f.Fix = strings.Join(texts, ", ")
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
