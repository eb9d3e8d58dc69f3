package decl

import (
	"errors"
	"slices"

	"github.com/carryover-go/carryover/coerce"
)

// Set is one valid declarations file. It is immutable and safe for concurrent use.
type Set struct {
	game    string
	version int
	vars    []Variable
	index   map[string]int // into vars
	sorted  []signature
	steps   []Step
	start   Position
	keys    map[string]Position
}

// signature is all that a resume reads of an unchanged variable, kept small
// so that all of them stay in the processor's cache.
type signature struct {
	name string
	typ  coerce.Type
}

// Variable is one declaration.
type Variable struct {
	Name        string
	Type        coerce.Type
	Default     coerce.Value
	Description string
	Position    Position
}

// Coerce converts a value for this variable. A refusal is a [*coerce.Error]
// that names it.
func (v Variable) Coerce(value any) (coerce.Value, error) {
	out, err := coerce.To(v.Type, value)
	if refusal, ok := errors.AsType[*coerce.Error](err); ok {
		refusal.Name = v.Name
	}
	return out, err
}

// Game returns the game's name, or "" if the file gives none.
func (s *Set) Game() string { return s.game }

// Version returns the game's own count of changes to its variables.
func (s *Set) Version() int { return s.version }

// Len returns the number of variables.
func (s *Set) Len() int { return len(s.sorted) }

// Variables returns the variables in declaration order.
func (s *Set) Variables() []Variable { return slices.Clone(s.vars) }

// Sorted returns the name and type of variable number i, from 0 to Len()-1, in
// the byte order of the names. A snapshot has the same order, so the two can be
// walked together.
func (s *Set) Sorted(i int) (string, coerce.Type) { return s.sorted[i].name, s.sorted[i].typ }

// Lookup returns the variable of that name, and whether one is declared.
func (s *Set) Lookup(name string) (Variable, bool) {
	i, ok := s.index[name]
	if !ok {
		return Variable{}, false
	}
	return s.vars[i], true
}

// Steps returns a copy of the migration steps, lowest version first.
func (s *Set) Steps() []Step {
	steps := slices.Clone(s.steps)
	for i, step := range steps {
		steps[i].Rename = slices.Clone(step.Rename)
		steps[i].Set = slices.Clone(step.Set)
		steps[i].Drop = slices.Clone(step.Drop)
	}
	return steps
}

// Position returns where a top-level key such as "version" stands, or where
// the declarations begin if it is absent.
func (s *Set) Position(key string) Position {
	if pos, ok := s.keys[key]; ok {
		return pos
	}
	return s.start
}
