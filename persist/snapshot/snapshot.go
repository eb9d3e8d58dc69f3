package snapshot

import (
	"iter"
	"maps"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/sorts"
)

// Snapshot is every variable of a game by name, with the game and version
// they were taken under, text labels for a load menu, and byte attachments.
//
// It is immutable, cheap to copy and safe for concurrent use. The With methods
// return a changed copy that shares what did not change. They cannot fail: a
// name or label that no save could hold is refused when the snapshot is saved.
//
// The zero Snapshot is what a failed call returns. It cannot be saved or resumed.
type Snapshot struct {
	game        string
	version     int
	vars        table
	labels      map[string]string
	attachments map[string]string // strings, because they are immutable
	history     *history.Record
}

// Variable is one variable of a snapshot.
type Variable struct {
	Name  string
	Value coerce.Value
	// Undeclared marks a variable that a script created. A migration keeps it
	// although no declaration names it.
	Undeclared bool
}

// New returns a snapshot of the given variables, all taken as declared. The
// game may be empty; versions start at 1.
func New(game string, version int, values map[string]coerce.Value) (Snapshot, error) {
	if err := checkVersion(game, int64(version)); err != nil {
		return Snapshot{}, err
	}
	if err := limit.CheckCount(len(values)); err != nil {
		return Snapshot{}, err
	}
	vars := make([]Variable, 0, len(values))
	for _, name := range sorts.Keys(values) {
		if err := limit.CheckName(name); err != nil {
			return Snapshot{}, err
		}
		if values[name].IsZero() {
			return Snapshot{}, errs.Errorf("the variable %q has no value", name)
		}
		vars = append(vars, Variable{Name: name, Value: values[name]})
	}
	return Snapshot{game: game, version: version, vars: newTable(vars)}, nil
}

func checkVersion(game string, version int64) error {
	if version < 1 || version > limit.Version {
		return errs.Errorf("a snapshot's version is from 1 to %d, not %d", limit.Version, version)
	}
	if game == "" {
		return nil
	}
	if err := limit.CheckName(game); err != nil {
		return errs.Errorf("game: %w", err)
	}
	return nil
}

// Game returns the game that the snapshot belongs to, or "" if it names none.
func (s Snapshot) Game() string { return s.game }

// Version returns the version of the declarations it was taken under. Only the
// zero Snapshot has version 0.
func (s Snapshot) Version() int { return s.version }

// Len returns the number of variables.
func (s Snapshot) Len() int { return s.vars.len }

// Get returns a variable's value, and whether there is such a variable.
func (s Snapshot) Get(name string) (coerce.Value, bool) {
	v := s.vars.get(name)
	return v.Value, !v.Value.IsZero()
}

// Undeclared reports whether name is a variable that a script created.
func (s Snapshot) Undeclared(name string) bool { return s.vars.get(name).Undeclared }

// All yields every name and value, in the byte order of the names.
func (s Snapshot) All() iter.Seq2[string, coerce.Value] {
	return func(yield func(string, coerce.Value) bool) {
		for v := range s.Variables() {
			if !yield(v.Name, v.Value) {
				return
			}
		}
	}
}

// Variables is [Snapshot.All] with each variable's Undeclared mark.
func (s Snapshot) Variables() iter.Seq[Variable] {
	return func(yield func(Variable) bool) {
		for _, p := range s.vars.pages {
			for i := range p.vars {
				if !yield(p.vars[i]) {
					return
				}
			}
		}
	}
}

// With returns s with name holding v. An existing variable keeps its
// Undeclared mark. The zero Value removes the variable.
func (s Snapshot) With(name string, v coerce.Value) Snapshot {
	return s.WithVariables(Variable{Name: name, Value: v, Undeclared: s.Undeclared(name)})
}

// WithVariables returns s with each of vars in place, or removed if its Value
// is zero. Where a name is given twice the last one counts.
//
//go:noinline
func (s Snapshot) WithVariables(vars ...Variable) Snapshot {
	s.vars = s.vars.with(vars)
	return s
}

// WithGame returns s marked as a save of that game, or of none if it is "".
func (s Snapshot) WithGame(game string) Snapshot {
	s.game = game
	return s
}

// WithVersion returns s marked as taken under that version. It runs no
// migration step, so another version also discards the record of those that have run.
func (s Snapshot) WithVersion(version int) Snapshot {
	if version != s.version {
		s.history = nil
	}
	s.version = version
	return s
}

// Equal reports whether two snapshots hold the same things. They may differ in the
// steps that brought them there, which their bytes record too.
func (s Snapshot) Equal(other Snapshot) bool {
	return s.game == other.game && s.version == other.version && s.vars.equal(other.vars) &&
		maps.Equal(s.labels, other.labels) && maps.Equal(s.attachments, other.attachments)
}
