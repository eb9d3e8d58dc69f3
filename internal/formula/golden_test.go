package formula

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/coerce"
)

const manual = "../../docs/formulas.md"

type variables map[string]coerce.Value

func (vars variables) get(name string) (coerce.Value, bool) {
	v, ok := vars[name]
	return v, ok
}

func mustParse(t testing.TB, src string) *Formula {
	t.Helper()
	f, err := Parse(src)
	if err != nil {
		t.Fatalf("Parse(%.80q): %v", src, err)
	}
	return f
}

func valueOf(t testing.TB, v any) coerce.Value {
	t.Helper()
	value, err := coerce.Of(v)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// outcome writes what a formula does in the manual's notation.
func outcome(src string, vars variables) string {
	f, err := Parse(src)
	if err != nil {
		return "refused: " + err.Error()
	}
	v, err := f.Eval(vars.get)
	if missing, ok := errors.AsType[*MissingError](err); ok {
		return "missing: " + missing.Name
	} else if err != nil {
		return "error: " + err.Error()
	}
	return v.String()
}

// runExamples checks each ```formula block of a file, and returns their text.
func runExamples(t *testing.T, path string) (examples string) {
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)\n```formula\r?\n(.*?)\n```").FindAllSubmatch(page, -1) {
		examples += string(block[1])
		vars := variables{}
		for line := range strings.Lines(string(block[1])) {
			line = strings.TrimSpace(line)
			if src, want, ok := strings.Cut(line, " → "); ok {
				if got := outcome(src, vars); got != want {
					t.Errorf("%s\n got %s\nwant %s", src, got, want)
				}
			} else if line != "" {
				target, src, _ := strings.Cut(line, " = ")
				name, _ := mustParse(t, target).Variable()
				if vars[name], err = mustParse(t, src).Eval(vars.get); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
			}
		}
	}
	if examples == "" {
		t.Fatalf("%s has no examples", path)
	}
	return examples
}

func TestGolden(t *testing.T) { runExamples(t, "testdata/golden.txt") }

func TestManual(t *testing.T) {
	examples := runExamples(t, manual)
	for _, fn := range builtins {
		name := fn.name
		if !regexp.MustCompile(`\b` + name + `\(`).MatchString(examples) {
			t.Errorf("%s has no example of %s", manual, name)
		}
	}
}
