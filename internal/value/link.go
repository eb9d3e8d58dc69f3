package value

import (
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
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
		return nil, errs.Errorf("the save is %w", err)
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
		values[i] = t.addRoot(root.Shape, root.Data)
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
	size    int // of all its bytes
	entries []*keyedEntry
	depth   int32 // in its root or object, once the objects around it are inlined
}

// keyedEntry is a key and its value.
type keyedEntry struct {
	piece
	// These are what sortEntries last sorted it by.
	hash  uint64
	index int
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
	waiting []*keyedMap
	sites   []site
	open    []openValue
	homes   []bool
}

// newLinker finds and counts the links of all that the roots lead to.
func newLinker(roots, objects []Object) *linker {
	l := &linker{rootShapes: roots, objects: objects, drafts: make([]draftObject, len(objects))}
	l.queue, l.sites = make([]int, 0, len(objects)), make([]site, 0, 2*len(objects))
	l.searching = noObject
	l.roots = make([]piece, len(roots))
	for i := range roots {
		l.search(&l.roots[i], roots[i].Data)
	}
	for i := 0; i < len(l.queue); i++ {
		n := l.queue[i]
		l.searching = int32(n)
		l.search(&l.drafts[n].piece, objects[n].Data)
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

// search makes the piece for one root or object. It is the hot loop of saving a graph.
func (l *linker) search(p *piece, data string) {
	p.data = data
	if !pack.HasLink(data) {
		return
	}
	first, rest := len(l.sites), data
	top := openValue{left: 1}
	for {
		top.left, rest = pack.SkipScalars(rest, top.left)
		at := len(data) - len(rest)
		if top.left == 0 {
			if top.isKeyed {
				l.gatherKeyed(data, &top, at)
			}
			if len(l.open) == 0 {
				p.sites = l.sites[first:len(l.sites):len(l.sites)]
				return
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
func (l *linker) gatherKeyed(data string, m *openValue, end int) {
	inside := l.sites[m.first:]
	count, rest := pack.Len(data[m.at:end])
	keyed := &keyedMap{size: end - m.at, entries: make([]*keyedEntry, count)}
	entries := make([]keyedEntry, count)
	for i := range entries {
		from := end - len(rest)
		rest = pack.Skip(rest, 2)
		entry := &entries[i]
		entry.data = data[from : end-len(rest)]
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
	for i := range l.roots {
		l.visit(&l.roots[i], 0)
	}
	l.drain()
	if l.byColor {
		l.paint()
	}
	for i := 0; i < len(l.waiting); i++ {
		m := l.waiting[i]
		if l.byColor {
			l.sortEntries(m.entries)
		}
		for j := range m.entries {
			rest := m.entries[j:]
			isTied := l.byColor && len(rest) > 1 && rest[0].hash == rest[1].hash
			if isTied && l.painted < maxPainted && !l.standsAlone(&rest[0].piece) {
				// The numbers that were given since the last painting may break the tie.
				l.paint()
				l.sortEntries(rest)
			}
			l.visit(&rest[0].piece, m.depth)
			l.drain()
		}
	}
}

//go:noinline
func (l *linker) drain() {
	for ; l.visited < len(l.queue); l.visited++ {
		l.visit(&l.drafts[l.queue[l.visited]].piece, 0)
	}
}

func (l *linker) visit(p *piece, depth int32) {
	for _, s := range p.sites {
		if s.keyed != nil {
			s.keyed.depth = depth + s.depth
			l.waiting = append(l.waiting, s.keyed)
			continue
		}
		kind, n := pack.LinkAt(p.data, int(s.at))
		switch d := &l.drafts[n]; {
		case d.links == 1 && !d.inKey && !d.stays && (kind == pack.Home || depth+s.depth < InlineDepth):
			l.visit(&d.piece, depth+s.depth+wrapping(kind, l.objects[n].Shape))
		case d.number == 0:
			l.queue = append(l.queue, n)
			d.number = int32(len(l.queue))
		}
	}
}

// write returns the roots and the table with their final bytes, cut from one string.
func (l *linker) write() ([]Object, *Objects) {
	size, roots := 0, len(l.roots)
	for i := range l.roots {
		size += len(l.roots[i].data)
	}
	for i := range l.drafts {
		size += len(l.drafts[i].data)
	}
	l.homes = make([]bool, len(l.queue))
	all := make([]Object, roots+len(l.queue))
	b, ends := make([]byte, 0, size), make([]int, len(all))
	for i := range all {
		var p *piece
		var s *shape.Shape
		if i < roots {
			p, s = &l.roots[i], l.rootShapes[i].Shape
		} else {
			n := l.queue[i-roots]
			p, s = &l.drafts[n].piece, l.objects[n].Shape
		}
		b = l.append(b, p)
		all[i].Shape, ends[i] = s.Stored, len(b)
	}
	data, start := string(b), 0
	for i, end := range ends {
		all[i].Data = data[start:end]
		start = end
	}
	return all[:roots], &Objects{list: all[roots:], homes: l.homes}
}

func (l *linker) append(b []byte, p *piece) []byte {
	done := 0
	for _, s := range p.sites {
		b = append(b, p.data[done:s.at]...)
		if s.keyed != nil {
			b = l.appendKeyed(b, s.keyed.entries)
			done = int(s.at) + s.keyed.size
			continue
		}
		done = int(s.at) + pack.LinkSize
		kind, n := pack.LinkAt(p.data, int(s.at))
		d := &l.drafts[n]
		if d.number == 0 {
			b = l.append(appendWrapping(b, kind, l.objects[n].Shape), &d.piece)
			continue
		}
		b = pack.AppendLink(b, kind, int(d.number-1))
		if kind == pack.Home {
			l.homes[d.number-1] = true
		}
	}
	return append(b, p.data[done:]...)
}

func (l *linker) appendKeyed(b []byte, entries []*keyedEntry) []byte {
	b = pack.AppendMap(b, len(entries))
	order := make([]pack.Entry, len(entries))
	for i, entry := range entries {
		from := len(b)
		b = l.append(b, &entry.piece)
		order[i] = pack.Entry{From: uint32(from), To: uint32(len(b))}
	}
	pack.SortMap(b, order)
	return b
}
