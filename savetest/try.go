package savetest

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/notes"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// try takes one save through the update, and then through a load and a save.
func (s *suite) try(save found) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the game's code panicked: %v", cause)
		}
	}()
	old := save.snap
	now, report, err := migrate.Reconcile(old, s.decls)
	if err != nil {
		return fmt.Errorf("it does not load: %w", err)
	}
	for _, c := range notes.Prepend(save.notes, report.Changes) {
		if c.Lossy && (!save.generated || !s.acceptsFallback(c, old.Version())) {
			return fmt.Errorf("it loses a value: %v", c)
		}
		// A player's own save may have a mod's values. No release declares those of a
		// Legacy save, so only this can find a rename that was forgotten there.
		if c.Reason == convert.KeptReason && (save.generated || save.legacy) {
			return fmt.Errorf("it has a value that is no longer declared: %v", c)
		}
	}
	if save.cyclic { // the game may have no cycles, and its own code may never return from one
		return nil
	}
	if !save.generated || s.samples == nil {
		err = s.roundTrip(now)
	}
	if err != nil && save.generated && s.isGo() {
		return fmt.Errorf("%w\nIf no real game is like that, give some that are with savetest.Sample", err)
	}
	if err != nil {
		return err
	}
	for _, e := range s.expectations {
		if e.version != old.Version() {
			continue
		}
		if err := e.holds(old, now); err != nil {
			return fmt.Errorf("it fails an expectation: %w", err)
		}
	}
	return nil
}

// acceptsFallback reports whether a step has "x": "$x" for the field in which a value
// was lost. That is how a developer says that what does not fit may fall back.
func (s *suite) acceptsFallback(c migrate.Change, version int) bool {
	path, _ := paths.ParsePath(string(cmp.Or(c.Example, c.Path)))
	return c.Reason != convert.NotDeclared && slices.ContainsFunc(s.decls.Steps(), func(step decl.Step) bool {
		return step.Version > version && slices.ContainsFunc(step.Set, func(a decl.Assignment) bool {
			copied, _ := (*formula.Formula)(a.Formula).Variable()
			return copied == a.Name && (step.In == "" && copied == c.Name || step.In != "" && slices.Contains(path, paths.Segment{Name: copied}))
		})
	})
}

// roundTrip sees that a save which is up to date loads, saves and loads again the same.
func (s *suite) roundTrip(snap snapshot.Snapshot) error {
	saved, err := s.resave(snap)
	var data []byte
	var loaded snapshot.Snapshot
	if err == nil {
		data, err = saved.MarshalBinary()
	}
	if err == nil {
		err = loaded.UnmarshalBinary(data)
	}
	if err == nil {
		loaded, err = s.resave(loaded)
	}
	if err != nil {
		return fmt.Errorf("it does not load and save again: %w", err)
	}
	for d := range diff.Variables(variablesOf(saved), variablesOf(loaded)) {
		if !s.holdTheSame(d) {
			return fmt.Errorf("saved and loaded again, %v changes from %v to %v", d.Path, d.Old, d.New)
		}
	}
	return nil
}

// holdTheSame reports whether a difference is only in how a marshaler wrote one
// value, as when it writes a map in any order.
func (s *suite) holdTheSame(d change.Change) bool {
	at, ok := s.root.at(d.Path.Pattern())
	if !ok || at.shape.Via == 0 || at.shape.Via == shape.Unknown || at.shape.GoType == nil || d.Old.IsZero() || d.New.IsZero() {
		return false
	}
	before, err := decodeAs(at.shape.GoType, d.Old)
	after, err2 := decodeAs(at.shape.GoType, d.New)
	return err == nil && err2 == nil && reflect.DeepEqual(before, after)
}

// countFor returns how many saves to generate for a release. An older one gets fewer,
// since its own steps were tried when they were new, and it shares the rest with later
// ones. That does not hold if it has an expectation, or needs a step that was amended since.
func (s *suite) countFor(r *release) int {
	latest := s.latest()
	isExpected := slices.ContainsFunc(s.expectations, func(e expectation) bool { return e.version == r.version })
	isAmended := slices.ContainsFunc(s.decls.Steps(), func(step decl.Step) bool {
		return r.version < step.Version && step.Version <= latest.version && !s.wasReleased(step)
	})
	if isExpected || isAmended {
		return *saveCount
	}
	return *saveCount / min(latest.version-r.version+1, 10)
}

// tryGenerated tries trees, and then a quarter as many saves of each kind of graph.
func (s *suite) tryGenerated(r *release) error {
	for _, how := range append([]sharing{unshared}, s.sharingsOf(r)...) {
		fails := func(snap snapshot.Snapshot) error {
			if snap.Version() == s.decls.Version() {
				if _, report, _ := migrate.Reconcile(snap, s.decls); len(report.Changes) > 0 {
					return fmt.Errorf("it changes although the version is the same: %v", report.Changes[0])
				}
			}
			return s.try(found{snap: snap, generated: true, cyclic: how == cyclic})
		}
		count := s.countFor(r)
		if how != unshared {
			count /= 4
		}
		saves, err := s.generate(r, count, how)
		if err != nil {
			return err
		}
		if how == unshared {
			r.generated = saves
		}
		for _, save := range saves {
			if fails(save) != nil {
				return s.shrink(save, fails)
			}
		}
	}
	return nil
}

// checkFilters looks for a keep that lets nothing through. What it removes is
// no loss, so no other check would speak of it.
func (s *suite) checkFilters() (failures error) {
	for i, step := range s.decls.Steps() {
		isGo := step.Func != nil && shape.Ref(step.Func.Gives).Shape().Kind == shape.Bool
		if step.Keep == nil && !isGo || strings.TrimSpace(step.Keep.String()) == "false" {
			continue
		}
		keeping := func(answer string) (*decl.Set, error) {
			return s.withSteps(func(specs []decl.StepSpec) {
				specs[i].Keep = answer
				if isGo {
					specs[i].Func = nil
				}
			})
		}
		keepAll, errAll := keeping("true")
		keepNone, errNone := keeping("false")
		filter := step.Keep.String()
		if isGo {
			filter = step.Func.Name
		}
		if err := errors.Join(errAll, errNone); err != nil {
			return err
		}
		differs := func(snap snapshot.Snapshot, other *decl.Set) bool {
			a, _, _ := migrate.Reconcile(snap, s.decls)
			b, _, _ := migrate.Reconcile(snap, other)
			return !a.Equal(b)
		}
		var generated []snapshot.Snapshot
		keepsSome := false
		for _, r := range s.releases {
			if r.version < step.Version {
				generated = append(generated, r.generated...)
				keepsSome = keepsSome || slices.ContainsFunc(r.saves, func(f found) bool { return differs(f.snap, keepNone) })
			}
		}
		if keepsSome || slices.ContainsFunc(generated, func(g snapshot.Snapshot) bool { return differs(g, keepNone) }) {
			continue
		}
		if j := slices.IndexFunc(generated, func(g snapshot.Snapshot) bool { return differs(g, keepAll) }); j >= 0 {
			failures = errors.Join(failures, s.shrink(generated[j], func(snap snapshot.Snapshot) error {
				if !differs(snap, keepAll) {
					return nil
				}
				return fmt.Errorf("step %d empties %s here and in every other save, for %q is never true; "+
					"if real saves have values that it keeps, give them with savetest.OneOf", step.Version, step.In, filter)
			}))
		}
	}
	return failures
}

// withSteps returns the declarations with their steps edited.
func (s *suite) withSteps(edit func([]decl.StepSpec)) (*decl.Set, error) {
	spec := decl.Spec{Version: s.decls.Version(), Oldest: s.decls.Oldest(), Variables: s.decls.Variables()}
	for _, step := range s.decls.Steps() {
		spec.Steps = append(spec.Steps, step.Spec())
	}
	edit(spec.Steps)
	return decl.New(spec)
}
