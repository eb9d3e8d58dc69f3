package bind

import (
	"errors"
	"reflect"
	"runtime"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/value"
)

var errCycle = errors.New("it leads back to a value that holds it, and a cycle cannot be saved; " +
	"save an ID in its place, " + orSkip)

// encoder's methods append one value. After an error what they return means nothing.
type encoder struct {
	trouble
	buffer    []byte
	entries   []pack.Entry // of the maps that are being written
	readyMaps bool         // a nil map is written as an empty one
	reading   reading
	mayShare  bool // see shared
	watchFrom int  // the depth from which cycles are looked for
	inside    map[visit]bool
}

// visit is a pointer, slice or map that is being written.
type visit struct {
	at  address
	len int
	typ reflect.Type
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encode returns what write appends. Looking for cycles is slow, so it begins
// at a depth that few values reach, and starts over to find the shortest path.
func encode(readyMaps bool, write func(e *encoder, b []byte) []byte) (string, error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	for _, watchFrom := range [...]int{32, 0} {
		*e = encoder{buffer: e.buffer, entries: e.entries[:0], readyMaps: readyMaps, watchFrom: watchFrom}
		if e.buffer = write(e, e.buffer[:0]); e.err == nil {
			return string(e.buffer), nil
		}
		if !errors.Is(e.err, errCycle) {
			break
		}
	}
	e.inside = nil
	return "", e.result()
}

// split encodes a struct's fields as values of their own.
func (n *node) split(a address, readyMaps bool) ([]value.Value, error) {
	ends := make([]int, len(n.fields))
	data, err := encode(readyMaps, func(e *encoder, b []byte) []byte {
		e.mayShare = e.watchFrom > 0 && !n.callsGame && runtime.GOMAXPROCS(0) > 1
		for i := 0; i < len(ends) && e.err == nil; i++ {
			b = e.field(b, n, i, a, 0)
			ends[i] = len(b)
		}
		return b
	})
	if err != nil {
		return nil, err
	}
	values, start := make([]value.Value, len(ends)), 0
	for i, end := range ends {
		values[i], start = value.Packed(n.shape.Members[i].Shape, data[start:end]), end
	}
	return values, nil
}

// enter is called before following a pointer, slice or map. If it reports true,
// leave must follow.
func (e *encoder) enter(b []byte, v visit, depth int) bool {
	switch {
	case len(b) > limit.Bytes:
		e.fail("the save is %w", limit.CheckSize(int64(len(b))))
	case depth < e.watchFrom:
	case e.inside[v]:
		e.err = errCycle
	case e.inside == nil:
		e.inside = map[visit]bool{v: true}
	default:
		e.inside[v] = true
	}
	return e.err == nil
}

func (e *encoder) leave(v visit, depth int) {
	if depth >= e.watchFrom {
		delete(e.inside, v)
	}
}

func (e *encoder) value(b []byte, n *node, a address, depth int) []byte {
	if depth > limit.Nesting {
		e.err = value.ErrTooDeep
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
		return pack.AppendBytes(b, *as[[]byte](a))
	case opTime:
		return value.AppendTime(b, *as[time.Time](a))
	case opMap:
		return e.goMap(b, n, a, depth)
	case opPointer:
		if a = *as[address](a); a.isNil() {
			return append(b, pack.Nil)
		}
		return e.pointee(value.AppendSome(b, n.shape), n.elem, a, depth+wrapping(n.elem))
	case opUnion:
		return e.union(b, n, a.pointer(n.typ).Elem().Elem(), depth+1)
	case opAny:
		return e.any(b, *as[any](a), depth)
	}
	b, e.err = n.marshal(b, a)
	return b
}

// wrapping is the depth that an optional adds to what it holds.
func wrapping(elem *node) int {
	if elem.shape.Kind.IsNullable() {
		return 1
	}
	return 0
}

func (e *encoder) text(b []byte, s string) []byte {
	if (len(s) > 16 || !value.IsASCII(s)) && !utf8.ValidString(s) {
		e.fail("the text %.40q is not valid UTF-8; bytes belong in a []byte", s)
	}
	return pack.AppendText(b, s)
}

// record has the commonest fields in its loop, which saves a call for each.
func (e *encoder) record(b []byte, n *node, a address, depth int) []byte {
	b = pack.AppendList(b, len(n.fields))
	if n.embeds != nil || depth > limit.Nesting {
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
		case opFloat64:
			b = pack.AppendFloat(b, *as[float64](a.plus(f.offset)))
			continue
		case opBool:
			b = pack.AppendBool(b, *as[bool](a.plus(f.offset)))
			continue
		case opString:
			b = e.text(b, *as[string](a.plus(f.offset)))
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
	switch a = n.inside(a, f.embed); {
	case f.embed == 0:
		b = e.value(b, f.node, a.plus(f.offset), depth)
	case a.isNil():
		return append(b, pack.Nil)
	default:
		b = e.pointee(value.AppendSome(b, n.shape.Members[i].Shape), f.node, a.plus(f.offset), depth+wrapping(f.node))
	}
	if e.err != nil {
		e.inField(n.shape.Members[i].Name)
	}
	return b
}

func (e *encoder) pointee(b []byte, n *node, a address, depth int) []byte {
	if v := (visit{a, -1, n.typ}); e.enter(b, v, depth) {
		b = e.value(b, n, a, depth)
		e.leave(v, depth)
	}
	return b
}

func (e *encoder) slice(b []byte, n *node, s slice, depth int) []byte {
	if s.first.isNil() {
		return append(b, pack.NilList...)
	}
	if depth < e.watchFrom && len(b) <= limit.Bytes {
		return e.elements(b, n.elem, s.first, s.len, depth+1)
	}
	if v := (visit{s.first, s.len, n.typ}); e.enter(b, v, depth) {
		b = e.elements(b, n.elem, s.first, s.len, depth+1)
		e.leave(v, depth)
	}
	return b
}

func (e *encoder) elements(b []byte, elem *node, first address, count, depth int) []byte {
	if count > limit.Bytes {
		e.fail("the save is %w", limit.CheckSize(int64(count)))
		return b
	}
	b = pack.AppendList(b, count)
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
	for i := from; i < to; i++ {
		if a := first.plus(uintptr(i) * elem.size); elem.op == opRecord && depth <= limit.Nesting {
			b = e.record(b, elem, a, depth+1)
		} else {
			b = e.value(b, elem, a, depth)
		}
		if e.err != nil {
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
		e.fail("it holds a %v, which is not in the union %v; add it to carryover.Union", held.Type(), n.typ)
		return b
	case !n.variants[i].pointer:
		copied := reflect.New(held.Type())
		copied.Elem().Set(held)
		held = copied
	case held.IsNil():
		e.fail("it holds a nil %v, which would load as something else; make the interface itself nil", held.Type())
		return b
	}
	if b = e.pointee(value.AppendVariant(b, i), n.variants[i].node, addressOf(held), depth); e.err != nil {
		e.inField(n.shape.Members[i].Name)
	}
	return b
}
