package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

func (e *encoder) goMap(b []byte, n *node, a address, depth int) []byte {
	switch o := (object{spot: spot{*as[address](a), n}, isMap: true}); {
	case o.at.isNil() && e.purpose == declaring:
		return append(b, pack.FixMap)
	case o.at.isNil():
		return append(b, pack.NilMap...)
	case e.linking:
		return e.link(b, pack.Shared, o)
	case !e.isNew(o, depth):
		return b
	}
	return e.mapEntries(b, n, a, depth)
}

func (e *encoder) mapEntries(b []byte, n *node, a address, depth int) []byte {
	m := a.pointer(n.typ).Elem()
	if m.Len() == 0 {
		return append(b, pack.FixMap)
	}
	key, elem := reflect.New(n.key.typ), reflect.New(n.elem.typ)
	keyAt, elemAt := addressOf(key), addressOf(elem)
	key, elem = key.Elem(), elem.Elem()
	return e.sorted(b, m, n.key.shape, func(b []byte, entry *reflect.MapIter) []byte {
		key.SetIterKey(entry)
		return e.value(b, n.key, keyAt, depth+1)
	}, func(b []byte, entry *reflect.MapIter) []byte {
		elem.SetIterValue(entry)
		return e.value(b, n.elem, elemAt, depth+1)
	})
}

// sorted appends a map's entries as Go yields them, and then puts them in key order.
func (e *encoder) sorted(b []byte, m reflect.Value, keys *shape.Shape, key, elem func([]byte, *reflect.MapIter) []byte) []byte {
	b = pack.AppendMap(b, m.Len())
	first, anyHasLinks := len(e.entries), false
	for entry := m.MapRange(); entry.Next(); {
		from, links := len(b), e.links
		e.inKey++
		b = key(b, entry)
		e.inKey--
		if e.err != nil {
			e.in(paths.Key, "")
			return b
		}
		keyEnd := len(b)
		keyHasLinks := e.links > links
		b = elem(b, entry)
		switch {
		case e.fits(b, 0):
		case keyHasLinks:
			e.in(paths.Each, "")
			return b
		default:
			e.inItem(value.Packed(keys, string(b[from:keyEnd])))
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
	for key, item := range alias.Seq2() {
		fresh.SetMapIndex(key, item)
	}
	alias.Clear()
	*old = addressOf(fresh)
	return addressOf(alias)
}

// mapAt returns the map whose own address, not that of a variable, is m.
func mapAt(n *node, m address) reflect.Value { return addressTo(&m).pointer(n.typ).Elem() }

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
			d.keepAlias(n.elem, entry.elem, mapAt(n, old).MapIndex(entry.key))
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
			saved, _ := value.Read(n.key.shape, start)
			d.inItem(saved)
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
		e.keyAt, e.elemAt = n.key.zero(), n.elem.zero()
		e.key, e.elem = e.keyAt.pointer(n.key.typ).Elem(), e.elemAt.pointer(n.elem.typ).Elem()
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
