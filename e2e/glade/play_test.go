//go:build integration && linux

// Package glade plays the built game with real key presses.
package glade

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

const source = "../../examples/glade"

var pictures = flag.String("pictures", "", "a folder for screenshots of the web build")

// player is at the keyboard of one platform.
type player interface {
	// start ends the running game without warning, and starts a release.
	start(release string)
	key(name string, down bool)
	// await returns once the game has printed a line, after the last one awaited.
	await(line string)
}

// press holds a key until the game has answered.
func press(p player, key, answer string) {
	p.key(key, true)
	p.await(answer)
	p.key(key, false)
}

func playAcrossTheUpdate(p player) {
	p.start("release1")
	p.await("Press 1, 2 or 3. Night mode: false.")
	press(p, "1", "A new game.")
	press(p, "Right", "Saved: coins 1, berries 0, gems 0")
	press(p, "Down", "Saved: coins 1, berries 1, gems 0")
	press(p, "n", "Settings saved.")
	press(p, "Right", "Saved: coins 2, berries 1, gems 0")

	p.start("release2")
	p.await("Slot 1 has a thumbnail of (96,54).")
	p.await("Press 1, 2 or 3. Night mode: true.")
	press(p, "1", "Updated: copper 20, berries 1, gems 0")
	press(p, "Down", "Saved: copper 20, berries 1, gems 1")
	press(p, "Right", "Saved: copper 30, berries 1, gems 1")

	p.start("release1")
	p.await("Press 1")
	press(p, "1", "newer version")

	p.start("release2")
	p.await("Press 1")
	press(p, "1", "Loaded: copper 30, berries 1, gems 1")
}

type web struct {
	tab   chromium.Tab
	pages map[string]string
}

func (w web) start(release string) { w.tab.Do(chromedp.Navigate(w.pages[release])) }

func (w web) key(name string, down bool) {
	code := map[string]string{"1": "Digit1", "2": "Digit2", "n": "KeyN", "Right": "ArrowRight", "Down": "ArrowDown", "Escape": "Escape"}[name]
	event := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Code: code}
	if down {
		event.Type = input.DispatchKeyEventTypeKeyDown
	}
	w.tab.Do(chromium.Command(input.DispatchKeyEvent, event))
}

func (w web) await(line string) {
	w.tab.Await(fmt.Sprintf("printed.includes(%q)", line))
	w.tab.Eval(fmt.Sprintf("printed = printed.slice(printed.indexOf(%q) + 1)", line))
}

func TestWeb(t *testing.T) {
	site := chromium.Serve(t, chromium.Build(t, source, "build", "-tags", "release1", "."), chromium.Build(t, source, "build", "."))
	w := web{chromium.Start(t, chromium.NewProfile(t)).Open("about:blank"), map[string]string{"release1": site + "/?program=0", "release2": site + "/?program=1"}}
	w.tab.Do(chromedp.EmulateViewport(768, 536))
	playAcrossTheUpdate(w)

	picture := func(name string) {
		if *pictures != "" {
			w.tab.Eval("new Promise(drawn => setTimeout(drawn, 500))")
			w.tab.Screenshot(filepath.Join(*pictures, name))
		}
	}
	press(w, "n", "Settings saved.")
	press(w, "Escape", "Press 1")
	press(w, "2", "A new game.")
	press(w, "Right", "Saved: copper 10, berries 0, gems 0")
	press(w, "Down", "Saved: copper 10, berries 1, gems 0")
	picture("play.png")
	press(w, "Escape", "Slot 2 has a thumbnail")
	picture("menu.png")
}

type desktop struct {
	t       *testing.T
	dir     string
	game    *exec.Cmd
	printed chan string
}

// launch starts a program that ends with the test, and returns the lines that it prints.
func launch(t *testing.T, cmd *exec.Cmd) chan string {
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = os.Stderr; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	lines := make(chan string, 100)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(out); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}

func (d *desktop) run(command ...string) {
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		d.t.Fatalf("%v: %v\n%s", command, err, out)
	}
}

func (d *desktop) start(release string) {
	if d.game != nil {
		_, _ = d.game.Process.Kill(), d.game.Wait()
	}
	d.game = exec.Command(filepath.Join(d.dir, release))
	d.game.Env = append(os.Environ(), "XDG_DATA_HOME="+d.dir)
	d.printed = launch(d.t, d.game)
}

func (d *desktop) key(name string, down bool) {
	// With no window manager, keys go to the window under the pointer.
	d.run("xdotool", "mousemove", "400", "300", map[bool]string{true: "keydown", false: "keyup"}[down], name)
}

func (d *desktop) await(want string) {
	var seen []string
	for deadline := time.After(2 * time.Minute); ; {
		select {
		case line, running := <-d.printed:
			if seen = append(seen, line); strings.Contains(line, want) {
				return
			} else if running {
				continue
			}
		case <-deadline:
		}
		d.t.Fatalf("the game never said %q, but %q", want, seen)
	}
}

func TestDesktop(t *testing.T) {
	d := &desktop{t: t, dir: t.TempDir()}
	for _, release := range []string{"release1", "release2"} {
		d.run("go", "build", "-C", source, "-tags", release, "-o", filepath.Join(d.dir, release), ".")
	}
	t.Setenv("DISPLAY", ":"+<-launch(t, exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset")))
	playAcrossTheUpdate(d)
}
