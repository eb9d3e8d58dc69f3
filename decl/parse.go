package decl

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
)

// Parse reads declarations. Comments, trailing commas, a byte-order mark,
// UTF-16, and other letter case or spacing in keys and types make no
// difference. The error is an [*Error] with every fault that was found.
func Parse(data []byte) (*Set, error) { return parse("", data) }

// Load is [Parse] for a file, whose path then shows in every position.
func Load(path string) (*Set, error) {
	data, err := limit.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(file string, data []byte) (*Set, error) {
	r := reader{file: file}
	root, faults := jsonfile.Parse(data)
	for _, fault := range faults {
		r.fail(fault.Pos, "%s", fault.Message)
	}
	var set *Set
	if root != nil {
		set = r.set(root)
	}
	if len(r.problems) == 0 {
		return set, nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(a.Position.Line-b.Position.Line, a.Position.Column-b.Position.Column)
	})
	return nil, &Error{Problems: r.problems}
}

func (r *reader) set(root *jsonfile.Node) *Set {
	fields := r.object(root, "the declarations file", "game", "version", "variables", "migrations", "$schema")
	if fields == nil {
		return nil
	}
	s := &Set{version: 1, start: r.position(root.Pos), keys: map[string]Position{}}
	for key, n := range fields {
		s.keys[key] = r.position(n.KeyPos)
	}
	if n := fields["game"]; n != nil {
		s.game = r.name(n)
	}
	if n := fields["version"]; n != nil {
		s.version = r.version(n)
	}
	if r.require(root, fields, "the declarations file", "variables") {
		s.setVariables(r.variables(fields["variables"]))
	}
	if n := fields["migrations"]; n != nil {
		s.steps = r.steps(n, s.version)
	}
	return s
}

func (s *Set) setVariables(vars []Variable) {
	s.vars, s.index, s.sorted = vars, make(map[string]int, len(vars)), make([]signature, len(vars))
	for i, v := range vars {
		s.index[v.Name], s.sorted[i] = i, signature{v.Name, v.Type}
	}
	slices.SortFunc(s.sorted, func(a, b signature) int { return strings.Compare(a.name, b.name) })
	// Every resume reads the names in this order, so they go side by side in memory.
	var joined strings.Builder
	for _, v := range s.sorted {
		joined.WriteString(v.name)
	}
	names := joined.String()
	for i, v := range s.sorted {
		s.sorted[i].name, names = names[:len(v.name)], names[len(v.name):]
	}
}

func (r *reader) variables(n *jsonfile.Node) []Variable {
	if !r.is(n, jsonfile.Array, `"variables"`) {
		return nil
	}
	if err := limit.CheckCount(len(n.Items)); err != nil {
		r.fail(n.Pos, "the list is %v", err)
		return nil
	}
	vars := make([]Variable, 0, len(n.Items))
	lines := make(map[string]int, len(n.Items))
	for i := range n.Items {
		v := r.variable(&n.Items[i])
		if line, seen := lines[v.Name]; seen && v.Name != "" {
			r.fail(n.Items[i].Pos, "duplicate name %q; it is already declared on line %d", v.Name, line)
			continue
		}
		lines[v.Name] = v.Position.Line
		vars = append(vars, v)
	}
	return vars
}

func (r *reader) variable(n *jsonfile.Node) Variable {
	v := Variable{Position: r.position(n.Pos)}
	fields := r.object(n, "a variable", "name", "type", "default", "description")
	if fields == nil {
		return v
	}
	if r.require(n, fields, "a variable", "name") {
		v.Name = r.name(fields["name"])
	}
	if n := fields["description"]; n != nil && r.is(n, jsonfile.String, "a description") {
		v.Description = n.Text
	}
	if !r.require(n, fields, "a variable", "type") || !r.is(fields["type"], jsonfile.String, "a type") {
		return v
	}
	var err error
	if v.Type, err = coerce.ParseType(fields["type"].Text); err != nil {
		r.fail(fields["type"].Pos, "%v", err)
		return v
	}
	v.Default = v.Type.Zero()
	if n := fields["default"]; n != nil {
		v.Default, err = v.Coerce(n.Any())
		if refusal, ok := errors.AsType[*coerce.Error](err); ok && v.Name != "" && refusal.Detail != "" {
			r.fail(n.Pos, "bad default: %v (%s)", err, refusal.Detail)
		} else if err != nil {
			r.fail(n.Pos, "bad default: %v", err)
		}
	}
	return v
}
