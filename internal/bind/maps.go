package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

func (e *encoder) goMap(b []byte, n *node, a address, depth int) []byte {
	switch o := (identity{spot{*as[address](a), n}, true}); {
	case o.at.isNil() && e.purpose == declaring:
		return append(b, pack.FixMap)
	case o.at.isNil():
		return append(b, pack.NilMap...)
	case e.linking:
		return e.link(b, pack.Shared, o)
	case !e.isNew(o, depth):
		return b
	}
	return e.sorted(b, a.value(n.typ), n, depth+1)
}

// sorted appends a map's entries as Go yields them, and then puts them in key order.
// n is nil for a map that has no plan.
func (e *encoder) sorted(b []byte, m reflect.Value, n *node, depth int) []byte {
	count := m.Len()
	b = pack.AppendMap(b, count)
	if count == 0 {
		return b
	}
	var room mapEntry
	keys := shape.String.Shape()
	if n != nil {
		room.reset(n)
		keys = n.key.shape
	}
	first, anyHasLinks := len(e.entries), false
	for entry := m.MapRange(); entry.Next(); {
		from, links := len(b), e.links
		e.inKey++
		if n == nil {
			b = e.textKey(b, entry)
		} else {
			room.key.SetIterKey(entry)
			b = e.value(b, n.key, room.keyAt, depth)
		}
		e.inKey--
		if e.err != nil {
			e.in(paths.Key, "")
			return b
		}
		keyEnd := len(b)
		keyHasLinks := e.links > links
		if n == nil {
			b = e.element(b, entry.Value(), depth)
		} else {
			room.elem.SetIterValue(entry)
			b = e.value(b, n.elem, room.elemAt, depth)
		}
		switch {
		case e.fits(b, 0):
		case keyHasLinks:
			e.in(paths.Each, "")
			return b
		default:
			e.inEntry(keys, string(b[from:keyEnd]))
			return b
		}
		anyHasLinks = anyHasLinks || keyHasLinks
		e.entries = append(e.entries, pack.Entry{From: uint32(from), To: uint32(len(b))})
	}
	if len(e.entries)-first != m.Len() {
		e.fail("the map changed while it was being saved")
	} else if twice := pack.SortMap(b, e.entries[first:]); twice != "" && anyHasLinks {
		e.fail("two of its keys would be saved alike")
	} else if twice != "" {
		e.fail("two of its keys would both be saved as %v", value.Packed(keys, twice))
	}
	e.entries = e.entries[:first]
	return b
}

func (d *decoder) goMap(n *node, to *address, data string) string {
	if pack.IsNilMark(data) {
		*to = address{}
		return data[len(pack.NilMap):]
	}
	old := *to
	*to = d.newMap(n, &old, data)
	return d.mapEntries(n, *to, old, data)
}

// newMap returns an empty map for the entries in data. If that is the old one, which
// is an alias, *old becomes a copy of what it held.
func (d *decoder) newMap(n *node, old *address, data string) address {
	count, _ := pack.Len(data)
	fresh := reflect.MakeMapWithSize(n.typ, count)
	if !d.takeAlias(n.typ, *old) {
		return addressOf(fresh)
	}
	alias := mapAt(n, *old)
	for entry := alias.MapRange(); entry.Next(); {
		fresh.SetMapIndex(entry.Key(), entry.Value())
	}
	alias.Clear()
	*old = addressOf(fresh)
	return addressOf(alias)
}

// mapAt returns the map whose own address, not that of a variable, is m.
//
//go:noinline
func mapAt(n *node, m address) reflect.Value { return addressTo(&m).value(n.typ) }

// mapEntries fills the map m. old is the one that it replaces, or nil.
func (d *decoder) mapEntries(n *node, m, old address, data string) string {
	count, data := pack.Len(data)
	if count == 0 {
		return data
	}
	into := mapAt(n, m)
	var entry mapEntry
	for range count {
		start, waiting := data, d.waiting
		entry.reset(n)
		data = d.newValue(n.key, entry.keyAt, data)
		if len(d.fill) > 0 && !old.isNil() && entry.key.Comparable() {
			d.keepAlias(n.elem, entry.elemAt, mapAt(n, old).MapIndex(entry.key))
		}
		if d.err == nil {
			data = d.newValue(n.elem, entry.elemAt, data)
		}
		if d.err == nil && d.waiting == waiting {
			d.insert(n, into, &entry)
		} else if d.err == nil {
			// A map holds a copy, so the entry goes in only once it is complete.
			complete := entry
			d.later(func() { d.insert(n, into, &complete) })
			entry = mapEntry{}
		}
		if d.err != nil && d.objects != nil && !n.key.shape.Kind.IsScalar() {
			d.in(paths.Each, "")
			return ""
		} else if d.err != nil {
			d.inEntry(n.key.shape, start)
			return ""
		}
	}
	d.later(func() {
		if into.Len() != count {
			d.fail("two of its keys are the same to Go, as 0.0 and -0.0 are")
		}
	})
	return data
}

// mapEntry is room for one key and its value.
type mapEntry struct {
	key, elem     reflect.Value
	keyAt, elemAt address
}

func (e *mapEntry) reset(n *node) {
	if e.keyAt.isNil() {
		key, elem := reflect.New(n.key.typ), reflect.New(n.elem.typ)
		*e = mapEntry{key.Elem(), elem.Elem(), addressOf(key), addressOf(elem)}
		return
	}
	if n.key.op > opString {
		e.key.SetZero()
	}
	if n.elem.op > opString {
		e.elem.SetZero()
	}
}

func (d *decoder) insert(n *node, into reflect.Value, entry *mapEntry) {
	if n.key.op > opString && !entry.key.Comparable() {
		d.fail("Go cannot use it as a key")
		return
	}
	into.SetMapIndex(entry.key, entry.elem)
}
