package bind

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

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
	buffer   []byte
	entries  []pack.Entry // of the maps that are being written
	tables   []tableUse
	purpose  purpose
	reading  reading
	mayShare bool // see shared
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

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
	values, err := p.encode(why, nil, a, []value.Object{{Shape: n.shape}}, func(e *encoder, b []byte, _ int) []byte {
		e.noteRegion(n, a, 1)
		return e.place(b, n, a, 0)
	})
	if err != nil {
		return value.Value{}, err
	}
	return values[0], nil
}

// encodeFields encodes the root's fields as values of their own.
func (p *Plan) encodeFields(a address, why purpose) ([]value.Value, error) {
	n := p.root
	roots := make([]value.Object, len(n.fields))
	for i, m := range n.shape.Members {
		roots[i].Shape = m.Shape
	}
	mayShare := !p.callsGame && runtime.GOMAXPROCS(0) > 1
	return p.encode(why, n, a, roots, func(e *encoder, b []byte, i int) []byte {
		e.mayShare = mayShare && !e.linking
		return e.field(b, n, i, a, 0)
	})
}

// fits fails as soon as more bytes would take the save over its limit.
func (e *encoder) fits(b []byte, more int) bool {
	if more > limit.Bytes-len(b) {
		e.fail("the save is %w", limit.CheckSize(limit.Bytes+1))
	}
	return e.err == nil
}

var errTooDeep = fmt.Errorf("%w; a slice or an any must not hold itself, though a pointer or a map may", value.ErrTooDeep)

func (e *encoder) value(b []byte, n *node, a address, depth int) []byte {
	if depth > limit.Nesting {
		e.err = errTooDeep
		return b
	}
	switch n.op {
	case opInt64:
		return pack.AppendInt(b, *as[int64](a))
	case opInt32:
		return pack.AppendInt(b, int64(*as[int32](a)))
	case opInt16:
		return pack.AppendInt(b, int64(*as[int16](a)))
	case opInt8:
		return pack.AppendInt(b, int64(*as[int8](a)))
	case opUint64:
		return pack.AppendUint(b, *as[uint64](a))
	case opUint32:
		return pack.AppendUint(b, uint64(*as[uint32](a)))
	case opUint16:
		return pack.AppendUint(b, uint64(*as[uint16](a)))
	case opUint8:
		return pack.AppendUint(b, uint64(*as[uint8](a)))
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
		return e.slice(b, n, *as[slice](a), depth)
	}
	return e.other(b, n, a, depth)
}

func (e *encoder) other(b []byte, n *node, a address, depth int) []byte {
	switch n.op {
	case opBytes:
		if *as[[]byte](a) == nil {
			return append(b, pack.NilBytes...)
		}
		if !e.fits(b, len(*as[[]byte](a))) {
			return b
		}
		return pack.AppendBytes(b, *as[[]byte](a))
	case opTime:
		return value.AppendTime(b, *as[time.Time](a))
	case opMap:
		return e.goMap(b, n, a, depth)
	case opPointer:
		return e.pointer(b, n.shape, n.elem, *as[address](a), depth)
	case opUnion:
		return e.union(b, n, a.pointer(n.typ).Elem().Elem(), depth+1)
	case opAny:
		return e.any(appendGoType(b, *as[any](a)), *as[any](a), depth)
	case opTable:
		return e.id(b, n, *as[address](a))
	case opStandIn:
		return e.standIn(b, n, a, depth)
	}
	return e.marshaled(b, n, a)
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
			b = e.id(b, f.node, *as[address](a.plus(f.offset)))
		default:
			b = e.value(b, f.node, a.plus(f.offset), depth)
		}
		if e.err != nil {
			e.inField(n.shape.Members[i].Name)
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
	case f.first && !e.isNew(object{spot: spot{holder, n.embeds[f.embed-1].node}}, depth):
	default:
		b = e.value(value.AppendSome(b, n.shape.Members[i].Shape), f.node, holder.plus(f.offset), depth+f.node.wrapping())
	}
	if e.err != nil {
		e.inField(n.shape.Members[i].Name)
	}
	return b
}

// pointer appends an optional that holds the elem at a, if there is one.
func (e *encoder) pointer(b []byte, optional *shape.Shape, elem *node, a address, depth int) []byte {
	switch o := (object{spot: spot{a, elem}}); {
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

func (e *encoder) slice(b []byte, n *node, s slice, depth int) []byte {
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
		return appendInts(b, elements[int64](first, count))
	case opInt32:
		return appendInts(b, elements[int32](first, count))
	case opUint16:
		return appendInts(b, elements[uint16](first, count))
	case opUint8:
		return appendInts(b, elements[uint8](first, count))
	}
	if uintptr(count)*elem.size >= worthSharing && e.mayShare {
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

func appendInts[I int64 | int32 | uint16 | uint8](b []byte, ints []I) []byte {
	for _, i := range ints {
		b = pack.AppendInt(b, int64(i))
	}
	return b
}

func (e *encoder) union(b []byte, n *node, held reflect.Value, depth int) []byte {
	if !held.IsValid() {
		return append(b, pack.Nil)
	}
	i, known := n.byType[held.Type()]
	switch {
	case !known:
		e.fail("it holds a %v, which is not in the union %v; add it to carryover.Union, as in `%q: %s`", held.Type(), n.typ, strings.ToLower(pointee(held.Type()).Name()), literalOf(held.Type()))
		return b
	case !n.variants[i].pointer:
		copied := reflect.New(held.Type())
		copied.Elem().Set(held)
		held = copied
	case held.IsNil():
		e.fail("it holds a nil %v, which would load as something else; make the interface itself nil", held.Type())
		return b
	}
	v := n.variants[i]
	b = value.AppendVariant(b, i)
	switch o := (object{spot: spot{addressOf(held), v.node}}); {
	case !v.isObject() || v.node.size == 0:
		b = e.value(b, v.node, o.at, depth)
	case e.linking:
		b = e.link(b, pack.Shared, o)
	case e.isNew(o, depth):
		b = e.value(b, v.node, o.at, depth)
	}
	if e.err != nil {
		e.inField(n.shape.Members[i].Name)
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
