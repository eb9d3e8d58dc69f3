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
	"reflect"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/savetest/internal/constants"
	"github.com/carryover-go/carryover/store"
)

var (
	recording = flag.Bool("savetest.release", false, "record this version as released")
	accepting = flag.Bool("savetest.accept", false, "record that the changes which the test reports are meant")
	saveCount = flag.Int("savetest.saves", 200, "how many saves to generate for the latest release")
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
	s := &suite{decls: decls, root: rootOf(decls, reflect.TypeFor[T]()), types: schema.Types, codec: *hook.CodecOf(decls)}
	if schema.Legacy != nil {
		useLegacy(s, schema)
	}
	s.run(t, dir, options)
}

// CheckDeclarations is [Check] for a game that declares its variables in JSON.
func CheckDeclarations(t testing.TB, decls *decl.Set, dir string, options ...Option) {
	t.Helper()
	s := &suite{decls: decls, root: rootOf(decls, nil)}
	s.run(t, dir, options)
}

// suite is one call of Check.
type suite struct {
	decls  *decl.Set
	root   place
	places []place
	log    func(...any)

	// These are for a schema alone.
	codec  hook.Codec
	types  []carryover.Type
	legacy func([]byte) (snapshot.Snapshot, []foreign.Note, error)
	source *constants.Source
	// legacyIsRaw is true once Legacy has returned plain JSON in place of a struct.
	legacyIsRaw bool

	bounds       []*bound
	expectations []expectation
	samples      []snapshot.Snapshot
	releases     []*release
	hasTooOld    bool // some folder is below the oldest version that still loads

	reviews []review
}

func (s *suite) isGo() bool { return s.root.shape.GoType != nil }

// resave loads and saves as the game would.
func (s *suite) resave(snap snapshot.Snapshot) (snapshot.Snapshot, error) {
	if !s.isGo() {
		game := store.New(s.decls)
		_, err := game.Resume(snap)
		return game.Snapshot(), err
	}
	game, err := s.codec.Decode(snap)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return s.codec.Encode(game)
}

func (s *suite) run(t testing.TB, dir string, options []Option) {
	t.Helper()
	s.log, s.places = t.Log, s.root.all()
	if err := s.prepare(dir, options); err != nil {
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

func (s *suite) prepare(dir string, options []Option) (err error) {
	for _, option := range options {
		err = errors.Join(err, option.apply(s))
	}
	if err != nil {
		return err
	}
	if s.releases, err = s.readReleases(dir); err != nil {
		return err
	}
	if len(s.releases) == 0 && !s.hasTooOld && !*recording {
		return fmt.Errorf("%s records no release; run this test once with -savetest.release, and commit that folder", dir)
	}
	if !s.isGo() {
		return nil
	}
	if latest := s.latest(); latest != nil && latest.types == nil && !*recording {
		s.log(latest.dir, "lacks", typesFile, "and so constants and marshaled types are not checked yet; the next -savetest.release records it")
		return nil
	}
	return s.readSource()
}

func (s *suite) failures() (failures []error) {
	add := func(err error) {
		if err != nil {
			failures = append(failures, err)
		}
	}
	declared := s.releaseCheck()
	add(declared)
	for i, sample := range s.samples {
		if err := s.try(found{snap: sample}); err != nil {
			add(fmt.Errorf("sample %d: %w", i+1, err))
		}
	}
	for _, r := range s.releases {
		for _, save := range r.saves {
			if err := s.try(save); err != nil {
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
	add(errors.Join(s.checkReleasedSteps()...))
	s.checkGaps()
	s.checkLegacyStruct()
	add(s.checkEarlySteps())
	if declared == nil { // until then it is not known where values go
		s.checkTypes()
	}
	if *accepting {
		add(s.accept())
	}
	add(s.reviewsError())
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
	var text strings.Builder
	hasGuesses := false
	for _, f := range findings {
		if f.Rule == migrate.RuleRenumbered && f.Level != migrate.LevelError && !s.legacyKeepsNumbers(f.Name) {
			f.Message += ". Legacy saves have the old numbers: put those back, or have Legacy decode into a copy of the old enum " +
				"that is in Schema.Types too, and put such a save in its release's folder"
		} else if f.Level != migrate.LevelError {
			continue
		}
		fmt.Fprintf(&text, "\n%s [%s]", f.Message, f.Rule)
		_, isStep := f.Step()
		hasGuesses = hasGuesses || isStep && f.Doubtful
	}
	if text.Len() == 0 {
		return nil
	}
	if latest := s.latest(); s.decls.Version() <= latest.version {
		fmt.Fprintf(&text, "\nRaise Version to %d.", latest.version+1)
	}
	s.writeSteps(&text, "The steps to paste", migrate.Suggest(s.decls, findings))
	if hasGuesses {
		for i := range findings {
			findings[i].Doubtful = false
		}
		s.writeSteps(&text, "Some of that is only a guess. If it is right, all the steps to paste", migrate.Suggest(s.decls, findings))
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
