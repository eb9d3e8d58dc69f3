// Package savetest proves, in a game's own tests, that every save of every release
// still loads:
//
//	func TestSaves(t *testing.T) { savetest.Check(t, schema, "testdata/releases") }
//
// Run that once with -savetest.release as each version ships, and commit what it
// records. docs/testing.md is the manual.
package savetest

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

var (
	recording = flag.Bool("savetest.release", false, "record this version as released")
	saveCount = flag.Int("savetest.saves", 200, "how many saves to generate for each release")
	firstSeed = flag.Int("savetest.seed", 1, "another number generates other saves")
)

// Check tests the schema against each release that dir records. It runs the release
// check, loads the saves in that release's folder, and generates more. None may fail
// or lose a value, and each must save and load again equal. It fails if nothing is
// recorded.
func Check[T any](t testing.TB, schema carryover.Schema[T], dir string, options ...Option) {
	t.Helper()
	decls, err := schema.Declarations()
	if err != nil {
		t.Error(err)
		return
	}
	s := &suite{decls: decls, types: schema.Types, inGo: true}
	if schema.Legacy != nil {
		s.legacy = schema.Import
	}
	s.resave = func(snap snapshot.Snapshot) (snapshot.Snapshot, error) {
		game, _, err := schema.Decode(snap)
		if err != nil {
			return snapshot.Snapshot{}, err
		}
		return schema.Encode(game)
	}
	s.run(t, dir, options)
}

// CheckDeclarations is [Check] for a game that declares its variables in JSON.
func CheckDeclarations(t testing.TB, decls *decl.Set, dir string, options ...Option) {
	t.Helper()
	s := &suite{decls: decls, resave: func(snap snapshot.Snapshot) (snapshot.Snapshot, error) {
		game := store.New(decls)
		_, err := game.Resume(snap)
		return game.Snapshot(), err
	}}
	s.run(t, dir, options)
}

// suite is one call of Check.
type suite struct {
	decls  *decl.Set
	types  []carryover.Type
	inGo   bool
	legacy func([]byte) (snapshot.Snapshot, []foreign.Note, error) // or nil
	resave func(snapshot.Snapshot) (snapshot.Snapshot, error)      // as the game would load and save

	bounds       []*bound
	expectations []expectation
	releases     []*release
}

func (s *suite) run(t testing.TB, dir string, options []Option) {
	t.Helper()
	var err error
	for _, option := range options {
		err = errors.Join(err, option.apply(s))
	}
	if err == nil {
		s.releases, err = s.readReleases(dir)
	}
	if err == nil && len(s.releases) == 0 && !*recording {
		err = fmt.Errorf("%s records no release; run this test once with -savetest.release, and commit that folder", dir)
	}
	if err != nil {
		t.Error(err)
		return
	}
	failures := s.failures()
	for _, failure := range failures {
		t.Error(failure)
	}
	if *recording && len(failures) == 0 {
		if err := s.record(dir); err != nil {
			t.Error(err)
		}
	}
}

func (s *suite) failures() (failures []error) {
	add := func(err error) {
		if err != nil {
			failures = append(failures, err)
		}
	}
	add(s.releaseCheck())
	for _, r := range s.releases {
		for _, save := range r.saves {
			if err := s.try(save.snap, save.notes); err != nil {
				add(fmt.Errorf("%s: %w", save.name, err))
			}
		}
		if r.decls != nil {
			add(s.tryGenerated(r))
			add(s.replayCalls(r))
		}
	}
	add(s.checkFilters())
	add(s.checkOptionsWereUsed())
	return failures
}

func (s *suite) releaseCheck() error {
	var released []*decl.Set
	for _, r := range s.releases {
		if r.decls != nil {
			released = append(released, r.decls)
		}
	}
	findings := migrate.Check(s.decls, released...)
	spell := decl.StepSpec.String
	if s.inGo {
		spell = decl.StepSpec.GoString
	}
	var text strings.Builder
	for _, f := range findings {
		if f.Rule == migrate.RuleRenumbered && f.Level != migrate.LevelError && !s.legacyKeepsNumbers(f.Name) {
			f.Message += ". Legacy saves have the old numbers: put those back, or have Legacy decode into a copy of the old enum " +
				"that is in Schema.Types too, and put such a save in its release's folder"
		} else if f.Level != migrate.LevelError {
			continue
		}
		fmt.Fprintf(&text, "\n%s [%s]", f.Message, f.Rule)
		if step, ok := f.Step(); ok && f.Doubtful {
			fmt.Fprintf(&text, "\n\tonly a guess: %s", spell(step))
		}
	}
	if text.Len() == 0 {
		return nil
	}
	for i, step := range migrate.Suggest(s.decls, findings) {
		if i == 0 {
			text.WriteString("\nThe steps to paste, in place of any of the same version:")
		}
		fmt.Fprintf(&text, "\n\t%s,", spell(step))
	}
	return errors.New("the release check fails:" + text.String())
}

// legacyKeepsNumbers reports whether an enum in a variable may be renumbered. It may
// if there is no Legacy, or if a save shows that Legacy gives the released enum.
func (s *suite) legacyKeepsNumbers(variable string) bool {
	for _, r := range s.releases {
		for _, save := range r.saves {
			if v, ok := save.snap.Get(variable); ok && save.legacy && r.decls != nil {
				if released, _ := r.decls.Lookup(variable); v.Shape() == released.Shape {
					return true
				}
			}
		}
	}
	return s.legacy == nil
}
