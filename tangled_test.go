package carryover_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/store"
)

// tangled declares a game of eight types that all point to each other. Each has an int
// field, and that of T0 has the given name. T1's pointer to T0 has the name link.
func tangled(version int, field, link, steps string) *decl.Set {
	const count = 8
	var types []string
	for i := range count {
		fields := []string{fmt.Sprintf(`{"name": "N%d", "type": "int"}`, i)}
		if i == 0 {
			fields[0] = fmt.Sprintf(`{"name": %q, "type": "int"}`, field)
		}
		for j := range count {
			name := fmt.Sprint("To", j)
			if i == 1 && j == 0 {
				name = link
			}
			fields = append(fields, fmt.Sprintf(`{"name": %q, "type": "optional<T%d>"}`, name, j))
		}
		types = append(types, fmt.Sprintf(`"T%d": {"fields": [%s]}`, i, strings.Join(fields, ",")))
	}
	root := `{"name": "Root", "type": "T7"}`
	if version == 1 {
		root = `{"name": "Root", "type": "T7", "default": {"To3": {"To5": {"To0": {"HP": 9}}}}}`
	}
	return must(decl.Parse(fmt.Appendf(nil, `{"version": %d, "types": {%s}, "variables": [%s], "migrations": [%s]}`,
		version, strings.Join(types, ","), root, steps)))
}

func TestStepsForATypeWorkWhereAllTypesPointToEachOther(t *testing.T) {
	first := tangled(1, "HP", "To0", "")
	for name, now := range map[string]*decl.Set{
		"a like": tangled(2, "Life", "To0", `{"version": 2, "in": "like(Root.To0)", "rename": {"HP": "Life"}}`),
		"a **":   tangled(2, "Life", "To0", `{"version": 2, "in": "**.To0", "rename": {"HP": "Life"}}`),
		"a like whose path an earlier one renamed": tangled(3, "Life", "Boss", `
			{"version": 2, "in": "like(Root.To1)", "rename": {"To0": "Boss"}},
			{"version": 3, "in": "like(Root.To6.To5.To4.To1.Boss)", "rename": {"HP": "Life"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			updated, report, err := migrate.Reconcile(store.New(first).Snapshot(), now)
			if err != nil || report.Lossy() {
				t.Fatal(err, report)
			}
			root, _ := updated.Get("Root")
			wantEqual(t, must(root.At("To3.To5.To0.Life")).String(), "9")
			wantEqual(t, migrate.Check(now, first), nil)
		})
	}
	t.Run("a rename that the like leaves out is still found", func(t *testing.T) {
		now := tangled(2, "Life", "Boss", `{"version": 2, "in": "like(Root.To1)", "rename": {"To0": "Boss"}}`)
		wantText(t, fmt.Errorf("%v", migrate.Check(now, first)), "HP")
	})
}
