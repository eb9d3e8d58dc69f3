package bind

import (
	"cmp"
	"errors"
	"math/bits"
	"runtime"
	"slices"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
)

// graph is what the encoder knows about identity.
//
// Most states are trees, so it first writes everything in place, and only notes
// the pointers and maps that it follows. If that shows the state to be no tree, it
// starts over and links: each pointer and map becomes an object of its own, taken
// from a queue, and [value.Link] puts back in place those that are not shared.
type graph struct {
	objects []object
	slots   []int32 // an open-addressed hash table of the objects' numbers, plus one
	regions []region

	linking    bool
	allRegions bool          // any field may be pointed to, since embedded pointers are
	homes      map[spot]bool // fields and elements that are pointed to
	views      map[spot]bool // the same for structs that have no place in the shape
	inKey      int
	links      int // how many have been written
	owner      int // the object that is being written, or -1-i for root i
	wanted     int // one more than the number of the object whose path is being traced
}

// spot is a Go value. A struct and its first field share an address, so it takes a type too.
type spot struct {
	at   address
	node *node
}

// object is what a pointer points to, or a map.
type object struct {
	spot
	isMap     bool
	hasHome   bool
	homeDepth uint16
	home      int32 // the owner that has it as a field or an element
	parent    int32 // the owner that mentioned it first
	end       int32 // where its bytes end
}

// region is saved memory that a pointer may point into.
type region struct {
	spot
	count   int
	isSplit bool // it is a struct whose fields are the roots, and so has no place itself
}

// errNoTree ends the attempt to write a tree.
var errNoTree = errors.New("it is not a tree")

// writer appends root number i.
type writer func(e *encoder, b []byte, i int) []byte

// encode returns one value for each of roots, which give their shapes. split is the
// struct at a if the roots are its fields, and else nil.
func (p *Plan) encode(why purpose, split *node, a address, roots []value.Object, write writer) ([]value.Value, error) {
	e := newEncoder(why)
	defer e.release()
	ends := make([]int, len(roots))
	pass := func() {
		e.forget()
		if split != nil {
			e.regions = append(e.regions, region{spot{a, split}, 1, true})
		}
		e.pass(ends, write)
	}
	pass()
	if errors.Is(e.err, errNoTree) || e.err == nil && e.findHomes() {
		e.trouble, e.linking, e.allRegions, e.homes, e.views = trouble{}, true, p.hasEmbeds, nil, nil
		pass()
		if e.err == nil && e.findHomes() {
			// What the game's functions returned must outlive the pass, or its addresses could be reused.
			defer runtime.KeepAlive(slices.Clone(e.objects))
			pass()
			e.checkHomes()
		}
	}
	if e.err != nil {
		e.trace(write)
		return nil, e.result()
	}
	return e.values(roots, ends)
}

// pass writes the roots and then, if it is linking, each object that they lead to.
func (e *encoder) pass(ends []int, write writer) {
	b := e.buffer[:0]
	for i := 0; i < len(ends) && e.fits(b, 0); i++ {
		e.owner = -1 - i
		b = write(e, b, i)
		ends[i] = len(b)
	}
	for i := 0; e.linking && i < len(e.objects) && e.fits(b, 0); i++ {
		e.owner = i
		b = e.object(b, e.objects[i])
		e.objects[i].end = int32(len(b))
	}
	e.fits(b, 0)
	e.buffer = b
}

func (e *encoder) values(roots []value.Object, ends []int) ([]value.Value, error) {
	data, start := string(e.buffer), 0
	for i, end := range ends {
		roots[i], start = value.Object{Shape: roots[i].Shape.Stored, Data: data[start:end]}, end
	}
	if !e.linking {
		values := make([]value.Value, len(roots))
		for i, root := range roots {
			values[i] = value.Packed(root.Shape, root.Data)
		}
		return values, nil
	}
	objects := make([]value.Object, len(e.objects))
	for i, o := range e.objects {
		objects[i], start = value.Object{Shape: o.node.shape.Stored, Data: data[start:o.end]}, int(o.end)
	}
	return value.Link(roots, objects)
}

// forget empties the table. One that is far too large is dropped, since clearing it
// would take longer than the save.
func (g *graph) forget() {
	if len(g.slots) > 16*len(g.objects)+1024 {
		g.slots = nil
	}
	if len(g.objects) > 0 {
		clear(g.slots)
	}
	clear(g.objects)
	clear(g.regions)
	g.objects, g.regions = g.objects[:0], g.regions[:0]
}

// numberOf returns an object's number, and adds it if it is new.
func (g *graph) numberOf(o object) (i int, isNew bool) {
	if 2*len(g.objects) >= len(g.slots) {
		g.slots = make([]int32, max(64, 4*len(g.slots)))
		for i, old := range g.objects {
			*g.slot(old) = int32(i + 1)
		}
	}
	slot := g.slot(o)
	if *slot != 0 {
		return int(*slot - 1), false
	}
	o.parent = int32(g.owner)
	g.objects = append(g.objects, o)
	*slot = int32(len(g.objects))
	return len(g.objects) - 1, true
}

// slot returns where o's number is, or would go.
func (g *graph) slot(o object) *int32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	mask := len(g.slots) - 1
	for i := int(uint64(o.at.number()) * goldenRatio >> bits.LeadingZeros64(uint64(mask))); ; i = (i + 1) & mask {
		n := g.slots[i]
		if n == 0 || g.objects[n-1].spot == o.spot && g.objects[n-1].isMap == o.isMap {
			return &g.slots[i]
		}
	}
}

// isNew notes an object of a tree, and fails if it cannot be written in place.
func (e *encoder) isNew(o object, depth int) bool {
	if _, isNew := e.numberOf(o); !isNew || depth >= value.InlineDepth || e.inKey > 0 {
		e.err = errNoTree
	}
	return e.err == nil
}

// errFound is how trace makes the encoder give the path to an object.
var errFound = errors.New("found")

func (e *encoder) link(b []byte, kind pack.LinkKind, o object) []byte {
	i, _ := e.numberOf(o)
	if i+1 == e.wanted {
		e.err = errFound
	}
	e.links++
	return pack.AppendLink(b, kind, i)
}

// trace completes the path of an error that lies in an object. It writes the object's
// parent again, up to the link, and so on back to a root.
func (e *encoder) trace(write writer) {
	cause := e.err
	for e.linking && e.owner >= 0 {
		e.wanted, e.owner, e.err = e.owner+1, int(e.objects[e.owner].parent), nil
		if e.owner < 0 {
			write(e, e.buffer[:0], -1-e.owner)
		} else {
			e.object(e.buffer[:0], e.objects[e.owner])
		}
		if e.err == nil { // The game's function has returned other objects this time.
			e.in(paths.Deep, "")
		}
	}
	e.err = cause
}

func (e *encoder) object(b []byte, o object) []byte {
	switch {
	case o.isMap:
		return e.mapEntries(b, o.node, addressTo(new(o.at)), 0)
	case e.views != nil && e.views[o.spot]:
		return e.view(b, o.node, o.at)
	}
	return e.value(b, o.node, o.at, 0)
}

// view appends a struct that has no place of its own in the shape: the game itself,
// or one that is embedded by value. Each field is a link to where that field lives.
func (e *encoder) view(b []byte, n *node, a address) []byte {
	b = pack.AppendList(b, len(n.fields))
	for i := 0; i < len(n.fields) && e.err == nil; i++ {
		f := n.fields[i]
		if f.embed != 0 || f.node.size == 0 {
			b = e.field(b, n, i, a, 1)
			continue
		}
		b = e.link(b, pack.Alias, object{spot: spot{a.plus(f.offset), f.node}})
		if e.err != nil {
			e.inField(n.shape.Members[i].Name)
		}
	}
	return b
}

// place is value for a field or an element, which may be the home of an object.
func (e *encoder) place(b []byte, n *node, a address, depth int) []byte {
	if e.homes == nil || e.inKey > 0 || !e.homes[spot{a, n}] {
		return e.value(b, n, a, depth)
	}
	i, _ := e.numberOf(object{spot: spot{a, n}})
	o := &e.objects[i]
	if o.hasHome && e.wanted == 0 { // Two slices share this element, and the first has it.
		return e.value(b, n, a, depth)
	}
	o.hasHome, o.home, o.homeDepth = true, int32(e.owner), uint16(depth)
	return e.link(b, pack.Home, *o)
}

// checkHomes refuses an element that lies inside itself, by way of a slice.
func (e *encoder) checkHomes() {
	for i := 0; i < len(e.objects) && e.err == nil; i++ {
		depth := 0
		for at := i; at >= 0 && e.objects[at].hasHome && e.err == nil; at = int(e.objects[at].home) {
			depth += max(1, int(e.objects[at].homeDepth))
			if depth > limit.Nesting {
				e.owner, e.err = i, errTooDeep
			}
		}
	}
}

func (g *graph) noteRegion(elem *node, first address, count int) {
	if elem.holdsTarget || g.allRegions {
		g.regions = append(g.regions, region{spot: spot{first, elem}, count: count})
	}
}

// findHomes looks for pointers that point into saved memory, and reports whether
// there are any. Only a pointer to a type that is also a field or an element can.
func (g *graph) findHomes() bool {
	var pointers []spot
	for _, o := range g.objects {
		if o.node.placed && !o.isMap {
			pointers = append(pointers, o.spot)
		}
	}
	if len(pointers) == 0 {
		return false
	}
	slices.SortFunc(pointers, func(x, y spot) int { return cmp.Compare(x.at.number(), y.at.number()) })
	search := func(r region, isObject bool) {
		start := r.at.number()
		i, _ := slices.BinarySearchFunc(pointers, start, func(p spot, start uintptr) int { return cmp.Compare(p.at.number(), start) })
		for ; i < len(pointers) && pointers[i].at.number()-start < uintptr(r.count)*r.node.size; i++ {
			p := pointers[i]
			offset := (p.at.number() - start) % r.node.size
			switch isWhole := offset == 0 && p.node == r.node; {
			case isWhole && r.isSplit:
				g.addView(p)
			case !isWhole || !isObject:
				g.locate(p, r.node, offset)
			}
		}
	}
	for _, r := range g.regions {
		search(r, false)
	}
	for _, o := range g.objects {
		if (o.node.holdsTarget || g.allRegions) && !o.isMap && (o.node.op == opRecord || o.node.op == opArray) {
			search(region{spot: o.spot, count: 1}, true)
		}
	}
	return g.homes != nil
}

// locate notes p if it is a saved part of the n that begins offset bytes before it.
func (g *graph) locate(p spot, n *node, offset uintptr) {
	switch {
	case offset == 0 && n == p.node:
		g.addHome(p)
	case n.op == opArray:
		g.locate(p, n.elem, offset%n.elem.size)
	case p.node.op == opRecord && slices.Contains(n.inlined, inlined{offset, p.node.typ}):
		g.addView(p)
	default:
		for _, f := range n.fields {
			if f.embed == 0 && offset-f.offset < f.node.size {
				g.locate(p, f.node, offset-f.offset)
			}
		}
	}
}

func (g *graph) addHome(p spot) {
	if g.homes == nil {
		g.homes, g.views = map[spot]bool{}, map[spot]bool{}
	}
	g.homes[p] = true
}

func (g *graph) addView(p spot) {
	for _, f := range p.node.fields {
		if f.embed == 0 && f.node.size > 0 {
			g.addHome(spot{p.at.plus(f.offset), f.node})
			g.views[p] = true
		}
	}
}
