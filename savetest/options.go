package savetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Option tells [Check] something that only the game knows.
type Option struct{ apply func(*suite) error }

// Expect holds every save of one released version to a rule of the game's, such as
// that copper is a hundred times gold. Old and New are structs with the fields that
// the rule reads, before and after the update; New may be the game's own.
func Expect[Old, New any](version int, rule func(old Old, now New) error) Option {
	return Option{func(s *suite) error {
		s.expectations = append(s.expectations, expectation{version, func(before, after snapshot.Snapshot) error {
			old, err := view[Old](before, s.types)
			if err != nil {
				return err
			}
			now, err := view[New](after, s.types)
			if err != nil {
				return err
			}
			return rule(*old, *now)
		}})
		return nil
	}}
}

type expectation struct {
	version int
	holds   func(before, after snapshot.Snapshot) error
}

// view reads the fields of T, each of which the save must have.
func view[T any](snap snapshot.Snapshot, types []carryover.Type) (*T, error) {
	history.Set(&snap, nil) // this schema has none of the steps that the save has run
	game, report, err := carryover.Schema[T]{Version: snap.Version(), Types: types}.Decode(snap)
	for _, c := range report.Changes {
		if c.Kind == migrate.Added || c.Kind == migrate.FellBack {
			return nil, fmt.Errorf("the expectation's %T cannot read %s from a save of version %d: %s", *game, c.Where(), snap.Version(), c.Reason)
		}
	}
	return game, err
}

// Sample supplies real states of the game, for one whose own code rejects generated
// saves. They are recorded with each release, and loaded in every later one. Generated
// saves then go through the steps alone, and not into the game's types.
func Sample[T any](games ...*T) Option {
	return Option{func(s *suite) error {
		if want := s.root.shape.GoType; want != reflect.TypeFor[T]() || len(games) == 0 {
			return fmt.Errorf("savetest.Sample needs games of the schema's type, %v, and has %d of %v", want, len(games), reflect.TypeFor[T]())
		}
		for i, game := range games {
			snap, err := s.codec.Encode(game)
			if err != nil {
				return fmt.Errorf("sample %d cannot be saved: %w", i+1, err)
			}
			s.samples = append(s.samples, snap)
		}
		return nil
	}}
}

// Between bounds the numbers that are generated at a path such as "Party[].HP", or
// the length of the list or map there. It applies to each release that has the path.
func Between(path string, least, most float64) Option {
	return Option{func(s *suite) error {
		if !value.Finite(least) || !value.Finite(most) || least > most {
			return fmt.Errorf("savetest.Between(%q): nothing is from %v to %v", path, least, most)
		}
		return s.addBound(&bound{path: path, least: least, most: most})
	}}
}

// OneOf gives the only values to generate at a path, or the only keys of the map there.
func OneOf[V any](path string, values ...V) Option {
	return Option{func(s *suite) error {
		b := &bound{path: path}
		for _, v := range values {
			in, err := bind.Input(v)
			if err != nil {
				return fmt.Errorf("savetest.OneOf(%q): %w", path, err)
			}
			b.choices = append(b.choices, in)
		}
		if b.choices == nil {
			return fmt.Errorf("savetest.OneOf(%q) has no values", path)
		}
		return s.addBound(b)
	}}
}

// bound is a Between or, with choices, a OneOf.
type bound struct {
	path        string
	patterns    []paths.Pattern
	least, most float64
	choices     []value.Value
	used        bool
}

func (s *suite) addBound(b *bound) (err error) {
	if b.patterns, err = paths.ParsePatterns(b.path); err != nil {
		return fmt.Errorf("savetest: bad path %q: %w", b.path, err)
	}
	s.bounds = append(s.bounds, b)
	return nil
}

// checkOptionsWereUsed keeps a mistyped option from passing in silence.
func (s *suite) checkOptionsWereUsed() (err error) {
	if *recording { // they may be meant for the release that is being recorded
		return nil
	}
	for _, b := range s.bounds {
		if !b.used {
			err = errors.Join(err, fmt.Errorf("no recorded release has a place %q that can be so bounded; write [] for a list's elements or a map's values", b.path))
		}
	}
	for _, e := range s.expectations {
		if !slices.ContainsFunc(s.releases, func(r *release) bool { return r.version == e.version }) {
			err = errors.Join(err, fmt.Errorf("there is an expectation of version %d, which is not recorded", e.version))
		}
	}
	return err
}
