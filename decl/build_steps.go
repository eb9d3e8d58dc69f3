package decl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// steps returns the steps by version. current is the file's version, or 0 if that was bad.
func (b *builder) steps(specs []StepSpec, sources []*source, current int) []Step {
	if len(specs) == 0 {
		return nil
	}
	steps, plain := make([]Step, len(specs)), map[int]*Position{}
	for i := range specs {
		step, at := &steps[i], &source{start: Position{File: fmt.Sprintf("Steps[%d]", i)}}
		if i < len(sources) {
			at = sources[i]
		}
		b.step(step, &specs[i], at)
		start := &at.start
		var other *Position // of an earlier plain step of this version
		if specs[i].IsPlain() {
			other, plain[step.Version] = plain[step.Version], start
		}
		switch {
		case step.Version == 0:
		case other != nil && other.Line > 0:
			b.fail(start, "two steps have version %d; merge this one into the one on line %d", step.Version, other.Line)
		case other != nil:
			b.fail(start, "two steps have version %d and no In, Move or Func; merge this one into %v", step.Version, other)
		case step.Version == 1:
			b.fail(start, "a step of version 1 would never run; a step has the version that it leads to, so the first is 2")
		case current != 0 && step.Version > current:
			b.fail(start, `the step of version %d is above the file's version, %d, so it would run on every load; raise "version"`,
				step.Version, current)
		}
	}
	sorts.ByIndex(steps, func(i, j int) int { return cmp.Compare(steps[i].Version, steps[j].Version) })
	return steps
}

// step fills in a blank step.
func (b *builder) step(step *Step, spec *StepSpec, at *source) {
	step.In, step.Func, step.Position = spec.In, spec.Func, at.start
	step.Amended = strings.TrimSpace(spec.Amended)
	if at.has("version") || at.start.Line == 0 { // A file's reader has reported a missing one.
		step.Version = b.version(at.value("version"), spec.Version)
	}
	if spec.Repairs != 0 || at.has("repairs") {
		step.Repairs = b.version(at.value("repairs"), spec.Repairs)
	}
	dialect := formula.PlainStep
	if spec.In != "" || at.has("in") {
		dialect = formula.InnerStep
		if _, err := paths.ParsePatterns(spec.In); err != nil {
			b.fail(at.value("in"), "%v", err)
		}
	}
	step.Rename = b.renames(spec.Rename, at, "rename")
	step.Move = b.renames(spec.Move, at, "move")
	for _, name := range sorts.Keys(spec.Set) {
		part := inside("set", name)
		key := at.key(part)
		parsed := b.formula(at.value(part), name, spec.Set[name], dialect)
		step.Set = append(step.Set, Assignment{b.name(key, name), parsed, *key})
	}
	b.checkFunc(step)
	if f := spec.Func; spec.Keep != "" && f != nil && f.Gives.shape() != nil && f.Gives.shape().Kind == shape.Bool {
		b.fail(at.key("keep"), `a step has one rule for what to keep; make it two steps of one version`)
	}
	switch {
	case spec.Keep == "" && !at.has("keep"):
	case dialect == formula.PlainStep:
		b.fail(at.key("keep"), `"keep" needs an "in" that says which elements`)
	default:
		step.Keep = b.formula(at.value("keep"), "keep", spec.Keep, dialect)
	}
	step.Drop = b.drops(spec.Drop, at)
	if step.Amended == "" && (spec.Amended != "" || at.has("amended")) {
		b.fail(at.value("amended"), `"amended" must say why`)
	}
}

// path returns a path in its usual form, or "" after a problem.
func (b *builder) path(at *Position, text string) string {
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

// renames checks the field "rename" or "move". The result is sorted, since the order of an
// object's keys means nothing.
func (b *builder) renames(pairs map[string]string, at *source, field string) (renames []Rename) {
	check := (*builder).name
	if field == "move" {
		check = (*builder).path
	}
	sources, seen := map[string]string{}, map[string]bool{}
	for _, old := range sorts.Keys(pairs) {
		part, target := inside(field, old), pairs[old]
		key := at.key(part)
		from, to := check(b, key, old), check(b, at.value(part), target)
		switch other, taken := sources[to]; {
		case to == "" || from == "":
		case old == target:
			b.fail(key, "%q is %sd to itself", from, field)
		case taken:
			b.fail(key, `%q and %q are both %sd to %q; merge them with a "set" formula`, other, from, field, to)
		case seen[from]:
			b.fail(key, "%q is %sd twice", from, field)
		}
		sources[to], seen[from] = from, true
		renames = append(renames, Rename{old, target, *key})
	}
	return renames
}

func (b *builder) drops(names []string, at *source) []string {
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

func (b *builder) formula(at *Position, name, text string, dialect formula.Dialect) *Formula {
	parsed, err := formula.ParseIn(text, dialect)
	if fault, ok := errors.AsType[*formula.Error](err); ok { // as every refusal is
		character := utf8.RuneCountInString(text[:min(fault.Offset, len(text))]) + 1
		b.fail(at, "bad formula for %q, at its character %d: %s", name, character, fault.Msg)
	}
	return (*Formula)(parsed)
}

func (b *builder) checkFunc(step *Step) {
	f, at := step.Func, &step.Position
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
	for _, name := range sorts.Keys(f.From) {
		if _, err := formula.ParseSource(name, f.From[name]); err != nil {
			b.fail(at, "the func %s: %v", f.Name, err)
		} else if takes.Find(name) < 0 {
			b.fail(at, "the func %s takes no field %q", f.Name, name)
		}
	}
}
