package steps

import (
	"cmp"
	"errors"
	"slices"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Trace is what steps do to a save that stands for all those of one release: it
// has every variable, one element in each list or map, and every variant of each
// union. Steps are counted by their index. The methods that a [Run] calls do
// nothing on a nil Trace.
type Trace struct {
	*Run
	// Reads has what each step found, with its shape, or nil if that is unknown.
	Reads map[Read]*shape.Shape
	// Matched says whether each pattern of an "in" picked anything.
	Matched map[Read]bool
	// Dropped has the names that each step found to drop.
	Dropped map[Read]bool
	// Fields has the names in the scopes of each step with an "in".
	Fields map[int][]string
	// Records counts the scopes of each such step that have names at all.
	Records map[int]int
	// Ran has each formula that found its inputs, with what their shapes alone
	// make wrong, or "". Missing has the name for which one was skipped.
	Ran, Missing map[Target]string
	Replaced     []Replacement
	// Rounds is how many it takes to meet every sample of what the steps read.
	Rounds int
	// Err is for steps that are too much work to follow.
	Err error

	routes   map[int][][]link // to what each step picked
	round    int
	literals []value.Value
	scalars  map[*shape.Shape][]value.Value
}

// Read is a name that a step wants, to rename or move it, or else for its formulas.
type Read struct {
	Step   int
	Rename bool
	Name   string
}

// Target is a formula, by its step and the name that it sets: "" for a
// function, and KeepTarget for "keep".
type Target struct {
	Step int
	Name string
}

// KeepTarget is no name that a formula can set.
const KeepTarget = " keep"

// Replacement is a rename or a move onto something that holds a value.
type Replacement struct {
	Step int
	In   paths.Pattern
	decl.Rename
}

// Traced is what a trace knows of a node.
type Traced struct {
	// Origin is its path in the release, unless a step made it.
	Origin paths.Pattern
	// Formula is the last one that set it, if Set is true.
	Formula Target
	Set     bool
	// Named is one more than the step that gave it its name, at Position.
	Named    int
	Position decl.Position
	// Each stands for all the elements that no step singles out, and Repeats for
	// the deeper levels of a recursive shape, which are as those above it.
	Each, Repeats bool
	// Excluded has the members or variants that a "keep" removes.
	Excluded []string
	// RenamedTo has the names that a like has given to its enum's members or its ids.
	RenamedTo []string
	// Key is the key of a map's entry, if it is no scalar and a like has looked into it.
	Key *Node
	// Used is true if a step has read, replaced or dropped it.
	Used bool
}

// Variable returns the released variable that the node is the whole of, or "".
func (t Traced) Variable() string {
	if len(t.Origin) != 1 {
		return ""
	}
	return t.Origin[0].Name
}

// Traced returns what the trace knows of n.
func (n *Node) Traced() Traced { return n.read().Traced }

// FirstLook is round 0 with filters that keep everything, so that no list is empty.
const FirstLook = -1

// NewTrace runs the steps above a version on the variables that shapeOf knows,
// with the samples of one round, from 0, or of FirstLook. variables is called if steps could touch any.
func NewTrace(steps []decl.Step, version, round int, shapeOf func(name string) *shape.Shape, variables func() []decl.Variable) *Trace {
	names, all := Names(steps, version)
	if all {
		for _, v := range variables() {
			names[v.Name] = true
		}
	}
	t := &Trace{Run: newRun(names), round: max(round, 0), Reads: map[Read]*shape.Shape{}, Matched: map[Read]bool{}, Dropped: map[Read]bool{}, Fields: map[int][]string{}, Records: map[int]int{},
		Ran: map[Target]string{}, Missing: map[Target]string{}, routes: map[int][][]link{}, scalars: map[*shape.Shape][]value.Value{}}
	t.trace, t.runner = t, formula.NewRunner(0)
	t.runner.KeepAll = round == FirstLook
	for _, step := range steps {
		for _, a := range step.Set {
			if step.Version > version && len(t.literals) < maxRounds {
				t.literals = append(t.literals, Parsed(a.Formula).Literals()...)
			}
		}
	}
	for i, n := range t.root.Kids {
		if s := shapeOf(n.Name); s != nil {
			t.root.Kids[i] = t.node(n.Name, s, paths.Pattern{}.Field(n.Name))
		}
	}
	t.Err = t.all(steps, version)
	return t
}

func (t *Trace) node(name string, s *shape.Shape, origin paths.Pattern) *Node {
	n := &Node{Name: name, Value: t.sample(s, origin.String()), marks: &marks{Traced: Traced{Origin: origin}}}
	t.runner.Spend(10*nodeWork + n.Value.Size()/8)
	return n
}

// open gives n its parts by its shape, not by its sample. An any can be anything,
// so it is taken as an object of anys.
func (t *Trace) open(n *Node) bool {
	s, origin := n.Value.Shape().Content(), n.read().Origin
	if origin == nil {
		origin = origin.Field("?")
	}
	n.mark().Used = true
	switch n.Form = formOf(s); {
	case n.Form == Record, n.Form == Variant:
		for _, m := range s.Members {
			n.Kids = append(n.Kids, t.node(m.Name, m.Shape, origin.Field(m.Name)))
		}
	case n.Form != Closed:
		n.Kids = []*Node{t.node("", s.Elem, origin.Each())}
		n.Kids[0].marks.Each = true
	case s.Kind == shape.Any, s.Via == shape.JSON:
		n.Form, n.Kids = Object, []*Node{t.node("", shape.Any.Shape(), origin.Each())}
		n.Kids[0].marks.Each = true
	}
	return n.Form != Closed
}

// find singles an element out from the one that stands for all.
func (t *Trace) find(n *Node, name string) (*Node, int) {
	i, found := n.search(name)
	if found {
		return n.Kids[i], i
	}
	s := n.Value.Shape().Content()
	if len(n.Kids) == 0 || !n.Kids[0].read().Each || s != nil && s.Kind == shape.Map && s.Key.Kind == shape.Enum && s.Key.Find(name) < 0 {
		return nil, -1
	}
	kid := clone(n.Kids[0])
	kid.Name, kid.marks.Each = name, false
	if n.put(kid); s != nil && s.Kind == shape.Array && len(n.Kids) > s.Len {
		n.Kids[0].remove() // every element has been singled out
	}
	return kid, i
}

func clone(n *Node) *Node {
	c := *n
	c.marks, c.Kids = new(*n.read()), slices.Clone(n.Kids)
	for i, kid := range c.Kids {
		c.Kids[i] = clone(kid)
	}
	return &c
}

// PathTo extends the path of n to one of its kids, in a trace.
func (n *Node) PathTo(path paths.Pattern, kid *Node) paths.Pattern {
	if kid.read().Each || kid.Name == "" && !n.Form.hasNames() {
		return path.Each()
	}
	return path.Field(kid.Name)
}

// repeats ends a walk of any depth at the third level of a recursive shape.
func (t *Trace) repeats(s *scope) bool {
	levels := 0
	for outer := s.parent; outer != nil; outer = outer.parent {
		if held := s.node.Value.Shape(); held != nil && outer.node.Value.Shape() == held {
			levels++
		}
	}
	if levels >= 2 && s.node.Form == Closed {
		s.node.mark().Repeats = true
	}
	return s.node.read().Repeats
}

func (t *Trace) matched(r *Run, pattern paths.Pattern, matched bool) {
	t.Matched[Read{Step: r.index, Name: pattern.String()}] = matched
}

func (t *Trace) use(n *Node) {
	if t != nil && n.Exists() {
		n.mark().Used = true
	}
}

func (t *Trace) dropped(r *Run, n *Node) {
	if t != nil {
		t.use(n)
		t.Dropped[Read{Step: r.index, Name: n.Name}] = true
	}
}

func (t *Trace) read(_ *Run, read Read, n *Node) {
	if t == nil || !n.Exists() {
		return
	}
	s := n.Value.Shape()
	if n.Failure() != "" || n.Dirty || n.Computed && s.Elem != nil && n.Value.Len() == 0 {
		s = nil
	}
	if _, seen := t.Reads[read]; !seen {
		t.Reads[read] = s
	}
}

func (t *Trace) readInputs(r *Run, scopes []*scope) {
	if t == nil || r.step.In == "" {
		return
	}
	for _, s := range scopes {
		if s.node.Form.hasNames() {
			t.Records[r.index]++
			if len(t.routes[r.index]) < maxRounds && s.parent != nil {
				t.routes[r.index] = append(t.routes[r.index], route(s))
			}
		}
		for _, kid := range s.node.Kids {
			if kid.Exists() && kid.Name != "" {
				t.Fields[r.index] = append(t.Fields[r.index], kid.Name)
			}
		}
	}
}

// readFormulas notes every input, not only those that the samples lead to.
func (t *Trace) readFormulas(r *Run, scopes []*scope) {
	if t == nil {
		return
	}
	for _, in := range Inputs(r.step) {
		for _, s := range scopes {
			n := s.input(in.Where, in.Name)
			t.use(n)
			t.read(r, Read{r.index, false, in.Name}, n)
		}
	}
}

func (t *Trace) ran(r *Run, name string, err error) {
	if t == nil {
		return
	}
	target := Target{r.index, name}
	missing, _ := errors.AsType[*formula.MissingError](err)
	fault, _ := errors.AsType[*formula.Error](err)
	switch {
	case missing != nil && !missing.InMap:
		t.Missing[target] = missing.Name
	case fault != nil && fault.Mismatch && !t.readsAny(r):
		t.fault(r, name, "would fail for the types that saves have: "+err.Error())
	default:
		t.fault(r, name, "")
	}
}

// readsAny reports whether the step reads an any, of which a sample shows nothing.
func (t *Trace) readsAny(r *Run) bool {
	return r.step.In != "" && len(t.Fields[r.index]) == 0 && r.step.Keep == nil || slices.ContainsFunc(Inputs(r.step), func(in formula.Input) bool {
		s := t.Reads[Read{r.index, false, in.Name}]
		return s != nil && (s.Kind == shape.Any || s.Elem != nil && s.Elem.Kind == shape.Any)
	})
}

func (t *Trace) fault(r *Run, name, fault string) {
	if t != nil {
		t.Ran[Target{r.index, name}] = cmp.Or(t.Ran[Target{r.index, name}], fault)
	}
}

// replaced leaves out a map's key, which a save need not have.
func (t *Trace) replaced(r *Run, s *scope, m *move, holder *Node) {
	if t != nil && holder.Form == Record {
		t.Replaced = append(t.Replaced, Replacement{r.index, paths.Pattern(s.path()), m.Rename})
	}
}

func (t *Trace) named(r *Run, n *Node, at decl.Position) {
	if t != nil {
		n.mark().Named, n.mark().Position = r.index+1, at
	}
}

// computed notes that target number i of the step gave n, in place of old.
func (t *Trace) computed(r *Run, n, old *Node, i int) {
	if t == nil {
		return
	}
	t.use(old)
	was, target, at := old.Traced(), Target{Step: r.index}, r.step.Position
	if r.step.Func == nil {
		target.Name, at = r.step.Set[i].Name, r.step.Set[i].Position
	}
	n.mark().Traced = Traced{Origin: was.Origin, Formula: target, Set: true, Named: was.Named, Position: was.Position, Used: true}
	if !old.Exists() {
		t.named(r, n, at)
	}
}

// kept tries a "keep" on each member of the enums and unions that it reads, to
// learn which it removes.
func (t *Trace) kept(r *Run, s *scope, err error) {
	t.ran(r, KeepTarget, err)
	read := []*Node{s.node}
	for _, in := range Parsed(r.step.Keep).Reads() {
		if in.Where == formula.Own {
			read = append(read, s.input(in.Where, in.Name))
		}
	}
	for _, n := range read {
		if !n.Exists() || n.Value.Kind() != shape.Enum && n.Value.Kind() != shape.Union {
			continue
		}
		sample, dirty, of := n.Value, n.Dirty, n.Value.Shape()
		for _, m := range of.Members {
			n.Value, n.Dirty = value.OfBits(of, uint64(m.Number)), false
			if of.Kind == shape.Union {
				n.Value = sample.WithParts([]value.Part{{Step: paths.Of(m.Name), Value: t.sample(m.Shape, m.Name)}})
			}
			if keep, err := r.keeps(s); !keep && err == nil {
				n.mark().Excluded = append(n.mark().Excluded, m.Name)
			}
		}
		n.Value, n.Dirty = sample, dirty
	}
}

// Fate is what the steps above a version do with a variable whose shape is not
// known: its name after them, unless they use it on the way. opened is true if
// they look inside it.
func Fate(steps []decl.Step, version int, name string) (final string, used, opened bool) {
	only := func(other string) *shape.Shape {
		if other == name {
			return shape.Any.Shape()
		}
		return nil
	}
	t := NewTrace(steps, version, FirstLook, only, func() []decl.Variable { return []decl.Variable{{Name: name}} })
	for _, n := range t.Variables() {
		if traced := n.Traced(); traced.Variable() == name {
			return n.Name, traced.Used, n.Form != Closed
		}
	}
	return name, true, false
}
