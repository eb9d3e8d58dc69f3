package migrate

import (
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/diff"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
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
func Compare(old, now snapshot.Snapshot) []Difference {
	return compare(old, now, func(change.Change) string { return "" })
}

func compare(old, now snapshot.Snapshot, cause func(change.Change) string) (found []Difference) {
	for d := range diff.Variables(variablesOf(old), variablesOf(now)) {
		found = append(found, Difference{coerce.Path(d.Path.String()), coerce.Value(d.Old), coerce.Value(d.New), cause(d)})
	}
	return found
}

func variablesOf(snap snapshot.Snapshot) (vars []value.Variable) {
	for name, v := range snap.All() {
		vars = append(vars, value.Variable{Name: name, Value: value.Value(v)})
	}
	return vars
}

// Explain is [Compare] for saves on either side of an update. It gives a Cause to
// each difference that migrating old to the version of now would make.
func Explain(old, now snapshot.Snapshot, decls *decl.Set) ([]Difference, error) {
	if old.Version() >= now.Version() || now.Version() > decls.Version() {
		return Compare(old, now), nil
	}
	m := &migration{decls: decls, snap: old, itemize: true}
	if err := m.admit(); err != nil {
		return nil, err
	}
	isLatest := now.Version() == decls.Version()
	err := m.runSteps(slices.DeleteFunc(decls.Steps(), func(s decl.Step) bool { return s.Version > now.Version() }))
	if err == nil && isLatest {
		err = m.fit()
	}
	if err != nil {
		return nil, err
	}
	trees, byName := new(value.Objects).Unfold(variablesOf(m.snap)), map[string]value.Value{}
	for _, tree := range trees {
		byName[tree.Name] = tree.Value
	}
	causes := m.causes(trees)
	return compare(old, now, func(d change.Change) string {
		cause := causes.of(d.Path)
		if cause == "" || !isLatest || d.New.IsZero() {
			return cause
		}
		switch migrated := byName[d.Path[0].Name].At(d.Path[1:]).Unreferenced(); {
		case diff.Same(migrated, d.Old):
			return ""
		case !diff.Same(migrated, d.New):
			return cause + "; changed again since"
		}
		return cause
	}), nil
}

// causes has the reasons of changes by their path, and by the paths around that.
type causes struct{ at, inside map[string][]string }

// causes puts the change of a shared object at the place that has it in trees.
func (m *migration) causes(trees []value.Variable) causes {
	all := causes{map[string][]string{}, map[string][]string{}}
	if m.steps.Objects.Len() == 0 {
		trees = nil
	}
	for _, c := range m.steps.Changes {
		c.Path = value.Locate(trees, c.Path)
		all.add(c)
	}
	for _, c := range m.inner {
		c.Path = value.Locate(trees, c.Path)
		all.add(*c)
	}
	for _, c := range m.changes {
		if c.Path == "" && c.Kind != Renamed {
			all.add(change.Change{Kind: change.Kind(c.Kind), Path: paths.Of(c.Name), Old: value.Value(c.Old), New: value.Value(c.New), Reason: c.Reason})
		}
	}
	return all
}

func (all causes) add(c change.Change) {
	if c.Kind == change.Skipped || c.Kind == change.Computed && diff.Same(c.Old, c.New) {
		return
	}
	note := func(to map[string][]string, path paths.Path, reason string) {
		if key := path.String(); len(to[key]) < 8 {
			to[key] = addNew(to[key], reason)
		}
	}
	note(all.at, c.Path, c.Reason)
	for n := range c.Path {
		note(all.inside, c.Path[:n], c.Reason)
		if c.Kind == change.Renamed {
			// From is a name or a path, as the step has it, inside one of the records around the target.
			reason := strings.Replace(c.Reason, "was "+c.From, "is now "+describe(c.Pattern), 1)
			from, _ := paths.ParsePath(c.From)
			note(all.at, c.Path[:n].Field(c.From), reason)
			note(all.at, c.Path[:n].With(from...), reason)
		}
	}
}

// of joins the reasons of the changes at a path, around it and inside it.
func (all causes) of(path paths.Path) string {
	reasons := slices.Clone(all.inside[path.String()])
	for n := range path {
		reasons = append(reasons, all.at[path[:n+1].String()]...)
	}
	slices.Sort(reasons)
	return strings.Join(slices.Compact(reasons), "; ")
}
