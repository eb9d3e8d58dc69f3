package bind

import (
	"slices"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// loader is what the decoder knows about the objects of a graph. A load has three stages:
//
//  1. It reads the roots, and then each object from a queue, so that a chain of any
//     length needs no stack.
//  2. It sets the pointers whose targets had no certain address when they were met,
//     such as an element of a slice that is read later.
//  3. It runs what needs complete values: the game's functions for stand-ins, and the
//     copying of values into maps and interfaces.
type loader struct {
	objects *value.Objects
	cells   []cell // by the object's number

	queue     cellList // those that have memory and are yet to be read
	uncertain cellList // those that may turn out to lie inside another
	started   cellList // in the order in which they were read
	current   *cell
	pointers  []pendingPointer

	variable string // the root that leads to the current object, for errors
	waiting  int    // counts whatever has been left for a later stage
	standIns int    // how many are being read
	depth    int    // of calls to complete
}

// cell is one object as one Go type. After an update two types may share an object.
type cell struct {
	node   *node
	isMap  bool
	number int
	other  *cell // the same object as another type

	at       address
	old      address // what the new game had in its place
	known    bool    // it is in the queue, or among the uncertain
	pending  bool    // it is among the uncertain
	variable string

	// A field that is read in its place knows the struct around it; see findView.
	holder spot
	owner  *cell // whose actions complete it, if not its own

	// read is set for a struct that is no object of the table itself, though its fields are.
	read   func(at address)
	fields linkedFields

	actions []func()
	done    bool
}

type cellList []*cell

//go:noinline
func (l *cellList) push(c *cell) { *l = append(*l, c) }

type pendingPointer struct {
	to   *address
	cell *cell
}

// readLink returns the kind 0 if data does not begin with a link.
//
//go:noinline
func readLink(data string) (kind pack.LinkKind, number int, rest string) {
	if !pack.IsLink(data) {
		return 0, 0, data
	}
	return pack.ReadLink(data)
}

//go:noinline
func (l *loader) cell(number int, n *node, isMap bool) *cell {
	c := &l.cells[number]
	for c.node != nil && (c.node != n || c.isMap != isMap) {
		if c.other == nil {
			c.other = new(cell)
		}
		c = c.other
	}
	if c.node == nil {
		c.node, c.isMap, c.number, c.variable = n, isMap, number, l.variable
	}
	return c
}

//go:noinline
func (l *loader) data(c *cell) string { return l.objects.At(c.number).Data }

// link reads a link that stands in place of the n at a.
func (d *decoder) link(n *node, a address, data string) string {
	kind, number, rest := readLink(data)
	switch {
	case kind == pack.Home:
		d.settle(d.cell(number, n, false), a, spot{})
	case kind == pack.Alias:
		d.copyLater(d.cell(number, n, false), a)
	case n.op == opStandIn:
		n.codec.decode(d, n, a, data)
	case kind == pack.Pointer:
		d.refer(d.cell(number, n.elem, false), as[address](a))
	case n.op == opMap:
		d.refer(d.cell(number, n, true), as[address](a))
	case n.op == opPointer && n.elem.shape.Kind == shape.Map: // a pointer of its own to a shared map
		d.pointee(n.elem, as[address](a), data)
	default: // It was a union's pointer, and the variant is now a value.
		d.copyLater(d.cell(number, n, false), a)
	}
	return rest
}

// field is value for a field of the record n at a.
func (d *decoder) field(n *node, a address, f *field, data string) string {
	kind, number, rest := readLink(data)
	if kind != pack.Home {
		return d.value(f.node, a.plus(f.offset), data)
	}
	d.settle(d.cell(number, f.node, false), a.plus(f.offset), spot{a, n})
	return rest
}

// settle reads an object in its home, a field or an element. Pointers to it point
// there, even if a copy had to be read first in order to find that home.
func (d *decoder) settle(c *cell, a address, holder spot) {
	c.at, c.holder, c.owner = a, holder, d.current
	d.waiting++ // A map must not reuse this memory for its next entry.
	d.value(c.node, a, d.data(c))
}

// refer makes *to point to an object, now or in the second stage.
func (d *decoder) refer(c *cell, to *address) {
	if !to.isNil() && (c.old.isNil() || d.isAlias(c.node.typ, *to)) {
		c.old = *to
	}
	switch {
	case !c.known && d.isCertain(c):
		d.allocateCell(c)
		d.queue.push(c)
	case !c.known:
		d.uncertain.push(c)
		c.pending = true
	}
	c.known = true
	switch {
	case c.node.isMade && !c.isMap:
		c.node.maker.refer(d, c, to)
	case c.pending:
		d.pointers = append(d.pointers, pendingPointer{to, c})
		d.waiting++
	default:
		*to = c.at
	}
	if c.isMap && d.standIns > 0 {
		d.later(func() { d.complete(c) }) // The game's function is about to read it.
	}
}

// isCertain reports whether an object can be given memory of its own at once.
func (d *decoder) isCertain(c *cell) bool {
	switch {
	case len(d.fill) > 0:
		return false
	case c.isMap:
		return true
	case slices.ContainsFunc(d.linkedFields(c), func(f linkedField) bool { return d.objects.HasHome(f.number) }):
		return false
	}
	return c.read != nil || !c.node.behindEmbed && !d.objects.HasHome(c.number)
}

func (d *decoder) allocateCell(c *cell) {
	switch {
	case c.isMap && pack.IsNilMark(d.data(c)):
	case c.isMap:
		c.at = d.newMap(c.node, &c.old, d.data(c))
	case !c.node.isMade:
		c.at = d.replace(c.node, c.old)
	}
}

// copyLater gives the value at a a copy of an object, where Go has no pointer to share it by.
func (d *decoder) copyLater(c *cell, a address) {
	from := new(address)
	d.refer(c, from)
	d.later(func() {
		d.complete(c)
		if d.err == nil {
			c.node.copy(a, *from)
		}
	})
}

// later runs an action in the third stage, or at once in a tree. Actions of one
// object run in order, so inner values are complete before outer ones.
//
//go:noinline
func (d *decoder) later(action func()) {
	switch {
	case d.err != nil:
	case d.objects == nil:
		action()
	default:
		d.current.actions = append(d.current.actions, action)
		d.waiting++
	}
}

// finish reads the objects that the roots have led to, and returns the first error.
func (d *decoder) finish() error {
	next := 0
	for d.err == nil && (len(d.queue) > 0 || next < len(d.uncertain)) {
		if len(d.queue) > 0 {
			c := d.queue[0]
			d.queue = d.queue[1:]
			d.read(c)
			continue
		}
		// Nothing else is left that could be its home, unless it leads there itself.
		c := d.uncertain[next]
		next++
		if c.at.isNil() && !d.findView(c) {
			d.allocateCell(c)
			d.read(c)
		}
	}
	if d.err != nil {
		return d.result()
	}
	for _, c := range d.uncertain {
		d.findView(c)
	}
	for _, p := range d.pointers {
		*p.to = p.cell.at
	}
	// An object is mostly found after those that hold it, so this completes it first.
	for _, c := range slices.Backward(d.started) {
		d.complete(c)
	}
	return d.result()
}

func (d *decoder) read(c *cell) {
	d.current, d.variable = c, c.variable
	d.started.push(c)
	switch {
	case d.err != nil, c.isMap && c.at.isNil():
	case c.isMap:
		d.mapEntries(c.node, c.at, c.old, d.data(c))
	case c.read != nil:
		c.read(c.at)
	case c.node.isMade:
		c.node.maker.readObject(d, c)
	default:
		d.value(c.node, c.at, d.data(c))
	}
	d.blame(c)
}

// maxCompleting bounds the stack for stand-ins that each need the next to be made first.
const maxCompleting = 100_000

// complete runs an object's actions, unless they have begun.
func (d *decoder) complete(c *cell) {
	if c.owner != nil {
		d.complete(c.owner)
	}
	if c.done || d.err != nil {
		return
	}
	c.done = true
	d.depth++
	if d.depth > maxCompleting {
		d.fail("it is over the limit of 100,000 values that are each made from the next")
	}
	for i := 0; i < len(c.actions) && d.err == nil; i++ {
		c.actions[i]()
	}
	d.depth--
	if len(d.steps) == 0 {
		d.blame(c)
	}
}

// blame completes an error's path. An object has many, so it names the first root.
//
//go:noinline
func (d *decoder) blame(c *cell) {
	if d.err != nil && c.variable != "" {
		d.in(paths.Deep, "")
		d.in(paths.One, c.variable)
	}
}

// linkedField is a field whose value is an object.
type linkedField struct {
	*field
	number int
}

type linkedFields []linkedField

//go:noinline
func (l *linkedFields) add(f *field, number int) { *l = append(*l, linkedField{f, number}) }

// linkedFields returns the fields of an object that are links to their homes.
func (d *decoder) linkedFields(c *cell) linkedFields {
	if c.read == nil && !c.isMap && c.fields == nil {
		c.fields = d.aliasesIn(c.node, d.data(c))
	}
	return c.fields
}

// aliasesIn returns nil unless data is a view; see [encoder.view].
func (d *decoder) aliasesIn(n *node, data string) (fields linkedFields) {
	if d.objects == nil || !n.mayBeView || n.op != opRecord || pack.IsLink(data) {
		return nil
	}
	_, data = pack.Len(data)
	for i := range n.fields {
		f := &n.fields[i]
		kind, number, _ := readLink(data)
		if kind == pack.Alias && f.embed == 0 && d.objects.HasHome(number) {
			fields.add(f, number)
		}
		if i+1 < len(n.fields) {
			data = pack.Skip(data, 1)
		}
	}
	return fields
}

// findView points c at the struct in which its fields have their homes, if one has been read.
func (d *decoder) findView(c *cell) bool {
	for _, f := range d.linkedFields(c) {
		home := d.cell(f.number, f.node, false)
		around := home.holder
		if around.node == nil {
			continue
		}
		// The types must prove that a struct of c's type lies there.
		offset := home.at.number() - around.at.number() - f.offset
		if offset == 0 && around.node.typ == c.node.typ || around.node.inlines(c.node, offset) {
			c.at = around.at.plus(offset)
			return true
		}
	}
	return false
}
