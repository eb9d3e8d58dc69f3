package parts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Carried is a tree as an update leaves it.
type Carried struct {
	Tree *Tree
	// Conversion is nil if the update does not reach its parts.
	Conversion *Conversion
}

// Migration is what becomes of a save's trees in an update.
type Migration struct {
	// Snapshot is the save to reconcile. It holds the parts of each tree that could not
	// stay one.
	Snapshot snapshot.Snapshot
	// Trees has the others, by the names that they have after the update.
	Trees map[string]Carried
	// changes are those inside the trees.
	changes []migrate.Change
}

// Migrate decides how each tree comes through an update to decls. A tree that the
// update does not reach is not read. One whose parts it changes one by one is read in
// a stream, for the report. Any other is joined into one map, as is a tree for which
// staysApart, given its new name, is false.
func Migrate(snap snapshot.Snapshot, trees map[string]*Tree, decls *decl.Set, staysApart func(name string) bool) (Migration, error) {
	m := Migration{Snapshot: snap, Trees: map[string]Carried{}}
	if len(trees) == 0 || IsRefused(snap, decls) {
		return m, nil
	}
	var streamed []*Conversion
	for _, name := range sorts.Keys(trees) {
		names, reach := reachOf(name, snap, decls)
		renamed := names[len(names)-1]
		switch {
		case reach == whole || !staysApart(renamed):
			if err := m.join(name, trees[name]); err != nil {
				return Migration{}, err
			}
		case reach == eachPart:
			streamed = append(streamed, &Conversion{decls: decls, names: names, gone: map[string]bool{}})
		default:
			m.Trees[renamed] = Carried{Tree: trees[name]}
		}
	}
	// A step on one tree's parts may read a map that was joined, so these come last.
	for _, c := range streamed {
		tree := trees[c.names[0]]
		c.save = m.Snapshot
		changes, err := c.survey(tree)
		if errors.Is(err, errNotOneByOne) {
			err = m.join(c.names[0], tree)
		} else if err == nil {
			m.changes = append(m.changes, changes...)
			m.Trees[c.names[len(c.names)-1]] = Carried{tree, c}
		}
		if err != nil {
			return Migration{}, err
		}
	}
	return m, nil
}

// IsRefused reports whether Reconcile will refuse a save, so that its parts need not be read.
func IsRefused(snap snapshot.Snapshot, decls *decl.Set) bool {
	return snap.Version() > decls.Version() || !decls.Accepts(snap.Game())
}

func (m *Migration) join(name string, tree *Tree) (err error) {
	m.Snapshot, err = Join(m.Snapshot, map[string]*Tree{name: tree})
	tree.Release()
	return err
}

// Complete returns the report of reconciling m.Snapshot, with the changes in the trees.
func (m *Migration) Complete(report migrate.Report) migrate.Report {
	if len(m.changes) == 0 {
		return report
	}
	changes := append(slices.Clip(report.Changes), m.changes...)
	return migrate.Report{FromVersion: report.FromVersion, ToVersion: report.ToVersion, Changes: changes}
}

// reach is how much of a tree an update needs.
type reach int

const (
	nothing reach = iota
	eachPart
	whole
)

// reachOf returns the names that a variable has in the course of an update, and what
// the update needs of it. It goes by the text of the steps and errs towards more, which
// costs time and never a value.
func reachOf(name string, snap snapshot.Snapshot, decls *decl.Set) (names []string, r reach) {
	names = []string{name}
	for _, step := range decls.Steps() {
		if step.Version <= snap.Version() {
			continue
		}
		spec := step.Spec()
		if to, isRenamed := spec.Rename[name]; isRenamed && spec.In == "" {
			delete(spec.Rename, name)
			r = max(r, stepReach(spec, name))
			name = to
			names = append(names, to)
		}
		r = max(r, stepReach(spec, name))
	}
	declared, isDeclared := decls.Lookup(name)
	stored, _ := snap.Get(names[0])
	if !isDeclared {
		return names, whole
	}
	was, is := value.Value(stored).Shape(), shape.Ref(declared.Definition).Shape()
	// A table's ids are not part of its shape, and a new version may have removed some.
	if was != is.Stored || snap.Version() < decls.Version() && holdsTable(is) {
		r = max(r, eachPart)
	}
	return names, r
}

func stepReach(step decl.StepSpec, name string) reach {
	texts := slices.Concat([]string{step.Keep}, step.Drop)
	for _, m := range []map[string]string{step.Rename, step.Move, step.Set} {
		texts = slices.AppendSeq(slices.AppendSeq(texts, maps.Keys(m)), maps.Values(m))
	}
	if f := step.Func; f != nil {
		texts = slices.AppendSeq(texts, maps.Values(f.From))
		for _, record := range []decl.Definition{f.Takes, f.Gives} {
			if s := shape.Ref(record).Shape(); s != nil {
				for _, field := range s.Members {
					texts = append(texts, field.Name)
				}
			}
		}
	}
	switch {
	case slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, name) }):
		return whole
	case strings.HasPrefix(step.In, name+"[]"), strings.ContainsAny(step.In, "(*"), strings.Contains(step.In, ".."):
		return eachPart
	case strings.Contains(step.In, name):
		return whole
	}
	return nothing
}

func holdsTable(s *shape.Shape) bool {
	for inner := range s.All() {
		if inner.Table != "" {
			return true
		}
	}
	return false
}

// Conversion brings the parts of one tree up to date, a few at a time. It reconciles
// the whole save with only those parts in the map, so that steps on them can read the
// rest of the save as they would if the map were whole.
type Conversion struct {
	save  snapshot.Snapshot
	decls *decl.Set
	names []string // the variable's, from the stored one to the declared one
	// gone has the keys of the parts that the update removes.
	gone map[string]bool
}

// errNotOneByOne means that an update changes a map's keys, or the map as a whole.
var errNotOneByOne = errors.New("the update does not treat the parts one by one")

// Removes reports whether the update removes the part with this key. A nil Conversion
// changes nothing.
func (c *Conversion) Removes(key string) bool { return c != nil && c.gone[key] }

// Removed returns how many parts the update removes.
func (c *Conversion) Removed() int {
	if c == nil {
		return 0
	}
	return len(c.gone)
}

// Apply returns the parts brought up to date, without those that the update removes.
func (c *Conversion) Apply(parts []Part) ([]Part, error) {
	if c == nil {
		return parts, nil
	}
	entries, _, err := c.reconcile(parts)
	if err != nil {
		return nil, err
	}
	converted := make([]Part, len(entries))
	for i, e := range entries {
		content, err := Encode(e.Value)
		if err != nil {
			return nil, err
		}
		// The key goes into the index, and must not keep the whole batch in memory.
		converted[i] = Part{strings.Clone(e.Key.Packed()), content}
	}
	return converted, nil
}

// reconcile returns the entries that the parts become, and the changes inside them.
func (c *Conversion) reconcile(parts []Part) ([]value.Part, []migrate.Change, error) {
	m, err := newMapBuilder(c.save, c.names[0])
	if err == nil {
		err = m.add(parts)
	}
	if err != nil {
		return nil, nil, err
	}
	after, report, err := migrate.Reconcile(c.save.With(c.names[0], m.result()), c.decls)
	if err != nil {
		return nil, nil, err
	}
	var changes []migrate.Change
	for _, change := range report.Changes {
		switch {
		case !slices.Contains(c.names, change.Name):
		case change.Path != "":
			changes = append(changes, change)
		case change.Lossy:
			return nil, nil, errNotOneByOne
		}
	}
	held, _ := after.Get(c.names[len(c.names)-1])
	result := value.Value(held)
	if result.Kind() != shape.Map || result.Shape().Key != m.empty.Shape().Key {
		return nil, nil, errNotOneByOne
	}
	return result.Parts(), changes, nil
}

// survey converts every part and keeps none, to learn what the update changes and removes.
func (c *Conversion) survey(tree *Tree) ([]migrate.Change, error) {
	var all tally
	if _, _, err := c.reconcile(nil); err != nil {
		return nil, err
	}
	err := tree.AllParts(func(parts []Part) error {
		entries, changes, err := c.reconcile(parts)
		if err != nil {
			return err
		}
		for _, p := range parts {
			c.gone[strings.Clone(p.Key)] = true
		}
		for _, e := range entries {
			if !c.gone[e.Key.Packed()] || c.renamesKeys(changes) {
				return errNotOneByOne
			}
			delete(c.gone, e.Key.Packed())
		}
		all.add(changes)
		return nil
	})
	if err != nil && !errors.Is(err, errNotOneByOne) {
		err = fmt.Errorf("the parts of %s: %w", c.names[0], err)
	}
	return all.changes, err
}

// renamesKeys reports whether a change is to a key of the map itself, which may then
// be that of a part in another batch.
func (c *Conversion) renamesKeys(changes []migrate.Change) bool {
	return slices.ContainsFunc(changes, func(change migrate.Change) bool {
		return change.Kind == migrate.Renamed && strings.TrimPrefix(change.Pattern(), change.Name) == "[]"
	})
}

// tally joins the changes of many batches, as one report joins those of many elements.
type tally struct {
	changes []migrate.Change
	places  map[likeness]int
}

type likeness struct {
	kind          migrate.Kind
	pattern, from string
	lossy         bool
}

func (t *tally) add(changes []migrate.Change) {
	if t.places == nil {
		t.places = map[likeness]int{}
	}
	for _, c := range changes {
		like := likeness{c.Kind, c.Pattern(), c.From, c.Lossy}
		i, seen := t.places[like]
		if !seen {
			t.places[like] = len(t.changes)
			t.changes = append(t.changes, c)
			continue
		}
		first := &t.changes[i]
		first.Count = max(first.Count, 1) + max(c.Count, 1)
		first.Example = cmp.Or(first.Example, first.Path)
		first.Path = coerce.Path(like.pattern)
	}
}
