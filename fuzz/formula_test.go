package fuzz_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

const formulaVariables = `[
	{"name": "gold", "type": "int", "default": 12},
	{"name": "max", "type": "int", "default": 9223372036854775807},
	{"name": "min", "type": "int", "default": -9223372036854775808},
	{"name": "nan", "type": "float", "default": "NaN"},
	{"name": "has_key", "type": "bool", "default": true},
	{"name": "name", "type": "string", "default": "Wrén {set($gold, 999)}"},
	{"name": "ints", "type": "list<int>", "default": [3, 1, 2]},
	{"name": "items", "type": "list<string>", "default": ["sword", "junk"]},
	{"name": "counts", "type": "map<float>", "default": {"a": 1, "b": 2.5}},
	{"name": "bag", "type": "map<int>", "default": {"herb": 2, "weed": 3}}
]`

func formulaDecls(f *testing.F) *decl.Set {
	decls, err := decl.Parse([]byte(`{"variables": ` + formulaVariables + `}`))
	if err != nil {
		f.Fatal(err)
	}
	return decls
}

// formulaStep returns declarations whose one step sets "out" to src.
func formulaStep(src string) (*decl.Set, error) {
	quoted, err := json.Marshal(src)
	if err != nil {
		return nil, err
	}
	return decl.Parse([]byte(`{"version": 2, "variables": ` + formulaVariables +
		`, "migrations": [{"version": 2, "set": {"out": ` + string(quoted) + `}}]}`))
}

func formulaCheckMessage(t *testing.T, err error) {
	t.Helper()
	if err != nil && (strings.ContainsFunc(err.Error(), unicode.IsControl) || !utf8.ValidString(err.Error())) {
		t.Fatalf("the error is not one line of plain text: %q", err)
	}
}

// FuzzFormula holds that a formula means the same in a migration step and in
// dialogue, however it is spaced, and reads only the inputs that it lists.
func FuzzFormula(f *testing.F) {
	for _, path := range []string{"../docs/formulas.md", "../internal/formula/testdata/golden.txt"} {
		page, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(page)) {
			if src, _, ok := strings.Cut(line, " → "); ok {
				f.Add(strings.TrimSpace(src))
			}
		}
	}
	old := formulaDecls(f)
	save := store.New(old).Snapshot()
	if _, err := formulaStep("1"); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if !utf8.ValidString(src) || len(src) > 900 { // JSON cannot carry it; more parentheses could pass a limit
			return
		}
		line, lineErr := markup.Parse("{set($out, " + src + ")}")
		formulaCheckMessage(t, lineErr)
		decls, err := formulaStep(src)
		if err != nil {
			return
		}
		if _, err := formula.Parse(src); err != nil { // it reaches into records, which only steps can
			if _, _, err := migrate.Reconcile(save, decls); err != nil && !errors.Is(err, formula.ErrTooMuchWork) {
				t.Fatal(err)
			}
			return
		}
		spaced, spacedErr := formulaStep("\n( " + src + "\t)")
		if lineErr != nil || spacedErr != nil {
			t.Fatalf("a step takes it, but dialogue says %v and in parentheses %v", lineErr, spacedErr)
		}
		parsed := must(formula.Parse(decls.Steps()[0].Set[0].Formula.String()))
		if parsed.Canonical() != must(formula.Parse(spaced.Steps()[0].Set[0].Formula.String())).Canonical() {
			t.Fatal("parentheses made it another formula")
		}

		required, optional := parsed.Inputs()
		want, wantErr := parsed.Eval(func(name string) (coerce.Value, bool) {
			if !slices.Contains(required, name) && !slices.Contains(optional, name) {
				t.Fatalf("read %q, which is not among its inputs", name)
			}
			return save.Get(name)
		})
		formulaCheckMessage(t, wantErr)
		if want.IsZero() == (wantErr == nil) {
			t.Fatalf("gave %v with error %v", want, wantErr)
		}

		game := store.New(old)
		_, err = line.Dialogue(game).Render()
		if got, _ := game.Lookup("out"); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("dialogue gave %v, %v; the step gave %v, %v", got, err, want, wantErr)
		}

		_, report, err := migrate.Reconcile(save, spaced)
		var computed coerce.Value
		for _, change := range report.Changes {
			if change.Kind == migrate.Computed {
				computed = change.New
			}
		}
		if want.IsZero() && computed.Type() == coerce.Other { // only a step's result may nest
			want = computed
		}
		if computed != want || err != nil {
			t.Fatalf("migration gave %v, %v; want %v", computed, err, want)
		}
	})
}
