package migrate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func anySave(t *testing.T, v string) snapshot.Snapshot {
	t.Helper()
	snap, _, err := foreign.ReadExport([]byte(`{"carryover_export": 2, "version": 1, "types": {"v": "any"}, "variables": {"v": ` + v + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	return snap
}

func TestCompare(t *testing.T) {
	for _, c := range [][3]string{
		{`[1, 2, 3]`, `[0, 1, 2, 3]`, `v[0]: nothing -> 0`},
		{`[1, 2, 3]`, `[1, 3]`, `v[1]: 2 -> nothing`},
		{`[{"hp": 1}, {"hp": 2}]`, `[{"hp": 1}, {"hp": 5}]`, `v[1].hp: 2 -> 5`},
		{`{"a b": 1, "c": 3}`, `{"c": 3.0, "d": [1]}`, `v["a b"]: 1 -> nothing; v.d: nothing -> [1]`},
		{`[1]`, `{"0": 1}`, `v: [1] -> {"0": 1}`},
		{`9007199254740993`, `9007199254740992.0`, `v: 9007199254740993 -> 9007199254740992.0`},
	} {
		var got []string
		for _, d := range migrate.Compare(anySave(t, c[0]), anySave(t, c[1])) {
			got = append(got, fmt.Sprintf("%s: %v -> %v", d.Path, d.Old, d.New))
		}
		if strings.Join(got, "; ") != c[2] {
			t.Errorf("%s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestNetCountsOnlyRealChanges(t *testing.T) {
	for steps, want := range map[string]string{
		`{"version": 2, "set": {"level": "min($level, 50)"}}`:                                            ``,
		`{"version": 2, "set": {"level": "$level + 1"}}, {"version": 3, "set": {"level": "$level - 1"}}`: ``,
		`{"version": 2, "set": {"level": "$level + 1"}}, {"version": 3, "set": {"level": "$level * 2"}}`: `computed level 13 28`,
		`{"version": 2, "drop": ["level"]}`:                                                              `reset level 13 1`,
		`{"version": 2, "set": {"bag": "filter($bag, #key != 'relic')"}}`:                                `dropped bag.relic 1 nothing`,
		`{"version": 2, "set": {"bag": "rename($bag, {oil: 'fuel'})"}}`:                                  `renamed bag.fuel 2 2`,
	} {
		decls, err := decl.Parse([]byte(`{"version": 3, "migrations": [` + steps + `],
			"variables": [{"name": "level", "type": "int", "default": 1}, {"name": "bag", "type": "map<int>"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		old, _, _ := foreign.ReadExport([]byte(`{"carryover_export": 1, "version": 1, "variables": {"level": 13, "bag": {"oil": 2, "relic": 1}}}`))
		_, report, err := migrate.Reconcile(old, decls)
		got := ""
		for _, c := range report.Net() {
			got += fmt.Sprintf("%s %s %v %v", c.Kind, c.Where(), c.Old, c.New)
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", steps, got, err, want)
		}
	}
}
