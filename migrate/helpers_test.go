package migrate_test

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// declare writes declarations from variables given as "name:type" or
// "name:type=default", with spaces between them.
func declare(version int, variables string, steps ...string) *decl.Set {
	var items []string
	for _, field := range strings.Fields(variables) {
		name, rest, _ := strings.Cut(field, ":")
		typeName, value, hasDefault := strings.Cut(rest, "=")
		item := fmt.Sprintf(`{"name": %q, "type": %q`, name, typeName)
		if hasDefault {
			item += `, "default": ` + value
		}
		items = append(items, item+"}")
	}
	return must(decl.Parse(fmt.Appendf(nil, "{\"version\": %d,\n\"variables\": [\n%s],\n\"migrations\": [\n%s]}",
		version, strings.Join(items, ",\n"), strings.Join(steps, ",\n"))))
}

type values = map[string]any

// save makes a snapshot. A name that starts with ~ is one that a script created.
func save(version int, vars values) snapshot.Snapshot {
	snap := must(snapshot.New("", version, nil))
	for name, v := range vars {
		name, undeclared := strings.CutPrefix(name, "~")
		snap = snap.WithVariables(snapshot.Variable{Name: name, Value: must(coerce.Of(v)), Undeclared: undeclared})
	}
	return snap
}
