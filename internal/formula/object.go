package formula

import (
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// object is what makes a collection a shared object of the save.
type object struct {
	identity any
	isHome   bool
	load     func() Datum // nil once the collection has its items
}

// Object returns a list or a map that a link leads to. load is called only if a formula
// looks inside it. A result that holds it unchanged holds the link, and so still shares it.
// identity is comparable, and is the same for every link to one object.
func Object(link value.Value, identity any, isMap bool, load func() Datum) Datum {
	kind, _, _ := link.Link()
	return &collection{isMap: isMap, source: link, size: 1, object: &object{identity, kind == pack.Home, load}}
}

// loadLink is how [Load] reads a link.
func loadLink(link value.Value) Datum {
	_, n, _ := link.Link()
	held := link.Objects().Value(n)
	switch content := held.Content(); content.Kind() {
	case shape.Record, shape.List, shape.Array, shape.Map, shape.Union:
		if content.Kind() == shape.Union && content.Member() == "" {
			return nil
		}
		isMap := content.Shape().Elem == nil || content.Kind() == shape.Map && content.Shape().Key.Kind.IsScalar()
		type identity struct {
			table *value.Objects
			n     int
		}
		return Object(link, identity{link.Objects(), n}, isMap, func() Datum { return Load(held) })
	default:
		return Load(content)
	}
}

// opened returns c with its items.
func (c *collection) opened() *collection {
	if c.object == nil || c.object.load == nil {
		return c
	}
	load := c.object.load
	c.object.load = nil
	if loaded, ok := load().(*collection); ok {
		loaded.opened()
		c.keys, c.items, c.elem, c.size = loaded.keys, loaded.items, loaded.elem, loaded.size
	}
	return c
}

// comparedByIdentity reports whether two collections are equal only if they are one
// object, as two pointers are in Go. That also keeps a comparison from going round a cycle.
func comparedByIdentity(a, b *collection) bool {
	return a.object != nil && b.object != nil && (!a.object.isHome || !b.object.isHome)
}

// blob is stored bytes. To every function it is their base64 text, but a result that
// holds it unchanged holds the bytes, which then convert as bytes do.
type blob struct {
	text   string
	source value.Value
}

// bare returns a blob as its text, and any other datum as it is.
func bare(d Datum) Datum {
	if b, ok := d.(*blob); ok {
		return b.text
	}
	return d
}

// minIndexed is the length from which a list that is searched gets an index.
const minIndexed = 16

// indexFor gives a stored list of ints or of texts an index, so that each element of a
// long list can look into another. It reports whether v can be looked up in the index,
// and the work that building it took.
func (c *collection) indexFor(v Datum) (ok bool, work int64) {
	// A literal is shared between goroutines, and a list that was just computed is used once.
	if c.isMap || c.source.IsZero() || len(c.items) < minIndexed {
		return false, 0
	}
	if c.itemKinds == 0 {
		c.itemKinds, work = c.kinds(), c.size
		if c.itemKinds == intKind || c.itemKinds == textKind {
			c.index = make(map[Datum]int, len(c.items))
			for i := len(c.items) - 1; i >= 0; i-- {
				c.index[c.items[i]] = i
			}
		}
	}
	return c.index != nil && kindOf(v) == c.itemKinds, work
}
