package decl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
)

// Spec is declarations written in Go. A carryover.Schema gives one.
type Spec struct {
	Game     string
	Formerly []string
	Version  int
	// Variables each need a Name and a Default, whose shape is theirs unless they
	// have a Definition.
	Variables []Variable
	Steps     []StepSpec
}

// StepSpec is a [Step] as it is written, with its formulas as text.
type StepSpec struct {
	// Version is the one that the step leads to.
	Version int
	// In picks the records that the step works on, such as "Party[].Items[]". If
	// it is empty the step works on the save itself.
	In string
	// Rename maps old names to new ones.
	Rename map[string]string
	// Move maps old paths to new ones, and makes the records that they need.
	Move map[string]string
	// Set maps names to formulas.
	Set map[string]string
	// Func does in Go what Set does with formulas.
	Func *Func
	// Keep is a formula. The elements for which it is false are removed.
	Keep string
	// Drop removes values on purpose.
	Drop []string
	// Amended says why the step differs from the one that was released.
	Amended string
}

// IsPlain reports whether s has no In, Move or Func. A version has one such step at most.
func (s StepSpec) IsPlain() bool { return s.In == "" && len(s.Move) == 0 && s.Func == nil }

// Spec returns the step as it is written. Its maps are not nil.
func (s Step) Spec() StepSpec {
	spec := StepSpec{Version: s.Version, In: s.In, Func: s.Func, Keep: s.Keep.String(), Drop: slices.Clone(s.Drop), Amended: s.Amended,
		Rename: map[string]string{}, Move: map[string]string{}, Set: map[string]string{}}
	for _, r := range s.Rename {
		spec.Rename[r.From] = r.To
	}
	for _, r := range s.Move {
		spec.Move[r.From] = r.To
	}
	for _, a := range s.Set {
		spec.Set[a.Name] = a.Formula.String()
	}
	return spec
}

// New checks declarations as [Parse] does, and gives the same kind of error.
func New(spec Spec) (*Set, error) {
	var b builder
	text := func(key, s string) jsonfile.Node { return jsonfile.Node{Kind: jsonfile.String, Key: key, Text: s} }
	root := jsonfile.Node{Kind: jsonfile.Object, Items: []jsonfile.Node{
		text("version", strconv.Itoa(spec.Version)), {Kind: jsonfile.Array, Key: "variables"},
		{Kind: jsonfile.Array, Key: "formerly"}, {Kind: jsonfile.Array, Key: "migrations"},
	}}
	for _, name := range spec.Formerly {
		root.Items[2].Items = append(root.Items[2].Items, text("", name))
	}
	for i, step := range spec.Steps {
		root.Items[3].Items, b.funcs = append(root.Items[3].Items, step.node(jsonfile.Position{Column: i + 1})), append(b.funcs, step.Func)
	}
	if spec.Game != "" {
		root.Items = append(root.Items, text("game", spec.Game))
	}
	vars := slices.Clone(spec.Variables)
	for i, v := range vars {
		if v.Definition == (Definition{}) {
			vars[i].Definition = Definition(v.Default.Shape())
		}
		b.CheckName(root.Pos, v.Name)
		if v.Default.IsZero() || vars[i].Definition.shape().Stored != shape.Ref(v.Default.Shape()).Shape() {
			b.Fail(root.Pos, "the variable %q needs a default of its own shape", v.Name)
		} else if err := shape.CheckMerge(v.Merge); err != nil {
			b.Fail(root.Pos, "%s: %v", v.Name, err)
		}
	}
	if len(b.Faults) > 0 {
		return b.result(nil)
	}
	return b.result(b.set(&root, vars))
}

// goPosition is where a fault is in a Spec. Steps count as columns of line 0.
func goPosition(p jsonfile.Position) Position {
	if p.Column == 0 {
		return Position{}
	}
	return Position{File: fmt.Sprintf("Steps[%d]", p.Column-1)}
}

// node is the step as JSON would have it, but for its Func.
func (s StepSpec) node(at jsonfile.Position) jsonfile.Node {
	text := func(key, s string) jsonfile.Node {
		return jsonfile.Node{Kind: jsonfile.String, Key: key, Text: s, Pos: at, KeyPos: at}
	}
	step := jsonfile.Node{Kind: jsonfile.Object, Pos: at, Items: []jsonfile.Node{text("version", strconv.Itoa(s.Version))}}
	step.Items[0].Kind = jsonfile.Number
	addText := func(key, s string) {
		if s != "" {
			step.Items = append(step.Items, text(key, s))
		}
	}
	addParts := func(key string, kind jsonfile.Kind, names []string, m map[string]string) {
		n := jsonfile.Node{Kind: kind, Key: key, Pos: at, KeyPos: at}
		for _, name := range names {
			if kind == jsonfile.Array {
				n.Items = append(n.Items, text("", name))
			} else {
				n.Items = append(n.Items, text(name, m[name]))
			}
		}
		if len(names) > 0 {
			step.Items = append(step.Items, n)
		}
	}
	addText("in", s.In)
	addParts("rename", jsonfile.Object, slices.Sorted(maps.Keys(s.Rename)), s.Rename)
	addParts("move", jsonfile.Object, slices.Sorted(maps.Keys(s.Move)), s.Move)
	addParts("set", jsonfile.Object, slices.Sorted(maps.Keys(s.Set)), s.Set)
	addText("keep", s.Keep)
	addParts("drop", jsonfile.Array, s.Drop, nil)
	addText("amended", s.Amended)
	return step
}
