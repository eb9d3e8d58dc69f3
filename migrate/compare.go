package migrate

import (
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate/internal/steps"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Difference is one place at which two saves differ.
type Difference struct {
	// Path has a list's indexes as they are in the new save, but for an element
	// that only the old one has.
	Path coerce.Path
	// Old or New is absent if that save has nothing there.
	Old, New coerce.Value
	// Cause is the step or rule of an update that made the difference, or "".
	Cause string
}

// Compare lists where the variables of two saves differ, in the order of their
// names. An element put into a list or taken out of it is one difference. Shapes
// make none: 3 and 3.0 are the same.
func Compare(old, now snapshot.Snapshot) (found []Difference) {
	names := maps.Collect(old.All())
	maps.Insert(names, now.All())
	for _, name := range slices.Sorted(maps.Keys(names)) {
		a, _ := old.Get(name)
		b, _ := now.Get(name)
		for d := range diff.Values(paths.Of(name), value.Value(a), value.Value(b)) {
			found = append(found, Difference{Path: coerce.Path(d.Path.String()), Old: coerce.Value(d.Old), New: coerce.Value(d.New)})
		}
	}
	return found
}

// Explain is [Compare] for saves on either side of an update. It gives a Cause to
// each difference that migrating old to the version of now would make.
func Explain(old, now snapshot.Snapshot, decls *decl.Set) ([]Difference, error) {
	found := Compare(old, now)
	if old.Version() >= now.Version() || now.Version() > decls.Version() {
		return found, nil
	}
	if err := admit(old, decls); err != nil {
		return nil, err
	}
	m := &migration{decls: decls, snap: old, itemize: true}
	isLatest := now.Version() == decls.Version()
	err := m.runSteps(slices.DeleteFunc(decls.Steps(), func(s decl.Step) bool { return s.Version > now.Version() }))
	if err == nil && isLatest {
		err = m.fit()
	}
	if err != nil {
		return nil, err
	}
	at, inside := causes(m.changes)
	for i := range found {
		d := &found[i]
		names, _ := paths.Parse(string(d.Path))
		reasons := slices.Clone(inside[paths.Join(names...)])
		for n := range names {
			reasons = append(reasons, at[paths.Join(names[:n+1]...)]...)
		}
		if len(reasons) == 0 {
			continue
		}
		slices.Sort(reasons)
		d.Cause = strings.Join(slices.Compact(reasons), "; ")
		if v, _ := m.snap.Get(names[0]); isLatest && !d.New.IsZero() {
			if migrated := paths.At(value.Value(v), names[1:]); diff.Same(migrated, value.Value(d.Old)) {
				d.Cause = ""
			} else if !diff.Same(migrated, value.Value(d.New)) {
				d.Cause += "; changed again since"
			}
		}
	}
	return found, nil
}

// causes has the reasons of changes by their path, and by the paths around that.
func causes(changes []Change) (at, inside map[string][]string) {
	at, inside = map[string][]string{}, map[string][]string{}
	add := func(names []string, reason string) {
		for n := range names {
			to, path := inside, paths.Join(names[:n+1]...)
			if n == len(names)-1 {
				to = at
			}
			if len(to[path]) < 8 {
				to[path] = addNew(to[path], reason)
			}
		}
	}
	for _, c := range changes {
		names := []string{c.Name}
		if c.Path != "" {
			names, _ = paths.Parse(string(c.Path))
		}
		if c.Kind == Skipped || c.Kind == Computed && diff.Same(value.Value(c.Old), value.Value(c.New)) {
			continue
		}
		if add(names, c.Reason); c.Kind != Renamed {
			continue
		}
		// From is a name or a path, inside one of the records around the target.
		from, _ := paths.Parse(c.From)
		for n := range names {
			for _, source := range [][]string{{c.From}, from} {
				path := paths.Join(slices.Concat(names[:n], source)...)
				at[path] = addNew(at[path], strings.Replace(c.Reason, "was "+c.From, "is now "+steps.Describe(c.Pattern()), 1))
			}
		}
	}
	return at, inside
}
