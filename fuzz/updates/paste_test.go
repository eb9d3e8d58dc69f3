//go:build unix

package updates_test

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var only = flag.String("update", "", "try only the updates whose names have this text")

// update is one file of testdata/updates.txtar, whose comment explains the form.
type update struct {
	name     string
	old, now build
	says     []string
	accept   bool
}

func readUpdates(t *testing.T) (updates []update) {
	archive, err := txtar.ParseFile("testdata/updates.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		u := update{name: file.Name, old: build{version: 1}, now: build{version: 2}}
		for line := range strings.Lines(string(file.Data)) {
			sides := []*build{&u.old, &u.now}
			switch line[0] {
			case '-':
				sides, line = sides[:1], line[1:]
			case '+':
				sides, line = sides[1:], line[1:]
			}
			word, rest, _ := strings.Cut(strings.TrimSpace(line), ": ")
			for _, b := range sides {
				switch word {
				case "says":
					u.says = append(u.says, rest)
				case "accept":
					u.accept = true
				case "same version":
					u.now.version = 1
				case "played":
					b.facts += "Played: &" + rest + ","
				case "option":
					b.facts += "Options: []savetest.Option{" + rest + "},"
				case "types":
					b.types = append(b.types, rest+",")
				case "step":
					b.steps = append(b.steps, rest+",")
				default:
					b.code += line
				}
			}
		}
		updates = append(updates, u)
	}
	return updates
}

// paste does to a build what a failure says, as a developer would. Of two lists of
// steps, it takes the one with the guesses.
func paste(b build, failure string) build {
	for _, match := range regexp.MustCompile(`(?m)^.*to paste, (.*):\n((?:\t.*\n)+)`).FindAllStringSubmatch(failure, -1) {
		if match[1] == "in Types" {
			b.types = append(b.types, match[2])
		} else {
			b.steps = []string{match[2]}
		}
	}
	if _, rest, ok := strings.Cut(failure, "Raise Version to "); ok {
		fmt.Sscan(strings.Split(rest, ".")[0], &b.version) //nolint:errcheck // the check that follows shows it
	}
	return b
}

// Each update passes as it is, or fails as its file says. Then the fix is pasted and
// compiled, the test must pass, and the played game must load with its values.
func TestUpdatesAndTheirFixes(t *testing.T) {
	m := newModule(t)
	for i, u := range readUpdates(t) {
		if !strings.Contains(u.name, *only) {
			continue
		}
		dir, old, now := fmt.Sprint("releases/", i), m.add(u.old), m.add(u.now)
		m.must(u.name, job{Do: "release", Build: old, Dir: dir})
		passes := func(name string) {
			m.must(u.name, job{Do: "check", Build: name, Dir: dir})
			m.must(u.name, job{Do: "load", Build: name, Earlier: []string{old}})
		}
		if u.says == nil {
			passes(now)
			continue
		}
		m.jobs = append(m.jobs, job{Do: "check", Build: now, Dir: dir, then: func(failure string) {
			for _, text := range u.says {
				if !strings.Contains(failure, text) {
					t.Errorf("%s: %q is missing from:\n%s", u.name, text, failure)
					return
				}
			}
			if testing.Verbose() {
				t.Logf("%s:\n%s", u.name, failure)
			}
			if u.accept {
				m.must(u.name, job{Do: "accept", Build: now, Dir: dir})
				passes(now)
			} else {
				passes(m.add(paste(u.now, failure)))
			}
		}})
	}
	m.run()
	m.run()
}
