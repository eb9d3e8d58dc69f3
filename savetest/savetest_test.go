package savetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
)

// spy is a test whose failures are only noted.
type spy struct {
	testing.TB
	failures string
}

func (s *spy) Error(args ...any) { s.failures += fmt.Sprintln(args...) }

func (s *spy) want(texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(s.failures, text) {
			s.Errorf("%q is missing from:\n%s", text, s.failures)
		}
	}
	if len(texts) == 0 && s.failures != "" {
		s.Errorf("it failed:\n%s", s.failures)
	}
}

func run[T any](t *testing.T, schema carryover.Schema[T], dir string, options ...Option) *spy {
	s := &spy{TB: t}
	Check(s, schema, dir, options...)
	return s
}

func ship[T any](t *testing.T, schema carryover.Schema[T], dir string, options ...Option) string {
	t.Helper()
	*recording = true
	defer func() { *recording = false }()
	run(t, schema, dir, options...).want()
	return dir
}

type (
	names = map[string]string
	item  struct {
		ID    string
		Count int
	}
	hero struct {
		HitPoints, Level int
		Bag              []item
	}
	game struct {
		Gold  int
		Party []hero
	}
)

func second[T any](steps ...carryover.Step) carryover.Schema[T] {
	for i := range steps {
		steps[i].Version = 2
	}
	return carryover.Schema[T]{Version: 2, Steps: steps}
}

func shipFirst(t *testing.T) string { return ship(t, carryover.Schema[game]{Version: 1}, t.TempDir()) }

func TestNothingRecordedFails(t *testing.T) {
	run(t, second[game](), filepath.Join(t.TempDir(), "releases")).want("-savetest.release")
}

func TestAForgottenRename(t *testing.T) {
	type renamed struct {
		Gold  int
		Party []struct {
			Hitpoints, Level int
			Bag              []item
		}
	}
	dir := shipFirst(t)
	run(t, second[renamed](), dir).want(`{"Party": [{"Bag": [], "HitPoints": 0, "Level": 0}]}`, "dropped Party[0].HitPoints",
		`{Version: 2, In: "Party[]", Rename: map[string]string{"HitPoints": "Hitpoints"}},`)
	run(t, second[renamed](carryover.Step{In: "Party[]", Rename: names{"HitPoints": "Hitpoints"}}), dir).want()
}

func TestAVersionNotRaised(t *testing.T) {
	type grown struct {
		game
		Fame int
	}
	run(t, carryover.Schema[grown]{Version: 1}, shipFirst(t)).want("[version-not-raised]", "\t{}\nand it changes although the version is the same: added Fame")
}

func TestAFormulaThatFailsOnOneValue(t *testing.T) {
	schema, dir := second[game](carryover.Step{In: "Party[]", Set: names{"HitPoints": "div($HitPoints, $Level - 37)"}}), shipFirst(t)
	run(t, schema, dir).want(`{"Party": [{"Bag": [], "HitPoints": 0, "Level": 37}]}`, "division by zero")
	run(t, schema, dir, Between("Party[].Level", 1, 30)).want()
}

func TestAWrongFactor(t *testing.T) {
	type coppers struct {
		Copper int
		Party  []hero
	}
	hundredfold := Expect(1, func(old struct{ Gold int }, now coppers) error {
		if now.Copper != 100*old.Gold {
			return fmt.Errorf("%d gold became %d copper", old.Gold, now.Copper)
		}
		return nil
	})
	by := func(factor string) carryover.Schema[coppers] {
		return second[coppers](carryover.Step{Set: names{"Copper": "$Gold * " + factor}, Drop: []string{"Gold"}})
	}
	dir := shipFirst(t)
	run(t, by("10"), dir, hundredfold).want(`{"Gold": 1}`, "1 gold became 10 copper")
	run(t, by("100"), dir, hundredfold).want()
}

func TestAFilterThatEmptiesEveryBag(t *testing.T) {
	dir := shipFirst(t)
	run(t, second[game](carryover.Step{In: "Party[].Bag[]", Keep: "$Count < 0"}), dir).want(
		`{"Party": [{"Bag": [{"Count": 0, "ID": ""}], "HitPoints": 0, "Level": 0}]}`, "step 2 empties Party[].Bag[]")
	run(t, second[game](carryover.Step{In: "Party[].Bag[]", Keep: "$ID == 'rope'"}), dir).want()
}

func TestAGoStepEditedAfterRelease(t *testing.T) {
	type gold struct{ Gold int }
	capped := func(most int, amended string) carryover.Schema[game] {
		return second[game](carryover.Step{Amended: amended, Func: carryover.Func("cap", func(in gold) (gold, error) { return gold{min(in.Gold, most)}, nil })})
	}
	for _, dir := range []string{shipFirst(t), t.TempDir()} {
		ship(t, capped(999, ""), dir)
		run(t, capped(999, ""), dir).want()
		run(t, capped(5, ""), dir).want("cap of version 2 was edited", `now it gives {"Gold": 5}`)
		amended := capped(5, "the cap was wrong")
		amended.Version = 3
		run(t, amended, dir).want()
	}
}

func TestRealSavesAreLoaded(t *testing.T) {
	dir := shipFirst(t)
	if err := os.WriteFile(filepath.Join(dir, "v1", "ticket.json"), []byte(`{"Gold": 2.5, "Party": []}`), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, second[game](), dir).want("ticket.json: it loses a value", "2.5")
}

func TestMistypedOptionsFail(t *testing.T) {
	never := func(_, _ struct{ Silver int }) error { return nil }
	run(t, second[game](), shipFirst(t), Between("Party.Level", 1, 2), OneOf("Gold", "much"), Expect(7, never), Expect(1, never)).
		want(`"Party.Level"`, `"Gold"`, "version 7, which is not recorded", "cannot read Silver")
}

func TestDeclarations(t *testing.T) {
	check := func(dir, text string) *spy {
		decls, err := decl.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		s := &spy{TB: t}
		CheckDeclarations(s, decls, dir)
		return s
	}
	dir := t.TempDir()
	*recording = true
	check(dir, `{"variables": [{"name": "luck", "type": "float"}]}`).want()
	*recording = false
	check(dir, `{"version": 2, "variables": [{"name": "luck", "type": "int"}]}`).want(`{"luck": 0.5}`, `{"version": 2, "set": {"luck": "round($luck)"}}`)
}

func TestRenumberingAnEnumThatLegacySavesHold(t *testing.T) {
	type (
		oldKind int
		kind    int
		old     struct{ Held oldKind }
		now     struct{ Held kind }
	)
	oldEnum := carryover.Enum(map[string]oldKind{"sword": 0, "bow": 1})
	dir := ship(t, carryover.Schema[old]{Version: 1, Types: []carryover.Type{oldEnum}}, t.TempDir())
	if err := os.WriteFile(filepath.Join(dir, "v1", "player.sav"), []byte(`{"Held": 0}`), 0o600); err != nil {
		t.Fatal(err)
	}
	schema := carryover.Schema[now]{Version: 2, Types: []carryover.Type{oldEnum, carryover.Enum(map[string]kind{"bow": 0, "sword": 1})}}
	schema.Legacy = func([]byte) (any, int, error) { return now{0}, 1, nil }
	run(t, schema, dir).want("Legacy saves have the old numbers")
	schema.Legacy = func([]byte) (any, int, error) { return old{0}, 1, nil }
	run(t, schema, dir).want()
}
