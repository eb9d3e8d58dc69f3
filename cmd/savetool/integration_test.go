//go:build integration && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// shell runs a script in dir, with a place of its own for installs.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOBIN="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return string(out)
}

// newGame lays out a copy of the repository, an empty folder beside it, and a home for saves.
func newGame(t *testing.T) (clone, game string) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	clone = filepath.Join(t.TempDir(), "carryover")
	game = filepath.Join(clone, "../game")
	shell(t, repository, "mkdir "+clone+" "+game+" && git ls-files -co --exclude-standard | tar -cf - -T - | tar -xf - -C "+clone)
	return clone, game
}

// follow does what a page says, in order. A text block is what the game last printed.
func follow(t *testing.T, page, clone, game string) {
	var printed string
	for _, b := range blocks(page) {
		switch name, isFile := strings.CutPrefix(b.option, "file="); {
		case isFile && b.language == "go":
			writeFile(t, filepath.Join(game, name), b.text)
		case b.language == "sh" && b.option == "dir=game":
			printed = shell(t, game, b.text)
		case b.language == "sh":
			for line := range strings.Lines(b.text) {
				shell(t, clone, cutShort(strings.TrimSpace(line)))
			}
		case b.language == "text" && printed != "" && !strings.HasSuffix(printed, b.text):
			t.Errorf("%s shows\n%s\nbut the game printed\n%s", page, b.text, printed)
		}
	}
}

func TestReadme(t *testing.T) {
	clone, game := newGame(t)
	follow(t, repository+"/README.md", clone, game)

	const step = `{Version: 2, In: "Party[]", Rename: map[string]string{"HP": "HitPoints"}},`
	path := filepath.Join(game, "game.go")
	writeFile(t, path, strings.Replace(string(must(os.ReadFile(path))), step, "", 1))
	if out := shell(t, game, "! go test"); !strings.Contains(out, strings.TrimSuffix(step, ",")) {
		t.Errorf("without its step, the test printed %s", out)
	}
}

func TestDocsCommands(t *testing.T) {
	clone, game := newGame(t)
	shell(t, game, "go mod init game; go mod edit -replace github.com/carryover-go/carryover=../carryover")
	job := "savetool init; mkdir releases saves; cp .ripple/cvars.json releases/1.json; savetool new saves/a.db a\n"
	for _, page := range pages()[1:] {
		follow(t, page, clone, game)
		for _, step := range regexp.MustCompile(`(?m)^ +- run: (.*\n)`).FindAllSubmatch(must(os.ReadFile(page)), -1) {
			job += string(step[1])
		}
	}
	if out := shell(t, game, job); !strings.Contains(out, "passes against 1 release") || !strings.Contains(out, "1 already current") {
		t.Errorf("the CI job printed %q", out)
	}
}

// cutShort keeps a long job's packages and flags, and drops its length.
func cutShort(command string) string {
	switch {
	case strings.Contains(command, "-fuzztime"):
		return command + " -fuzztime 100x"
	case strings.HasPrefix(command, "go test"):
		return command + " -run '^$' >/dev/null"
	case strings.Contains(command, "bench"):
		return command + " -quick"
	}
	return command
}

func TestFormatPageIsEnoughForAnotherLibrary(t *testing.T) {
	dir := t.TempDir()
	for _, b := range blocks(repository + "/docs/format.md") {
		if b.language == "js" {
			writeFile(t, filepath.Join(dir, "read.mjs"), b.text)
		}
	}
	got := shell(t, dir, "npm install --silent --prefix . @msgpack/msgpack@3.1.3 && NO_COLOR=1 node read.mjs "+must(filepath.Abs(repository+"/testdata/saves/v1.snap")))
	const want = `bag { oil: 2, rope: 1 }
beacons [ true, false, true ]
best_times { causeway: 41.25, tower: Infinity }
doors { cellar: false, 'tower/top': true }
gold 125
lamp_lit false
level 4
luck 3.5
met_ferryman true
notes { '': 'no title', 'marée': 'low at dusk 🌙' }
player_name Ash
position [ -0, 0.55, NaN, 5e-324 ]
rolls [ 6, -1, 9223372036854775807n, -9223372036854775808n ]
seed 1461819000922140955n
tags []
tutorial_seen true
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLimitsInLittleMemory(t *testing.T) {
	many := func(format string) string {
		items := make([]string, 1_000_001)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	dir := t.TempDir()
	savetool(t, dir, 0, "init")
	for _, c := range []struct{ text, want string }{
		{`{"variables": [` + many(`{"name": "v%d", "type": "int"}`) + "]}", "limit of 1,000,000 variables"},
		{"{" + many(`"v%d": 1`) + "}", "limit of 1,000,000 variables"},
		{"[" + strings.Repeat("0,", 10_000_000) + "0]", "limit of 10,000,000 values"},
		{strings.Repeat("[", 5_000_000), "limit of 64 levels"},
		{`{"variables": [{"name": "a", "type": "int"}], "migrations": [{"rename": {"` + strings.Repeat("x", 1025) + `": "a"}}]}`, "limit of 1,024 bytes"},
		{strings.Repeat(" ", 256<<20+1), "limit of 256 MiB"},
	} {
		writeFile(t, filepath.Join(dir, "in.json"), c.text)
		for _, command := range []string{"new s.db a --decl in.json", "import s.db a in.json"} {
			out := shell(t, dir, "ulimit -v 2000000; timeout 20 savetool "+command+" || test $? = 2; test ! -e s.db")
			if !strings.Contains(out, c.want) {
				t.Errorf("%s: got %.200q, want %q", command, out, c.want)
			}
		}
	}
}
