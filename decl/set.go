package decl

import (
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/typedef"
)

// Set is one valid declarations file. It is immutable and safe for concurrent use.
type Set struct {
	game     string
	formerly []string
	version  int
	vars     []Variable
	index    map[string]int // into vars
	sorted   []hook.Signature
	keeper   any // see hook.Keeper
	steps    []Step
	source   source
	timeline history.Timeline
	codec    hook.Codec

	// write does the work of MarshalJSON. The linker keeps every method of that name,
	// so it is set only for a Set that a user can hold, and other games leave it out.
	write func(*Set) []byte
}

func init() {
	hook.Sorted = func(decls any) []hook.Signature { return decls.(*Set).sorted }
	hook.Steps = func(decls any) any { return decls.(*Set).steps }
	hook.CodecOf = func(decls any) *hook.Codec { return &decls.(*Set).codec }
	hook.Keeper = func(decls any) any { return decls.(*Set).keeper }
	hook.Declare = func(spec any) (any, error) { return declare(&builder{}, spec.(Spec)) }
}

func (s *Set) sort() {
	s.sorted = make([]hook.Signature, len(s.vars))
	for i := range s.vars {
		v := &s.vars[i]
		s.sorted[i] = hook.Signature{Name: v.Name, Type: v.Type}
		if of := v.Definition.shape(); of != nil && of.Keeper != nil {
			s.keeper = of.Keeper
		}
	}
	sorts.Func(s.sorted, func(a, b hook.Signature) int { return strings.Compare(a.Name, b.Name) })
	// Every resume reads the names in this order, so they go side by side in memory.
	var joined strings.Builder
	for _, v := range s.sorted {
		joined.WriteString(v.Name)
	}
	names := joined.String()
	for i, v := range s.sorted {
		s.sorted[i].Name, names = names[:len(v.Name)], names[len(v.Name):]
	}
}

// Variable is one declaration.
type Variable struct {
	Name string
	// Type is one of the twelve, or coerce.Other.
	Type        coerce.Type
	Default     coerce.Value
	Description string
	Position    Position
	Shape       coerce.Shape
	Definition  Definition
	// Merge is the rule for two diverged saves: "max", "min", "any", "union" or "".
	Merge string
}

// Definition is a shape with what only declarations know of it: the names of its
// types, and the defaults and merge rules of its fields.
type Definition shape.Ref

func (d Definition) shape() *shape.Shape { return shape.Ref(d).Shape() }

// String names the type as declarations do, such as "list<Hero>".
func (d Definition) String() string { return d.shape().String() }

// MarshalText returns what [Definition.String] does.
func (d Definition) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Coerce converts a value for this variable. A refusal is a [*coerce.Error]
// that names it. For the twelve types the rule is that of [coerce.To]. Any other
// shape takes a Go value as JSON would see it, and gives defaults to the fields
// that it lacks.
func (v Variable) Coerce(value any) (coerce.Value, error) {
	s := v.Definition.shape()
	if v.Type != coerce.Other || s == nil {
		if s = shape.Ref(v.Type.Shape()).Shape(); s == nil {
			return coerce.To(v.Type, value)
		}
	}
	out, err := typedef.Coerce(v.Name, s, value)
	return coerce.Value(out), err
}

// Accepts reports whether a save that names a game can be resumed: it names
// none, this game or one under "formerly", or these declarations name none.
func (s *Set) Accepts(game string) bool {
	return game == "" || s.game == "" || game == s.game || slices.Contains(s.formerly, game)
}

// Game returns the game's name, or "" if the file gives none.
func (s *Set) Game() string { return s.game }

// Version returns the game's own count of changes to its variables.
func (s *Set) Version() int { return s.version }

// Len returns the number of variables.
func (s *Set) Len() int { return len(s.sorted) }

// Variables returns the variables in declaration order.
func (s *Set) Variables() []Variable { return slices.Clone(s.vars) }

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
	for i := range steps {
		step := &steps[i]
		step.Rename = slices.Clone(step.Rename)
		step.Move = slices.Clone(step.Move)
		if step.Func != nil {
			f := *step.Func
			f.From, step.Func = maps.Clone(f.From), &f
		}
		step.Set = slices.Clone(step.Set)
		step.Drop = slices.Clone(step.Drop)
	}
	return steps
}

// Position returns where a top-level key such as "version" stands, or where
// the declarations begin if it is absent.
func (s *Set) Position(key string) Position {
	return *s.source.key(key)
}
