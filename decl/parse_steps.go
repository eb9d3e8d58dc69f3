package decl

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// steps reads the migrations. current is the file's version, or 0 if that was bad.
func (b *builder) steps(n *jsonfile.Node, current int) []Step {
	if !b.Is(n, jsonfile.Array, `"migrations"`) {
		return nil
	}
	var steps []Step
	plain := map[int]Position{}
	for i := range n.Items {
		step, pos := b.step(&n.Items[i], i), n.Items[i].Pos
		switch other, seen := plain[step.Version]; {
		case step.Version == 0:
		case seen && step.Spec().IsPlain() && other.Line > 0:
			b.Fail(pos, "two steps have version %d; merge this one into the one on line %d", step.Version, other.Line)
		case seen && step.Spec().IsPlain():
			b.Fail(pos, "two steps have version %d and no In, Move or Func; merge this one into %v", step.Version, other)
		case step.Version == 1:
			b.Fail(pos, "a step of version 1 would never run; a step has the version that it leads to, so the first is 2")
		case current != 0 && step.Version > current:
			b.Fail(pos, `the step of version %d is above the file's version, %d, so it would run on every load; raise "version"`,
				step.Version, current)
		}
		if step.Spec().IsPlain() {
			plain[step.Version] = step.Position
		}
		steps = append(steps, step)
	}
	sorts.Stable(steps, func(a, b Step) int { return a.Version - b.Version })
	return steps
}

func (b *builder) step(n *jsonfile.Node, index int) Step {
	step := Step{Position: b.position(n.Pos)}
	fields := b.Object(n, "a step", "version", "rename", "set", "drop", "amended", "in", "move", "keep", "func")
	if fields == nil {
		return step
	}
	if b.Require(n, fields, "a step", "version") {
		step.Version = b.version(fields["version"])
	}
	dialect := formula.PlainStep
	if n := fields["in"]; b.Is(n, jsonfile.String, `"in"`) {
		step.In, dialect = n.Text, formula.InnerStep
		if _, err := paths.ParsePatterns(n.Text); err != nil {
			b.Fail(n.Pos, "%v", err)
		}
	}
	if n := fields["rename"]; b.Is(n, jsonfile.Object, `"rename"`) {
		step.Rename = b.renames(n.Items, "renamed", b.CheckName)
	}
	if n := fields["move"]; b.Is(n, jsonfile.Object, `"move"`) {
		step.Move = b.renames(n.Items, "moved", b.path)
	}
	if n := fields["set"]; b.Is(n, jsonfile.Object, `"set"`) {
		for i := range n.Items {
			item := &n.Items[i]
			step.Set = append(step.Set, Assignment{b.CheckName(item.KeyPos, item.Key), b.formula(item, dialect), b.position(item.KeyPos)})
		}
		sorts.Func(step.Set, func(a, b Assignment) int { return strings.Compare(a.Name, b.Name) })
	}
	if step.Func = b.function(fields["func"]); index < len(b.funcs) {
		step.Func = b.funcs[index]
	}
	b.checkFunc(step, n.Pos)
	if n := fields["keep"]; n != nil && fields["in"] == nil {
		b.Fail(n.KeyPos, `"keep" needs an "in" that says which elements`)
	} else if n != nil {
		step.Keep = b.formula(n, dialect)
	}
	if n := fields["drop"]; b.Is(n, jsonfile.Array, `"drop"`) {
		step.Drop = b.drops(n.Items)
	}
	if n := fields["amended"]; b.Is(n, jsonfile.String, `"amended"`) {
		if step.Amended = strings.TrimSpace(n.Text); step.Amended == "" {
			b.Fail(n.Pos, `"amended" must say why`)
		}
	}
	return step
}

// path returns a path in its usual form, or "" after a fault.
func (b *builder) path(p jsonfile.Position, text string) string {
	names, err := paths.Parse(text)
	if err != nil {
		b.Fail(p, "%v", err)
		return ""
	}
	for _, name := range names {
		if b.CheckName(p, name) == "" {
			return ""
		}
	}
	return paths.Join(names...)
}

// renames reads "rename" or "move". check returns a name or path in its usual form.
func (b *builder) renames(items []jsonfile.Node, verb string, check func(jsonfile.Position, string) string) []Rename {
	var renames []Rename
	sources, seen := map[string]string{}, map[string]bool{}
	for i := range items {
		item := &items[i]
		from, to := check(item.KeyPos, item.Key), ""
		if b.Is(item, jsonfile.String, "a name") {
			to = check(item.Pos, item.Text)
		}
		switch other, taken := sources[to]; {
		case to == "" || from == "":
		case from == to && (verb == "renamed" || item.Key == item.Text):
			b.Fail(item.KeyPos, "%q is %s to itself", from, verb)
		case taken:
			b.Fail(item.KeyPos, `%q and %q are both %s to %q; merge them with a "set" formula`, other, from, verb, to)
		case seen[from]:
			b.Fail(item.KeyPos, "%q is %s twice", from, verb)
		}
		sources[to], seen[from] = from, true
		renames = append(renames, Rename{item.Key, item.Text, b.position(item.KeyPos)})
	}
	// The order of an object's keys means nothing, so it must not show in a report.
	sorts.Func(renames, func(a, b Rename) int { return strings.Compare(a.From, b.From) })
	return renames
}

func (b *builder) drops(items []jsonfile.Node) []string {
	var names []string
	seen := map[string]bool{}
	for i := range items {
		name := b.Name(&items[i])
		if seen[name] && name != "" {
			b.Fail(items[i].Pos, "%q is dropped twice", name)
		}
		seen[name] = true
		names = append(names, name)
	}
	return names
}

// formula also takes a bare number or bool, which is the formula it spells.
func (b *builder) formula(n *jsonfile.Node, dialect formula.Dialect) *Formula {
	if n.Kind != jsonfile.Number && n.Kind != jsonfile.Bool && !b.Is(n, jsonfile.String, "a formula") {
		return nil
	}
	parsed, err := formula.ParseIn(n.Text, dialect)
	if fault, ok := errors.AsType[*formula.Error](err); ok {
		at := utf8.RuneCountInString(n.Text[:min(fault.Offset, len(n.Text))]) + 1
		b.Fail(n.Pos, "bad formula for %q, at its character %d: %s", n.Key, at, fault.Msg)
	} else if err != nil {
		b.Fail(n.Pos, "bad formula for %q: %v", n.Key, err)
	}
	return (*Formula)(parsed)
}

// function reads a Go function's name and shapes, which is all that JSON has of it.
func (b *builder) function(n *jsonfile.Node) *Func {
	fields := b.Object(n, `"func"`, "name", "takes", "gives", "from")
	if fields == nil {
		return nil
	}
	for _, key := range []string{"name", "takes", "gives"} {
		if !b.Require(n, fields, `"func"`, key) {
			return nil
		}
	}
	takes, gives := b.types.Shape(fields["takes"]), b.types.Shape(fields["gives"])
	if !b.Is(fields["name"], jsonfile.String, "a name") || takes == nil || gives == nil {
		return nil
	}
	f := &Func{Name: fields["name"].Text, Takes: Definition(takes.Ref()), Gives: Definition(gives.Ref()), From: map[string]string{}}
	if n := fields["from"]; b.Is(n, jsonfile.Object, `"from"`) {
		for _, item := range n.Items {
			f.From[item.Key] = item.Text
		}
	}
	return f
}

func (b *builder) checkFunc(step Step, at jsonfile.Position) {
	f := step.Func
	if f == nil || b.CheckName(at, f.Name) == "" {
		return
	}
	takes, gives := f.Takes.shape(), f.Gives.shape()
	switch {
	case takes == nil || gives == nil || takes.Kind != shape.Record || gives.Kind != shape.Record:
		b.Fail(at, "the func %s must take a record and give one", f.Name)
		return
	case len(step.Set) > 0:
		b.Fail(at, `a step has "set" or "func", not both; make it two steps of one version`)
	}
	for _, name := range slices.Sorted(maps.Keys(f.From)) {
		if _, err := formula.ParseSource(name, f.From[name]); err != nil {
			b.Fail(at, "the func %s: %v", f.Name, err)
		} else if takes.Find(name) < 0 {
			b.Fail(at, "the func %s takes no field %q", f.Name, name)
		}
	}
}
