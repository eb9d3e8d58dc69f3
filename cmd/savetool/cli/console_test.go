package cli

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/store"
)

func TestTerminalAsksTwiceBeforeDiscarding(t *testing.T) {
	const change, ctrlD = `cvar_set("gold", 1)`, "^D"
	for _, c := range []struct {
		typed    []string // the console ends on the last
		warnings int
	}{
		{[]string{"quit"}, 0},
		{[]string{change, "discard"}, 0},
		{[]string{change, "quit", "quit"}, 1},
		{[]string{change, ctrlD, ctrlD}, 1},
		{[]string{change, "quit", "$gold", "exit", ctrlD}, 2},
		{[]string{change, "quit", `cvar_reset("gold")`, "quit"}, 1},
	} {
		var out strings.Builder
		game, read := store.New(must(decl.Parse([]byte(starter)))), 0
		prompt := &console{app: newApp(nil, &out, io.Discard), game: game, saved: game.Snapshot()}
		err := prompt.loop(game.On(store.PlaythroughConsole), func() (string, error) {
			if read++; read > len(c.typed) || c.typed[read-1] == ctrlD {
				return "", io.EOF
			}
			return c.typed[read-1], nil
		}, true)
		if err != nil || read != len(c.typed) || strings.Count(out.String(), "Not saved: gold.") != c.warnings {
			t.Errorf("%q: %v after %d lines, with\n%s", c.typed, err, read, &out)
		}
	}
}

func TestCompletion(t *testing.T) {
	names := []string{"gold", "golem_hp", "party.0.hp", "é1", "è2"}
	for typed, want := range map[string]string{
		"cv": "ar_", "cvar_g": `et("`, `cvar_get("g`: "ol", `cvar_set( 'gold`: "'", `cvar_get("party.`: `0.hp"`,
		"1 + $gole": "m_hp", "sa": "ve", "$x": "", `cvar_get("`: "",
	} {
		if got, _ := complete(typed, names); got != want {
			t.Errorf("%s completes with %q, want %q", typed, got, want)
		}
	}
	if more, choices := complete("$", names[3:]); more != "" || !slices.Equal(choices, names[3:]) {
		t.Errorf("half of a character was completed: %q, %q", more, choices)
	}
}
