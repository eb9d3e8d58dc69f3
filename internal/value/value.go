// Package value is coerce.Value as the library's own packages use it: an
// immutable, comparable value with its stored shape. Go converts between the
// two types for free.
//
// A value with parts is held as canonical msgpack, which docs/format.md
// describes. Taking a part out of it allocates nothing.
//
// Where a game's pointers share an object, the bytes have a link in its place, and
// the value carries the table of [Objects] that links lead into. Methods that read a
// value follow links. [Value.Append] and [Value.Packed] keep them.
package value

import (
	"iter"
	"math"
	"time"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// Value is a value of any shape. The zero Value is absent.
type Value struct {
	shape *shape.Shape
	bits  uint64 // a number, a bool or an enum; a float32 is widened
	text  string // a string or a number's text; for anything else, its packed bytes
}

// Int returns an int.
func Int(i int64) Value { return Value{shape: shape.Int.Shape(), bits: uint64(i)} }

// Float returns a float.
func Float(f float64) Value {
	if f != f {
		return Value{shape: shape.Float.Shape(), bits: pack.NaN64}
	}
	return Value{shape: shape.Float.Shape(), bits: math.Float64bits(f)}
}

// Bool returns a bool.
func Bool(b bool) Value {
	if b {
		return Value{shape: shape.Bool.Shape(), bits: 1}
	}
	return Value{shape: shape.Bool.Shape()}
}

// String returns a string. The caller sees to it that one which is stored is UTF-8.
func String(s string) Value { return Value{shape: shape.String.Shape(), text: s} }

// Number returns a number as it was written, to be converted to a shape.
func Number(text string) Value { return Value{shape: shape.Number.Shape(), text: text} }

// OfText returns the string of any shape, such as a string<text>, with this text.
func OfText(s *shape.Shape, text string) Value { return Value{shape: s.Stored, text: text} }

// OfBits returns the number of any width, the bool or the enum with these [Value.Bits].
func OfBits(s *shape.Shape, bits uint64) Value { return Value{shape: s.Stored, bits: bits} }

// Bytes returns bytes.
func Bytes(data string) Value {
	return Packed(shape.Bytes.Shape(), string(pack.AppendBytes(nil, data)))
}

// Time returns a time.
//
//go:noinline
func Time(t time.Time) Value { return Packed(shape.Time.Shape(), string(AppendTime(nil, t))) }

// Packed returns the value whose canonical bytes are exactly data.
func Packed(s *shape.Shape, data string) Value {
	if !s.Kind.IsScalar() {
		return Value{shape: s.Stored, text: data}
	}
	v, _ := Read(s, data)
	return v
}

// Read takes one value from the front of canonical bytes.
func Read(s *shape.Shape, data string) (v Value, rest string) {
	v.shape = s.Stored
	switch k := s.Kind; {
	case k.IsInt(), k == shape.Enum:
		v.bits, rest = pack.Int(data)
	case k == shape.String, k == shape.Number:
		v.text, rest = pack.Text(data)
	case k == shape.Float:
		var f float64
		f, rest = pack.Double(data)
		v.bits = math.Float64bits(f)
	case k == shape.Float32:
		var f float32
		f, rest = pack.Single(data)
		v.bits = Float(float64(f)).bits
	case k == shape.Bool:
		v.bits, rest = uint64(data[0]-pack.False), data[1:]
	default:
		v.text, rest = pack.Cut(data)
	}
	return v, rest
}

// Append appends the value's canonical bytes.
func (v Value) Append(b []byte) []byte {
	switch k := v.shape.Base(); {
	case v.hasLinks():
	case k == shape.Uint64:
		return pack.AppendUint(b, v.bits)
	case k.IsInt():
		return pack.AppendInt(b, v.Int())
	case k == shape.String:
		return pack.AppendText(b, v.text)
	case k == shape.Float:
		return pack.AppendFloat(b, v.Float())
	case k == shape.Float32:
		return pack.AppendFloat32(b, float32(v.Float()))
	case k == shape.Bool:
		return pack.AppendBool(b, v.Bool())
	case k == shape.Number:
		return pack.AppendBytes(b, v.text)
	}
	return append(b, v.text...)
}

// Packed returns the value's canonical bytes, with no copy if it has parts.
func (v Value) Packed() string {
	if v.shape.Kind.IsScalar() && v.shape.Kind != shape.Bytes && !v.hasLinks() {
		return string(v.Append(nil))
	}
	return v.text
}

// Size is about the number of bytes that Append writes.
func (v Value) Size() int { return max(len(v.text), 1) }

// As returns the same contents as another shape that holds them alike, such as
// a string as a string<text>, or a float that fits as a float32.
//
//go:noinline
func (v Value) As(s *shape.Shape) Value { return Value{s.Stored, v.bits, v.resolved().text} }

// Shape returns the stored shape, or nil if v is absent.
func (v Value) Shape() *shape.Shape {
	if v.shape == nil {
		return nil
	}
	return v.shape.Stored
}

// Kind returns the kind of the shape, or 0 if v is absent.
func (v Value) Kind() shape.Kind {
	if v.shape == nil {
		return 0
	}
	return v.shape.Kind
}

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v.shape == nil }

// Int reads an int of any width, or an enum's number. A uint64 wraps.
func (v Value) Int() int64 { return int64(v.bits) }

// Bits reads a uint64. A float of either width gives the bits of a float64.
func (v Value) Bits() uint64 { return v.bits }

// Negative reports whether an int of any width, or an enum, is below zero.
func (v Value) Negative() bool { return v.Int() < 0 && v.shape.Base() != shape.Uint64 }

// Float reads a float or a float32.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Bool reads a bool.
func (v Value) Bool() bool { return v.bits != 0 }

// Text reads a string, bytes or a Number.
func (v Value) Text() string {
	if v.hasLinks() {
		v = v.resolved()
	}
	if v.shape.Kind == shape.Bytes {
		data, _ := pack.Text(v.text)
		return data
	}
	return v.text
}

// Time reads a time.
func (v Value) Time() time.Time {
	t, _ := ReadTime(v.resolved().text)
	return t
}

// Len returns the number of elements, entries or fields, and 0 for other kinds.
func (v Value) Len() (n int) {
	if v.hasItems() {
		n, _ = pack.Len(v.resolved().text)
	}
	return n
}

func (v Value) hasItems() bool {
	k := v.Kind()
	return k == shape.List || k == shape.Array || k == shape.Map || k == shape.Record
}

// Items yields the parts that Len counts, each with its key: a list's index as
// an int, a map's key, or a field's name as a string.
func (v Value) Items() iter.Seq2[Value, Value] {
	return func(yield func(key, item Value) bool) {
		var c cursor
		for c.start(v); c.next(); {
			if !yield(c.key, c.item) {
				return
			}
		}
	}
}

// cursor reads the items of a value one by one. It does the work of [Value.Items], so that
// little is inlined into each loop over those.
type cursor struct {
	key, item   Value
	holder      *shape.Shape
	table       *Objects
	rest        string // the bytes after item
	done, count int
}

func (c *cursor) start(v Value) {
	if !v.hasItems() {
		return
	}
	if v.hasLinks() {
		v = v.resolved()
		c.table = v.Objects()
	}
	c.holder = v.shape
	c.count, c.rest = pack.Len(v.text)
}

// next reads a key and an item, or reports false at the end.
func (c *cursor) next() bool {
	if c.done == c.count {
		return false
	}
	s, rest := c.holder.Elem, c.rest
	switch c.holder.Kind {
	case shape.Map:
		c.key, rest = c.table.Read(c.holder.Key, rest)
	case shape.Record:
		field := &c.holder.Members[c.done]
		c.key, s = String(field.Name), field.Shape
	default:
		c.key = Int(int64(c.done))
	}
	if c.table == nil { // Most values are trees, and this spares them a call.
		c.item, c.rest = Read(s, rest)
	} else {
		c.item, c.rest = c.table.Read(s, rest)
	}
	c.done++
	return true
}

// Field returns a record's field, or the absent Value.
func (v Value) Field(name string) (field Value) {
	if v.Kind() == shape.Record {
		if i := v.shape.Find(name); i >= 0 {
			v = v.resolved()
			_, rest := pack.Len(v.text)
			field, _ = v.Objects().Read(v.shape.Members[i].Shape, pack.Skip(rest, i))
		}
	}
	return field
}

// Member returns the name of an enum's member or a union's variant, or "".
func (v Value) Member() string {
	switch v.Kind() {
	case shape.Enum:
		if i := v.shape.FindNumber(v.Int()); i >= 0 {
			return v.shape.Members[i].Name
		}
	case shape.Union:
		if data := v.resolved().text; data[0] != pack.Nil {
			i, _ := pack.Int(data[1:])
			return v.shape.Members[i].Name
		}
	}
	return ""
}

// Inner returns what an optional, a union or an any holds, which is absent if
// it is empty. Any other value is returned as it is.
func (v Value) Inner() Value {
	k := v.Kind()
	if !k.IsNullable() {
		return v
	}
	v = v.resolved()
	t, s, data := v.Objects(), v.shape.Elem, v.text
	if k == shape.Any && hasGoType(data) {
		_, data = CutGoType(data)
	}
	switch {
	case data[0] == pack.Nil:
		return Value{}
	case IsLink(v.shape, data):
		_, n := pack.LinkAt(data, 0)
		return t.Value(n)
	case k == shape.Union:
		i, rest := pack.Int(data[1:])
		s, data = v.shape.Members[i].Shape, rest
	case k != shape.Optional:
		t, s = nil, ShapeOfAny(k, data)
	case s.Kind.IsNullable():
		data = data[1:]
	}
	return t.Packed(s, data)
}

var (
	anyList, anyMap     = shape.ListOf(shape.Any.Shape()), shape.MapOf(shape.String.Shape(), shape.Any.Shape())
	inputList, inputMap = shape.ListOf(shape.Input.Shape()), shape.MapOf(shape.String.Shape(), shape.Input.Shape())
)

// ShapeOfAny returns the shape of what the bytes of an Any or an Input hold, or
// nil for null. A value of that shape has the same bytes.
func ShapeOfAny(k shape.Kind, data string) *shape.Shape {
	switch class := pack.ClassOf(data[0]); {
	case data[0] == pack.Uint64 && data[1] >= 0x80:
		return shape.Uint64.Shape()
	case class == pack.List && k == shape.Any:
		return anyList
	case class == pack.List:
		return inputList
	case class == pack.Map && k == shape.Any:
		return anyMap
	case class == pack.Map:
		return inputMap
	default:
		return [...]shape.Kind{pack.Bool: shape.Bool, pack.Integer: shape.Int, pack.Float: shape.Float, pack.String: shape.String, pack.Bytes: shape.Number}[class].Shape()
	}
}

// AppendSome appends what goes before the contents of an optional that is not empty.
func AppendSome(b []byte, optional *shape.Shape) []byte {
	if optional.Elem.Kind.IsNullable() {
		return pack.AppendList(b, 1)
	}
	return b
}

// AppendVariant appends what goes before the contents of a union's variant number i.
//
//go:noinline
func AppendVariant(b []byte, i int) []byte { return pack.AppendInt(pack.AppendList(b, 2), int64(i)) }

// Equal is ==, but takes a nil Go slice or map as the empty one, and compares graphs by
// their structure. References in unfolded trees are equal if they name the same place.
func (v Value) Equal(other Value) bool {
	switch {
	case v == other:
		return true
	case v.IsZero() || v.Shape() != other.Shape():
		return false
	case v.hasLinks() || other.hasLinks():
		return v.equalLinked(other)
	case v.shape.Kind.IsScalar() && v.shape.Kind != shape.Bytes:
		return false
	}
	return pack.Compare(v.text, other.text) == 0
}

func (v Value) equalLinked(other Value) bool {
	alike := func(x, y string) bool { return pack.Compare(x, y) == 0 }
	if v.isUnfolded() || other.isUnfolded() {
		return v.Objects() == other.Objects() && alike(v.text, other.text)
	}
	return sameGraph([]Value{v}, []Value{other}, alike)
}

//go:noinline
func (v Value) isUnfolded() bool { return v.hasLinks() && v.Objects().targets != nil }
