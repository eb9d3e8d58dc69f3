package value

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// An object is unfolded in place only within these bounds. They keep paths short, so
// that a tree is never much larger than its graph, and JSON within its limit on depth.
const (
	maxHops     = 8
	maxPathText = 256
	maxDepth    = 58
)

// Unfold returns a graph as trees, which is how people and JSON see it. One place
// has each object, and the others have a reference to that place.
//
// That place is the object's home if it has one. Otherwise it is the one with the
// fewest shared objects on the way, and of those the one in the longest list or map.
// An object with no good place, such as one far down a chain or only in a key, is an
// extra variable. The extras follow vars in the result, and are named $1, $2 and so on.
//
// t is the table of the result's references, and starts as the zero Objects. Trees that
// are unfolded with one table have equal bytes where they are equal.
func (t *Objects) Unfold(vars []Variable) []Variable {
	values := make([]Value, len(vars))
	for i := range vars {
		if vars[i].Value.isUnfolded() {
			return vars
		}
		values[i] = vars[i].Value
	}
	values, graph := Relink(values)
	vars = slices.Clone(vars)
	for i := range vars {
		vars[i].Value = values[i]
	}
	if graph == nil {
		return vars
	}
	u := &unfolder{tree: t, graph: graph, vars: vars, objects: make([]unfolded, graph.Len()), prefix: "$"}
	for slices.ContainsFunc(vars, func(v Variable) bool { return strings.HasPrefix(v.Name, u.prefix) }) {
		u.prefix += "$"
	}
	u.place()
	for i := range u.vars {
		if v := &u.vars[i].Value; v.hasLinks() {
			*v = t.Packed(v.shape, string(u.append(nil, v.text, u.holder(i))))
		}
	}
	return u.vars
}

type unfolder struct {
	tree, graph *Objects
	vars        []Variable
	objects     []unfolded
	prefix      string
	extras      []int // the object that each extra at the end of vars is
	met         []int // the objects that the current round has found a link to
}

// holder returns the object that variable i is, or else a number below zero.
func (u *unfolder) holder(i int) int {
	if extra := i - (len(u.vars) - len(u.extras)); extra >= 0 {
		return u.extras[extra]
	}
	return -1 - i
}

// unfolded is where an object is shown.
type unfolded struct {
	spot
	links    int
	canShow  bool // the spot is one where it can be shown
	isPlaced bool
	isMet    bool
}

// spot is the place of one link.
type spot struct {
	path        paths.Path
	holder      int // the variable or object whose bytes have the link
	offset      int
	depth, hops int
	company     int  // the length of the list or map that it is directly in
	isHidden    bool // it is in a key, or under a key that is a reference
}

// place finds a spot for every object, breadth first.
func (u *unfolder) place() {
	for _, o := range u.graph.list {
		u.count(o.Data)
	}
	for _, v := range u.graph.roots {
		u.count(v.text)
	}
	for i := range u.vars {
		if v := &u.vars[i]; v.Value.hasLinks() {
			u.search(v.Value, &spot{path: v.path(), holder: u.holder(i)})
		}
	}
	var homeless []int // met, but waiting for their homes
	for len(u.met)+len(homeless) > 0 {
		round := u.met
		u.met = nil
		isStuck := len(round) == 0
		if isStuck {
			// Its home is inside something that only it leads to, or outside these variables.
			round, homeless = homeless[:1], homeless[1:]
		}
		var ready []int
		for _, n := range round {
			switch o := &u.objects[n]; {
			case o.isPlaced:
			case u.graph.homes[n] && o.company != homeCompany && !isStuck:
				homeless = append(homeless, n)
			default:
				o.isPlaced = true
				ready = append(ready, n)
			}
		}
		for _, n := range ready {
			u.settle(n)
		}
	}
}

const homeCompany = 1 << 30

//go:noinline
func (u *unfolder) count(data string) {
	for _, n := range pack.Linked(data) {
		u.objects[n].links++
	}
}

// settle shows object n at its best spot, or else as an extra, and searches inside it.
func (u *unfolder) settle(n int) {
	o, v := &u.objects[n], u.graph.Value(n)
	if !o.canShow || o.links == 1 || o.depth+height(v.Packed()) > maxDepth || u.graph.homes[n] && o.company != homeCompany {
		u.extras = append(u.extras, n)
		name := u.prefix + strconv.Itoa(len(u.extras))
		u.vars = append(u.vars, Variable{name, v})
		o.spot = spot{path: paths.Of(name), offset: -1}
	}
	u.search(v, &spot{path: slices.Clip(o.path), holder: n, depth: o.depth, hops: o.hops + 1})
}

// search offers the spot of each link in v to its object. outer is v's own spot.
func (u *unfolder) search(v Value, outer *spot) {
	if !v.hasLinks() {
		return
	}
	if kind, n, ok := v.Link(); ok {
		u.offer(n, kind, outer)
		return
	}
	here, k := *outer, v.shape.Kind
	here.depth++
	// Each part is at a known distance from the end of v's bytes, or else the last.
	end := here.offset + len(v.text)
	if k.IsNullable() {
		if k == shape.Union {
			here.path = here.path.Push(paths.One, v.Member())
		}
		inner := v.Inner()
		here.offset = end - len(inner.text)
		u.search(inner, &here)
		return
	}
	if k == shape.Map && !v.shape.Key.Kind.IsScalar() {
		here.depth++ // JSON has it as a list of pairs
	}
	var c cursor
	c.start(v)
	here.company = c.count
	if k == shape.Record {
		here.company = 0
	}
	for before := c.rest; c.next(); before = c.rest {
		here.path, here.offset, here.isHidden = outer.path, end-len(before), true
		u.search(c.key, &here)
		if !c.item.hasLinks() {
			continue
		}
		here.offset = end - len(c.rest) - len(c.item.text)
		// A path cannot go through a key that is itself a reference.
		here.isHidden = outer.isHidden || c.key.hasLinks()
		if !here.isHidden {
			step := v.Segment(c.key)
			here.path = outer.path.Push(step.Kind, step.Name)
		}
		u.search(c.item, &here)
	}
}

func (u *unfolder) offer(n int, kind pack.LinkKind, here *spot) {
	o := &u.objects[n]
	if o.isPlaced {
		return
	}
	if !o.isMet || kind == pack.Home {
		o.isMet = true
		u.met = append(u.met, n)
	}
	size := 0
	for _, segment := range here.path {
		size += len(segment.Name) + 2
	}
	isGood := !here.isHidden && here.hops < maxHops && size <= maxPathText
	if kind != pack.Home && (!isGood || o.company == homeCompany || o.canShow && here.company <= o.company) {
		return
	}
	o.spot, o.canShow = *here, isGood
	if isGood {
		o.path = here.path.Clone()
	}
	if kind == pack.Home {
		o.company = homeCompany
	}
}

// height is the deepest nesting in packed bytes.
func height(data string) (most int) {
	left := []int{1}
	for data != "" {
		for left[len(left)-1] == 0 {
			left = left[:len(left)-1]
		}
		left[len(left)-1]--
		var inner int
		inner, data = pack.Step(data)
		if inner > 0 {
			left = append(left, inner)
			most = max(most, len(left)-1)
		}
	}
	return most
}

// append writes the bytes of a holder, with each link replaced by its object or by a reference.
//
//go:noinline
func (u *unfolder) append(b []byte, data string, holder int) []byte {
	return pack.ReplaceLinks(b, data, func(b []byte, at int) []byte {
		kind, n := pack.LinkAt(data, at)
		o, object := &u.objects[n], &u.graph.list[n]
		if o.holder == holder && o.offset == at {
			return u.append(appendWrapping(b, kind, object.Shape), object.Data, n)
		}
		return pack.AppendLink(b, kind, u.tree.Refer(kind, o.path, object.Shape))
	})
}
