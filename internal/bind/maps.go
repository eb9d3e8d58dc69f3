package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

func (e *encoder) goMap(b []byte, n *node, a address, depth int) []byte {
	m := a.pointer(n.typ).Elem()
	switch {
	case m.IsNil() && !e.readyMaps:
		return append(b, pack.NilMap...)
	case m.Len() == 0:
		return append(b, pack.FixMap)
	}
	key, elem := reflect.New(n.key.typ), reflect.New(n.elem.typ)
	keyAt, elemAt := addressOf(key), addressOf(elem)
	key, elem = key.Elem(), elem.Elem()
	return e.sorted(b, m, n.key.shape, depth, func(b []byte, entry *reflect.MapIter) []byte {
		key.SetIterKey(entry)
		return e.value(b, n.key, keyAt, depth+1)
	}, func(b []byte, entry *reflect.MapIter) []byte {
		elem.SetIterValue(entry)
		return e.value(b, n.elem, elemAt, depth+1)
	})
}

// sorted appends a map's entries as Go yields them, and then puts them in key order.
func (e *encoder) sorted(b []byte, m reflect.Value, keys *shape.Shape, depth int, key, elem func([]byte, *reflect.MapIter) []byte) []byte {
	v := visit{addressOf(m), -1, m.Type()}
	if !e.enter(b, v, depth) {
		return b
	}
	b = pack.AppendMap(b, m.Len())
	first := len(e.entries)
	for entry := m.MapRange(); entry.Next(); {
		from := len(b)
		if b = key(b, entry); e.err != nil {
			e.in(paths.Key, "")
			return b
		}
		keyEnd := len(b)
		if b = elem(b, entry); e.err != nil {
			e.inItem(value.Packed(keys, string(b[from:keyEnd])))
			return b
		}
		e.entries = append(e.entries, pack.Entry{From: uint32(from), To: uint32(len(b))})
	}
	if len(e.entries)-first != m.Len() {
		e.fail("the map changed while it was being saved")
	} else if twice := pack.SortMap(b, e.entries[first:]); twice != "" {
		e.fail("two of its keys would both be saved as %v", value.Packed(keys, twice))
	}
	e.entries = e.entries[:first]
	e.leave(v, depth)
	return b
}

func (d *decoder) goMap(n *node, a address, data string) string {
	if pack.IsNilMark(data) {
		*as[address](a) = address{}
		return data[len(pack.NilMap):]
	}
	count, data := pack.Len(data)
	m := reflect.MakeMapWithSize(n.typ, count)
	*as[address](a) = addressOf(m)
	if count == 0 {
		return data
	}
	key, elem := reflect.New(n.key.typ), reflect.New(n.elem.typ)
	keyAt, elemAt := addressOf(key), addressOf(elem)
	key, elem = key.Elem(), elem.Elem()
	for range count {
		entry := data
		if n.key.op > opString {
			key.SetZero()
		}
		if n.elem.op > opString {
			elem.SetZero()
		}
		if data = d.newValue(n.key, keyAt, data); d.err == nil {
			data = d.newValue(n.elem, elemAt, data)
		}
		if n.key.op > opString && !key.Comparable() {
			d.fail("Go cannot use it as a key")
		}
		if d.err != nil {
			saved, _ := value.Read(n.key.shape, entry)
			d.inItem(saved)
			return ""
		}
		m.SetMapIndex(key, elem)
	}
	if m.Len() != count {
		d.fail("two of its keys are the same to Go, as 0.0 and -0.0 are")
	}
	return data
}
