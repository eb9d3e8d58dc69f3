// Story is a small game for the terminal, in two releases. Play release 1 and
// quit; release 2 then resumes that save and says what changed.
//
//	go run ./examples/story -release 1
//	go run ./examples/story -release 2
package main

import (
	"bufio"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

// A real game embeds one release: its .ripple/cvars.json.
//
//go:embed v1 v2
var releases embed.FS

type story struct {
	Hero   string // the variable that holds the player's name
	Status string
	Scenes map[string]struct {
		Text    string
		Choices []struct{ Label, Say, To string }
	}
}

// noStruct stands where a game's struct would: all of this one's state is in
// the variables that its dialogue reads and writes.
type noStruct struct{}

type game struct {
	story
	vars  *store.Store
	saves *carryover.Saves[noStruct]
	in    *bufio.Scanner
	out   io.Writer
}

func main() {
	log.SetFlags(0)
	release := flag.Int("release", 2, "1 or 2")
	path := flag.String("saves", "", "the save `file` (default: in the system's usual folder)")
	flag.Parse()
	if err := run(*release, *path, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(release int, path string, in io.Reader, out io.Writer) (err error) {
	cvars, cvarsErr := releases.ReadFile(fmt.Sprintf("v%d/cvars.json", release))
	script, scriptErr := releases.ReadFile(fmt.Sprintf("v%d/story.json", release))
	if cvarsErr != nil || scriptErr != nil {
		return fmt.Errorf("there is no release %d", release)
	}
	decls, err := decl.Parse(cvars)
	if err != nil {
		return err
	}
	g := &game{in: bufio.NewScanner(in), out: out}
	if err := json.Unmarshal(script, &g.story); err != nil {
		return err
	}
	schema := carryover.Schema[noStruct]{Game: decls.Game(), Version: decls.Version(), Also: decls}
	if g.saves, err = carryover.Open(schema, &carryover.Options{Path: path}); err != nil {
		return err
	}
	// Close waits for the autosaves, and reports one that failed.
	defer func() { err = errors.Join(err, g.saves.Close()) }()

	slot, err := g.loadMenu()
	if slot == nil || err != nil {
		return err
	}
	return g.play(slot)
}

func (g *game) play(slot *carryover.Slot[noStruct]) error {
	g.vars = slot.Store()
	place, err := store.Bind[string](g.vars, "scene")
	if err != nil {
		return err
	}
	status, err := markup.Parse(g.Status)
	if err != nil {
		return err
	}
	// The listener draws the status line whenever anything in it changes.
	var line string
	var drawErr error
	draw := func(_, _ coerce.Value) { line, drawErr = status.Passage(g.vars).Render() }
	for _, name := range g.vars.On(store.Passage).Names() {
		g.vars.Register(name, draw)
	}
	draw(coerce.Value{}, coerce.Value{})

	for {
		scene, ok := g.Scenes[place.Get()]
		if !ok {
			return fmt.Errorf("this release has no scene %q; a renamed scene needs a migration step", place.Get())
		}
		slot.SetLabel("place", place.Get())
		slot.SetLabel("status", line)
		autosave := slot.SaveAsync(&noStruct{})
		fmt.Fprintf(g.out, "\n%s\n", printable(line))
		if err := cmp.Or(drawErr, g.say(scene.Text)); err != nil {
			return err
		}
		var labels []string
		for _, choice := range scene.Choices {
			labels = append(labels, choice.Label)
		}
		i, ok := g.choose(labels)
		if err := <-autosave; err != nil {
			fmt.Fprintln(g.out, "Could not save:", err)
		}
		if !ok {
			return nil
		}
		if err := cmp.Or(g.say(scene.Choices[i].Say), place.Set(scene.Choices[i].To)); err != nil {
			return err
		}
	}
}

func (g *game) say(text string) error {
	parsed, err := markup.Parse(text)
	if err != nil {
		return err
	}
	shown, err := parsed.Dialogue(g.vars).Render()
	fmt.Fprintln(g.out, printable(shown))
	return err
}

// choose returns false if the player quits.
func (g *game) choose(labels []string) (int, bool) {
	for i, label := range labels {
		fmt.Fprintf(g.out, "  %d. %s\n", i+1, label)
	}
	for {
		answer, ok := g.ask("Number, or q to quit: ")
		if !ok || answer == "q" {
			return 0, false
		}
		if n, err := strconv.Atoi(answer); err == nil && 1 <= n && n <= len(labels) {
			return n - 1, true
		}
	}
}

func (g *game) ask(prompt string) (string, bool) {
	fmt.Fprint(g.out, prompt)
	ok := g.in.Scan()
	return strings.TrimSpace(printable(g.in.Text())), ok
}

// printable drops terminal codes, which a name can bring from the keyboard or a save.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) || r == '\n' {
			return r
		}
		return -1
	}, text)
}
