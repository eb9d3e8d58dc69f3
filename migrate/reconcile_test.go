package migrate_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func TestReconcile(t *testing.T) {
	toCopper := `{"version": 2, "set": {"copper": "$gold * 100"}, "drop": ["gold"]}`
	for _, c := range []struct {
		name        string
		decls       *decl.Set
		saved, want values
		changes     string // kind:name, with ! if lossy
	}{
		{"zeros are kept over defaults", declare(1, `b:bool=true i:int=5 s:string="x" l:list<string>=["a"]`),
			values{"b": false, "i": 0, "s": "", "l": []string{}}, values{"b": false, "i": 0, "s": "", "l": []string{}}, ""},
		{"the default rules", declare(2, "new:int=7 fits:int lost:int=1"),
			values{"fits": 3.0, "lost": 3.5, "gone": true}, values{"new": 7, "fits": 3, "lost": 1}, "converted:fits dropped:gone! fell_back:lost! added:new"},
		{"an int that no float equals", declare(2, "id:float"),
			values{"id": int64(1461819000922140955)}, values{"id": 0.0}, "fell_back:id!"},
		{"a corrected name with no step", declare(2, "attempts:int"),
			values{"atempts": 40}, values{"attempts": 0}, "dropped:atempts! added:attempts"},
		{"a corrected name", declare(2, "attempts:int", `{"version": 2, "rename": {"atempts": "attempts"}}`),
			values{"atempts": 40}, values{"attempts": 40}, "renamed:attempts"},
		{"units change once", declare(2, "gold:int", `{"version": 2, "set": {"gold": "$gold * 100"}}`),
			values{"gold": 5}, values{"gold": 500}, "computed:gold"},
		{"steps run lowest first, across skipped versions",
			declare(9, "c:int", `{"version": 7, "rename": {"b": "c"}, "set": {"c": "$c + 1"}}`, `{"version": 3, "set": {"b": "$a * 2"}, "drop": ["a"]}`),
			values{"a": 5}, values{"c": 11}, "computed:b dropped:a renamed:c computed:c"},
		{"renames swap", declare(2, "a:int b:int", `{"version": 2, "rename": {"a": "b", "b": "a"}}`),
			values{"a": 1, "b": 2}, values{"a": 2, "b": 1}, "renamed:b renamed:a"},
		{"formulas swap", declare(2, "a:int b:int", `{"version": 2, "set": {"a": "$b", "b": "$a"}}`),
			values{"a": 1, "b": 2}, values{"a": 2, "b": 1}, "computed:a computed:b"},
		{"a rename replaces a value", declare(2, "b:int", `{"version": 2, "rename": {"a": "b"}}`),
			values{"a": 1, "b": 2}, values{"b": 1}, "dropped:b! renamed:b"},
		{"a rename of nothing leaves its target", declare(2, "b:int", `{"version": 2, "rename": {"a": "b"}}`),
			values{"b": 2}, values{"b": 2}, ""},
		{"steps never see a default", declare(2, "gold:int=1000", `{"version": 2, "set": {"gold": "$gold * 100"}}`),
			values{}, values{"gold": 1000}, "skipped:gold added:gold"},
		{"?? supplies a value", declare(2, "n:int", `{"version": 2, "set": {"n": "($x ?? 4) + 1"}}`),
			values{}, values{"n": 5}, "computed:n"},
		{"a drop that a skipped formula wanted", declare(2, "sum:int", `{"version": 2, "set": {"sum": "$b + $a"}, "drop": ["a", "b"]}`),
			values{"a": 1}, values{"sum": 0}, "skipped:sum dropped:a! added:sum"},
		{"the same when a formula has changed it since", declare(3, "a:int z:int",
			`{"version": 2, "set": {"a": "$b + $x", "b": "$b * 2", "y": "$y * 2", "z": "$y + $x"}}`, `{"version": 3, "drop": ["b", "y"]}`),
			values{"b": 1, "y": 1}, values{"a": 0, "z": 0}, "skipped:a computed:b computed:y skipped:z dropped:b! dropped:y! added:a added:z"},
		{"a skipped formula does not want what its own step creates", declare(2, "z:int", `{"version": 2, "set": {"a": 1, "z": "$a"}, "drop": ["a"]}`),
			values{}, values{"z": 0}, "computed:a skipped:z dropped:a added:z"},
		{"a drop that a failed formula wanted", declare(2, "copper:int=9", toCopper),
			values{"gold": int64(math.MaxInt64)}, values{"copper": 9}, "dropped:gold! fell_back:copper!"},
		{"failure follows renames and spreads, even under ??",
			declare(3, "b:int=8 c:int=9", `{"version": 2, "set": {"a": "$a / 0"}}`, `{"version": 3, "rename": {"a": "b"}, "set": {"c": "$b ?? 1"}}`),
			values{"a": 1}, values{"b": 8, "c": 9}, "renamed:b fell_back:b! fell_back:c!"},
		{"a later formula replaces a failure", declare(3, "a:int", `{"version": 2, "set": {"a": "1 / 0"}}`, `{"version": 3, "set": {"a": 4}}`),
			values{"a": 1}, values{"a": 4}, "computed:a"},
		{"a failure that nothing declares", declare(2, "", `{"version": 2, "set": {"a": "1 / 0", "s": "1 / 0"}}`),
			values{"~s": 1}, values{}, "dropped:s! dropped:a!"},
		{"dropping a declared variable resets it", declare(2, "a:int=3", `{"version": 2, "drop": ["a"]}`),
			values{"a": 1}, values{"a": 3}, "dropped:a added:a"},
		{"scripts' variables stay, follow renames, and can be declared",
			declare(2, "same:int other:int", `{"version": 2, "rename": {"old": "new"}}`),
			values{"~kept": 1, "~old": 2, "~same": 3, "~other": "4"}, values{"~kept": 1, "~new": 2, "same": 3, "other": 4}, "renamed:new converted:other"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dress := func(s snapshot.Snapshot) snapshot.Snapshot {
				return s.WithLabel("l", "x").WithAttachment("a", []byte{1})
			}
			got, report, err := migrate.Reconcile(dress(save(1, c.saved)), c.decls)
			if err != nil || !got.Equal(dress(save(c.decls.Version(), c.want))) {
				t.Fatalf("got %v, %v; want %v", maps.Collect(got.All()), err, c.want)
			}
			var changes []string
			for _, change := range report.Changes {
				changes = append(changes, string(change.Kind)+":"+change.Name+map[bool]string{true: "!"}[change.Lossy])
			}
			if strings.Join(changes, " ") != c.changes || report.Lossy() != strings.Contains(c.changes, "!") {
				t.Errorf("reported %v, want %s", report.Changes, c.changes)
			}
			if again, report, _ := migrate.Reconcile(got, c.decls); !again.Equal(got) || len(report.Changes) > 0 {
				t.Errorf("a second pass did %v", report.Changes)
			}
		})
	}
}

func TestReconcileRefuses(t *testing.T) {
	lantern := must(decl.Parse([]byte(`{"game": "lantern", "variables": []}`)))
	if _, _, err := migrate.Reconcile(save(2, nil), lantern); !errors.Is(err, migrate.ErrNewer) {
		t.Errorf("a newer save gave %v", err)
	}
	if _, _, err := migrate.Reconcile(save(2, nil).WithGame("moth"), lantern); !errors.Is(err, migrate.ErrOtherGame) {
		t.Errorf("another game's save gave %v", err)
	}
	if _, _, err := migrate.Reconcile(snapshot.Snapshot{}, lantern); err == nil {
		t.Error("the zero Snapshot became a new game")
	}
	if _, _, err := migrate.Reconcile(save(1, values{"~a\n": 1}), lantern); err == nil {
		t.Error("a name that cannot be saved was kept")
	}
	if got, _, err := migrate.Reconcile(save(1, nil), lantern); err != nil || got.Game() != "lantern" {
		t.Errorf("a save that names no game gave %q, %v", got.Game(), err)
	}
	if got, _, err := migrate.Reconcile(save(1, nil).WithGame("moth"), declare(1, "")); err != nil || got.Game() != "moth" {
		t.Errorf("declarations that name no game gave %q, %v", got.Game(), err)
	}
}

// BenchmarkHistory shows what a load with no update pays for a history of 20 versions.
func BenchmarkHistory(b *testing.B) {
	var steps []string
	for version := 2; version <= 20; version++ {
		steps = append(steps, fmt.Sprintf(`{"version": %d, "set": {"a": "$a + 1"}}`, version))
	}
	decls := declare(20, "a:int", steps...)
	with, _, err := migrate.Reconcile(must(snapshot.New("", 1, nil)), decls)
	if err != nil {
		b.Fatal(err)
	}
	for name, snap := range map[string]snapshot.Snapshot{"with": with, "without": with.WithVersion(1).WithVersion(20)} {
		data := must(snap.MarshalBinary())
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := snap.UnmarshalBinary(data); err != nil {
					b.Fatal(err)
				}
				if _, _, err := migrate.Reconcile(snap, decls); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
