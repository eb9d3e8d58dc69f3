package savetest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
)

// checkGaps finds a version, between the first that is recorded and today's, that
// has no folder. Nothing would check its players' saves.
func (s *suite) checkGaps() {
	for i, r := range s.releases {
		next := s.decls.Version()
		if i+1 < len(s.releases) {
			next = s.releases[i+1].version
		}
		missing := fmt.Sprint("version ", r.version+1, " is")
		if next > r.version+2 {
			missing = fmt.Sprintf("versions %d to %d are", r.version+1, next-1)
		}
		if next > r.version+1 {
			s.review(review{release: r, what: missing + " not recorded",
				advice: "If a release had it, check that release out, run this test there with -savetest.release, and bring its folder here"})
		}
	}
}

// checkEarlySteps finds the parts of new steps that do nothing to any recorded save.
// It is for the versions that are known only by their saves, such as Legacy's. From
// the first declarations on, the release check finds a misspelled name.
func (s *suite) checkEarlySteps() error {
	first := slices.IndexFunc(s.releases, func(r *release) bool { return r.decls != nil })
	if len(s.releases) == 0 || first == 0 {
		return nil
	}
	for i, step := range s.decls.Steps() {
		if first > 0 && step.Version > s.releases[first].version || s.wasReleased(step) || step.Version <= s.releases[0].version {
			continue
		}
		for _, part := range partsOf(step.Spec()) {
			without, err := s.withSteps(func(specs []decl.StepSpec) { part.remove(&specs[i]) })
			if err != nil {
				return err
			}
			if !s.anySaveTells(without) {
				s.review(review{release: s.releases[0], what: fmt.Sprintf("step %d %s, and that matches nothing in any recorded save", step.Version, part.does),
					advice: "Correct the name, or add a save that has it to the folder of its version"})
			}
		}
	}
	return nil
}

func (s *suite) wasReleased(step decl.Step) bool {
	latest := s.latest()
	return latest != nil && slices.ContainsFunc(latest.decls.Steps(), func(old decl.Step) bool {
		return old.Version == step.Version && (step.Amended == "" || old.Amended == step.Amended)
	})
}

// stepPart is one thing that a step does.
type stepPart struct {
	does   string
	remove func(*decl.StepSpec)
}

func partsOf(spec decl.StepSpec) (parts []stepPart) {
	add := func(does string, remove func(*decl.StepSpec)) {
		if spec.In != "" {
			does += " in " + spec.In
		}
		parts = append(parts, stepPart{does, remove})
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Rename)) {
		add("renames "+name, func(s *decl.StepSpec) { delete(s.Rename, name) })
	}
	for _, path := range slices.Sorted(maps.Keys(spec.Move)) {
		// A move onto a path that no save has keeps the step from becoming a second plain one.
		add("moves "+path, func(s *decl.StepSpec) { delete(s.Move, path); s.Move["savetest_from"] = "savetest_to" })
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Set)) {
		add(fmt.Sprintf("sets %s to %s", name, spec.Set[name]), func(s *decl.StepSpec) { delete(s.Set, name) })
	}
	for i, name := range spec.Drop {
		add("drops "+name, func(s *decl.StepSpec) { s.Drop = slices.Delete(s.Drop, i, i+1) })
	}
	if spec.Func != nil {
		add("calls "+spec.Func.Name, func(s *decl.StepSpec) { s.Func, s.Move["savetest_from"] = nil, "savetest_to" })
	}
	if spec.Keep != "" {
		// A filter that keeps all that the saves have is no mistake, if it finds them.
		opposite := "not (" + spec.Keep + ")"
		add("keeps "+spec.Keep, func(s *decl.StepSpec) { s.Keep = opposite })
	}
	return parts
}

// anySaveTells reports whether some recorded save changes in another way under other steps.
func (s *suite) anySaveTells(other *decl.Set) bool {
	done := func(save found, decls *decl.Set) []migrate.Change {
		_, report, _ := migrate.Reconcile(save.snap, decls)
		return slices.DeleteFunc(report.Changes, func(c migrate.Change) bool { return c.Kind == migrate.Skipped })
	}
	return slices.ContainsFunc(s.releases, func(r *release) bool {
		return slices.ContainsFunc(r.saves, func(save found) bool { return !slices.Equal(done(save, s.decls), done(save, other)) })
	})
}
