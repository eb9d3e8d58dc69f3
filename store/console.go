package store

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
)

// Surface is a place from which console variables are used.
type Surface uint8

// The five surfaces.
const (
	ScriptNode         Surface = iota + 1 // reads and writes
	PlaythroughConsole                    // reads and writes
	Passage                               // reads
	EditorConsole                         // reads defaults
	Agent                                 // reads defaults
)

// Console is the five console-variable functions on one surface. It knows
// only the declared variables of the twelve types. Each function checks for a blank name, then an unknown
// name, then the surface, then the value; every refusal matches [ErrRefused].
type Console struct {
	store   *Store
	surface Surface
}

// On returns the console-variable functions as a surface has them.
func (s *Store) On(surface Surface) Console { return Console{s, surface} }

// Names is cvar_names: every declared name, in declaration order.
func (c Console) Names() []string {
	names := make([]string, 0, c.store.decls.Len())
	for _, d := range c.store.decls.Variables() {
		if d.Type != coerce.Other {
			names = append(names, d.Name)
		}
	}
	return names
}

// Type is cvar_type: the declared type, which prints as "int" or "list<string>".
func (c Console) Type(name string) (coerce.Type, error) {
	d, err := c.declaration("cvar_type", name)
	return d.Type, err
}

// Get is cvar_get: what the variable holds now or, on [EditorConsole] and
// [Agent], its default.
func (c Console) Get(name string) (coerce.Value, error) {
	d, err := c.declaration("cvar_get", name)
	if err != nil || c.designTime() {
		return d.Default, err
	}
	v, _ := c.store.Lookup(name)
	return v, nil
}

// Set is cvar_set: v is coerced to the declared type or refused.
func (c Console) Set(name string, v any) error {
	if _, err := c.writable("cvar_set", name); err != nil {
		return err
	}
	return c.store.Set(name, v)
}

// Reset is cvar_reset: the variable goes back to its default.
func (c Console) Reset(name string) error {
	d, err := c.writable("cvar_reset", name)
	if err != nil {
		return err
	}
	return c.store.Set(name, d.Default)
}

func (c Console) designTime() bool { return c.surface == EditorConsole || c.surface == Agent }

func (c Console) writable(function, name string) (decl.Variable, error) {
	switch d, err := c.declaration(function, name); {
	case err != nil, c.surface == ScriptNode, c.surface == PlaythroughConsole:
		return d, err
	case c.surface == Passage:
		return d, refusal{ErrPassage}
	case c.designTime():
		return d, refusal{ErrDesignTime}
	default:
		return d, refusal{fmt.Errorf("store.Surface(%d) is not one of the five surfaces", c.surface)}
	}
}

func (c Console) declaration(function, name string) (decl.Variable, error) {
	d, err := c.store.declaration(function, name)
	if d.Type == coerce.Other {
		return decl.Variable{}, refusal{fmt.Errorf("%w %q", ErrUnknownName, name)}
	}
	return d, err
}

func (s *Store) declaration(function, name string) (decl.Variable, error) {
	switch d, ok := s.decls.Lookup(name); {
	case ok:
		return d, nil
	case strings.TrimSpace(name) == "":
		return d, refusal{fmt.Errorf("%s: %w", function, ErrBlankName)}
	default:
		return d, refusal{fmt.Errorf("%w %q", ErrUnknownName, name)}
	}
}
