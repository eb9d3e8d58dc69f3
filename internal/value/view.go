package value

import (
	"encoding/base64"
	"strconv"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// View is a way to see a value as JSON: a record as an object, an enum as its
// name, and so on, as docs/structs.md lists.
type View uint8

// The views.
const (
	// Shown is for people and for other programs. A nil Go slice or map is empty.
	Shown View = iota
	// Exact converts back to the very same value. A nil slice or map is null,
	// or false directly inside an optional.
	Exact
	// Stored is a canonical Any: keys are in the order of their text, and a
	// float that is not finite is its name.
	Stored
	// Graph is Exact for the trees of a save that shares objects. It tells references
	// from a user's own keys, and says all that is needed to fold them again.
	Graph
)

func (view View) isExact() bool { return view == Exact || view == Graph }

// AppendView appends v as the view sees it, packed as an Input is.
func (v Value) AppendView(b []byte, view View) []byte {
	if v.hasLinks() {
		if out, done := v.appendLinked(b, view); done {
			return out
		}
	}
	switch k := v.Kind(); {
	case k == 0, view.isExact() && v.isNil():
		return pack.AppendNil(b)
	case k.IsScalar():
		return v.appendScalar(b, view)
	case k.IsNullable():
		return v.appendInner(b, view)
	case k == shape.Map && v.shape.Key.Kind.IsScalar(), k == shape.Record:
		return v.appendObject(b, view)
	}
	var c cursor
	c.start(v)
	b = pack.AppendList(b, c.count)
	for c.next() {
		if v.shape.Kind == shape.Map {
			b = c.key.AppendView(pack.AppendList(b, 2), view)
		}
		b = c.item.AppendView(b, view)
	}
	return b
}

func (v Value) isNil() bool {
	k := v.Kind()
	return (k == shape.List || k == shape.Map || k == shape.Bytes) && pack.IsNilMark(v.text)
}

func (v Value) appendScalar(b []byte, view View) []byte {
	switch k := v.shape.Kind; {
	case k == shape.Bytes, k == shape.Time, k == shape.Enum && v.Member() != "", k.IsFloat() && view == Stored && !Finite(v.Float()):
		return pack.AppendText(b, v.ScalarText())
	case k == shape.Float32:
		return pack.AppendFloat(b, ShortestFloat32(v.Float()))
	}
	return v.Append(b)
}

func (v Value) appendInner(b []byte, view View) []byte {
	inner := v.Inner()
	if v.shape.Kind == shape.Any && view.isExact() {
		b = v.appendGoTypeView(b)
	}
	switch k := v.shape.Kind; {
	case inner.IsZero():
	case k == shape.Union:
		b = appendKey(pack.AppendMap(b, 1), v.Member(), view)
	case k == shape.Optional && view.isExact() && inner.isNil():
		return append(b, pack.False)
	case k == shape.Optional && view.isExact() && inner.Kind().IsNullable():
		if held := string(inner.AppendView(nil, view)); !IsWrappedNull(held) {
			return pack.AppendPacked(b, held)
		}
		b = AppendSome(b, v.shape)
	}
	return inner.AppendView(b, view)
}

// IsWrappedNull reports whether data begins with null, [null], [[null]] and so on.
// The Exact view puts such contents of an optional in one more list, to tell them
// from an empty optional.
func IsWrappedNull(data string) bool {
	for data[0] == pack.FixList|1 {
		data = data[1:]
	}
	return data[0] == pack.Nil
}

func (v Value) appendObject(b []byte, view View) []byte {
	var c cursor
	c.start(v)
	b = pack.AppendMap(b, c.count)
	var entries []pack.Entry
	for c.next() {
		from := len(b)
		b = c.item.AppendView(appendKey(b, c.key.ScalarText(), view), view)
		if view == Stored && c.key.shape.Kind != shape.String {
			entries = pack.AddEntry(entries, from, len(b))
		}
	}
	pack.SortMap(b, entries)
	return b
}

// ShortestFloat32 returns the float that has a float32's shortest digits: 0.1
// for what is exactly 0.10000000149011612.
func ShortestFloat32(f float64) float64 {
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64)
	return f
}

// ScalarText is a scalar's bare text, as in a string variable or an object's key.
func (v Value) ScalarText() string {
	switch k, member := v.shape.Base(), v.Member(); {
	case member != "":
		return member
	case k == shape.Uint64:
		return strconv.FormatUint(v.bits, 10)
	case k.IsInt():
		return strconv.FormatInt(v.Int(), 10)
	case k == shape.Float:
		return floatText(v.Float())
	case k == shape.Float32:
		return floatText(ShortestFloat32(v.Float()))
	case k == shape.Bool:
		return strconv.FormatBool(v.Bool())
	case k == shape.Bytes:
		return base64.StdEncoding.EncodeToString([]byte(v.Text()))
	case k == shape.Time:
		return timeText(v.Time())
	}
	return v.Text()
}
