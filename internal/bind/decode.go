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
	plan  *Plan
	slabs []slab         // by node
	fill  map[alias]bool // objects of the new game that are filled, not replaced
	loader
}

// newDecoder takes the table of objects, which is nil for a tree.
//
//go:noinline
func (p *Plan) newDecoder(objects *value.Objects) *decoder {
	d := &decoder{plan: p, slabs: make([]slab, p.nodes)}
	if objects != nil {
		d.objects, d.cells, d.current = objects, make([]cell, objects.Len()), new(cell)
		d.started.push(d.current)
	}
	return d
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
		d.setDefaults(n, a)
	}
	if d.err != nil {
		return ""
	}
	return d.value(n, a, data)
}

func (d *decoder) setDefaults(n *node, a address) {
	d.err = n.setDefaults(a)
	if d.err == nil && !n.other.isNil() {
		d.fill = d.plan.aliases(n, a, n.other, d.fill)
	}
}

func (d *decoder) value(n *node, a address, data string) (rest string) {
	if pack.IsLink(data) {
		return d.link(n, a, data)
	}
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
		return d.goMap(n, as[address](a), data)
	case opPointer:
		return d.pointer(n.elem, as[address](a), data)
	case opAny:
		*as[any](a), rest = readAny(data)
	case opUnion, opTable, opStandIn, opUnknown:
		return n.codec.decode(d, n, a, data)
	default:
		text, rest = pack.Text(data)
		d.err = n.unmarshal(n.shape.Via, a, text)
	}
	return rest
}

// record has the commonest fields in its loop, which saves a call for each.
func (d *decoder) record(n *node, a address, data string) string {
	if n.embeds != nil {
		d.parts(n, 0, a, pack.Split(data))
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
		case f.op == opUint16 && code < 128:
			*as[uint16](a.plus(f.offset)), data = uint16(code), data[1:]
		case pack.IsLink(data):
			if data = d.field(n, a, f, data); d.err != nil {
				d.inMember(n, i)
				return ""
			}
		case f.op == opBool:
			*as[bool](a.plus(f.offset)), data = code == pack.True, data[1:]
		case f.op == opFloat64:
			*as[float64](a.plus(f.offset)), data = pack.Double(data)
		case f.op == opInt64:
			*as[uint64](a.plus(f.offset)), data = pack.Int(data)
		default:
			if data = d.value(f.node, a.plus(f.offset), data); d.err != nil {
				d.inMember(n, i)
				return ""
			}
		}
	}
	return data
}

func (d *decoder) pointer(elem *node, to *address, data string) string {
	if data[0] == pack.Nil {
		*to = address{}
		return data[1:]
	}
	return d.pointee(elem, to, data[elem.wrapping():])
}

// pointee reads an object that nothing else points to.
func (d *decoder) pointee(elem *node, to *address, data string) string {
	if elem.isMade {
		return elem.maker.readPointer(d, elem, to, data)
	}
	if fields := d.aliasesIn(elem, data); fields != nil {
		d.refer(&cell{node: elem, variable: d.variable, fields: fields, read: func(a address) { d.value(elem, a, data) }}, to)
		return pack.Skip(data, 1)
	}
	*to = d.replace(elem, *to)
	if d.err != nil {
		return ""
	}
	return d.value(elem, *to, data)
}

// replace returns the memory for an object that takes the place of old, which may
// be nil. Other games may share old, so it is copied, which brings along the defaults
// of unsaved fields. Only an alias is used itself.
func (d *decoder) replace(n *node, old address) address {
	if d.takeAlias(n.typ, old) {
		return old
	}
	a := n.zero()
	if !old.isNil() {
		n.copy(a, old)
	} else if n.prepare {
		d.setDefaults(n, a)
	}
	return a
}

var emptySlice = slice{first: addressOf(reflect.ValueOf([]byte{}))}

func (d *decoder) slice(n *node, to *slice, data string) string {
	count, rest := pack.Len(data)
	switch {
	case count > 0:
		old := *to
		*to = slice{d.allocate(n.elem, count), count, count}
		for i := 0; len(d.fill) > 0 && i < min(count, old.len); i++ {
			offset := uintptr(i) * n.elem.size
			d.keepAlias(n.elem, to.first.plus(offset), old.first.plus(offset).value(n.elem.typ))
		}
		return d.elements(n.elem, to.first, count, rest, n.elem.prepare)
	case data[0] == pack.FixList:
		*to = emptySlice
	default:
		*to = slice{}
	}
	return rest
}

func (d *decoder) elements(elem *node, first address, count int, data string, prepare bool) string {
	switch op := elem.op; {
	case d.objects != nil: // Any element may be a link.
	case op == opInt64, op == opUint64:
		return readInts[uint64](first, elem.size, count, data)
	case op == opInt16, op == opUint16:
		return readInts[uint16](first, elem.size, count, data)
	case op == opInt8, op == opUint8:
		return readInts[uint8](first, elem.size, count, data)
	}
	for i := range count {
		switch a := first.plus(uintptr(i) * elem.size); {
		case prepare:
			data = d.newValue(elem, a, data)
		case elem.op == opRecord && !pack.IsLink(data):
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

// readInts reads count ints that each have the given size.
func readInts[I uint64 | uint16 | uint8](first address, size uintptr, count int, data string) string {
	for i := range uintptr(count) {
		to := as[I](first.plus(i * size))
		if code := data[0]; code < 128 {
			*to, data = I(code), data[1:]
			continue
		}
		var bits uint64
		bits, data = pack.Int(data)
		*to = I(bits)
	}
	return data
}
