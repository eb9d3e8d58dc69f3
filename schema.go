package carryover

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// Schema describes the saves of a game whose state is the struct T.
type Schema[T any] struct {
	// Game names the folder of the saves, and keeps out another game's.
	Game string
	// Version starts at 1. Raise it with each release that changes T.
	Version int
	// New makes a new game, and so gives each field's default. Nil means a zero T.
	New func() *T
	// Types lists T's enums and unions.
	Types []Type
	// Steps bring older saves up to date.
	Steps []Step

	// Name tells a game's schemas apart, such as "settings". Each has its own file.
	Name string
	// Formerly has other names of the game whose saves it takes, such as a demo's.
	Formerly []string
	// Also adds declared variables, which [Slot.Store] holds.
	Also *decl.Set
	// Legacy decodes a save from before Carryover, as the game then did, and says
	// which Version it matches. old is a struct, or else JSON as a json.RawMessage.
	Legacy func(data []byte) (old any, version int, err error)
}

// Type is an enum or a union, for [Schema.Types].
type Type struct{ bound bind.Type }

// Enum has the named int K saved by these names, so that its numbers may change.
func Enum[K bind.Integer](members map[string]K) Type { return Type{bind.Enum(members)} }

// Union names each type that the interface I can hold, by a value of it.
func Union[I any](variants map[string]I) Type { return Type{bind.Union(variants)} }

// Declarations returns T's fields and the steps as savetool takes them. They
// marshal to JSON.
func (s Schema[T]) Declarations() (*decl.Set, error) {
	c, err := s.compile()
	return c.decls, err
}

// Encode returns a game as a snapshot, for bytes that go elsewhere than a slot.
func (s Schema[T]) Encode(game *T) (snapshot.Snapshot, error) {
	c, err := s.compile()
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return c.encode(game, c.newStore().Snapshot())
}

// Decode migrates a snapshot and returns the game in it.
func (s Schema[T]) Decode(snap snapshot.Snapshot) (*T, migrate.Report, error) {
	c, err := s.compile()
	if err != nil {
		return nil, migrate.Report{}, err
	}
	game, _, report, err := c.decode(snap)
	return game, report, err
}

// compiled is a schema that has passed its checks.
type compiled[T any] struct {
	Schema[T]
	plan  *bind.Plan
	types []bind.Type
	decls *decl.Set // everything
	also  *decl.Set // what the store holds
}

func (s Schema[T]) compile() (c compiled[T], err error) {
	c.Schema = s
	for _, t := range s.Types {
		c.types = append(c.types, t.bound)
	}
	if err = c.declare(); err != nil {
		return compiled[T]{}, fmt.Errorf("the schema of %v: %w", reflect.TypeFor[T](), err)
	}
	return c, nil
}

func (c *compiled[T]) declare() (err error) {
	if c.Version < 1 {
		return errors.New("Version must be 1 or more") //nolint:staticcheck // it names the field
	}
	if c.plan, err = bind.CompileStruct(reflect.TypeFor[T](), c.types); err != nil {
		return err
	}
	fresh, err := c.newGame()
	if err != nil {
		return err
	}
	defaults, err := c.plan.Defaults(fresh)
	if err != nil {
		return fmt.Errorf("a new game cannot be saved: %w", err)
	}
	spec := decl.Spec{Game: c.Game, Formerly: c.Formerly, Version: c.Version}
	if c.Also != nil {
		spec.Variables = c.Also.Variables()
	}
	if c.also, err = decl.New(spec); err != nil {
		return err
	}
	for i, m := range c.plan.Shape().Members {
		spec.Variables = append(spec.Variables, decl.Variable{Name: m.Name, Default: coerce.Value(defaults[i]),
			Definition: decl.Definition(m.Shape.Ref()), Merge: m.Merge})
	}
	if spec.Steps, err = c.steps(); err == nil {
		c.decls, err = decl.New(spec)
	}
	return err
}

func (c *compiled[T]) newGame() (*T, error) {
	if c.New == nil {
		game, err := c.plan.New()
		return game.(*T), err
	}
	if game := c.New(); game != nil {
		return game, nil
	}
	return nil, errors.New("the schema's New returned nil")
}

// encode adds the game's fields to the store's variables.
func (c *compiled[T]) encode(game *T, others snapshot.Snapshot) (snapshot.Snapshot, error) {
	if game == nil {
		return snapshot.Snapshot{}, errors.New("a nil game cannot be saved; check the error of the call that returned it")
	}
	values, err := c.plan.Fields(game)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	fields := variables(c.plan, values)
	if i := slices.IndexFunc(fields, func(v snapshot.Variable) bool { return others.Undeclared(v.Name) }); i >= 0 {
		return snapshot.Snapshot{}, fmt.Errorf("a script has set %s in the store, but that is a field of %T; rename one of them", fields[i].Name, *game)
	}
	return others.WithVariables(fields...), nil
}

func variables(plan *bind.Plan, values []value.Value) []snapshot.Variable {
	vars := make([]snapshot.Variable, len(plan.Shape().Members))
	for i, m := range plan.Shape().Members {
		if vars[i].Name = m.Name; values != nil {
			vars[i].Value = coerce.Value(values[i])
		}
	}
	return vars
}

// decode also returns what is left of the snapshot without the game's fields.
func (c *compiled[T]) decode(old snapshot.Snapshot) (*T, snapshot.Snapshot, migrate.Report, error) {
	snap, report, err := migrate.Reconcile(old, c.decls)
	var game *T
	if err == nil {
		game, err = c.newGame()
	}
	if err == nil {
		err = c.plan.SetFields(game, func(name string) value.Value {
			v, _ := snap.Get(name)
			return value.Value(v)
		})
	}
	if err != nil {
		return nil, snapshot.Snapshot{}, migrate.Report{}, err
	}
	return game, snap.WithVariables(variables(c.plan, nil)...), report, nil
}

func (c *compiled[T]) newStore() *store.Store { return store.New(c.also) }
