package decl

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/jsonfile"
)

// steps reads the migrations. current is the file's version, or 0 if that was bad.
func (r *reader) steps(n *jsonfile.Node, current int) []Step {
	if !r.is(n, jsonfile.Array, `"migrations"`) {
		return nil
	}
	var steps []Step
	lines := map[int]int{}
	for i := range n.Items {
		step, pos := r.step(&n.Items[i]), n.Items[i].Pos
		switch line, seen := lines[step.Version]; {
		case step.Version == 0:
		case seen:
			r.fail(pos, "two steps have version %d; merge this one into the one on line %d", step.Version, line)
		case step.Version == 1:
			r.fail(pos, "a step of version 1 would never run; a step has the version that it leads to, so the first is 2")
		case current != 0 && step.Version > current:
			r.fail(pos, `the step of version %d is above the file's version, %d, so it would run on every load; raise "version"`,
				step.Version, current)
		}
		lines[step.Version] = pos.Line
		steps = append(steps, step)
	}
	slices.SortFunc(steps, func(a, b Step) int { return a.Version - b.Version })
	return steps
}

func (r *reader) step(n *jsonfile.Node) Step {
	step := Step{Position: r.position(n.Pos)}
	fields := r.object(n, "a step", "version", "rename", "set", "drop", "amended")
	if fields == nil {
		return step
	}
	if r.require(n, fields, "a step", "version") {
		step.Version = r.version(fields["version"])
	}
	if n := fields["rename"]; n != nil && r.is(n, jsonfile.Object, `"rename"`) {
		step.Rename = r.renames(n.Items)
	}
	if n := fields["set"]; n != nil && r.is(n, jsonfile.Object, `"set"`) {
		for i := range n.Items {
			item := &n.Items[i]
			step.Set = append(step.Set, Assignment{r.checkName(item.KeyPos, item.Key), r.formula(item), r.position(item.KeyPos)})
		}
	}
	if n := fields["drop"]; n != nil && r.is(n, jsonfile.Array, `"drop"`) {
		step.Drop = r.drops(n.Items)
	}
	if n := fields["amended"]; n != nil && r.is(n, jsonfile.String, `"amended"`) {
		if step.Amended = strings.TrimSpace(n.Text); step.Amended == "" {
			r.fail(n.Pos, `"amended" must say why`)
		}
	}
	// The order of an object's keys means nothing, so it must not show in a report.
	slices.SortFunc(step.Rename, func(a, b Rename) int { return strings.Compare(a.From, b.From) })
	slices.SortFunc(step.Set, func(a, b Assignment) int { return strings.Compare(a.Name, b.Name) })
	return step
}

func (r *reader) renames(items []jsonfile.Node) []Rename {
	var renames []Rename
	sources := map[string]string{}
	for i := range items {
		item := &items[i]
		from, to := r.checkName(item.KeyPos, item.Key), r.name(item)
		switch other, taken := sources[to]; {
		case to == "":
		case from == to:
			r.fail(item.KeyPos, "%q is renamed to itself", from)
		case taken:
			r.fail(item.KeyPos, `%q and %q are both renamed to %q; merge them with a "set" formula`, other, from, to)
		}
		sources[to] = from
		renames = append(renames, Rename{from, to, r.position(item.KeyPos)})
	}
	return renames
}

func (r *reader) drops(items []jsonfile.Node) []string {
	var names []string
	seen := map[string]bool{}
	for i := range items {
		name := r.name(&items[i])
		if seen[name] && name != "" {
			r.fail(items[i].Pos, "%q is dropped twice", name)
		}
		seen[name] = true
		names = append(names, name)
	}
	return names
}

// formula also takes a bare number or bool, which is the formula it spells.
func (r *reader) formula(n *jsonfile.Node) *Formula {
	if n.Kind != jsonfile.Number && n.Kind != jsonfile.Bool && !r.is(n, jsonfile.String, "a formula") {
		return nil
	}
	parsed, err := formula.Parse(n.Text)
	if fault, ok := errors.AsType[*formula.Error](err); ok {
		at := utf8.RuneCountInString(n.Text[:min(fault.Offset, len(n.Text))]) + 1
		r.fail(n.Pos, "bad formula for %q, at its character %d: %s", n.Key, at, fault.Msg)
	} else if err != nil {
		r.fail(n.Pos, "bad formula for %q: %v", n.Key, err)
	}
	return (*Formula)(parsed)
}
