package bind

import (
	"cmp"
	"errors"
	"math/bits"
	"runtime"
	"slices"
	"sort"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/sorts"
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
	kept    []object // those of an earlier pass, so that their addresses cannot be reused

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

// spots is a list that can be searched by address, once it is sorted.
type spots []spot

//go:noinline
func (s *spots) add(p spot) { *s = append(*s, p) }

//go:noinline
func (s spots) sort() {
	sorts.Func(s, func(x, y spot) int { return cmp.Compare(x.at.number(), y.at.number()) })
}

// within returns those that lie in the size bytes from start.
func (s spots) within(start address, size uintptr) spots {
	from := sort.Search(len(s), func(i int) bool { return s[i].at.number() >= start.number() })
	to := from
	for to < len(s) && s[to].at.number()-start.number() < size {
		to++
	}
	return s[from:to]
}

// identity tells one object from another.
type identity struct {
	spot
	isMap bool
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

func (o *object) identity() identity { return identity{o.spot, o.isMap} }

// region is saved memory that a pointer may point into.
type region struct {
	spot
	count   int
	isSplit bool // it is a struct whose fields are the roots, and so has no place itself
}

// errNoTree ends the attempt to write a tree.
var errNoTree = errors.New("it is not a tree")

// These stand in place of a field's index, to say which part of a value is encoded.
const (
	whole     = -1
	allFields = -2 // each as a value of its own
)

// encode returns a part of the n at a: whole, allFields, or the field with that index.
// The values that it returns are called the roots.
func (p *Plan) encode(n *node, a address, part int, why purpose) (values []value.Value, err error) {
	e := newEncoder(why)
	e.root, e.part = spot{a, n}, part
	roots := 1
	if part == allFields {
		roots = len(n.fields)
		e.mayShare = hasThreads && !p.callsGame && runtime.GOMAXPROCS(0) > 1
	}
	ends := make([]int, roots)
	e.pass(ends)
	if errors.Is(e.err, errNoTree) || e.err == nil && e.findHomes() {
		e.trouble, e.homes, e.views = trouble{}, nil, nil
		e.linking, e.allRegions, e.mayShare = true, p.hasEmbeds, false
		e.pass(ends)
		if e.err == nil && e.findHomes() {
			e.kept = slices.Clone(e.objects) // Some may be what the game's functions returned.
			e.pass(ends)
			e.checkHomes()
		}
	}
	if e.err == nil {
		values, err = e.values(ends)
	} else {
		e.trace()
		err = e.result()
	}
	e.release()
	return values, err
}

// fieldOf returns the index of the field that is root number i, or whole.
func (e *encoder) fieldOf(i int) int {
	if e.part == allFields {
		return i
	}
	return e.part
}

// owned appends the current owner, which is a root or an object.
func (e *encoder) owned(b []byte) []byte {
	if e.owner < 0 {
		if i := e.fieldOf(-1 - e.owner); i != whole {
			return e.field(b, e.root.node, i, e.root.at, 0)
		}
		e.noteRegion(e.root.node, e.root.at, 1)
		return e.place(b, e.root.node, e.root.at, 0)
	}
	switch o := &e.objects[e.owner]; {
	case o.isMap:
		return e.sorted(b, mapAt(o.node, o.at), o.node, 1)
	case e.views != nil && e.views[o.spot]:
		return e.view(b, o.node, o.at)
	default:
		return e.value(b, o.node, o.at, 0)
	}
}

// pass writes the roots and then, if it is linking, each object that they lead to.
// It notes where each root ends.
func (e *encoder) pass(ends []int) {
	e.forget()
	if e.part != whole {
		e.addRegion(region{e.root, 1, true})
	}
	b := e.buffer[:0]
	for i := 0; i < len(ends) && e.fits(b, 0); i++ {
		e.owner = -1 - i
		b = e.owned(b)
		ends[i] = len(b)
	}
	for i := 0; e.linking && i < len(e.objects) && e.fits(b, 0); i++ {
		e.owner = i
		b = e.owned(b)
		e.objects[i].end = int32(len(b))
	}
	e.fits(b, 0)
	e.buffer = b
}

// values cuts up what the last pass wrote.
func (e *encoder) values(ends []int) ([]value.Value, error) {
	data, start := string(e.buffer), 0
	roots := make([]value.Object, len(ends))
	for i, end := range ends {
		s := e.root.node.shape
		if field := e.fieldOf(i); field != whole {
			s = s.Members[field].Shape
		}
		roots[i] = value.Object{Shape: s.Stored, Data: data[start:end]}
		start = end
	}
	if !e.linking {
		values := make([]value.Value, len(roots))
		for i, root := range roots {
			values[i] = value.Packed(root.Shape, root.Data)
		}
		return values, nil
	}
	objects := make([]value.Object, len(e.objects))
	for i := range objects {
		o := &e.objects[i]
		objects[i] = value.Object{Shape: o.node.shape.Stored, Data: data[start:o.end]}
		start = int(o.end)
	}
	return value.Link(roots, objects)
}

// forget empties the table. One that is far too large is dropped, since clearing it
// would take longer than the save.
//
//go:noinline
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
func (g *graph) numberOf(o identity) (i int, isNew bool) {
	if 2*len(g.objects) >= len(g.slots) {
		g.slots = make([]int32, max(64, 4*len(g.slots)))
		for i := range g.objects {
			*g.slot(g.objects[i].identity()) = int32(i + 1)
		}
	}
	slot := g.slot(o)
	if *slot != 0 {
		return int(*slot - 1), false
	}
	g.objects = append(g.objects, object{spot: o.spot, isMap: o.isMap, parent: int32(g.owner)})
	*slot = int32(len(g.objects))
	return len(g.objects) - 1, true
}

// slot returns where o's number is, or would go.
func (g *graph) slot(o identity) *int32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	mask := len(g.slots) - 1
	for i := int(uint64(o.at.number()) * goldenRatio >> bits.LeadingZeros64(uint64(mask))); ; i = (i + 1) & mask {
		n := g.slots[i]
		if n == 0 || g.objects[n-1].identity() == o {
			return &g.slots[i]
		}
	}
}

// isNew notes an object of a tree, and fails if it cannot be written in place.
func (e *encoder) isNew(o identity, depth int) bool {
	if _, isNew := e.numberOf(o); !isNew || depth >= value.InlineDepth || e.inKey > 0 {
		e.err = errNoTree
	}
	return e.err == nil
}

// errFound is how trace makes the encoder give the path to an object.
var errFound = errors.New("found")

func (e *encoder) link(b []byte, kind pack.LinkKind, o identity) []byte {
	i, _ := e.numberOf(o)
	if i+1 == e.wanted {
		e.err = errFound
	}
	e.links++
	return pack.AppendLink(b, kind, i)
}

// trace completes the path of an error that lies in an object. It writes the object's
// parent again, up to the link, and so on back to a root.
func (e *encoder) trace() {
	cause := e.err
	for e.linking && e.owner >= 0 {
		e.wanted, e.owner, e.err = e.owner+1, int(e.objects[e.owner].parent), nil
		e.owned(e.buffer[:0])
		if e.err == nil { // The game's function has returned other objects this time.
			e.in(paths.Deep, "")
		}
	}
	e.err = cause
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
		b = e.link(b, pack.Alias, identity{spot: spot{a.plus(f.offset), f.node}})
		if e.err != nil {
			e.inMember(n, i)
		}
	}
	return b
}

// place is value for a field or an element, which may be the home of an object.
func (e *encoder) place(b []byte, n *node, a address, depth int) []byte {
	if e.homes == nil || e.inKey > 0 || !e.homes[spot{a, n}] {
		return e.value(b, n, a, depth)
	}
	i, _ := e.numberOf(identity{spot: spot{a, n}})
	o := &e.objects[i]
	if o.hasHome && e.wanted == 0 { // Two slices share this element, and the first has it.
		return e.value(b, n, a, depth)
	}
	o.hasHome, o.home, o.homeDepth = true, int32(e.owner), uint16(depth)
	return e.link(b, pack.Home, o.identity())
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
		g.addRegion(region{spot: spot{first, elem}, count: count})
	}
}

//go:noinline
func (g *graph) addRegion(r region) { g.regions = append(g.regions, r) }

// findHomes looks for pointers that point into saved memory, and reports whether
// there are any. Only a pointer to a type that is also a field or an element can.
func (g *graph) findHomes() bool {
	var pointers spots
	for i := range g.objects {
		if o := &g.objects[i]; o.node.placed && !o.isMap {
			pointers.add(o.spot)
		}
	}
	if len(pointers) == 0 {
		return false
	}
	pointers.sort()
	for i := range g.regions {
		g.search(pointers, &g.regions[i], false)
	}
	for i := range g.objects {
		o := &g.objects[i]
		if (o.node.holdsTarget || g.allRegions) && !o.isMap && (o.node.op == opRecord || o.node.op == opArray) {
			g.search(pointers, &region{spot: o.spot, count: 1}, true)
		}
	}
	return g.homes != nil
}

// search notes the pointers that point into r. A region that is an object is not its own home.
func (g *graph) search(pointers spots, r *region, isObject bool) {
	for _, p := range pointers.within(r.at, uintptr(r.count)*r.node.size) {
		offset := (p.at.number() - r.at.number()) % r.node.size
		switch isWhole := offset == 0 && p.node == r.node; {
		case isWhole && r.isSplit:
			g.addView(p)
		case !isWhole || !isObject:
			g.locate(p, r.node, offset)
		}
	}
}

// locate notes p if it is a saved part of the n that begins offset bytes before it.
func (g *graph) locate(p spot, n *node, offset uintptr) {
	switch {
	case offset == 0 && n == p.node:
		g.addHome(p)
	case n.op == opArray:
		g.locate(p, n.elem, offset%n.elem.size)
	case p.node.op == opRecord && n.inlines(p.node, offset):
		g.addView(p)
	default:
		for _, f := range n.fields {
			if f.embed == 0 && offset-f.offset < f.node.size {
				g.locate(p, f.node, offset-f.offset)
			}
		}
	}
}

//go:noinline
func (g *graph) addHome(p spot) {
	if g.homes == nil {
		g.homes, g.views = map[spot]bool{}, map[spot]bool{}
	}
	g.homes[p] = true
}

//go:noinline
func (g *graph) addView(p spot) {
	for _, f := range p.node.fields {
		if f.embed == 0 && f.node.size > 0 {
			g.addHome(spot{p.at.plus(f.offset), f.node})
			g.views[p] = true
		}
	}
}
