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

// Trace is what steps do to samples that stand for all the saves of one release.
// Steps are counted by their index.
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
	literals []value.Value
	scalars  map[*shape.Shape][]value.Value
}

// notes is what a [Run] tells and asks a [Trace]. It is an interface so that a game, which
// makes no trace, links none of that code.
type notes interface {
	chooseScalar(s *shape.Shape, salt string) value.Value
	chooseVariant(n int, salt string) int

	matched(pattern paths.Pattern, matched bool)
	picked(scopes []*scope)
	renameValue(n *Node, of *shape.Shape)
	read(name string, toRename bool, n *Node)
	replaced(s *scope, m *move, holder *Node)
	named(n *Node, at *decl.Position)
	ran(target string, err error)
	readPart(name string)
	computed(n, old *Node, i int)
	kept(s *scope, err error)
	dropped(n *Node)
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
func (t *Traced) Variable() string {
	if len(t.Origin) != 1 {
		return ""
	}
	return t.Origin[0].Name
}

// Traced returns what the trace knows of n. The caller must not change it.
func (n *Node) Traced() *Traced { return &n.read().Traced }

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
	t := &Trace{Run: newRun(names), Reads: map[Read]*shape.Shape{}, Matched: map[Read]bool{}, Dropped: map[Read]bool{}, Fields: map[int][]string{}, Records: map[int]int{},
		Ran: map[Target]string{}, Missing: map[Target]string{}, routes: map[int][][]link{}, scalars: map[*shape.Shape][]value.Value{}}
	t.notes, t.round = t, max(round, 0)
	for _, step := range steps {
		for _, a := range step.Set {
			if step.Version > version && len(t.literals) < maxRounds {
				t.literals = append(t.literals, Parsed(a.Formula).Literals()...)
			}
		}
	}
	t.Err = t.runOnSamples(steps, version, round == FirstLook, shapeOf)
	return t
}

// PathTo extends the path of n to one of its kids, in a trace.
func (n *Node) PathTo(path paths.Pattern, kid *Node) paths.Pattern {
	if kid.read().Each || kid.Name == "" && !n.Form.hasNames() {
		return path.Each()
	}
	return path.Field(kid.Name)
}

func (t *Trace) matched(pattern paths.Pattern, matched bool) {
	t.Matched[Read{Step: t.index, Name: pattern.String()}] = matched
}

func (t *Trace) dropped(n *Node) { t.Dropped[Read{Step: t.index, Name: n.Name}] = true }

func (t *Trace) read(name string, toRename bool, n *Node) {
	if !n.Exists() {
		return
	}
	s := n.Value.Shape()
	if n.Failure() != "" || n.Dirty || n.Computed && s.Elem != nil && n.Value.Len() == 0 {
		s = nil
	}
	read := Read{t.index, toRename, name}
	if _, seen := t.Reads[read]; !seen {
		t.Reads[read] = s
	}
}

func (t *Trace) picked(scopes []*scope) {
	if t.step.In == "" {
		return
	}
	for _, s := range scopes {
		if s.node.Form.hasNames() {
			t.Records[t.index]++
			if len(t.routes[t.index]) < maxRounds && s.parent != nil {
				t.routes[t.index] = append(t.routes[t.index], route(s))
			}
		}
		for _, kid := range s.node.Kids {
			if kid.Exists() && kid.Name != "" {
				t.Fields[t.index] = append(t.Fields[t.index], kid.Name)
			}
		}
	}
}

func (t *Trace) ran(name string, err error) {
	target := Target{t.index, name}
	missing, _ := errors.AsType[*formula.MissingError](err)
	fault, _ := errors.AsType[*formula.Error](err)
	switch {
	case missing != nil && !missing.InMap:
		t.Missing[target] = missing.Name
	case fault != nil && fault.Mismatch && !t.readsAny():
		t.fault(name, "would fail for the types that saves have: "+err.Error())
	default:
		t.fault(name, "")
	}
}

// readsAny reports whether the step reads an any, of which a sample shows nothing.
func (t *Trace) readsAny() bool {
	return t.step.In != "" && len(t.Fields[t.index]) == 0 && t.step.Keep == nil || slices.ContainsFunc(Inputs(t.step), func(in formula.Input) bool {
		s := t.Reads[Read{t.index, false, in.Name}]
		return s != nil && (s.Kind == shape.Any || s.Elem != nil && s.Elem.Kind == shape.Any)
	})
}

func (t *Trace) fault(name, fault string) {
	t.Ran[Target{t.index, name}] = cmp.Or(t.Ran[Target{t.index, name}], fault)
}

func (t *Trace) readPart(name string) {
	t.fault("", "replaces "+name+", of which it reads only a part")
}

// replaced leaves out a map's key, which a save need not have.
func (t *Trace) replaced(s *scope, m *move, holder *Node) {
	if holder.Form == Record {
		t.Replaced = append(t.Replaced, Replacement{t.index, paths.Pattern(s.path()), *m.Rename})
	}
}

func (t *Trace) named(n *Node, at *decl.Position) {
	n.mark().Named, n.mark().Position = t.index+1, *at
}

// computed notes that target number i of the step gave n, in place of old.
func (t *Trace) computed(n, old *Node, i int) {
	target, at := Target{Step: t.index}, t.step.Position
	if t.step.Func == nil {
		target.Name, at = t.step.Set[i].Name, t.step.Set[i].Position
	}
	n.mark().Formula = target
	if !old.Exists() {
		t.named(n, &at)
	}
}

// kept tries a "keep" on each member of the enums and unions that it reads, to
// learn which it removes.
func (t *Trace) kept(s *scope, err error) {
	if t.step.Keep == nil { // a function decides
		t.ran("", err)
		return
	}
	t.ran(KeepTarget, err)
	read := []*Node{s.node}
	for _, in := range Parsed(t.step.Keep).Reads() {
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
			if keep, err := t.keeps(s, nil); !keep && err == nil {
				n.mark().Excluded = append(n.mark().Excluded, m.Name)
			}
		}
		n.Value, n.Dirty = sample, dirty
	}
}

// renameValue notes the members that no value of n has any more, and the names that it may now have.
func (t *Trace) renameValue(n *Node, of *shape.Shape) {
	t.Records[t.index]++
	m := n.mark()
	before := slices.Clone(m.RenamedTo)
	for _, rename := range t.step.Rename {
		if of.Kind == shape.String || of.Find(rename.From) >= 0 || slices.Contains(before, rename.From) {
			t.read(rename.From, true, n)
			m.Excluded = append(m.Excluded, rename.From)
			m.RenamedTo = slices.DeleteFunc(m.RenamedTo, func(name string) bool { return name == rename.From })
		}
	}
	for _, rename := range t.step.Rename {
		if slices.Contains(m.Excluded, rename.From) {
			m.RenamedTo = append(m.RenamedTo, rename.To)
		}
	}
	for _, member := range of.Members {
		t.Fields[t.index] = append(t.Fields[t.index], member.Name)
	}
}
