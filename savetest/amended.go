package savetest

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// checkReleasedSteps looks at the effect of each version whose steps differ from the
// latest release's. If none does, the results must be those that were recorded.
func (s *suite) checkReleasedSteps() (failures []error) {
	latest := s.latest()
	if latest == nil {
		return nil
	}
	shipped, today := history.TimelineOf(latest.decls), history.TimelineOf(s.decls)
	var versions []int
	for _, step := range slices.Concat(latest.decls.Steps(), s.decls.Steps()) {
		v := step.Version
		if s.decls.Oldest() < v && v <= latest.version && !slices.Contains(versions, v) && !slices.Equal(shipped.Steps(v), today.Steps(v)) {
			versions = append(versions, v)
			failures = append(failures, s.checkEdit(latest, v))
		}
	}
	if versions == nil {
		failures = append(failures, s.checkResults(latest))
	}
	return failures
}

// effect is one value that an old save gets in one way and not in another.
type effect struct {
	save snapshot.Snapshot
	change.Change
}

func (e effect) String() string {
	if e.Path == nil {
		return ""
	}
	return fmt.Sprintf("a save of version %d got %v as %.200v, and now gets %.200v", e.save.Version(), e.Path, e.Old, e.New)
}

// checkEdit judges an edit to the steps of a released version. An amendment may change
// results, since that is its purpose. But it must not merely take a step away, and a
// later step must not correct the same fault again.
func (s *suite) checkEdit(latest *release, version int) error {
	was, now := specsOf(latest.decls, version), specsOf(s.decls, version)
	asShipped, canRun := s.withShipped(was, now)
	var first effect
	if canRun {
		first = s.firstEffect(version, asShipped, s.decls)
		if first.Path == nil {
			return nil
		}
	}
	if !history.TimelineOf(s.decls).Amended(version) {
		if !canRun {
			return nil // the release check has said all that there is to say
		}
		return fmt.Errorf("with the edit to step %d, %v", version, first)
	}
	isRepaired := slices.ContainsFunc(s.decls.Steps(), func(step decl.Step) bool { return step.Repairs == version })
	if countParts(now) < countParts(was) && !isRepaired {
		s.review(review{release: latest, what: fmt.Sprintf("step %d no longer does all that it did", version), example: first.String(),
			advice: fmt.Sprintf("Put it back. To be rid of old steps, set Oldest to %d, so that the saves which need them are refused", version)})
		return nil
	}
	for i, step := range s.decls.Steps() {
		if step.Version <= version || step.Repairs != 0 {
			continue
		}
		isNew := step.Version > latest.version
		if canRun && s.correctsAgain(i, isNew, first) || !canRun && isNew && setsAny(step.Spec(), now) {
			s.review(review{release: latest, what: fmt.Sprintf("step %d was amended, and step %d changes its result as well", version, step.Version),
				example: first.String(), advice: fmt.Sprintf("Those who skipped the faulty release would be corrected twice. "+
					"If step %d is there to correct step %d, give it Repairs: %[2]d", step.Version, version)})
		}
	}
	return nil
}

func specsOf(decls *decl.Set, version int) (specs []decl.StepSpec) {
	for _, step := range decls.Steps() {
		if step.Version == version {
			specs = append(specs, step.Spec())
		}
	}
	return specs
}

func countParts(specs []decl.StepSpec) (n int) {
	for _, spec := range specs {
		n += len(partsOf(spec))
	}
	return n
}

// withShipped returns today's declarations with the steps of one version as they were.
// That cannot be done if one of them is a Go function which has been edited or removed.
func (s *suite) withShipped(was, now []decl.StepSpec) (*decl.Set, bool) {
	for i, old := range was {
		if old.Func == nil {
			continue
		}
		j := slices.IndexFunc(now, func(spec decl.StepSpec) bool {
			return spec.Func != nil && spec.Func.Name == old.Func.Name && spec.Amended == old.Amended
		})
		if j < 0 {
			return nil, false
		}
		was[i].Func = now[j].Func
	}
	version := append(was, now...)[0].Version
	spec := decl.Spec{Version: s.decls.Version(), Oldest: s.decls.Oldest(), Variables: s.decls.Variables(), Steps: was}
	for _, step := range s.decls.Steps() {
		if step.Version != version && step.Repairs != version {
			spec.Steps = append(spec.Steps, step.Spec())
		}
	}
	decls, err := decl.New(spec)
	return decls, err == nil
}

// firstEffect returns a value that some save from before a version gets differently
// under two declarations. Its Path is nil if there is none.
func (s *suite) firstEffect(version int, before, after *decl.Set) effect {
	for _, r := range s.releases {
		if r.version >= version {
			break
		}
		for _, save := range r.allSaves() {
			a, _, _ := migrate.Reconcile(save, before)
			b, _, _ := migrate.Reconcile(save, after)
			again, _, _ := migrate.Reconcile(save, before)
			random := map[string]bool{} // a default that is rolled afresh would pass for an effect
			for d := range diff.Variables(variablesOf(a), variablesOf(again)) {
				random[d.Pattern.String()] = true
			}
			for d := range diff.Variables(variablesOf(a), variablesOf(b)) {
				if !random[d.Pattern.String()] {
					return effect{save, d}
				}
			}
		}
	}
	return effect{}
}

// correctsAgain reports whether step number i makes up for what an amendment changed.
// A new step does if it changes that value at all. A released one does if the amended
// steps give, without it, what the shipped ones gave with it.
func (s *suite) correctsAgain(i int, isNew bool, e effect) bool {
	without, err := s.withSteps(func(specs []decl.StepSpec) {
		// Each value that it sets passes by as it is, and its renames stay.
		specs[i].Set, specs[i].Func, specs[i].Move["savetest_from"] = nil, nil, "savetest_to"
	})
	if err != nil {
		return false
	}
	loaded, _, _ := migrate.Reconcile(e.save, without)
	variable, _ := loaded.Get(e.Path[0].Name)
	got := value.Value(variable).At(e.Path[1:])
	return !diff.Same(got, e.New) && (isNew || diff.Same(got, e.Old))
}

// setsAny reports whether a step sets a field that one of some others sets.
func setsAny(step decl.StepSpec, others []decl.StepSpec) bool {
	return slices.ContainsFunc(others, func(other decl.StepSpec) bool {
		return slices.ContainsFunc(targetsOf(other), func(name string) bool { return slices.Contains(targetsOf(step), name) })
	})
}

func targetsOf(spec decl.StepSpec) (names []string) {
	for name := range spec.Set {
		names = append(names, name)
	}
	if spec.Func != nil {
		for _, m := range shape.Ref(spec.Func.Gives).Shape().Members {
			names = append(names, m.Name)
		}
	}
	return names
}
