//go:build integration && linux

package glade

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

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
	d.game.Env = append(os.Environ(), "XDG_DATA_HOME="+d.dir, "HOME="+d.dir)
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

	press(d, "Escape", "Press 1")
	press(d, "q", "What would you like")
	press(d, "b", "The backup is in "+d.dir)
	if backups, err := filepath.Glob(filepath.Join(d.dir, "*glade-1.save")); len(backups) != 1 {
		t.Errorf("the backups are %q, %v", backups, err)
	}

	if err := os.WriteFile(filepath.Join(d.dir, "glade", "settings.db"), []byte("not settings"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.start("release2")
	d.await("Your settings could not be loaded")
	press(d, "1", "Loaded: copper 30")
}
