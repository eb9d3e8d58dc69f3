package decl_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/history"
)

func timelineOf(t *testing.T, steps string) *history.Timeline {
	t.Helper()
	decls, err := decl.Parse([]byte(`{"version": 3, "types": {"R": {"fields": []}}, "variables": [], "migrations": [` + steps + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return history.TimelineOf(decls)
}

// Players' saves hold these digests. If this test fails, the change locks them all out.
func TestTheCanonicalFormIsFrozen(t *testing.T) {
	timeline := timelineOf(t, `{"version": 2, "amended": "why"},
		{"version": 3, "set": {"copper": "$gold * 100"}, "drop": ["gold"]},
		{"version": 3, "in": "b[] | a.**['é'][2]", "rename": {"x": "y"}, "move": {"p.q": "r"}, "keep": "# != 'a' && not (root('n') >= 1.5)", "repairs": 2},
		{"version": 3, "func": {"name": "f", "takes": "R", "gives": "R"}, "amended": "so"},
		{"version": 3, "in": "c", "set": {
			"a": "$x ? [1, true] : {k: -$y, l: [$y, -1]}",
			"b": "map($l[1:], #.n + #index) ?? parent('p')[key()]",
			"c": "!($a or $b) || 'x' not in $c[:2] and {b: 1, a: 2.0} == $d"}}`)
	want := []string{
		`set("copper"=*( $"gold" '100)) drop("gold")`,
		`rename("x"="y") move("p"."q"="r") keep(and( !=( self() '"a") not( >=( $^^"n" '1.5e+00)))) in("a".**."\u00e9"."2" "b".[]) repairs(2)`,
		`func("f"="so")`,
		`set("a"=?( $"x" 'list( 1 true) {,}( '"k" -x( $"y") '"l" [,]( $"y" '-1))) ` +
			`"b"=??( map( [:]( $"l" '1 '9223372036854775807) +( .( #() '"n") #index())) []( $^"p" key( '0))) ` +
			`"c"=or( not( or( $"a" $"b")) and( not( in( '"x" [:]( $"c" '0 '2))) ==( 'map( "a" 2e+00 "b" 1) $"d")))) in("c")`,
	}
	if got := timeline.Steps(3); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if got := timeline.Begin().Digests; len(got) != 1 || got[0].Sum != 0x4e6463371724e5db {
		t.Errorf("got %#x", got)
	}
}

func TestSpellingDoesNotChangeADigest(t *testing.T) {
	a := timelineOf(t, `{"version": 3, "in": "a[] | b.c", "set": {"x": "$y*2", "z": "'t'"}, "drop": ["p", "q"]}`)
	b := timelineOf(t, `{"version": 3, "amended": "why"},
		{"drop": ["q", "p"], "set": {"z": "\"t\"", "x": "(var('y') * 2)"}, "in": "b['c']|a[ ]", "version": 3}`)
	if !a.Begin().Equal(b.Begin()) {
		t.Errorf("%q and %q differ", a.Steps(3), b.Steps(3))
	}
}

func TestBadRepairsAndOldest(t *testing.T) {
	for text, want := range map[string]string{
		`"oldest": 4`:   "no save would load",
		`"oldest": 0`:   "a version is a whole number",
		`"oldest": "x"`: "a version is a whole number",
		`"migrations": [{"version": 3, "repairs": 0}]`: "a version is a whole number",
		`"migrations": [{"version": 3, "repairs": 3}]`: "only an earlier version",
		`"migrations": [{"version": 3, "repairs": 2}]`: `no step of that version is "amended"`,
	} {
		if _, err := decl.Parse([]byte(`{"version": 3, "variables": [], ` + text + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
