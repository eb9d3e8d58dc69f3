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
	for i, v := range vars {
		values[i] = v.Value
	}
	if slices.ContainsFunc(values, Value.isUnfolded) {
		return vars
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
	for i, v := range u.vars {
		if v.Value.hasLinks() {
			u.vars[i].Value = t.Packed(v.Value.shape, string(u.append(nil, v.Value.text, u.holders[i])))
		}
	}
	return u.vars
}

type unfolder struct {
	tree, graph *Objects
	vars        []Variable
	holders     []int // for each of vars, the object that it is, or a number below zero
	objects     []unfolded
	prefix      string
	extras      int
	met         []int // the objects that the current round has found a link to
}

// unfolded is where an object is shown.
type unfolded struct {
	spot
	links    int
	isPlaced bool
	isMet    bool
}

// spot is the place of one link.
type spot struct {
	path        paths.Path // nil if the object cannot be shown here
	holder      int        // the variable or object whose bytes have the link
	offset      int
	depth, hops int
	company     int // the length of the list or map that it is directly in
}

// place finds a spot for every object, breadth first.
func (u *unfolder) place() {
	for _, o := range u.graph.list {
		u.count(o.Data)
	}
	for _, v := range u.graph.roots {
		u.count(v.text)
	}
	for i, v := range u.vars {
		u.holders = append(u.holders, -1-i)
		if v.Value.hasLinks() {
			u.search(v.Value, spot{path: append(paths.Path{}, v.path()...), holder: -1 - i}, false)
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

func (u *unfolder) count(data string) {
	for at := range pack.Links(data) {
		_, n, _ := pack.ReadLink(data[at:])
		u.objects[n].links++
	}
}

// settle shows object n at its best spot, or else as an extra, and searches inside it.
func (u *unfolder) settle(n int) {
	o, v := &u.objects[n], u.graph.Value(n)
	if o.path == nil || o.links == 1 || o.depth+height(v.Packed()) > maxDepth || u.graph.homes[n] && o.company != homeCompany {
		u.extras++
		name := u.prefix + strconv.Itoa(u.extras)
		u.vars, u.holders = append(u.vars, Variable{name, v}), append(u.holders, n)
		o.spot = spot{path: paths.Of(name), offset: -1}
	}
	u.search(v, spot{path: slices.Clip(o.path), holder: n, depth: o.depth, hops: o.hops + 1}, false)
}

// search offers the spot of each link in v to its object. here is v's own spot.
func (u *unfolder) search(v Value, here spot, isHidden bool) {
	if !v.hasLinks() {
		return
	}
	if kind, n, ok := v.Link(); ok {
		u.offer(n, kind, here, isHidden)
		return
	}
	here.depth++
	if v.Kind() == shape.Map && !v.shape.Key.Kind.IsScalar() {
		here.depth++ // JSON has it as a list of pairs
	}
	if v.Kind() != shape.Optional && v.Kind() != shape.Union {
		here.company = 0
	}
	if v.shape.Elem != nil && v.Kind() != shape.Optional {
		here.company = v.Len()
	}
	// Each part is at a known distance from the end of v's bytes, or else the last.
	end := here.offset + len(v.text)
	if v.Kind().IsNullable() {
		for _, part := range v.Parts() {
			here.path, here.offset = append(here.path, part.Step...), end-len(part.Value.Packed())
			u.search(part.Value, here, isHidden)
		}
		return
	}
	_, rest := pack.Len(v.text)
	for key, item := range v.Items() {
		inner := here
		if v.Kind() == shape.Map {
			inner.offset = end - len(rest)
			u.search(key, inner, true)
			rest = pack.Skip(rest, 1)
		}
		inner.offset = end - len(rest)
		rest = pack.Skip(rest, 1)
		if !item.hasLinks() {
			continue
		}
		// A path cannot go through a key that is itself a reference.
		hidden := isHidden || key.hasLinks()
		if !hidden {
			inner.path = append(here.path, v.Segment(key))
		}
		u.search(item, inner, hidden)
	}
}

func (u *unfolder) offer(n int, kind pack.LinkKind, here spot, isHidden bool) {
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
	isGood := !isHidden && here.hops < maxHops && size <= maxPathText
	if kind == pack.Home {
		here.company = homeCompany
	} else if !isGood || o.company == homeCompany || o.path != nil && here.company <= o.company {
		return
	}
	o.spot = here
	o.path = nil
	if isGood {
		o.path = append(paths.Path{}, here.path...)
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
func (u *unfolder) append(b []byte, data string, holder int) []byte {
	done := 0
	for at := range pack.Links(data) {
		kind, n, _ := pack.ReadLink(data[at:])
		b = append(b, data[done:at]...)
		done = at + pack.LinkSize
		o, object := &u.objects[n], u.graph.list[n]
		if o.holder == holder && o.offset == at {
			b = u.append(appendWrapping(b, kind, object), object.Data, n)
		} else {
			b = pack.AppendLink(b, kind, u.tree.Refer(kind, o.path, object.Shape))
		}
	}
	return append(b, data[done:]...)
}
