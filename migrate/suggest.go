package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/jsonfile"
)

// SuggestSteps merges the fixes of findings from [Check] into one step for
// each version, since a file may have no more. Each is JSON that includes, and
// so takes the place of, any step that current has for that version.
func SuggestSteps(current *decl.Set, findings []Finding) []string {
	steps, drafts := current.Steps(), map[int]*draft{}
	for _, f := range findings {
		if f.step == nil {
			continue
		}
		if drafts[f.step.version] == nil {
			drafts[f.step.version] = draftOf(stepOf(steps, f.step.version))
		}
		drafts[f.step.version].merge(f.step)
	}
	var out []string
	for _, version := range slices.Sorted(maps.Keys(drafts)) {
		out = append(out, drafts[version].String())
	}
	return out
}

// draft is a step being written.
type draft struct {
	version int
	rename  map[string]string
	set     map[string]string
	unset   string // a target to take out when merging
	drop    []string
	amended string
}

func draftOf(step decl.Step) *draft {
	d := &draft{version: step.Version, rename: map[string]string{}, set: map[string]string{}, drop: step.Drop, amended: step.Amended}
	for _, r := range step.Rename {
		d.rename[r.From] = r.To
	}
	for _, a := range step.Set {
		d.set[a.Name] = a.Formula.String()
	}
	return d
}

func (d *draft) merge(fix *draft) {
	d.version = fix.version
	for from, to := range fix.rename {
		maps.DeleteFunc(d.rename, func(_, taken string) bool { return taken == to })
		d.rename[from] = to
	}
	delete(d.set, fix.unset)
	maps.Copy(d.set, fix.set)
	d.drop = append(d.drop, fix.drop...)
	if fix.amended != "" {
		d.amended = fix.amended
	}
}

func (d *draft) String() string {
	parts := []string{fmt.Sprintf(`"version": %d`, d.version)}
	object := func(key string, m map[string]string) {
		var members []string
		for _, name := range slices.Sorted(maps.Keys(m)) {
			members = append(members, jsonfile.Quote(name)+": "+jsonfile.Quote(m[name]))
		}
		if len(members) > 0 {
			parts = append(parts, jsonfile.Quote(key)+": {"+strings.Join(members, ", ")+"}")
		}
	}
	object("rename", d.rename)
	object("set", d.set)
	if drops := slices.Compact(slices.Sorted(slices.Values(d.drop))); len(drops) > 0 {
		for i, name := range drops {
			drops[i] = jsonfile.Quote(name)
		}
		parts = append(parts, `"drop": [`+strings.Join(drops, ", ")+"]")
	}
	if d.amended != "" {
		parts = append(parts, `"amended": `+jsonfile.Quote(d.amended))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// reference is how a formula names a variable.
func reference(name string) string {
	if isIdentifier(name) {
		return "$" + name
	}
	return "var(" + strconv.Quote(name) + ")"
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}
