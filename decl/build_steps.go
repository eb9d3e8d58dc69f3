package decl

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// steps returns the steps by version. current is the file's version, or 0 if that was bad.
func (b *builder) steps(specs []StepSpec, sources []source, current int) (steps []Step) {
	plain := map[int]Position{}
	for i, spec := range specs {
		step := b.step(spec, sources[i])
		switch other, seen := plain[step.Version]; {
		case step.Version == 0:
		case seen && spec.IsPlain() && other.Line > 0:
			b.fail(step.Position, "two steps have version %d; merge this one into the one on line %d", step.Version, other.Line)
		case seen && spec.IsPlain():
			b.fail(step.Position, "two steps have version %d and no In, Move or Func; merge this one into %v", step.Version, other)
		case step.Version == 1:
			b.fail(step.Position, "a step of version 1 would never run; a step has the version that it leads to, so the first is 2")
		case current != 0 && step.Version > current:
			b.fail(step.Position, `the step of version %d is above the file's version, %d, so it would run on every load; raise "version"`,
				step.Version, current)
		}
		if spec.IsPlain() {
			plain[step.Version] = step.Position
		}
		steps = append(steps, step)
	}
	sorts.Stable(steps, func(a, b Step) int { return a.Version - b.Version })
	return steps
}

func (b *builder) step(spec StepSpec, at source) Step {
	step := Step{In: spec.In, Func: spec.Func, Amended: strings.TrimSpace(spec.Amended), Position: at.start}
	if at.has("version") || at.start.Line == 0 { // A file's reader has reported a missing one.
		step.Version = b.version(at.value(whole("version")), spec.Version)
	}
	if spec.Repairs != 0 || at.has("repairs") {
		step.Repairs = b.version(at.value(whole("repairs")), spec.Repairs)
	}
	dialect := formula.PlainStep
	if spec.In != "" || at.has("in") {
		dialect = formula.InnerStep
		if _, err := paths.ParsePatterns(spec.In); err != nil {
			b.fail(at.value(whole("in")), "%v", err)
		}
	}
	step.Rename = b.renames(spec.Rename, at, "rename", b.name)
	step.Move = b.renames(spec.Move, at, "move", b.path)
	for _, name := range slices.Sorted(maps.Keys(spec.Set)) {
		key := at.key(named("set", name))
		parsed := b.formula(at.value(named("set", name)), name, spec.Set[name], dialect)
		step.Set = append(step.Set, Assignment{b.name(key, name), parsed, key})
	}
	b.checkFunc(step)
	if f := spec.Func; spec.Keep != "" && f != nil && f.Gives.shape() != nil && f.Gives.shape().Kind == shape.Bool {
		b.fail(at.key(whole("keep")), `a step has one rule for what to keep; make it two steps of one version`)
	}
	switch {
	case spec.Keep == "" && !at.has("keep"):
	case dialect == formula.PlainStep:
		b.fail(at.key(whole("keep")), `"keep" needs an "in" that says which elements`)
	default:
		step.Keep = b.formula(at.value(whole("keep")), "keep", spec.Keep, dialect)
	}
	step.Drop = b.drops(spec.Drop, at)
	if step.Amended == "" && (spec.Amended != "" || at.has("amended")) {
		b.fail(at.value(whole("amended")), `"amended" must say why`)
	}
	return step
}

// path returns a path in its usual form, or "" after a problem.
func (b *builder) path(at Position, text string) string {
	path, err := paths.ParsePath(text)
	if err != nil {
		b.fail(at, "%v", err)
		return ""
	}
	for _, segment := range path {
		if b.name(at, segment.Name) == "" {
			return ""
		}
	}
	return path.String()
}

// renames checks the field "rename" or "move". check returns a name or path in its
// usual form. The result is sorted, since the order of an object's keys means nothing.
func (b *builder) renames(pairs map[string]string, at source, field string, check func(Position, string) string) (renames []Rename) {
	sources, seen := map[string]string{}, map[string]bool{}
	for _, old := range slices.Sorted(maps.Keys(pairs)) {
		key := at.key(named(field, old))
		from, to := check(key, old), check(at.value(named(field, old)), pairs[old])
		switch other, taken := sources[to]; {
		case to == "" || from == "":
		case old == pairs[old]:
			b.fail(key, "%q is %sd to itself", from, field)
		case taken:
			b.fail(key, `%q and %q are both %sd to %q; merge them with a "set" formula`, other, from, field, to)
		case seen[from]:
			b.fail(key, "%q is %sd twice", from, field)
		}
		sources[to], seen[from] = from, true
		renames = append(renames, Rename{old, pairs[old], key})
	}
	return renames
}

func (b *builder) drops(names []string, at source) []string {
	seen := map[string]bool{}
	for i, name := range names {
		place := at.value(indexed("drop", i))
		if b.name(place, name) != "" && seen[name] {
			b.fail(place, "%q is dropped twice", name)
		}
		seen[name] = true
	}
	return slices.Clone(names)
}

func (b *builder) formula(at Position, name, text string, dialect formula.Dialect) *Formula {
	parsed, err := formula.ParseIn(text, dialect)
	if fault, ok := errors.AsType[*formula.Error](err); ok {
		character := utf8.RuneCountInString(text[:min(fault.Offset, len(text))]) + 1
		b.fail(at, "bad formula for %q, at its character %d: %s", name, character, fault.Msg)
	} else if err != nil {
		b.fail(at, "bad formula for %q: %v", name, err)
	}
	return (*Formula)(parsed)
}

func (b *builder) checkFunc(step Step) {
	f, at := step.Func, step.Position
	if f == nil || b.name(at, f.Name) == "" {
		return
	}
	takes, gives := f.Takes.shape(), f.Gives.shape()
	switch {
	case takes == nil || gives == nil || takes.Kind != shape.Record || gives.Kind != shape.Record && gives.Kind != shape.Bool:
		b.fail(at, "the func %s must take a record and give one", f.Name)
		return
	case gives.Kind == shape.Bool && step.In == "":
		b.fail(at, `the func %s says which elements to keep, and so needs an "in"`, f.Name)
	case len(step.Set) > 0:
		b.fail(at, `a step has "set" or "func", not both; make it two steps of one version`)
	}
	for _, name := range slices.Sorted(maps.Keys(f.From)) {
		if _, err := formula.ParseSource(name, f.From[name]); err != nil {
			b.fail(at, "the func %s: %v", f.Name, err)
		} else if takes.Find(name) < 0 {
			b.fail(at, "the func %s takes no field %q", f.Name, name)
		}
	}
}
