//go:build integration && linux

// Package readme runs the README's program in Chromium.
package readme

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/carryover-go/carryover/e2e/chromium"
)

// sources writes the program's files as the README leaves them, and returns their paths.
func sources(t *testing.T) []string {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, block := range regexp.MustCompile("(?ms)^```go file=(\\S+)\n(.*?)^```$").FindAllSubmatch(readme, -1) {
		name, code := string(block[1]), block[2]
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), code, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestTheProgramKeepsItsSave(t *testing.T) {
	page := chromium.Serve(t, chromium.Build(t, ".", "build", sources(t)...))
	tab := chromium.Start(t, chromium.NewProfile(t)).Open("about:blank")
	for _, want := range []string{"{Gold:100 ", "{Gold:125 "} {
		tab.Do(chromedp.Navigate(page))
		tab.Await("globalThis.exited")
		if got := tab.Eval("printed"); !strings.HasPrefix(got, want) {
			t.Errorf("it printed %q, want %q", got, want)
		}
	}
}
