package migrate_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/store"
)

func parsed(t *testing.T, format string, args ...any) *decl.Set {
	t.Helper()
	decls, err := decl.Parse(fmt.Appendf(nil, format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return decls
}

// allocated returns how many MiB do allocates in all.
func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

func TestWorkIsBoundedForAWholeSave(t *testing.T) {
	old := store.New(parsed(t, `{"variables": [{"name": "a", "type": "list<int>", "default": [%s0]}]}`, strings.Repeat("0,", 999))).Snapshot()
	for formula, count := range map[string]int{
		"flatten(map($a, map($a, 1)))":                                 100,
		"sum(map($a, sum(map($a, float('2.4703282292062328e-324')))))": 3,
	} {
		var set []string
		for i := range count {
			set = append(set, fmt.Sprintf(`"v%d": %q`, i, formula))
		}
		decls := parsed(t, `{"version": 2, "variables": [], "migrations": [{"version": 2, "set": {%s}}]}`, strings.Join(set, ","))
		var err error
		used := allocated(func() { _, _, err = migrate.Reconcile(old, decls) })
		if !strings.Contains(fmt.Sprint(err), "over the limit on work") || used > 1500 {
			t.Errorf("%s allocated %d MiB, and gave %v", formula, used, err)
		}
	}
}

func TestManyAttachmentsAreCopiedOnce(t *testing.T) {
	labels, attachments := map[string]string{}, map[string][]byte{}
	for i := range 10_000 {
		labels[fmt.Sprint(i)], attachments[fmt.Sprint(i)] = "text", []byte{1}
	}
	old := store.New(parsed(t, `{"variables": []}`)).Snapshot().WithExtras(labels, attachments)
	used := allocated(func() {
		now, _, err := migrate.Reconcile(old, parsed(t, `{"version": 2, "variables": [{"name": "a", "type": "int"}]}`))
		if err != nil || len(now.AttachmentNames()) != 10_000 || len(now.Labels()) != 10_000 {
			t.Errorf("%v, with %d attachments", err, len(now.AttachmentNames()))
		}
	})
	if used > 10 {
		t.Errorf("it allocated %d MiB", used)
	}
}

func TestAResultThatMayNotFitIsAFinding(t *testing.T) {
	released := parsed(t, `{"variables": [{"name": "n", "type": "int"}]}`)
	for _, c := range []struct {
		formula, typ string
		found        bool
	}{{"$n / 100", "int", true}, {"string($n)", "bool", true}, {"div($n, 100)", "int", false}, {"$n", "string", false}} {
		findings := migrate.Check(parsed(t, `{"version": 2, "variables": [{"name": "x", "type": %q}],
			"migrations": [{"version": 2, "set": {"x": %q}, "drop": ["n"]}]}`, c.typ, c.formula), released)
		if slices.ContainsFunc(findings, func(f migrate.Finding) bool { return f.Level == migrate.LevelError }) != c.found {
			t.Errorf("%s into %s gives %v", c.formula, c.typ, findings)
		}
	}
}

func TestAResultMeetsItsDeclaredTypeFirst(t *testing.T) {
	for formula, want := range map[string]string{"[1, 2.5]": `["1", "2.5"]`, "[1, 'a']": `["1", "a"]`} {
		now, report, err := migrate.Reconcile(store.New(parsed(t, `{"variables": []}`)).Snapshot(), parsed(t, `{"version": 2, "variables": [{"name": "x", "type": "list<string>"}],
			"migrations": [{"version": 2, "set": {"x": %q}}]}`, formula))
		if got, _ := now.Get("x"); err != nil || report.Lossy() || got.String() != want {
			t.Errorf("%s gives %v, %v", formula, got, err)
		}
	}
}
