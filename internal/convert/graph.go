package convert

import (
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Graph is what the converters of one save's variables share, so that an object is
// converted once for each shape that is wanted of it, and stays one object.
//
// The bytes that they append link into a draft. [Graph.Finish] completes it.
type Graph struct {
	// Objects is the table that the links of the input lead into.
	Objects *value.Objects
	// Current returns object n as steps have left it, and the number that it now goes
	// by. It is nil if no steps have run.
	Current func(n int) (int, value.Value)

	draft     value.Objects
	converted map[form]result
	becomes   map[int]int // by source object: its first draft object, or copiedInPlace
	homed     map[int]bool
	queue     []job
	running   job
	depth     int

	copying     map[int]bool
	copiedAgain int

	// unknowns is a *sharing, if a value with links has entered an Unknown.
	unknowns interface{ finish() error }
}

// form is a source object as one shape.
type form struct {
	n  int
	to *shape.Shape
}

type result struct {
	n       int // in the draft
	outcome Outcome
}

// job is an object that is waiting to be converted.
type job struct {
	place *place
	path  paths.Path
	data  string
	n     int
	// given is its default if it is in an array, which has moved on by the time it runs.
	given string
}

const (
	copiedInPlace = -1
	// maxNested is how many objects are converted inside each other before one must wait.
	maxNested = 200
	// maxCopied bounds the bytes of objects that are copied for a second or later place.
	// Forty objects that each point to the two before would otherwise make terabytes.
	maxCopied = 32 << 20
	// copyOverhead is added to the size of each, since many small copies take the longest.
	copyOverhead = 64
)

// Finish converts the objects that are still waiting, and returns a canonical value
// for each root. Their changes go to the converter that first reached them.
func (g *Graph) Finish(roots []value.Object) ([]value.Value, error) {
	var b []byte
	size := 0
	for ; len(g.queue) > 0; g.queue = g.queue[1:] {
		g.running = g.queue[0]
		b, _ = g.running.place.fill(b[:0], g.running.data)
		g.draft.Set(g.running.n, string(b))
		size += len(b)
		if err := g.running.place.run.err; err != nil {
			return nil, err
		}
		if err := limit.CheckSize(int64(size)); err != nil {
			return nil, errs.Errorf("%v would be %w", g.running.place.run.Path, err)
		}
	}
	g.running = job{}
	if g.unknowns != nil {
		if err := g.unknowns.finish(); err != nil {
			return nil, err
		}
	}
	values, err := g.draft.Link(roots)
	if err == nil && len(g.homed) > 0 && g.Current != nil {
		// A step can move a value into itself, by way of a pointer to it.
		_, table := value.Relink(values)
		err = table.Verify()
	}
	return values, err
}

// Size is the number of bytes in the objects that have been converted.
func (g *Graph) Size() int { return g.draft.Size() }

func (g *Graph) source(n int) (int, value.Value) {
	if g.converted == nil {
		g.converted, g.becomes, g.homed, g.copying = map[form]result{}, map[int]int{}, map[int]bool{}, map[int]bool{}
	}
	if g.Current != nil {
		return g.Current(n)
	}
	return n, g.Objects.Value(n)
}

// link converts a place that holds a link. The place keeps a link if its new shape
// can share an object, and otherwise gets a copy.
func (p *place) link(b []byte, data string) ([]byte, string, Outcome) {
	g, to := p.run.Graph, p.to
	kind, n, rest := pack.ReadLink(data)
	n, source := g.source(n)
	isMap := kind == pack.Shared && p.from.Kind == shape.Map
	canShare := true
	switch {
	case isMap && p.method == wrap:
		return p.wrap(b, data)
	case isMap:
		canShare = to.Kind == shape.Map
	case kind == pack.Alias:
	case kind == pack.Home && (to.Kind != shape.Optional || p.from.Kind == shape.Optional):
		earlier, ok := g.converted[form{n, to.Stored}]
		canShare = p.run.key == nil && (!ok || !g.homed[earlier.n])
	case to.Kind == shape.Optional:
		kind, to = pack.Pointer, to.Elem
	default:
		kind, canShare = pack.Shared, p.isVariant() && to.Kind != shape.Map
	}
	if !canShare {
		b, outcome := p.copyInPlace(b, n, source)
		return b, rest, outcome
	}
	f := form{n, to.Stored}
	r, ok := g.converted[f]
	if !ok {
		r = p.convertObject(f, source, to, kind == pack.Home)
	}
	if !r.outcome.Fits() {
		return b, "", r.outcome
	}
	if kind == pack.Home {
		g.homed[r.n] = true
	}
	p.noteBecomes(n, r.n)
	return pack.AppendLink(b, kind, r.n), rest, r.outcome
}

// isVariant reports whether p is what a union holds.
//
//go:noinline
func (p *place) isVariant() bool {
	for p.parent != nil && p.role == itself && !p.isObject {
		p = p.parent
	}
	return p.role == named && p.parent.to.Kind == shape.Union
}

// convertObject adds an object to the draft. One that is sure to fit waits in the queue,
// so a chain needs no stack, and each object is reported at its nearest place.
func (p *place) convertObject(f form, source value.Value, to *shape.Shape, isHome bool) result {
	g, data := p.run.Graph, source.Packed()
	r := result{n: g.draft.Add(value.Object{Shape: f.to})}
	g.converted[f] = r
	isRecord := to.Kind == shape.Record && (source.Kind() == shape.Record || source.Kind() == shape.Input && pack.ClassOf(p.run.Embedded.withoutGoType(data)[0]) == pack.Map)
	if !isHome && !to.Kind.IsScalar() && (isRecord || source.Shape() == f.to || g.depth >= maxNested) {
		waiting := job{place: p.folded().object(source.Shape(), to), path: p.pathOfObject(), data: data, n: r.n}
		if waiting.place.inArray {
			waiting.given = p.object(source.Shape(), to).given()
		}
		g.queue = append(g.queue, waiting)
		return r
	}
	key := p.run.key
	p.run.key = nil // what a key points to is not part of the key
	g.depth++
	object := p.object(source.Shape(), to)
	out, _, outcome := object.convert(nil, data)
	g.depth--
	p.run.key = key
	if !outcome.Fits() {
		out = object.appendDefault(nil) // for the links that were made to it meanwhile
	}
	g.draft.Set(r.n, string(out))
	r.outcome = outcome
	g.converted[f] = r
	return r
}

// folded returns one place for all the levels of a recursive shape below the first, so
// that the places do not grow with a chain.
func (p *place) folded() *place {
	first := p.first()
	if first == p {
		return p
	}
	if first.deeper == nil {
		first.deeper = p
	}
	return first.deeper
}

// pathOfObject is p's path, cut short with ** if it is far down a chain.
func (p *place) pathOfObject() paths.Path {
	base := p.run.Graph.running.path
	switch {
	case len(base) < paths.MaxShown:
		return p.path()
	case base[len(base)-1].Kind == paths.Deep:
		return base
	}
	return base.With(paths.Segment{Kind: paths.Deep})
}

// object returns the place for the object that p links to.
func (p *place) object(from, to *shape.Shape) *place {
	for _, o := range p.objects {
		if o.from == from && o.to == to {
			return o
		}
	}
	role := content
	if to == p.to {
		role = itself
	}
	o := p.child(role, "", -1, from, to)
	o.isObject = true
	p.objects = append(p.objects, o)
	return o
}

func (p *place) copyInPlace(b []byte, n int, source value.Value) ([]byte, Outcome) {
	if !p.startCopy(n, source) {
		return b, Misfit
	}
	b, _, outcome := p.object(source.Shape(), p.to).convert(b, source.Packed())
	delete(p.run.Graph.copying, n)
	if outcome.Fits() {
		p.noteBecomes(n, copiedInPlace)
	}
	return b, outcome
}

// startCopy reports whether object n can be copied to p. If so, the caller deletes it
// from Graph.copying afterwards.
func (p *place) startCopy(n int, source value.Value) bool {
	c, g := p.run, p.run.Graph
	if _, again := g.becomes[n]; again {
		g.copiedAgain += source.Size() + copyOverhead
	}
	switch {
	case c.err != nil:
	case g.copying[n]:
		c.explain("it leads back to a value that holds it, which only a pointer or a map can do")
	case g.copiedAgain > maxCopied:
		c.err = errs.Errorf("%v no longer holds pointers, and copying what they shared is over the limit of 32 MiB", c.Path)
	case p.depth > limit.Nesting || len(g.copying) > limit.Nesting/value.InlineDepth:
		c.err = errs.Errorf("%v no longer holds pointers, and so %w", c.Path, value.ErrTooDeep)
	default:
		g.copying[n] = true
		return true
	}
	return false
}

// noteBecomes reports a place that no longer shares source object n with an earlier one.
func (p *place) noteBecomes(n, draft int) {
	g := p.run.Graph
	earlier, ok := g.becomes[n]
	if !ok || earlier == copiedInPlace {
		g.becomes[n] = draft
	}
	if ok && (earlier != draft || draft == copiedInPlace) {
		p.report(change.Converted, "", nil, "it was one object with another place, and they are now two")
	}
}

// readWhole takes the first value of data with a copy of each object that it leads to,
// for a shape that has no links. ok is false if there can be no such copy.
func (p *place) readWhole(data string) (v value.Value, rest string, ok bool) {
	g := p.run.Graph
	first, rest := pack.Cut(data)
	if g == nil || !pack.HasLink(first) {
		v, rest = p.read(data)
		return v, rest, true
	}
	ok = true
	var copies *value.Objects
	copies = g.Objects.ShowingLinks(func(b []byte, n int) []byte {
		n, source := g.source(n)
		if !ok || !p.startCopy(n, source) {
			ok = false
			return pack.AppendNil(b)
		}
		b = p.appendView(b, copies, source.Shape(), source.Packed())
		delete(g.copying, n)
		p.noteBecomes(n, copiedInPlace)
		return b
	})
	return value.Packed(shape.Input.Shape(), string(p.appendView(nil, copies, p.from, first))), rest, ok
}

// appendView appends the Stored view of packed bytes, whose links lead into the table.
func (p *place) appendView(b []byte, table *value.Objects, s *shape.Shape, data string) []byte {
	if holdsInput(s) {
		plain, _ := p.run.Embedded.plain(value.Packed(s, data), table)
		s, data = plain.Shape(), plain.Packed()
	}
	return table.Packed(s, data).AppendView(b, value.Stored)
}
