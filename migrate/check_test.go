package migrate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
)

func TestCheck(t *testing.T) {
	type sets = []*decl.Set
	times := func(n int, more string) string {
		return fmt.Sprintf(`{"version": 2, "set": {"a": "$a * %d"}%s}`, n, more)
	}
	game := func(name string) *decl.Set {
		return must(decl.Parse(fmt.Appendf(nil, `{"game": %q, "variables": []}`, name)))
	}
	for _, c := range []struct {
		name     string
		released sets
		current  *decl.Set
		want     []string // line level rule name fix
	}{
		{"nothing changed", sets{declare(1, "a:int")}, declare(1, "a:int"), nil},
		{"additions and safe retypes", sets{declare(1, `a:int l:list<bool>`)}, declare(2, `a:string="0" l:list<string> b:int`), nil},
		{"removed", sets{declare(1, "a:int weather:string")}, declare(2, "a:int"),
			[]string{`2 error removed weather {"version": 2, "drop": ["weather"]}`}},
		{"removed, like a name", sets{declare(1, "atempts:int playerName:string")}, declare(2, "score:int attempts:int player_name:string"), []string{
			`4 error removed atempts {"version": 2, "rename": {"atempts": "attempts"}}`,
			`5 error removed playerName {"version": 2, "rename": {"playerName": "player_name"}}`}},
		{"removed, like a default or in new units", sets{declare(1, `name:string="Wren" gold:int=10`)}, declare(2, `hero:string="Wren" copper:int=1000`), []string{
			`3 error removed name {"version": 2, "rename": {"name": "hero"}}`,
			`4 error removed gold {"version": 2, "set": {"copper": "$gold * FACTOR"}, "drop": ["gold"]}`}},
		{"removed, like a name, with a default that is tuned or scaled", sets{declare(1, "atempts:int=3 time_s:int=2")}, declare(2, "attempts:int=5 time_ms:int=2000"), []string{
			`3 error removed atempts {"version": 2, "rename": {"atempts": "attempts"}}`,
			`4 error removed time_s {"version": 2, "set": {"time_ms": "$time_s * FACTOR"}, "drop": ["time_s"]}`}},
		{"removed, in an older release only", sets{declare(1, "a:int x:bool"), declare(2, "a:int")}, declare(3, "a:int"),
			[]string{`2 error removed x {"version": 3, "drop": ["x"]}`}},
		{"removed by a rename onto it", sets{declare(1, "a:int b:int")}, declare(2, "b:int", `{"version": 2, "rename": {"a": "b"}}`),
			[]string{`5 error removed b {"version": 2, "rename": {"b": "old_b"}, "drop": ["old_b"]}`}},
		{"retypes", sets{declare(1, "a:float b.c:int l:list<int>")}, declare(2, "a:int b.c:float l:int"), []string{
			`3 error retype-loses a {"version": 2, "set": {"a": "round($a)"}}`,
			`4 error retype-loses b.c {"version": 2, "set": {"b.c": "var(\"b.c\")"}}`,
			`5 error retype-loses l {"version": 2, "set": {"l": "$l"}}`}},
		{"retypes that steps cover", sets{declare(1, "a:float b:string")}, declare(2, "a:int b:int", `{"version": 2, "set": {"a": "$a"}, "drop": ["b"]}`), nil},
		{"a retype behind a rename", sets{declare(1, "a:string")}, declare(2, "b:bool", `{"version": 2, "rename": {"a": "b"}}`),
			[]string{`3 error retype-loses b {"version": 2, "set": {"b": "$b"}}`}},
		{"version not raised", sets{declare(1, "a:int")}, declare(1, "a:int b:int"), []string{`1 error version-not-raised  "version": 2`}},
		{"version lowered", sets{declare(3, "a:int")}, declare(2, "a:int"), []string{`1 error version-not-raised  "version": 4`}},
		{"step respelled", sets{declare(2, "a:int", times(2, ""))}, declare(2, "a:int", `{"version": 2, "set": {"a": "($a*2)"}}`), nil},
		{"step edited", sets{declare(2, "a:int", times(2, ""))}, declare(3, "a:int", times(3, "")), []string{"5 error step-changed  " + times(2, "")}},
		{"step removed", sets{declare(2, "a:int", times(2, ""))}, declare(3, "a:int"), []string{"4 error step-changed  " + times(2, "")}},
		{"step added", sets{declare(2, "a:int")}, declare(3, "a:int", times(2, "")), []string{`5 error step-changed  {"version": 2}`}},
		{"step amended", sets{declare(2, "a:int", times(2, ""))}, declare(3, "a:int", times(3, `, "amended": "typo"`)), []string{"5 note step-changed  "}},
		{"step edited under an old reason", sets{declare(3, "a:int", times(3, `, "amended": "typo"`))}, declare(4, "a:int", times(4, `, "amended": "typo"`)),
			[]string{"5 error step-changed  " + times(3, `, "amended": "typo"`)}},
		{"a formula reads a typo", sets{declare(1, "gold:int")}, declare(2, "gold:int", `{"version": 2, "set": {"gold": "$glod * 2"}}`),
			[]string{`5 error step-unknown-name glod {"version": 2, "set": {"gold": "$gold * 2"}}`}},
		{"a formula reads a name that its step renamed", sets{declare(1, "a:int")}, declare(2, "b:int", `{"version": 2, "rename": {"a": "b"}, "set": {"b": "$a * 2"}}`),
			[]string{`5 error step-unknown-name a {"version": 2, "set": {"b": "$b * 2"}}`}},
		{"a rename of a script's variable", sets{declare(1, "")}, declare(2, "b:int", `{"version": 2, "rename": {"a": "b"}, "amended": "a script creates a"}`),
			[]string{"5 note step-unknown-name a "}},
		{"a rename leads nowhere", sets{declare(1, "name:string")}, declare(2, "hero_name:string", `{"version": 2, "rename": {"name": "hero_nmae"}}`),
			[]string{`5 error step-unknown-name hero_nmae {"version": 2, "rename": {"name": "hero_name"}}`}},
		{"a formula leads nowhere", sets{declare(1, "")}, declare(2, "copper:int", `{"version": 2, "set": {"coper": "1"}}`),
			[]string{`5 error step-unknown-name coper {"version": 2, "set": {"copper": "1"}}`}},
		{"part of the inputs", sets{declare(1, "a:int"), declare(2, "a:int b:int=5")}, declare(3, "a:int", `{"version": 3, "set": {"a": "$a + $b"}, "drop": ["b"]}`),
			[]string{`5 error step-input-differs b {"version": 3, "set": {"a": "$a + ($b ?? 5)"}}`}},
		{"none of the inputs, or optional ones", sets{declare(1, "a:int"), declare(2, "a:int b:int")},
			declare(3, "a:int b:int", `{"version": 3, "set": {"a": "$a + ($b ?? 0)", "b": "$b * 2"}}`), nil},
		{"an input of another type", sets{declare(2, "a:float"), declare(1, "a:int")}, declare(3, "a:float", `{"version": 3, "set": {"a": "$a * 2"}}`),
			[]string{`5 error step-input-differs a {"version": 2, "set": {"a": "float($a)"}, "amended": "say why"}`}},
		{"an input that an earlier step converts", sets{declare(2, "a:float"), declare(1, "a:int")},
			declare(3, "a:float", `{"version": 2, "set": {"a": "float($a)"}, "amended": "for step 3"}`, `{"version": 3, "set": {"a": "$a * 2"}}`),
			[]string{"5 note step-changed  "}},
		{"formulas that their types defeat", sets{declare(1, "a:string")}, declare(2, "a:string b:int c:int d:bool",
			`{"version": 2, "set": {"b": "$a * 100", "c": "[$a]", "d": "len($a)"}}`),
			[]string{"8 error step-wrong-type b ", "8 error step-wrong-type c ", "8 error step-wrong-type d "}},
		{"formulas that only some values defeat", sets{declare(1, "a:string l:list<int>")}, declare(2, "a:string l:int b:int c:bool d:int",
			`{"version": 2, "set": {"b": "int($a) / 0", "c": "$a", "d": "$l[5]", "l": "$l"}}`), nil},
		{"a formula that one release's types defeat", sets{declare(2, "a:int"), declare(1, "a:string")}, declare(3, "a:int", `{"version": 3, "set": {"a": "$a * 2"}}`),
			[]string{`5 error step-input-differs a {"version": 2, "set": {"a": "int($a)"}, "amended": "say why"}`}},
		{"game changed", sets{game("lantern")}, game("moth"), []string{`1 error game-changed  "game": "lantern"`}},
		{"default changed", sets{declare(1, "a:int=1")}, declare(1, "a:int=2"), []string{"3 note default-changed a "}},
	} {
		var got []string
		for _, f := range migrate.Check(c.current, c.released...) {
			got = append(got, fmt.Sprintf("%d %s %s %s %s", f.Position.Line, f.Level, f.Rule, f.Name, f.Fix))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, strings.Join(got, "\n     "), strings.Join(c.want, "\n     "))
		}
	}
}

func TestSuggestedStepsPassTheCheck(t *testing.T) {
	released := declare(1, "atempts:int luck:float weather:string gold:int name:string")
	const variables = "attempts:int luck:int copper:int hero_name:string"
	current := declare(2, variables, `{"version": 2, "rename": {"nmae": "hero_name"}, "set": {"coper": "$gold * 100"}, "drop": ["gold"]}`)
	steps := suggested(current, migrate.Check(current, released))
	want := `{"version": 2, "rename": {"atempts": "attempts", "name": "hero_name"}, ` +
		`"set": {"copper": "$gold * 100", "luck": "round($luck)"}, "drop": ["gold", "weather"]}`
	if len(steps) != 1 || steps[0] != want {
		t.Fatalf("got %s", steps)
	}
	if left := migrate.Check(declare(2, variables, steps...), released); len(left) > 0 {
		t.Errorf("still %v", left)
	}
}

// suggested returns the steps that the release check suggests, as JSON.
func suggested(current *decl.Set, findings []migrate.Finding) (steps []string) {
	for _, step := range migrate.Suggest(current, findings) {
		steps = append(steps, step.JSON())
	}
	return steps
}
