package fuzz_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func reconcile(t failer, snap snapshot.Snapshot, decls *decl.Set) (snapshot.Snapshot, migrate.Report) {
	out, report, err := migrate.Reconcile(snap, decls)
	if err != nil {
		t.Fatalf("Reconcile: %v", err)
	}
	return out, report
}

// checkSettled holds for any result: it fits, and a second pass changes nothing.
func checkSettled(t failer, out snapshot.Snapshot, decls *decl.Set) {
	for _, d := range decls.Variables() {
		if v, _ := out.Get(d.Name); v.Type() != d.Type || out.Undeclared(d.Name) {
			t.Fatalf("%s is declared %v and holds %v", d.Name, d.Type, v)
		}
	}
	for v := range out.Variables() {
		if _, declared := decls.Lookup(v.Name); !declared && !v.Undeclared {
			t.Fatalf("%s is still there", v.Name)
		}
	}
	again, report := reconcile(t, out, decls)
	if checkSame(t, again, out); len(report.Changes) > 0 || out.Version() != decls.Version() {
		t.Fatalf("at version %d a second pass reports %v", out.Version(), report.Changes)
	}
}

func TestDefaultRulesKeepWhatFitsAndReportTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		save := drawSnapshot(t, fewNames, "", 1)
		if rapid.Bool().Draw(t, "from declarations") {
			save = drawSave(t, drawDeclFile(t, 1).parse())
		}
		decls := drawDeclFile(t, rapid.IntRange(1, 2).Draw(t, "version")).parse()
		out, report := reconcile(t, save, decls)
		checkSettled(t, out, decls)

		want, kinds := save.WithVersion(decls.Version()), map[string]migrate.Kind{}
		for v := range save.Variables() {
			if _, declared := decls.Lookup(v.Name); !declared && !v.Undeclared {
				want, kinds[v.Name] = want.With(v.Name, coerce.Value{}), migrate.Dropped
			}
		}
		for _, d := range decls.Variables() {
			old, saved := save.Get(d.Name)
			v, err := coerce.To(d.Type, old)
			switch {
			case !saved:
				v, kinds[d.Name] = d.Default, migrate.Added
			case err != nil:
				v, kinds[d.Name] = d.Default, migrate.FellBack
			case v != old:
				kinds[d.Name] = migrate.Converted
			}
			want = want.WithVariables(snapshot.Variable{Name: d.Name, Value: v})
		}
		checkSame(t, out, want)
		if len(report.Changes) != len(kinds) {
			t.Fatalf("reported %v, want %v", report.Changes, kinds)
		}
		for _, c := range report.Changes {
			old, _ := save.Get(c.Name)
			now, _ := out.Get(c.Name)
			if c.Kind != kinds[c.Name] || c.Old != old || c.New != now || c.Reason == "" ||
				c.Lossy != (c.Kind == migrate.Dropped || c.Kind == migrate.FellBack) {
				t.Fatalf("reported %+v, want %s from %v to %v", c, kinds[c.Name], old, now)
			}
		}
	})
}

// With steps too, the report alone is enough to get from the save to the result.
func TestReportAccountsForEveryDifference(t *testing.T) {
	formulas := rapid.SampledFrom([]string{"$a", "$b * 100", "$c ?? 0", "$a + $d", "len($e)", "7"})
	rapid.Check(t, func(t *rapid.T) {
		file := drawDeclFile(t, 4)
		for version := 2; version <= 4; version++ {
			step := drawStep(t, version)
			step.Set = rapid.MapOfN(fewNames, formulas, 0, 2).Draw(t, "set")
			file.Migrations = append(file.Migrations, step)
		}
		decls, save := file.parse(), drawSnapshot(t, fewNames, "", rapid.IntRange(1, 4).Draw(t, "version"))
		out, report := reconcile(t, save, decls)
		checkSettled(t, out, decls)

		replay, arrived := maps.Collect(save.All()), map[string]string{}
		for _, c := range report.Changes {
			step, _, _ := strings.Cut(c.Reason, ":")
			if c.Kind == migrate.Renamed {
				// A step's renames happen at once, so one may have refilled the source.
				if arrived[c.From] != step {
					delete(replay, c.From)
				}
				arrived[c.Name] = step
			} else if replay[c.Name] != c.Old {
				t.Fatalf("%v, but it held %v", c, replay[c.Name])
			}
			if replay[c.Name] = c.New; c.New.IsZero() {
				delete(replay, c.Name)
			}
		}
		if !maps.Equal(replay, maps.Collect(out.All())) {
			t.Fatalf("the report %v leads to %v, not to\n%s", report.Changes, replay, contents(out))
		}
	})
}

// drawUpdate changes a release as a developer might: mostly with the right
// steps, sometimes without.
func drawUpdate(t *rapid.T, old declFile) declFile {
	next := declFile{Version: old.Version + 1, Migrations: slices.Clone(old.Migrations)}
	step := declStep{Version: next.Version, Rename: map[string]string{}}
	declare := func(v declVar) {
		if !slices.ContainsFunc(next.Variables, func(w declVar) bool { return w.Name == v.Name }) {
			next.Variables = append(next.Variables, v)
		}
	}
	for _, v := range old.Variables {
		switch rapid.IntRange(0, 11).Draw(t, "edit") {
		case 6:
			continue
		case 7:
			step.Drop = append(step.Drop, v.Name)
			continue
		case 8, 9:
			v = drawDeclVar(t, v.Name)
		case 10, 11:
			to := fewNames.Draw(t, "to")
			if to != v.Name && !slices.Contains(slices.Collect(maps.Values(step.Rename)), to) {
				step.Rename[v.Name], v.Name = to, to
			}
		}
		declare(v)
	}
	if rapid.Bool().Draw(t, "add") {
		declare(drawDeclVar(t, fewNames.Draw(t, "added")))
	}
	next.Migrations = append(next.Migrations, step)
	return next
}

func TestCheckKeepsItsWord(t *testing.T) {
	passed, shown := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		file := drawDeclFile(t, 1)
		var released []*decl.Set
		for range rapid.IntRange(1, 2).Draw(t, "releases") {
			released = append(released, file.parse())
			file = drawUpdate(t, file)
		}
		current := file.parse()
		findings := migrate.Check(current, released...)
		if !slices.ContainsFunc(findings, func(f migrate.Finding) bool { return f.Level == migrate.LevelError }) {
			passed++
			for _, release := range released {
				if _, report := reconcile(t, drawSave(t, release), current); report.Lossy() {
					t.Fatalf("the check passed, but a save of version %d gets %v", release.Version(), report.Changes)
				}
			}
		}
		for _, f := range findings {
			if f.Rule != "retype-loses" {
				continue
			}
			if shown++; !slices.ContainsFunc(released, func(release *decl.Set) bool { return fallsBack(t, f, release, current) }) {
				t.Fatalf("%v does not show that %s", f.Example, f.Message)
			}
		}
	})
	if passed == 0 || shown == 0 {
		t.Errorf("the cases miss half of the property: %d passed the check and %d had a lossy retype", passed, shown)
	}
}

// fallsBack reports whether a save of release with the finding's example in it loses that value.
func fallsBack(t *rapid.T, f migrate.Finding, release, current *decl.Set) bool {
	save := drawSave(t, release)
	for name, v := range save.All() {
		if v.Type() == f.Example.Type() {
			save = save.With(name, f.Example)
		}
	}
	_, report := reconcile(t, save, current)
	return slices.ContainsFunc(report.Changes, func(c migrate.Change) bool {
		return c.Kind == migrate.FellBack && c.Name == f.Name && c.Old == f.Example
	})
}

func addFiles(f *testing.F, pattern string) {
	paths := must(filepath.Glob(pattern))
	if len(paths) == 0 {
		f.Fatalf("no seeds match %s", pattern)
	}
	for _, path := range paths {
		f.Add(must(os.ReadFile(path)))
	}
}

func checkOneLine(t *testing.T, message string) {
	if message == "" || strings.ContainsFunc(message, unicode.IsControl) {
		t.Fatalf("the message %q is not one line of text", message)
	}
}

func FuzzDeclarations(f *testing.F) {
	addFiles(f, "../testdata/saves/v?.json")
	f.Add([]byte("\xef\xbb\xbf{/* c */ \"Variables\": [{\"name\": \"a\", \"type\": \"List <int>\",},], // d"))
	f.Add([]byte(`{"game": "moth", "variables": [{"name": "golden", "type": "int", "default": 100000}]}`))
	first := must(decl.Load("../testdata/saves/v1.json"))
	save := rapid.Custom(func(t *rapid.T) snapshot.Snapshot { return drawSave(t, first) }).Example(0).WithGame("").WithVersion(1)
	f.Fuzz(func(t *testing.T, data []byte) {
		decls, err := decl.Parse(data)
		if invalid, ok := errors.AsType[*decl.Error](err); ok {
			for _, p := range invalid.Problems {
				if checkOneLine(t, p.Message); p.Position.Line < 1 || p.Position.Column < 1 {
					t.Fatalf("no position: %v", p)
				}
			}
			return
		}
		out, _ := reconcile(t, save, decls)
		checkSettled(t, out, decls)
		must(out.MarshalBinary())
		if findings := migrate.Check(decls, decls); len(findings) > 0 {
			t.Fatalf("declarations differ from themselves: %v", findings)
		}
		for _, spec := range migrate.Suggest(decls, migrate.Check(decls, first)) {
			step := strings.ReplaceAll(spec.JSON(), "* FACTOR", "* 100")
			if _, err := decl.Parse(fmt.Appendf(nil, `{"version": 2147483647, "variables": [], "migrations": [%s]}`, step)); err != nil {
				t.Fatalf("the suggested step %s is invalid: %v", step, err)
			}
		}
	})
}
