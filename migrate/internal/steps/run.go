// Package steps is the one definition of what a migration step does. [Apply]
// runs steps on a save. [NewTrace] runs the same code on a save that stands for
// all those of a release, for the release check and for import.
package steps

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Run is one save on its way through steps.
type Run struct {
	Changes  []change.Change
	Embedded convert.Embeddings
	// Likes has the shapes that each like(…) stands for, by its step and its inner path.
	Likes map[Read][]*shape.Shape
	graph

	root    *Node
	runner  *formula.Runner
	itemize bool
	trace   *Trace

	// The step that is running.
	step     decl.Step
	index    int
	label    string
	patterns []paths.Pattern
	keyed    []*scope       // the maps whose keys a like has picked
	rows     map[rowKey]int // into Changes
	lastKey  rowKey
	lastRow  int
	loaded   map[*Node]formula.Datum
	done     map[*Node]bool // the records that it or a twin has worked on, or nil if none can come twice

	picks int32                  // how many sets of scopes have been picked
	twins map[int]map[*Node]bool // done, by the index of each step that has a twin

	nodes  slab[Node]
	kids   slab[*Node]
	scopes slab[scope]
	buffer []byte
}

// Apply runs the steps above the snapshot's version. With itemize, each element
// gets changes of its own. It reads only the variables that the steps name.
func Apply(snap snapshot.Snapshot, steps []decl.Step, itemize bool) (*Run, error) {
	names, all := Names(steps, snap.Version())
	for v := range snap.Variables() {
		// A step on one variable can change an object that another has too.
		if all || value.Value(v.Value).Objects() != nil {
			names[v.Name] = true
		}
	}
	r, size := newRun(names), 0
	for _, n := range r.root.Kids {
		v, _ := snap.Get(n.Name)
		n.Value = r.Objects.Adopt(value.Value(v))
		if snap.Undeclared(n.Name) {
			n.mark().undeclared = true
		}
		size += n.Value.Size()
	}
	r.runner, r.itemize = formula.NewRunner(size+r.Objects.Size()), itemize
	if err := r.resolveLikes(snap, steps); err != nil {
		return nil, err
	}
	return r, r.all(steps, snap.Version())
}

func newRun(names map[string]bool) *Run {
	r := &Run{root: &Node{Form: Record, Dirty: true}, rows: map[rowKey]int{}, loaded: map[*Node]formula.Datum{}, Likes: map[Read][]*shape.Shape{}, twins: map[int]map[*Node]bool{}}
	r.Objects = new(value.Objects)
	r.Embedded.Objects = r.Objects
	nodes := make([]Node, len(names))
	for i, name := range slices.Sorted(maps.Keys(names)) {
		nodes[i].Name, r.root.Kids = name, append(r.root.Kids, &nodes[i])
	}
	return r
}

// Variables returns, in name order, each variable that the steps name. One that
// does not exist is not in the save any more.
func (r *Run) Variables() []*Node { return r.root.Kids }

// Names returns the variables that the steps above a version could touch. all is
// true if that is every variable.
func Names(steps []decl.Step, above int) (names map[string]bool, all bool) {
	names = map[string]bool{}
	for _, step := range steps {
		if step.Version <= above {
			continue
		}
		patterns, _ := paths.ParsePatterns(step.In)
		for _, pattern := range patterns {
			if all = all || pattern[0].Kind != paths.One; !all {
				names[pattern[0].Name] = true
			}
		}
		for _, in := range Inputs(step) {
			if step.In == "" || in.Where != formula.Own {
				names[in.Name] = true
			}
		}
		if step.In != "" {
			continue
		}
		for _, name := range slices.Concat(step.Drop, Targets(step)) {
			names[name] = true
		}
		for _, r := range step.Rename {
			names[r.From], names[r.To] = true, true
		}
		for _, m := range parseMoves(step.Move) {
			names[m.From], names[m.from[0].Name], names[m.to[0].Name] = true, true, true
		}
	}
	delete(names, "")
	return names, all
}

func (r *Run) all(steps []decl.Step, above int) error {
	for i, step := range steps {
		if step.Version <= above {
			continue
		}
		r.step, r.index, r.label = step, i, "step "+strconv.Itoa(step.Version)
		r.done = r.doneByTwins(steps, i)
		if err := r.one(); err != nil {
			return err
		}
		r.settleObjects()
		if r.runner.Exhausted() {
			return fmt.Errorf("%s is %w", r.label, formula.ErrTooMuchWork)
		}
	}
	return nil
}

// one runs each part of a step on all of its scopes before the next part, so
// that the order of the scopes means nothing.
func (r *Run) one() error {
	clear(r.rows)
	r.lastKey = rowKey{}
	scopes := r.pick()
	r.renameValues(scopes)
	records := scopes
	if step := r.step; len(step.Rename)+len(step.Move)+len(step.Set)+len(step.Drop) > 0 || step.Func != nil && !IsFilter(step.Func) {
		records = slices.DeleteFunc(slices.Clone(scopes), func(s *scope) bool { return !r.open(s.node) || !s.node.Form.hasNames() || r.isDone(s) })
		r.runner.Spend(len(records) * (len(step.Rename) + len(step.Move) + len(step.Drop)))
	}
	if r.runner.Exhausted() {
		return nil
	}
	r.trace.readInputs(r, scopes)
	r.move(append(slices.Clip(records), slices.DeleteFunc(r.keyed, r.isDone)...), renamesAsMoves(r.step.Rename), "renames")
	r.move(records, parseMoves(r.step.Move), "moves")
	if err := r.compute(records); err != nil {
		return err
	}
	if err := r.keep(scopes); err != nil {
		return err
	}
	for _, s := range records {
		r.drop(s)
	}
	return nil
}

func (r *Run) drop(s *scope) {
	for _, name := range r.step.Drop {
		n := r.field(s.node, name)
		if !n.Exists() {
			continue
		}
		m := n.read()
		if c := r.report(s, change.Dropped, name, m.wanted != ""); c != nil {
			if c.Old, c.Reason = r.Shown(n), r.label+" drops it"; m.wanted != "" {
				c.Reason += ", but " + m.wanted
			} else if m.failure != "" {
				c.Reason += "; " + m.failure
			}
		}
		r.trace.dropped(r, n)
		r.take(s.node, n)
		s.touch()
	}
}

type rowKey struct {
	pattern        uint16
	lossy          bool
	kind           change.Kind
	variable, name string
}

// report counts a change to the field of s with that name, or to s itself if
// name is "". It returns the change if it is the first of its kind, for the
// caller to fill in at once.
func (r *Run) report(s *scope, kind change.Kind, name string, lossy bool) *change.Change {
	if name == "" {
		return r.reportAt(s, kind, nil, "", lossy)
	}
	return r.reportAt(s, kind, paths.Path{{Name: name}}, name, lossy)
}

// reportAt is report for a path inside s, which id tells from others.
func (r *Run) reportAt(s *scope, kind change.Kind, inner paths.Path, id string, lossy bool) *change.Change {
	if r.trace != nil {
		return nil
	}
	key := rowKey{s.pattern, lossy, kind, s.variable(), id}
	if key == r.lastKey { // as it mostly is, which spares hashing it
		r.Changes[r.lastRow].Count++
		return nil
	}
	if i, ok := r.rows[key]; ok {
		r.lastKey, r.lastRow = key, i
		r.Changes[i].Count++
		return nil
	}
	c := change.Change{Kind: kind, Path: append(s.path(), inner...), Count: 1, Lossy: lossy}
	c.Pattern = paths.Pattern(c.Path)
	if s.parent != nil {
		c.Pattern = r.patterns[s.pattern].With(inner...)
		if c.Pattern[0].Kind == paths.Deep {
			c.Pattern = paths.Pattern(c.Path[:1]).With(c.Pattern...)
		}
	}
	if !r.itemize && s.parent != nil {
		r.rows[key] = len(r.Changes)
	}
	r.Changes = append(r.Changes, c)
	return &r.Changes[len(r.Changes)-1]
}
