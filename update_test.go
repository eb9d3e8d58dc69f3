package carryover_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
)

type (
	one[T any] struct{ V T }
	names      = map[string]string
	steps      = []carryover.Step
)

// update takes a value through an update. It wants the new value, the report's rows,
// and the release check's rules that are errors.
func update[Old, New any](t *testing.T, from carryover.Schema[Old], to carryover.Schema[New], old Old, want New, wantRows, wantRules string) {
	t.Helper()
	from.Version, to.Version = 1, 2
	got, report, err := to.Decode(must(from.Encode(&old)))
	if err != nil {
		t.Errorf("%+v: %v", old, err)
		return
	}
	wantEqual(t, *got, want)
	wantEqual(t, rows(report.Changes), wantRows)
	var rules []string
	for _, f := range migrate.Check(must(to.Declarations()), must(from.Declarations())) {
		if f.Level == migrate.LevelError {
			rules = append(rules, string(f.Rule))
		}
	}
	wantEqual(t, strings.Join(slices.Compact(rules), " "), wantRules)
}

func retype[Old, New any](t *testing.T, old Old, want New, wantRows, wantRules string, with ...carryover.Step) {
	t.Helper()
	for i := range with {
		with[i].Version = 2
	}
	update(t, carryover.Schema[one[Old]]{}, carryover.Schema[one[New]]{Steps: with}, one[Old]{old}, one[New]{want}, wantRows, wantRules)
}

type withDefault struct{ HP, Level int }

func (w *withDefault) SetDefaults() { w.Level = 1 }

func TestTheFourRulesAtEveryDepth(t *testing.T) {
	type old struct {
		HP   float64
		Gone bool
	}
	retype(t, []old{{3, true}, {4.5, false}}, []withDefault{{3, 1}, {0, 1}},
		"dropped V[].Gone!, converted V[0].HP, added V[].Level, fell_back V[1].HP!", "removed retype-loses")
	retype(t, []float64{1, 2.5}, []int(nil), "fell_back V!", "retype-loses")
	retype(t, 300, uint8(0), "fell_back V!", "retype-loses")
	retype(t, uint8(200), int16(200), "", "")
	retype(t, 0.1, float32(0.1), "", "retype-loses")
	retype(t, 5, new(5), "", "")
	retype(t, (*int)(nil), 0, "added V", "")
	retype(t, []int{1, 2, 3}, [2]int{1, 2}, "dropped V[2]!", "retype-loses")
	retype(t, [1]int{1}, [2]int{1, 0}, "added V[1]", "")
	retype(t, map[int]bool{7: true}, map[string]bool{"7": true}, "converted V", "")
	retype(t, point{1, 2}, map[string]int{"X": 1, "Y": 2}, "", "")
	retype(t, point{1, 2}, any(map[string]any{"X": int64(1), "Y": int64(2)}), "", "")
}

func TestEnumsGoByName(t *testing.T) {
	enum := func(members map[string]kind) []carryover.Type { return []carryover.Type{carryover.Enum(members)} }
	type game = one[[]kind]
	before := carryover.Schema[game]{Types: enum(map[string]kind{"sword": 0, "axe": 1, "bow": 2})}
	update(t, before, carryover.Schema[game]{Types: enum(map[string]kind{"bow": 0, "sword": 1, "axe": 2})}, game{[]kind{0, 2}}, game{[]kind{1, 0}}, "", "")
	update(t, before, carryover.Schema[game]{Types: enum(map[string]kind{"sword": 0, "bow": 2})}, game{[]kind{0, 1, 2}}, game{[]kind{0, 2}},
		"dropped V[1]!", "member-removed")
}

func TestAnAddedMapIsReadyAndADefaultNeverShowsThrough(t *testing.T) {
	type old struct{ Bag map[string]int }
	type game struct{ Bag, Seen map[string]int }
	to := carryover.Schema[game]{New: func() *game { return &game{Bag: map[string]int{"starter": 1}} }}
	update(t, carryover.Schema[old]{}, to, old{map[string]int{"oil": 2}}, game{map[string]int{"oil": 2}, map[string]int{}}, "added Seen", "")
}

func TestStepsAtAnyDepth(t *testing.T) {
	type enemy struct{ Speed int }
	retype(t, []enemy{{12}, {30}}, []enemy{{2}, {5}}, "computed V[].Speed", "", carryover.Step{In: "V[]", Set: names{"Speed": "div($Speed, 6)"}})
	retype(t, []enemy{{0}, {3}}, []enemy{{0}, {2}}, "computed V[1].Speed, fell_back V[0].Speed!", "", carryover.Step{In: "V[]", Set: names{"Speed": "div(6, $Speed)"}})
	retype(t, []int{1, -2, 3}, []int{1, 3}, "dropped V[1]", "", carryover.Step{In: "V[]", Keep: "# > 0"})
	retype(t, map[string][]enemy{"cave": {{1}}}, map[string][]struct{ Tag string }{"cave": {{"cave0"}}}, "computed V.cave[0].Tag, dropped V.cave[0].Speed", "",
		carryover.Step{In: "V[][]", Set: names{"Tag": "key(1) + string(key())"}, Drop: []string{"Speed"}})
	retype(t, 1234, 0, "computed V, fell_back V!", "step-may-not-fit", carryover.Step{Set: names{"V": "$V / 100"}})
	retype(t, 1, false, "computed V, fell_back V!", "step-wrong-type", carryover.Step{Set: names{"V": "string($V)"}})
	retype(t, 1, []string{"1", "2.5", "a"}, "computed V, converted V", "", carryover.Step{Set: names{"V": "[$V, 2.5, 'a']"}})
}

func TestGoSteps(t *testing.T) {
	type old struct{ Name string }
	type split struct{ First, Last string }
	step := carryover.Step{In: "V[]", Drop: []string{"Name"}, Func: carryover.Func("split-name", func(in old) (split, error) {
		first, last, ok := strings.Cut(in.Name, " ")
		if in.Name == "" {
			panic("no name")
		} else if !ok {
			return split{}, errors.New("one word")
		}
		return split{first, last}, nil
	})}
	retype(t, []old{{"Wren Ash"}}, []split{{"Wren", "Ash"}}, "computed V[0].First, computed V[0].Last, dropped V[0].Name", "", step)
	for _, name := range []string{"Moth", ""} {
		retype(t, []old{{name}}, []split{{}}, "dropped V[0].Name!, fell_back V[0].First!, fell_back V[0].Last!", "", step)
	}
	type outward struct {
		Index int   `from:"key"`
		Names []old `from:"root.V"`
	}
	retype(t, []old{{"a"}, {"b"}}, []struct{ Left int }{{2}, {1}}, "computed V[].Left, dropped V[].Name", "", carryover.Step{In: "V[]", Drop: []string{"Name"},
		Func: carryover.Func("count", func(in outward) (struct{ Left int }, error) { return struct{ Left int }{len(in.Names) - in.Index}, nil })})
}

func TestAStepOverAHundredThousandElementsFits(t *testing.T) {
	type game = one[[]point]
	old := must(carryover.Schema[game]{Version: 1}.Encode(&game{slices.Repeat([]point{{3, 4}}, 100_000)}))
	got, report, err := carryover.Schema[game]{Version: 2, Steps: steps{{Version: 2, In: "V[]", Set: names{"X": "clamp($X * $Y + key(), 0, 50000)"}}}}.Decode(old)
	check(err)
	wantEqual(t, []int{got.V[0].X, got.V[99_999].X, report.Changes[0].Count}, []int{12, 50_000, 100_000})
	wantEqual(t, len(must(report.Itemized())), 100_000)
}

func TestWorkIsBoundedForTheWholeSave(t *testing.T) {
	type game = one[[]int]
	var doubling steps
	for version := 2; version <= 100; version++ {
		doubling = append(doubling, carryover.Step{Version: version, Set: names{"V": "$V + $V"}})
	}
	_, report, err := carryover.Schema[game]{Version: 100, Steps: doubling}.Decode(must(carryover.Schema[game]{Version: 1}.Encode(&game{[]int{1}})))
	if err == nil && !report.Lossy() {
		t.Error("a list of 2^99 elements was made")
	}
}

func TestGuessesNeedRealLikeness(t *testing.T) {
	suggest := func(current, released interface {
		Declarations() (*decl.Set, error)
	}) []string {
		now := must(current.Declarations())
		var steps []string
		for _, step := range migrate.Suggest(now, migrate.Check(now, must(released.Declarations()))) {
			steps = append(steps, step.JSON())
		}
		return steps
	}
	type (
		scores struct{ Stats struct{ Classic int } }
		losses struct{ Stats struct{ Losses int } }
		hp     struct{ Party, Bench []struct{ HitPoints int } }
		hp2    struct{ Party, Bench []struct{ Hitpoints int } }
		health struct{ Party, Bench []struct{ Health int } }
	)
	for _, step := range suggest(carryover.Schema[losses]{Version: 2}, carryover.Schema[scores]{Version: 1}) {
		if strings.Contains(step, "Losses") {
			t.Errorf("it suggests %s", step)
		}
	}
	wantEqual(t, len(suggest(carryover.Schema[health]{Version: 2}, carryover.Schema[hp]{Version: 1})), 0) // not even a drop
	wantEqual(t, suggest(carryover.Schema[hp2]{Version: 2}, carryover.Schema[hp]{Version: 1}),
		[]string{`{"version": 2, "in": "Bench[] | Party[]", "rename": {"HitPoints": "Hitpoints"}}`})
}

func TestAFixForARemovedMemberHarmsNothingElse(t *testing.T) {
	for _, c := range []struct{ typ, was, now, want string }{
		{"list<T>", `"enum": {"a": 0, "b": 1}`, `"enum": {"a": 0}`, `"keep"`},
		{"array<T,3>", `"enum": {"a": 0, "b": 1}`, `"enum": {"a": 0}`, "MEMBER"},
		{"list<T>", `"union": {"poison": "int"}`, `"union": {"venom": "int"}`, ""},
		{"map<Key,int>", `"enum": {"a": 0, "b": 1}`, `"enum": {"a": 0}`, ""},
	} {
		parse := func(version, t string) *decl.Set {
			return must(decl.Parse([]byte(`{"version": ` + version + `, "variables": [{"name": "V", "type": "` + c.typ + `"}],
				"types": {"T": {` + t + `}, "Key": {"fields": [{"name": "K", "type": "T"}]}}}`)))
		}
		now := parse("2", c.now)
		findings := migrate.Check(now, parse("1", c.was))
		findings = slices.DeleteFunc(findings, func(f migrate.Finding) bool { return f.Rule != migrate.RuleMemberRemoved })
		got := ""
		for _, step := range migrate.Suggest(now, findings) {
			got += step.JSON()
		}
		if len(findings) != 1 || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s of %s: %d findings, and the steps %s", c.typ, c.was, len(findings), got)
		}
	}
}
