// Package steps is the one definition of what a migration step does. [Apply]
// runs steps on a save. [NewTrace] runs the same code on a save that stands for
// all those of a release, for the release check, and [Fate] does so for import.
package steps

import (
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Run is one save on its way through steps.
type Run struct {
	Changes  []change.Change
	Embedded convert.Embeddings
	// Likes has the shapes that each like(…) stands for, by its step and its inner path.
	Likes map[Read][]*shape.Shape
	// FormerShape is nil, or [FormerShape] if an Unknown may keep what [Run.Close] gives.
	FormerShape func(*Node) *shape.Shape
	graph

	root    *Node
	names   map[string]bool // of root's kids
	runner  *formula.Runner
	itemize bool
	// These are set if values have come out of an Unknown, which no shape of the save shows.
	// heirs has the shape of the save that each of theirs stands for, and withKeptShapes
	// adds to a like's shapes the others of those types.
	heirs          map[*shape.Shape]*shape.Shape
	withKeptShapes func([]*shape.Shape) []*shape.Shape
	// onSamples means that the save is made of samples, and so stands for many.
	onSamples bool
	round     int // of those samples
	pruning   pruning
	notes     notes // nil except in a [Trace]

	// The step that is running.
	step     *decl.Step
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

// Of returns the declared steps, which the caller must not change.
//
//go:noinline
func Of(decls *decl.Set) []decl.Step { return hook.Steps(decls).([]decl.Step) }

// Apply runs the steps above the snapshot's version. With itemize, each element
// gets changes of its own. It reads only the variables that the steps name, unless
// it is given [Restore], which it then calls first. Without that it may return [ErrHasUnknown].
func Apply(snap *snapshot.Snapshot, steps []decl.Step, itemize bool, restore func(*Run) error) (*Run, error) {
	names, all := Names(steps, snap.Version())
	for v := range snap.Variables() {
		if AlwaysRestores && restore == nil && v.Value.Type() == coerce.Other && value.Value(v.Value).Shape().HoldsUnknown() {
			return nil, ErrHasUnknown
		}
		// A step on one variable can change an object that another has too.
		if all || restore != nil || value.Value(v.Value).Objects() != nil {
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
	if restore != nil {
		if err := restore(r); err != nil {
			return nil, err
		}
	}
	if err := r.resolveLikes(steps, snap.Version()); err != nil {
		return nil, err
	}
	return r, r.all(steps, snap.Version())
}

func newRun(names map[string]bool) *Run {
	r := &Run{root: &Node{Form: Record, Dirty: true}, names: names, rows: map[rowKey]int{}, loaded: map[*Node]formula.Datum{}, Likes: map[Read][]*shape.Shape{}, twins: map[int]map[*Node]bool{}}
	r.Objects = new(value.Objects)
	r.Embedded.Objects = r.Objects
	r.makeKids(r.root, len(names))
	for i, name := range sorts.Keys(names) {
		r.root.Kids[i].Name = name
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
	for i := range steps {
		step := &steps[i]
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
		addNames(names, step.Drop...)
		addNames(names, Targets(step)...)
		for j := range step.Rename {
			r := &step.Rename[j]
			addNames(names, r.From, r.To)
		}
		for j := range step.Move {
			m := &step.Move[j]
			addNames(names, m.From, pathOf(m.From, true)[0].Name, pathOf(m.To, true)[0].Name)
		}
	}
	delete(names, "")
	return names, all
}

//go:noinline
func addNames(set map[string]bool, names ...string) {
	for _, name := range names {
		set[name] = true
	}
}

func (r *Run) all(steps []decl.Step, above int) error {
	for i := range steps {
		step := &steps[i]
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
			return errs.Errorf("%s is %w", r.label, formula.ErrTooMuchWork)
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
		records = make([]*scope, 0, len(scopes))
		for _, s := range scopes {
			if r.open(s.node) && s.node.Form.hasNames() && !r.isDone(s) {
				addScope(&records, s)
			}
		}
		r.runner.Spend(len(records) * (len(step.Rename) + len(step.Move) + len(step.Drop)))
	}
	if r.runner.Exhausted() {
		return nil
	}
	if r.notes != nil {
		r.notes.picked(scopes)
	}
	renamed := slices.Clip(records)
	for _, s := range r.keyed {
		if !r.isDone(s) {
			addScope(&renamed, s)
		}
	}
	r.move(renamed, movesOf(r.step.Rename, false), "renames")
	r.move(records, movesOf(r.step.Move, true), "moves")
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
			reason := " drops it"
			if m.wanted != "" {
				reason += ", but " + m.wanted
			} else if m.failure != "" {
				reason += "; " + m.failure
			}
			r.explain(c, n, reason)
		}
		r.use(n)
		if r.notes != nil {
			r.notes.dropped(n)
		}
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
	inner := paths.Path{{Name: name}}
	if name == "" {
		inner = nil
	}
	return r.reportAt(s, kind, inner, name, lossy)
}

// explain fills in a change. Its reason is the step's label and then what the step did.
func (r *Run) explain(c *change.Change, old *Node, did string) {
	c.Old, c.Reason = r.Shown(old), r.label+did
	if c.Kind == change.Skipped || c.Kind == change.Renamed {
		c.New = c.Old
	}
}

// reportAt is report for a path inside s, which id tells from others.
func (r *Run) reportAt(s *scope, kind change.Kind, inner paths.Path, id string, lossy bool) *change.Change {
	if r.onSamples {
		return nil
	}
	key := rowKey{s.pattern, lossy, kind, s.variable(), id}
	found := key == r.lastKey // as it mostly is, which spares hashing it
	if !found {
		var row int
		if row, found = r.rows[key]; found {
			r.lastKey, r.lastRow = key, row
		}
	}
	if found {
		r.Changes[r.lastRow].Count++
		return nil
	}
	path := joinPaths(s.path(), inner)
	pattern := path
	if s.parent != nil {
		pattern = joinPaths(r.patterns[s.pattern], inner)
		if pattern[0].Kind == paths.Deep {
			pattern = joinPaths(path[:1], pattern)
		}
		if !r.itemize {
			r.rows[key] = len(r.Changes)
		}
	}
	r.Changes = append(r.Changes, change.Change{Kind: kind, Path: path, Pattern: pattern, Count: 1, Lossy: lossy})
	return &r.Changes[len(r.Changes)-1]
}

//go:noinline
func joinPaths(outer, inner []paths.Segment) []paths.Segment {
	return paths.Pattern(outer).With(inner...)
}
