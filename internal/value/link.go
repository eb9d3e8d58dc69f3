package value

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
)

// InlineDepth is the nesting at which a pointer or a map goes into the object table
// even if nothing shares it. It keeps a long chain from being one deep value.
const InlineDepth = 40

// Link makes a draft canonical, and returns a value for each root.
//
// In a draft any pointer or map may be an object, in any order, and a map whose keys
// hold links may be unsorted. In the result an object is in the table only if it has
// several links, or one that is in a key or at InlineDepth. The objects are numbered
// as they are first met, so graphs that differ only in their numbering come out equal.
func Link(roots, objects []Object) ([]Value, error) {
	var size int64
	for _, all := range [][]Object{roots, objects} {
		for _, o := range all {
			size += int64(max(len(o.Data)-pack.LinkSize, 0)) // inlining saves a link at most
		}
	}
	if err := limit.CheckSize(size); err != nil {
		return nil, fmt.Errorf("the save is %w", err)
	}
	values, _ := link(roots, objects)
	return values, nil
}

func link(roots, objects []Object) ([]Value, *Objects) {
	l := newLinker(roots, objects)
	l.number()
	roots, t := l.write()
	if l.hasLinkedKeys {
		// The order of such keys goes by their surroundings, which are canonical only now.
		l = newLinker(roots, t.list)
		l.byColor = true
		l.number()
		roots, t = l.write()
	}
	values := make([]Value, len(roots))
	for i, root := range roots {
		values[i] = t.Packed(root.Shape, root.Data)
		if values[i].hasLinks() {
			t.roots = append(t.roots, values[i])
		}
	}
	if t.Len() == 0 {
		return values, nil
	}
	return values, t
}

// piece is packed bytes that have been searched for links.
type piece struct {
	data  string
	sites []site
}

// site is a link in a piece, or else a whole map whose keys hold links.
type site struct {
	at, depth int32
	keyed     *keyedMap
}

type keyedMap struct {
	size    int     // of all its bytes
	entries []piece // each a key and its value
}

// draftObject is what the linker learns of one object.
type draftObject struct {
	piece
	links  int32
	number int32 // from 1, once it is in the table
	inKey  bool
	// holder is the object that has its home or, if it has none, a link to it.
	holder  int32
	hasHome bool
	stays   bool // it is not inlined; see breakHomeCycles
	color   uint64
}

type linker struct {
	rootShapes    []Object
	objects       []Object
	roots         []piece
	drafts        []draftObject
	hasLinkedKeys bool
	byColor       bool
	painted       int // objects, counted in each round

	hasHomes  bool
	searching int32 // an object, or noObject for a root

	queue   []int // the objects to search; later, those in the table, in order
	visited int   // how many of those in the table have been numbered inside
	waiting []waitingMap
	sites   []site
	open    []openValue
	homes   []bool
}

// newLinker finds and counts the links of all that the roots lead to.
func newLinker(roots, objects []Object) *linker {
	l := &linker{rootShapes: roots, objects: objects, drafts: make([]draftObject, len(objects))}
	l.queue, l.sites = make([]int, 0, len(objects)), make([]site, 0, 2*len(objects))
	l.searching = noObject
	for _, root := range roots {
		l.roots = append(l.roots, l.search(root.Data))
	}
	for i := 0; i < len(l.queue); i++ {
		n := l.queue[i]
		l.searching = int32(n)
		l.drafts[n].piece = l.search(objects[n].Data)
	}
	if l.hasHomes {
		l.breakHomeCycles()
	}
	l.queue = l.queue[:0]
	return l
}

// breakHomeCycles keeps an object in the table if inlining it would put another
// inside itself. That happens when a field points to the struct that has it, and
// nothing else does.
func (l *linker) breakHomeCycles() {
	isInside := func(n int32) bool { return n != noObject && (l.drafts[n].hasHome || l.drafts[n].links == 1) }
	walks := make([]int, len(l.drafts)) // which walk first met each object, from 1
	for i, first := range l.queue {
		n := int32(first)
		for ; isInside(n) && walks[n] == 0; n = l.drafts[n].holder {
			walks[n] = i + 1
		}
		// Each object has one holder, so a walk that meets itself has found a cycle.
		for ; isInside(n) && walks[n] == i+1; n = l.drafts[n].holder {
			walks[n] = -1
			l.drafts[n].stays = !l.drafts[n].hasHome
		}
	}
}

// openValue is an array or a map that a search is inside.
type openValue struct {
	left    int // values until it ends, counting keys
	at      int
	isMap   bool
	isKeyed bool
	inKey   bool // it is, or is in, a key of the map around it
	first   int  // its first site
}

// search finds the links of one root or object. It is the hot loop of saving a graph.
func (l *linker) search(data string) piece {
	if !pack.HasLink(data) {
		return piece{data: data}
	}
	first, rest := len(l.sites), data
	top := openValue{left: 1}
	for {
		top.left, rest = pack.SkipScalars(rest, top.left)
		at := len(data) - len(rest)
		if top.left == 0 {
			if top.isKeyed {
				l.gatherKeyed(data, top, at)
			}
			if len(l.open) == 0 {
				return piece{data, l.sites[first:len(l.sites):len(l.sites)]}
			}
			top, l.open = l.open[len(l.open)-1], l.open[:len(l.open)-1]
			continue
		}
		inKey := top.inKey || top.isMap && top.left%2 == 0
		top.left--
		if pack.IsLink(rest) {
			l.found(rest, inKey, &top)
			l.sites = append(l.sites, site{at: int32(at), depth: int32(len(l.open))})
		}
		var inner int
		inner, rest = pack.Step(rest)
		if inner > 0 {
			l.open = append(l.open, top)
			top = openValue{left: inner, at: at, isMap: pack.ClassOf(data[at]) == pack.Map, inKey: inKey, first: len(l.sites)}
		}
	}
}

// found counts a link. If it is in a key, it marks the map whose key that is.
func (l *linker) found(link string, inKey bool, top *openValue) {
	kind, n, _ := pack.ReadLink(link)
	d := &l.drafts[n]
	if !d.hasHome {
		d.holder, d.hasHome = l.searching, kind == pack.Home
		l.hasHomes = l.hasHomes || d.hasHome
	}
	if d.links == 0 {
		l.queue = append(l.queue, n)
	}
	d.links++
	if !inKey {
		return
	}
	d.inKey, l.hasLinkedKeys = true, true
	for i := len(l.open) - 1; top.inKey; i-- {
		top = &l.open[i]
	}
	top.isKeyed = true
}

// gatherKeyed replaces the sites inside a map whose keys hold links with one site for
// the map, since its entries will move.
func (l *linker) gatherKeyed(data string, m openValue, end int) {
	inside := l.sites[m.first:]
	count, rest := pack.Len(data[m.at:end])
	keyed := &keyedMap{size: end - m.at, entries: make([]piece, count)}
	for i := range keyed.entries {
		from := end - len(rest)
		rest = pack.Skip(rest, 2)
		entry := piece{data: data[from : end-len(rest)]}
		for ; len(inside) > 0 && int(inside[0].at) < end-len(rest); inside = inside[1:] {
			s := inside[0]
			s.at -= int32(from)
			s.depth -= int32(len(l.open))
			entry.sites = append(entry.sites, s)
		}
		keyed.entries[i] = entry
	}
	l.sites = append(l.sites[:m.first], site{at: int32(m.at), depth: int32(len(l.open)), keyed: keyed})
}

// number decides which objects go in the table, and in what order. Maps whose keys
// hold links come last, so that most keys have their numbers from elsewhere.
func (l *linker) number() {
	for _, root := range l.roots {
		l.visit(root, 0)
	}
	l.drain()
	if l.byColor {
		l.paint()
	}
	for i := 0; i < len(l.waiting); i++ {
		m := l.waiting[i]
		var hashes []uint64
		if l.byColor {
			hashes = l.sortEntries(m.entries)
		}
		for j := range m.entries {
			if j+1 < len(hashes) && hashes[j] == hashes[j+1] && l.painted < maxPainted && !l.standsAlone(m.entries[j]) {
				// The numbers that were given since the last painting may break the tie.
				l.paint()
				copy(hashes[j:], l.sortEntries(m.entries[j:]))
			}
			l.visit(m.entries[j], m.depth)
			l.drain()
		}
	}
}

type waitingMap struct {
	entries []piece
	depth   int32
}

func (l *linker) drain() {
	for ; l.visited < len(l.queue); l.visited++ {
		l.visit(l.drafts[l.queue[l.visited]].piece, 0)
	}
}

func (l *linker) visit(p piece, depth int32) {
	for _, s := range p.sites {
		if s.keyed != nil {
			l.waiting = append(l.waiting, waitingMap{s.keyed.entries, depth + s.depth})
			continue
		}
		kind, n, _ := pack.ReadLink(p.data[s.at:])
		switch d := &l.drafts[n]; {
		case d.links == 1 && !d.inKey && !d.stays && (kind == pack.Home || depth+s.depth < InlineDepth):
			l.visit(d.piece, depth+s.depth+int32(len(appendWrapping(nil, kind, l.objects[n]))))
		case d.number == 0:
			l.queue = append(l.queue, n)
			d.number = int32(len(l.queue))
		}
	}
}

// write returns the roots and the table with their final bytes, cut from one string.
func (l *linker) write() ([]Object, *Objects) {
	all := make([]Object, 0, len(l.roots)+len(l.queue))
	pieces, size := slices.Grow(l.roots, len(l.queue)), 0
	all = append(all, l.rootShapes...)
	for _, n := range l.queue {
		all, pieces = append(all, l.objects[n]), append(pieces, l.drafts[n].piece)
	}
	for _, p := range l.roots {
		size += len(p.data)
	}
	for i := range l.drafts {
		size += len(l.drafts[i].data)
	}
	l.homes = make([]bool, len(l.queue))
	b, ends := make([]byte, 0, size), make([]int, len(all))
	for i, p := range pieces {
		b = l.append(b, p)
		ends[i] = len(b)
	}
	data, start := string(b), 0
	for i, end := range ends {
		all[i] = Object{all[i].Shape.Stored, data[start:end]}
		start = end
	}
	return all[:len(l.roots)], &Objects{list: all[len(l.roots):], homes: l.homes}
}

func (l *linker) append(b []byte, p piece) []byte {
	done := 0
	for _, s := range p.sites {
		b = append(b, p.data[done:s.at]...)
		if s.keyed != nil {
			b = l.appendKeyed(b, s.keyed.entries)
			done = int(s.at) + s.keyed.size
			continue
		}
		done = int(s.at) + pack.LinkSize
		kind, n, _ := pack.ReadLink(p.data[s.at:])
		d := &l.drafts[n]
		if d.number == 0 {
			b = l.append(appendWrapping(b, kind, l.objects[n]), d.piece)
			continue
		}
		b = pack.AppendLink(b, kind, int(d.number-1))
		if kind == pack.Home {
			l.homes[d.number-1] = true
		}
	}
	return append(b, p.data[done:]...)
}

func (l *linker) appendKeyed(b []byte, entries []piece) []byte {
	b = pack.AppendMap(b, len(entries))
	order := make([]pack.Entry, len(entries))
	for i, entry := range entries {
		from := len(b)
		b = l.append(b, entry)
		order[i] = pack.Entry{From: uint32(from), To: uint32(len(b))}
	}
	pack.SortMap(b, order)
	return b
}
