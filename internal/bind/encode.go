package bind

import (
	"fmt"
	"reflect"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// purpose is why a value is being encoded.
type purpose uint8

const (
	saving    purpose = iota // what marshalers write is checked
	recoding                 // it has just been read by an unmarshaler
	declaring                // it is a default, in which a nil map is written as an empty one
)

// encoder's methods append one value. After an error what they return means nothing.
type encoder struct {
	trouble
	graph
	root     spot // what is being encoded
	part     int  // of root; see [Plan.encode]
	buffer   []byte
	entries  []pack.Entry // of the maps that are being written
	tables   []tableUse
	purpose  purpose
	reading  reading
	mayShare bool // see shared
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

//go:noinline
func newEncoder(why purpose) *encoder {
	e := encoders.Get().(*encoder)
	e.purpose = why
	return e
}

// release keeps the encoder's memory for the next save, but nothing of the game.
func (e *encoder) release() {
	e.forget()
	*e = encoder{buffer: e.buffer[:0], entries: e.entries[:0], graph: graph{objects: e.objects, slots: e.slots, regions: e.regions}}
	encoders.Put(e)
}

func (p *Plan) encodeOne(n *node, a address, why purpose) (value.Value, error) {
	values, err := p.encode(n, a, whole, why)
	if err != nil {
		return value.Value{}, err
	}
	return values[0], nil
}

// tree is encode for one value, which it returns packed and with no links in it.
func (p *Plan) tree(n *node, a address, part int, why purpose) (string, error) {
	values, err := p.encode(n, a, part, why)
	if err != nil {
		return "", err
	}
	return values[0].Tree().Packed(), nil
}

// fits fails as soon as more bytes would take the save over its limit.
func (e *encoder) fits(b []byte, more int) bool {
	if more > limit.Bytes-len(b) {
		e.fail("the save is %w", limit.CheckSize(limit.Bytes+1))
	}
	return e.err == nil
}

var errTooDeep = errs.Errorf("%w; a slice or an any must not hold itself, though a pointer or a map may", value.ErrTooDeep)

func (e *encoder) value(b []byte, n *node, a address, depth int) []byte {
	if depth > limit.Nesting {
		e.err = errTooDeep
		return b
	}
	var number int64
	switch n.op {
	case opInt64:
		number = *as[int64](a)
	case opInt32:
		number = int64(*as[int32](a))
	case opInt16:
		number = int64(*as[int16](a))
	case opInt8:
		number = int64(*as[int8](a))
	case opUint32:
		number = int64(*as[uint32](a))
	case opUint16:
		number = int64(*as[uint16](a))
	case opUint8:
		number = int64(*as[uint8](a))
	case opUint64:
		return pack.AppendUint(b, *as[uint64](a))
	case opFloat64:
		return pack.AppendFloat(b, *as[float64](a))
	case opFloat32:
		return pack.AppendFloat32(b, *as[float32](a))
	case opBool:
		return pack.AppendBool(b, *as[bool](a))
	case opString:
		return e.text(b, *as[string](a))
	case opRecord:
		return e.record(b, n, a, depth+1)
	case opArray:
		return e.elements(b, n.elem, a, n.shape.Len, depth+1)
	case opSlice:
		return e.slice(b, n, as[slice](a), depth)
	default:
		return e.other(b, n, a, depth)
	}
	return pack.AppendInt(b, number)
}

func (e *encoder) other(b []byte, n *node, a address, depth int) []byte {
	switch n.op {
	case opBytes:
		if *as[[]byte](a) == nil {
			return append(b, pack.NilBytes...)
		}
		return e.bytes(b, *as[[]byte](a))
	case opTime:
		return value.AppendTime(b, *as[time.Time](a))
	case opMap:
		return e.goMap(b, n, a, depth)
	case opPointer:
		return e.pointer(b, n.shape, n.elem, *as[address](a), depth)
	case opAny:
		return e.any(appendGoType(b, *as[any](a)), *as[any](a), depth)
	case opUnion, opTable, opStandIn, opUnknown:
		return n.codec.encode(e, b, n, a, depth)
	}
	return e.marshaled(b, n, a)
}

func (e *encoder) bytes(b, data []byte) []byte {
	if !e.fits(b, len(data)) {
		return b
	}
	return pack.AppendBytes(b, data)
}

func (e *encoder) text(b []byte, s string) []byte {
	if (len(s) > 16 || !value.IsASCII(s)) && !e.checkText(b, s) {
		return b
	}
	return pack.AppendText(b, s)
}

func (e *encoder) checkText(b []byte, s string) bool {
	if e.fits(b, len(s)) && !utf8.ValidString(s) {
		e.fail("the text %.40q is not valid UTF-8; bytes belong in a []byte", s)
	}
	return e.err == nil
}

// record has the commonest fields in its loop, which saves a call for each.
func (e *encoder) record(b []byte, n *node, a address, depth int) []byte {
	b = pack.AppendList(b, len(n.fields))
	if n.embeds != nil || depth > limit.Nesting || e.homes != nil {
		for i := 0; i < len(n.fields) && e.err == nil; i++ {
			b = e.field(b, n, i, a, depth)
		}
		return b
	}
	for i := range n.fields {
		switch f := &n.fields[i]; f.op {
		case opInt64:
			b = pack.AppendInt(b, *as[int64](a.plus(f.offset)))
			continue
		case opUint8:
			b = pack.AppendUint(b, uint64(*as[uint8](a.plus(f.offset))))
			continue
		case opUint16:
			b = pack.AppendUint(b, uint64(*as[uint16](a.plus(f.offset))))
			continue
		case opFloat64:
			b = pack.AppendFloat(b, *as[float64](a.plus(f.offset)))
			continue
		case opBool:
			b = pack.AppendBool(b, *as[bool](a.plus(f.offset)))
			continue
		case opString:
			b = e.text(b, *as[string](a.plus(f.offset)))
		case opTable:
			b = f.node.codec.encode(e, b, f.node, a.plus(f.offset), depth)
		default:
			b = e.value(b, f.node, a.plus(f.offset), depth)
		}
		if e.err != nil {
			e.inMember(n, i)
			break
		}
	}
	return b
}

// field appends any field of the record at a.
func (e *encoder) field(b []byte, n *node, i int, a address, depth int) []byte {
	f := &n.fields[i]
	switch holder := n.inside(a, f.embed); {
	case f.embed == 0:
		b = e.place(b, f.node, a.plus(f.offset), depth)
	case holder.isNil():
		b = append(b, pack.Nil)
	case e.linking:
		// A field behind an embedded pointer is stored as a pointer to that field would be.
		b = e.pointer(b, n.shape.Members[i].Shape, f.node, holder.plus(f.offset), depth)
	case f.first && !e.isNew(identity{spot: spot{holder, n.embeds[f.embed-1].node}}, depth):
	default:
		b = e.value(value.AppendSome(b, n.shape.Members[i].Shape), f.node, holder.plus(f.offset), depth+f.node.wrapping())
	}
	if e.err != nil {
		e.inMember(n, i)
	}
	return b
}

// pointer appends an optional that holds the elem at a, if there is one.
func (e *encoder) pointer(b []byte, optional *shape.Shape, elem *node, a address, depth int) []byte {
	switch o := (identity{spot: spot{a, elem}}); {
	case a.isNil():
		return append(b, pack.Nil)
	case elem.size == 0: // Go gives it no identity.
	case e.linking:
		return e.link(b, pack.Pointer, o)
	case !e.isNew(o, depth):
		return b
	}
	return e.value(value.AppendSome(b, optional), elem, a, depth+elem.wrapping())
}

func (e *encoder) slice(b []byte, n *node, s *slice, depth int) []byte {
	if s.first.isNil() {
		return append(b, pack.NilList...)
	}
	e.noteRegion(n.elem, s.first, s.len)
	return e.elements(b, n.elem, s.first, s.len, depth+1)
}

func (e *encoder) elements(b []byte, elem *node, first address, count, depth int) []byte {
	if !e.fits(b, count) {
		return b
	}
	b = pack.AppendList(b, count)
	if e.homes != nil || count > limit.Bytes/16 { // Only span looks at each element.
		return e.span(b, elem, first, 0, count, depth)
	}
	switch elem.op {
	case opInt64:
		return appendInts[int64](b, first, elem.size, count)
	case opInt32:
		return appendInts[int32](b, first, elem.size, count)
	case opUint16:
		return appendInts[uint16](b, first, elem.size, count)
	case opUint8:
		return appendInts[uint8](b, first, elem.size, count)
	}
	if hasThreads && e.mayShare && uintptr(count)*elem.size >= worthSharing {
		return e.shared(b, elem, first, count, depth)
	}
	return e.span(b, elem, first, 0, count, depth)
}

// span appends the elements from one index up to another.
func (e *encoder) span(b []byte, elem *node, first address, from, to, depth int) []byte {
	isPlainRecord := elem.op == opRecord && depth <= limit.Nesting && e.homes == nil
	for i := from; i < to; i++ {
		if a := first.plus(uintptr(i) * elem.size); isPlainRecord {
			b = e.record(b, elem, a, depth+1)
		} else {
			b = e.place(b, elem, a, depth)
		}
		if e.err != nil || len(b) > limit.Bytes {
			e.fits(b, 0)
			e.inIndex(i)
			break
		}
	}
	return b
}

// appendInts appends count ints that each have the given size.
func appendInts[I int64 | int32 | uint16 | uint8](b []byte, first address, size uintptr, count int) []byte {
	for i := range uintptr(count) {
		b = pack.AppendInt(b, int64(*as[I](first.plus(i * size))))
	}
	return b
}

// literalOf returns Go for a value of type t.
func literalOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return fmt.Sprintf("new(%v)", t.Elem())
	case reflect.Struct, reflect.Slice, reflect.Array, reflect.Map:
		return t.String() + "{}"
	}
	return fmt.Sprintf("*new(%v)", t)
}
