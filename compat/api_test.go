//go:build integration && unix

package compat_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/internal/release"
)

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5"

func output(dir, program string, args ...string) string {
	var problems bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", cmd, err, &problems))
	}
	return strings.TrimSpace(string(out))
}

// breakage is a change that can stop a program or a script from working.
type breakage struct{ name, description string }

// apiChange matches a line of apidiff's, such as "- ./persist.(*File).Save: removed".
var apiChange = regexp.MustCompile(`(?m)^- ([^:]+): (.*)$`)

// goBreakages compares the Go API of two checkouts of one module.
func goBreakages(t *testing.T, before, after string) (found []breakage) {
	module, oldAPI := output(after, "go", "list", "-m"), filepath.Join(t.TempDir(), "api")
	output(before, "go", "run", apidiff, "-m", "-w", oldAPI, module)
	report := output(after, "go", "run", apidiff, "-m", "-incompatible", oldAPI, module)
	for _, change := range apiChange.FindAllStringSubmatch(report, -1) {
		// A promoted method is given as "Inner.Method, method set of Outer".
		subject, _, _ := strings.Cut(change[1], ", method set of")
		words := wordOrFlag.FindAllString(subject, -1)
		name := words[len(words)-1]
		if strings.HasPrefix(change[2], "added") {
			name = words[len(words)-2] // A new method breaks those who implement the interface.
		}
		found = append(found, breakage{name, change[0]})
	}
	return found
}

// savetoolNames returns each command and each of its flags, as shell completion lists them.
func savetoolNames(t *testing.T, root string) (names [][]string) {
	savetool := filepath.Join(t.TempDir(), "savetool")
	output(root, "go", "build", "-buildvcs=false", "-o", savetool, "./cmd/savetool")
	complete := func(args ...string) []string {
		listing := output(root, savetool, append([]string{"__complete"}, args...)...)
		return regexp.MustCompile(`(?m)^(--)?[a-z][a-z-]*`).FindAllString(listing, -1)
	}
	for _, command := range complete("") {
		names = append(names, []string{command})
		for _, flag := range complete(command, "--") {
			names = append(names, []string{command, flag})
		}
	}
	return names
}

func savetoolBreakages(t *testing.T, before, after string) (found []breakage) {
	kept := savetoolNames(t, after)
	for _, old := range savetoolNames(t, before) {
		if !slices.ContainsFunc(kept, func(name []string) bool { return slices.Equal(name, old) }) {
			found = append(found, breakage{old[len(old)-1], "- savetool " + strings.Join(old, " ") + ": removed"})
		}
	}
	return found
}

// upgradeSteps returns the text under "### Upgrade steps" in the changelog's newest section.
func upgradeSteps(root string) string {
	_, newest, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(root, "CHANGELOG.md")))), "\n## ")
	newest, _, _ = strings.Cut(newest, "\n## ")
	_, steps, _ := strings.Cut(newest, "\n### Upgrade steps\n")
	steps, _, _ = strings.Cut(steps, "\n### ")
	return steps
}

// unexplained returns the changes to names that the old docs show, and that no
// upgrade step names.
func unexplained(t *testing.T, before, after string) (changes []breakage) {
	promised, explained := documentedWords(before), wordsInCode(upgradeSteps(after))
	for _, b := range slices.Concat(goBreakages(t, before, after), savetoolBreakages(t, before, after)) {
		if promised[b.name] && !explained[b.name] {
			changes = append(changes, b)
		}
	}
	return changes
}

func TestNoDocumentedNameChangesWithoutAnUpgradeStep(t *testing.T) {
	before := t.TempDir()
	check(release.Extract(release.Last, before))
	for _, b := range unexplained(t, before, must(release.Root())) {
		t.Errorf("the docs of %s show `%s`, so keep it or give an upgrade step in CHANGELOG.md:\n%s", release.Last, b.name, b.description)
	}
}

func TestAChangeWithoutAnUpgradeStepIsFound(t *testing.T) {
	savetool := func(flags string) string {
		return fmt.Sprintf(`package main
			import "os"
			func main() { os.Stdout.WriteString([]string{"list\n", %q}[len(os.Args)-3]) }`, flags)
	}
	before := writeTree(t, map[string]string{
		"go.mod": "module example.test/game\ngo 1.26",
		"game.go": `package game
			type Store interface{ Get() }
			type Slot[T any] struct{ Field int }
			func (*Slot[T]) Retyped(int) {}
			func Removed() {}
			func Explained() {}
			func Undocumented() {}
			func Kept() {}`,
		"extra/extra.go":       "package extra",
		"cmd/savetool/main.go": savetool("--all\n--json\n"),
		"README.md":            "`Store`, `Slot.Field`, `Retyped`, `Removed()`, `Explained`, `Kept`, `extra`, `savetool list --all --json`",
	})
	after := writeTree(t, map[string]string{
		"go.mod": "module example.test/game\ngo 1.26",
		"game.go": `package game
			type Store interface{ Get(); Put() }
			type Slot[T any] struct{}
			func (*Slot[T]) Retyped(string) {}
			func Kept() {}`,
		"cmd/savetool/main.go": savetool("--json\n"),
		"CHANGELOG.md": "# Changelog\n## Next\n### Changes\n`Removed`\n### Upgrade steps\nReplace `game.Explained`.\n" +
			"## Earlier\n### Upgrade steps\n`Retyped`\n",
	})
	var names []string
	for _, b := range unexplained(t, before, after) {
		names = append(names, b.name)
	}
	slices.Sort(names)
	if want := []string{"--all", "Field", "Removed", "Retyped", "Store", "extra"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
