package decl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// builder turns a [Spec] into a [Set], whether JSON or Go gave it. It notes each
// problem and goes on, so that one run finds them all.
type builder struct {
	problems []Problem
	write    func(*Set) []byte // for the Set's field of that name
}

// source says where a file, or one step in it, has each of its parts. Declarations
// that were written in Go have only a start.
type source struct {
	start        Position
	keys, values map[string]*Position // by a field such as "set", or by what inside returns
}

// inside identifies a name, or the text of an index, inside a field.
func inside(field, name string) string { return field + "\x00" + name }

//go:noinline
func indexed(field string, i int) string { return inside(field, strconv.Itoa(i)) }

//go:noinline
func (s *source) key(part string) *Position { return cmp.Or(s.keys[part], &s.start) }

//go:noinline
func (s *source) value(part string) *Position { return cmp.Or(s.values[part], &s.start) }

// has tells a field that a file gives as empty text from one that it leaves out.
func (s *source) has(field string) bool { return s.values[field] != nil }

//go:noinline
func (b *builder) fail(at *Position, message string, args ...any) {
	b.problems = append(b.problems, Problem{*at, fmt.Sprintf(message, args...)})
}

func (b *builder) result(s *Set) (*Set, error) {
	if len(b.problems) == 0 {
		return s, nil
	}
	sorts.Stable(b.problems, func(x, y Problem) int {
		return cmp.Or(x.Position.Line-y.Position.Line, x.Position.Column-y.Position.Column)
	})
	return nil, &Error{b.problems}
}

// set takes over spec.Variables. steps is nil for declarations that were written in Go.
func (b *builder) set(spec *Spec, file *source, steps []*source) *Set {
	s := &Set{game: spec.Game, formerly: slices.Clone(spec.Formerly), source: *file, write: b.write}
	if spec.Game != "" || file.has("game") {
		b.name(file.value("game"), spec.Game)
	}
	for i, name := range spec.Formerly {
		b.name(file.value(indexed("formerly", i)), name)
	}
	s.version = b.version(file.value("version"), spec.Version)
	b.declare(s, spec.Variables, file.value("variables"))
	s.steps = b.steps(spec.Steps, steps, s.version)
	b.timeline(s, spec.Oldest)
	return s
}

// name returns "" after a problem.
func (b *builder) name(at *Position, name string) string {
	if err := limit.CheckName(name); err != nil {
		b.fail(at, "%v", err)
		return ""
	}
	return name
}

// version returns 0 after a problem.
func (b *builder) version(at *Position, version int) int {
	if version < 1 || version > limit.Version {
		b.fail(at, "a version is a whole number from 1 to %d: a count of changes to the variables, not a release name", limit.Version)
		return 0
	}
	return version
}

// checkVariable does for a variable from Go what package typedef does for one from JSON.
func (b *builder) checkVariable(v *Variable) {
	if v.Definition == (Definition{}) {
		v.Definition = Definition(v.Default.Shape())
	}
	nowhere := new(Position)
	b.name(nowhere, v.Name)
	if v.Default.IsZero() || v.Definition.shape().Stored != shape.Ref(v.Default.Shape()).Shape() {
		b.fail(nowhere, "the variable %q needs a default of its own shape", v.Name)
	} else if err := shape.CheckMerge(v.Merge); err != nil {
		b.fail(nowhere, "%s: %v", v.Name, err)
	}
}

func (b *builder) declare(s *Set, vars []Variable, at *Position) {
	s.vars, s.index = vars, make(map[string]int, len(vars))
	var shapes shape.Table
	for i := range vars {
		v := &vars[i]
		v.Shape, v.Type = v.Default.Shape(), v.Default.Type()
		if v.Type == coerce.Other {
			shapes.Add(v.Definition.shape().Stored)
		}
		if first, seen := s.index[v.Name]; !seen || v.Name == "" {
			s.index[v.Name] = i
		} else if line := vars[first].Position.Line; line > 0 {
			b.fail(&v.Position, "duplicate name %q; it is already declared on line %d", v.Name, line)
		} else {
			b.fail(&Position{}, "the variable %q is declared twice", v.Name)
		}
	}
	for _, err := range []error{limit.CheckCount(len(vars)), shapes.Check()} {
		if err != nil {
			b.fail(at, "the list is %v", err)
		}
	}
	s.sort()
}
