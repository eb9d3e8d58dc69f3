package bind

import (
	"reflect"
	"strconv"
	"time"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// decoder's methods read one value of checked bytes, and return what follows it.
type decoder struct {
	trouble
	slabs []slab // by node
}

// slab is zeroed memory from which the slices of one type are cut,
// since one allocation for each would take longer than the rest of a load.
type slab struct {
	first      address
	used, size int
}

// slabBytes bounds what one small slice can keep alive.
const slabBytes = 32 << 10

// allocate returns count zeroed values of n's type.
func (d *decoder) allocate(n *node, count int) address {
	s := &d.slabs[n.index]
	if count > s.size-s.used {
		s.size = max(count, min(4*s.size, slabBytes/int(max(n.size, 1))))
		s.first, s.used = addressOf(reflect.MakeSlice(reflect.SliceOf(n.typ), s.size, s.size)), 0
	}
	s.used += count
	return s.first.plus(uintptr(s.used-count) * n.size)
}

// newValue is value for zeroed memory, in which unsaved fields still need their defaults.
func (d *decoder) newValue(n *node, a address, data string) string {
	if n.prepare {
		if d.err = n.setDefaults(a); d.err != nil {
			return ""
		}
	}
	return d.value(n, a, data)
}

func (d *decoder) value(n *node, a address, data string) (rest string) {
	var bits uint64
	switch n.op {
	case opInt64, opUint64:
		*as[uint64](a), rest = pack.Int(data)
	case opInt32, opUint32:
		bits, rest = pack.Int(data)
		if *as[uint32](a) = uint32(bits); strconv.IntSize == 32 {
			d.checkWord(n, bits)
		}
	case opInt16, opUint16:
		bits, rest = pack.Int(data)
		*as[uint16](a) = uint16(bits)
	case opInt8, opUint8:
		bits, rest = pack.Int(data)
		*as[uint8](a) = uint8(bits)
	case opFloat64:
		*as[float64](a), rest = pack.Double(data)
	case opFloat32:
		*as[float32](a), rest = pack.Single(data)
	case opBool:
		*as[bool](a), rest = data[0] == pack.True, data[1:]
	case opString:
		*as[string](a), rest = pack.Text(data)
	case opRecord:
		return d.record(n, a, data)
	case opArray:
		count, data := pack.Len(data)
		return d.elements(n.elem, a, count, data, false)
	case opSlice:
		return d.slice(n, as[slice](a), data)
	default:
		return d.other(n, a, data)
	}
	return rest
}

// checkWord refuses an int or uint that was saved where they have 64 bits.
func (d *decoder) checkWord(n *node, bits uint64) {
	v, narrow := value.OfBits(n.shape, bits), shape.Int32
	if n.op == opUint32 {
		narrow = shape.Uint32
	}
	if !narrow.Holds(bits, v.Negative()) {
		d.fail("%v does not fit a Go %v, which has 32 bits on this platform", v, n.typ)
	}
}

func (d *decoder) other(n *node, a address, data string) (rest string) {
	var text string
	switch n.op {
	case opBytes:
		text, rest = pack.Text(data)
		if *as[[]byte](a) = nil; !pack.IsNilMark(data) {
			*as[[]byte](a) = []byte(text)
		}
	case opTime:
		*as[time.Time](a), rest = value.ReadTime(data)
	case opMap:
		return d.goMap(n, a, data)
	case opPointer:
		return d.pointer(n.elem, as[address](a), data)
	case opUnion:
		return d.union(n, a.pointer(n.typ).Elem(), data)
	case opAny:
		*as[any](a), rest = readAny(data)
	default:
		text, rest = pack.Text(data)
		d.err = n.unmarshal(n.shape.Via, a, text)
	}
	return rest
}

// record has the commonest fields in its loop, which saves a call for each.
func (d *decoder) record(n *node, a address, data string) string {
	if n.embeds != nil {
		d.parts(n, a, pack.Split(data))
		return pack.Skip(data, 1)
	}
	_, data = pack.Len(data)
	for i := range n.fields {
		switch f, code := &n.fields[i], data[0]; {
		case f.op == opInt64 && code < 128:
			*as[int64](a.plus(f.offset)), data = int64(code), data[1:]
		case f.op == opString && code < pack.Nil:
			end := 1 + int(code&31)
			*as[string](a.plus(f.offset)), data = data[1:end], data[end:]
		case f.op == opUint8 && code < 128:
			*as[uint8](a.plus(f.offset)), data = code, data[1:]
		case f.op == opBool:
			*as[bool](a.plus(f.offset)), data = code == pack.True, data[1:]
		case f.op == opFloat64:
			*as[float64](a.plus(f.offset)), data = pack.Double(data)
		case f.op == opInt64:
			*as[uint64](a.plus(f.offset)), data = pack.Int(data)
		default:
			if data = d.value(f.node, a.plus(f.offset), data); d.err != nil {
				d.inField(n.shape.Members[i].Name)
				return ""
			}
		}
	}
	return data
}

// parts is record for fields that are cut apart, and for embedded pointers.
func (d *decoder) parts(n *node, a address, parts []string) {
	present := make([]bool, len(n.embeds)+1)
	for i, f := range n.fields {
		for e := f.embed; e != 0 && parts[i][0] != pack.Nil; e = n.embeds[e-1].embed {
			present[e] = true
		}
	}
	for i, e := range n.embeds {
		holder := n.inside(a, e.embed)
		if holder.isNil() {
			continue
		}
		if to := as[address](holder.plus(e.offset)); present[i+1] {
			*to = copyOf(e.typ, *to)
		} else {
			*to = address{}
		}
	}
	for i, f := range n.fields {
		switch holder := n.inside(a, f.embed); {
		case f.embed == 0:
			d.value(f.node, a.plus(f.offset), parts[i])
		case parts[i][0] != pack.Nil:
			d.value(f.node, holder.plus(f.offset), parts[i][wrapping(f.node):])
		}
		if d.err != nil {
			d.inField(n.shape.Members[i].Name)
			return
		}
	}
}

// copyOf returns a new value that holds what the one at a does, if there is one.
func copyOf(t reflect.Type, a address) address {
	copied := reflect.New(t)
	if !a.isNil() {
		copied.Elem().Set(a.pointer(t).Elem())
	}
	return addressOf(copied)
}

// pointer never writes through the pointer that it replaces, which others may
// share. A copy brings along the defaults of unsaved fields.
func (d *decoder) pointer(elem *node, to *address, data string) string {
	switch {
	case data[0] == pack.Nil:
		*to = address{}
		return data[1:]
	case to.isNil():
		*to = addressOf(reflect.New(elem.typ))
		return d.newValue(elem, *to, data[wrapping(elem):])
	}
	*to = copyOf(elem.typ, *to)
	return d.value(elem, *to, data[wrapping(elem):])
}

var emptySlice = slice{first: addressOf(reflect.ValueOf([]byte{}))}

func (d *decoder) slice(n *node, to *slice, data string) string {
	count, rest := pack.Len(data)
	switch {
	case count > 0:
		*to = slice{d.allocate(n.elem, count), count, count}
		return d.elements(n.elem, to.first, count, rest, n.elem.prepare)
	case data[0] == pack.FixList:
		*to = emptySlice
	default:
		*to = slice{}
	}
	return rest
}

func (d *decoder) elements(elem *node, first address, count int, data string, prepare bool) string {
	switch elem.op {
	case opInt64, opUint64:
		return readInts(elements[uint64](first, count), data)
	case opInt16, opUint16:
		return readInts(elements[uint16](first, count), data)
	case opInt8, opUint8:
		return readInts(elements[uint8](first, count), data)
	}
	for i := range count {
		switch a := first.plus(uintptr(i) * elem.size); {
		case prepare:
			data = d.newValue(elem, a, data)
		case elem.op == opRecord:
			data = d.record(elem, a, data)
		default:
			data = d.value(elem, a, data)
		}
		if d.err != nil {
			d.inIndex(i)
			return ""
		}
	}
	return data
}

func readInts[I uint64 | uint16 | uint8](ints []I, data string) string {
	for i := range ints {
		if code := data[0]; code < 128 {
			ints[i], data = I(code), data[1:]
			continue
		}
		var bits uint64
		bits, data = pack.Int(data)
		ints[i] = I(bits)
	}
	return data
}

func (d *decoder) union(n *node, to reflect.Value, data string) string {
	if data[0] == pack.Nil {
		to.SetZero()
		return data[1:]
	}
	i, data := pack.Int(data[1:])
	v := n.variants[i]
	held := reflect.New(v.node.typ)
	if data = d.newValue(v.node, addressOf(held), data); d.err != nil {
		d.inField(n.shape.Members[i].Name)
	}
	if !v.pointer {
		held = held.Elem()
	}
	to.Set(held)
	return data
}
