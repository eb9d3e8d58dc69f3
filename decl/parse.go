package decl

import (
	"cmp"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/typedef"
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
	b := builder{file: file}
	var root *jsonfile.Node
	if root, b.Faults = jsonfile.Parse(data); root == nil {
		return b.result(nil)
	}
	return b.result(b.set(root, nil))
}

// builder is the one judge of declarations. Those written in Go reach it as
// JSON nodes too, but for their variables, whose shapes are already made.
type builder struct {
	jsonfile.Reader
	file  string
	types *typedef.Types
	funcs []*Func // by the index of the step, for declarations in Go
}

func (b *builder) position(p jsonfile.Position) Position {
	if p.Line == 0 {
		return goPosition(p)
	}
	return Position{b.file, p.Line, p.Column}
}

func (b *builder) result(s *Set) (*Set, error) {
	if len(b.Faults) == 0 {
		return s, nil
	}
	sorts.Stable(b.Faults, func(x, y jsonfile.Error) int { return cmp.Or(x.Pos.Line-y.Pos.Line, x.Pos.Column-y.Pos.Column) })
	invalid := new(Error)
	for _, fault := range b.Faults {
		invalid.Problems = append(invalid.Problems, Problem{b.position(fault.Pos), fault.Message})
	}
	return nil, invalid
}

func (b *builder) set(root *jsonfile.Node, vars []Variable) *Set {
	fields := b.Object(root, "the declarations file", "game", "version", "variables", "migrations", "$schema", "types", "formerly")
	if fields == nil {
		return nil
	}
	s := &Set{version: 1, start: b.position(root.Pos), keys: map[string]Position{}}
	for key, n := range fields {
		s.keys[key] = b.position(n.KeyPos)
	}
	s.game = b.Name(fields["game"])
	if n := fields["formerly"]; b.Is(n, jsonfile.Array, `"formerly"`) {
		for i := range n.Items {
			s.formerly = append(s.formerly, b.Name(&n.Items[i]))
		}
	}
	if n := fields["version"]; n != nil {
		s.version = b.version(n)
	}
	b.types = typedef.Read(&b.Reader, fields["types"])
	if b.Require(root, fields, "the declarations file", "variables") {
		b.declare(s, append(vars, b.variables(fields["variables"])...), fields["variables"].Pos)
	}
	s.steps = b.steps(fields["migrations"], s.version)
	return s
}

func (b *builder) variables(n *jsonfile.Node) []Variable {
	if !b.Is(n, jsonfile.Array, `"variables"`) {
		return nil
	}
	vars := make([]Variable, len(n.Items))
	for i := range n.Items {
		m, preset := b.types.Variable(&n.Items[i])
		vars[i] = Variable{Name: m.Name, Definition: Definition(m.Shape.Ref()), Default: coerce.Value(preset),
			Description: m.Description, Merge: m.Merge, Position: b.position(n.Items[i].Pos)}
	}
	return vars
}

// declare gives s its variables, of which it takes over the slice.
func (b *builder) declare(s *Set, vars []Variable, at jsonfile.Position) {
	s.vars, s.index = vars, make(map[string]int, len(vars))
	var shapes shape.Table
	for i := range vars {
		v := &vars[i]
		if v.Shape, v.Type = v.Default.Shape(), v.Default.Type(); v.Type == coerce.Other {
			shapes.Add(v.Definition.shape().Stored)
		}
		pos := jsonfile.Position{Line: v.Position.Line, Column: v.Position.Column}
		if first, seen := s.index[v.Name]; !seen || v.Name == "" {
			s.index[v.Name] = i
		} else if line := vars[first].Position.Line; line > 0 {
			b.Fail(pos, "duplicate name %q; it is already declared on line %d", v.Name, line)
		} else {
			b.Fail(jsonfile.Position{}, "the variable %q is declared twice", v.Name)
		}
	}
	for _, err := range []error{limit.CheckCount(len(vars)), shapes.Check()} {
		if err != nil {
			b.Fail(at, "the list is %v", err)
		}
	}
	s.sort()
}

// version returns 0 after a fault.
func (b *builder) version(n *jsonfile.Node) int {
	version, ok := n.Int()
	if !ok || version < 1 || version > limit.Version {
		b.Fail(n.Pos, "a version is a whole number from 1 to %d: a count of changes to the variables, not a release name", limit.Version)
		return 0
	}
	return version
}
