//go:build unix

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const repository = "../.."

// block is a fenced block of a page, such as ```json file=a.json.
type block struct{ language, option, text string }

func pages() []string {
	return append([]string{repository + "/README.md", repository + "/examples/README.md"}, must(filepath.Glob(repository+"/docs/*.md"))...)
}

func blocks(page string) (found []block) {
	for _, m := range regexp.MustCompile("(?ms)^```(\\w*) ?([^\n]*)\n(.*?)^```$").FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
		found = append(found, block{m[1], m[2], m[3]})
	}
	return found
}

// Each page's transcripts run in order, in a scratch folder with a copy of
// testdata and the files that the page shows. "..." matches anything.
func TestDocsTranscripts(t *testing.T) {
	for _, page := range pages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(repository+"/testdata")); err != nil {
				t.Fatal(err)
			}
			for _, b := range blocks(page) {
				if name, ok := strings.CutPrefix(b.option, "file="); ok {
					if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
						t.Fatal(err)
					}
					writeFile(t, filepath.Join(dir, name), b.text)
				} else if b.language == "console" {
					checkTranscript(t, dir, b.text)
				}
			}
		})
	}
}

func checkTranscript(t *testing.T, dir, transcript string) {
	script := ""
	for line := range strings.Lines(transcript) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script += "cat <<'END'\n" + line + "END\n" + strings.Replace(command, "go run ./cmd/savetool", "savetool", 1)
		}
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput() // a transcript may show a failure
	pattern := strings.ReplaceAll(regexp.QuoteMeta(transcript), `\.\.\.`, ".*")
	if !regexp.MustCompile("(?s)^" + pattern + "$").Match(out) {
		t.Errorf("the page shows\n%s\nbut it prints\n%s", transcript, out)
	}
}

func TestDocsGoBlocksAreExcerptsOfTestedCode(t *testing.T) {
	flatten := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var tested string
	err := filepath.WalkDir(repository, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".go") && strings.Contains(path, "examples") {
			tested += flatten(string(must(os.ReadFile(path))))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages() {
		for _, b := range blocks(page) {
			// A whole file is run by TestReadme.
			if b.language == "go" && b.option == "" && !strings.Contains(tested, flatten(b.text)) {
				t.Errorf("%s has code that no test runs:\n%s", page, b.text)
			}
		}
	}
}

func TestDocsLinks(t *testing.T) {
	for _, page := range pages() {
		for _, m := range regexp.MustCompile(`\s\[[^]]+\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := "(?mi)^#+ " + strings.ReplaceAll(m[2], "-", "[ -]") + `\??$`; m[2] != "" && !regexp.MustCompile(heading).Match(must(os.ReadFile(target))) {
				t.Errorf("%s: %s has no heading %s", page, target, m[2])
			}
		}
	}
}
