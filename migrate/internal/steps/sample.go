package steps

import (
	"slices"
	"time"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Steps can run on a save that stands for all those with the same shapes: it has every
// variable, one element in each list or map, and every variant of each union. Its values
// are samples. A game needs such a run to resolve a like and to import. The release check
// adds harder samples and takes notes, in a [Trace].

// runOnSamples runs the steps above a version on the variables that shapeOf knows. keepAll
// makes filters keep everything, so that no list is empty.
func (r *Run) runOnSamples(steps []decl.Step, above int, keepAll bool, shapeOf func(name string) *shape.Shape) error {
	r.onSamples, r.runner = true, formula.NewRunner(0)
	r.runner.KeepAll = keepAll
	r.pruning.steps, r.pruning.first = steps, map[string]*Node{}
	for i, n := range r.root.Kids {
		if s := shapeOf(n.Name); s != nil {
			r.root.Kids[i] = r.sampleNode(n.Name, s, nil, paths.One)
		}
	}
	return r.all(steps, above)
}

// Fate is what the steps above a version do with a variable whose shape is not
// known: its name after them, unless they use it on the way. opened is true if
// they look inside it.
func Fate(steps []decl.Step, version int, name string) (final string, used, opened bool) {
	names, all := Names(steps, version)
	if all {
		names[name] = true
	}
	r := newRun(names)
	// Steps that are too much work are followed as far as the allowance goes.
	_ = r.runOnSamples(steps, version, true, func(other string) *shape.Shape {
		if other == name {
			return shape.Any.Shape()
		}
		return nil
	})
	for _, n := range r.Variables() {
		if m := n.read(); m.Variable() == name {
			return n.Name, m.Used, n.Form != Closed
		}
	}
	return name, true, false
}

// sampleNode returns a sample that lies one segment, of that kind, inside the path outer.
func (r *Run) sampleNode(name string, s *shape.Shape, outer paths.Pattern, kind paths.Kind) *Node {
	inward := paths.Segment{Kind: kind}
	if kind == paths.One {
		inward.Name = name
	}
	n := &Node{Name: name}
	m := n.mark()
	m.Origin, m.Each = joinPaths(outer, paths.Pattern{inward}), kind == paths.Each
	n.Value = r.sample(s, m.Origin.String())
	work := 10*nodeWork + n.Value.Size()/8
	r.runner.Spend(work)
	r.pruning.work += work
	return n
}

// openSample gives n its parts by its shape, not by its sample. An any can be anything,
// so it is taken as an object of anys.
func (r *Run) openSample(n *Node) bool {
	s, m := n.Value.Shape().Content(), n.mark()
	origin := m.Origin
	if origin == nil {
		origin = paths.Pattern{{Name: "?"}}
	}
	m.Used, n.Form = true, formOf(s)
	switch {
	case n.Form == Record, n.Form == Variant:
		for i := range s.Members {
			member := &s.Members[i]
			addNode(&n.Kids, r.sampleNode(member.Name, member.Shape, origin, paths.One))
		}
	case n.Form != Closed:
		addNode(&n.Kids, r.sampleNode("", s.Elem, origin, paths.Each))
	case s.Kind == shape.Any, s.Via == shape.JSON:
		n.Form = Object
		addNode(&n.Kids, r.sampleNode("", shape.Any.Shape(), origin, paths.Each))
	}
	return n.Form != Closed
}

// singleOut is [Run.find] for a sample. It copies the element that stands for all.
func (n *Node) singleOut(name string) (*Node, int) {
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
	c.marks, c.Kids = new(*n.read()), nil
	for _, kid := range n.Kids {
		addNode(&c.Kids, clone(kid))
	}
	return &c
}

// use marks a sample that a step reads, replaces or drops. n may be nil.
//
//go:noinline
func (r *Run) use(n *Node) {
	if r.onSamples && n.Exists() {
		n.mark().Used = true
	}
}

// useInputs marks every input of the step, not only those that the samples lead to.
func (r *Run) useInputs(scopes []*scope) {
	if !r.onSamples {
		return
	}
	for _, in := range Inputs(r.step) {
		for _, s := range scopes {
			n := s.input(in.Where, in.Name)
			r.use(n)
			if r.notes != nil {
				r.notes.read(in.Name, false, n)
			}
		}
	}
}

// traceResult marks n as what target number i of the step gave, in place of old.
func (r *Run) traceResult(n, old *Node, i int) {
	if !r.onSamples {
		return
	}
	r.use(old)
	was := old.read()
	n.mark().Traced = Traced{Origin: was.Origin, Set: true, Named: was.Named, Position: was.Position, Used: true}
	if r.notes != nil {
		r.notes.computed(n, old, i)
	}
}

// sampleSize is the size past which the rest of a sample is left empty.
const sampleSize = 1 << 14

// sample returns a value of shape s. salt lets the samples of two places differ.
//
//go:noinline
func (r *Run) sample(s *shape.Shape, salt string) value.Value {
	maker := sampler{notes: r.notes}
	maker.add(s.Stored, salt)
	return value.Packed(s, string(maker.data))
}

func (r *Run) sampleKey(n *Node) value.Value {
	key := shape.String.Shape()
	if held := n.Value.Shape().Content(); held != nil && held.Kind == shape.Map {
		key = held.Key
	} else if n.Form == List {
		return value.Int(int64(r.round))
	}
	return r.sample(key, "key")
}

// sampler packs one sample.
type sampler struct {
	notes  notes // chooses scalars and variants, unless it is nil
	data   []byte
	around []*shape.Shape
}

func (m *sampler) add(s *shape.Shape, salt string) {
	if s.Kind.IsScalar() {
		v := tameSample(s)
		if m.notes != nil {
			v = m.notes.chooseScalar(s, salt)
		}
		m.data = v.Append(m.data)
		return
	}
	around := m.around
	if len(m.data) > sampleSize || len(around) > 100 || s.Kind != shape.Record && slices.Contains(around, s) {
		m.data = s.AppendDefault(m.data)
		return
	}
	addShape(&m.around, s)
	switch s.Kind {
	case shape.Record:
		m.head(false, len(s.Members))
		for i := range s.Members {
			member := &s.Members[i]
			m.add(member.Shape, salt+member.Name)
		}
	case shape.List, shape.Array:
		count := 1
		if s.Kind == shape.Array {
			count = s.Len
		}
		m.head(false, count)
		for range count {
			m.add(s.Elem, salt)
		}
	case shape.Map:
		m.head(true, 1)
		m.add(s.Key, salt+"key")
		m.add(s.Elem, salt)
	case shape.Optional:
		m.data = value.AppendSome(m.data, s)
		m.add(s.Elem, salt)
	case shape.Union:
		if len(s.Members) == 0 {
			m.data = append(m.data, pack.Nil)
			break
		}
		variant := 0
		if m.notes != nil {
			variant = m.notes.chooseVariant(len(s.Members), salt)
		}
		m.data = value.AppendVariant(m.data, variant)
		m.add(s.Members[variant].Shape, salt)
	default:
		m.data = append(m.data, 1)
	}
	m.around = around
}

//go:noinline
func (m *sampler) head(isMap bool, count int) { m.data = appendHead(m.data, isMap, count) }

// tameSample returns the sample of a scalar shape that a formula is least likely to fail on.
func tameSample(s *shape.Shape) value.Value {
	switch k := s.Kind; {
	case s.Table != "": // declarations have no ids, so the only sample is that of nil
	case k == shape.Bool:
		return value.Bool(true)
	case k == shape.Time:
		return value.Time(time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC))
	case k == shape.Bytes:
		return value.Bytes("\xff").As(s)
	case k == shape.Enum && len(s.Members) > 0:
		return value.OfBits(s, uint64(s.Members[0].Number))
	case k == shape.String, k.IsInt(), k.IsFloat():
		one, _ := convert.Scalar(s, value.Int(1))
		return one
	}
	return value.Packed(s, s.Default())
}
