package convert

import (
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Scalar is the table of conversions between scalars. It converts without
// loss, or reports false.
func Scalar(to *shape.Shape, v value.Value) (value.Value, bool) {
	from, text := v.Kind(), ""
	if from == shape.String || from == shape.Bytes {
		text = v.Text()
	}
	switch {
	case from == 0 || !from.IsScalar():
	case from == shape.String && !utf8.ValidString(text):
	case to.HasID != nil && !to.KeepsIDs && !to.HasID(v.ScalarText()):
	case from == shape.Bytes && to.Kind == shape.String:
		return value.OfText(to, text), v.Shape().Via == 0 && utf8.ValidString(text)
	case from == shape.String && to.Kind == shape.Bytes:
		return value.Bytes(text).As(to), to.Via == 0
	case to.Kind == shape.String:
		return value.OfText(to, v.ScalarText()), from != shape.Enum || v.Member() != ""
	case to.Kind == shape.Enum:
		return toEnum(to, v)
	case from == to.Kind:
		return v.As(to), true
	case to.Kind.IsInt():
		return toInt(to, v)
	case to.Kind.IsFloat():
		f, ok := toFloat(v)
		if to.Kind == shape.Float32 {
			narrow := float64(float32(f))
			f, ok = narrow, ok && (narrow == f || f != f || !v.Shape().Base().IsInt() && value.ShortestFloat32(narrow) == f)
		}
		return value.OfBits(to, value.Float(f).Bits()), ok
	case from == shape.String && to.Kind == shape.Bool:
		trimmed := strings.TrimSpace(text)
		return value.Bool(trimmed == "true"), trimmed == "true" || trimmed == "false"
	case from == shape.String && to.Kind == shape.Time:
		return value.ParseTime(strings.TrimSpace(text))
	}
	return value.Value{}, false
}

// fromJSON is Scalar for what JSON holds, in which bytes are base64.
func fromJSON(to *shape.Shape, v value.Value) (value.Value, bool) {
	if v.Kind() == shape.String && to.Kind == shape.Bytes {
		data, err := base64.StdEncoding.DecodeString(v.Text())
		return value.Bytes(string(data)).As(to), err == nil
	}
	return Scalar(to, v)
}

func toInt(to *shape.Shape, v value.Value) (value.Value, bool) {
	var bits uint64
	var negative, ok bool
	switch from := v.Shape().Base(); {
	case from.IsInt():
		bits, negative, ok = v.Bits(), v.Negative(), true
	case from.IsFloat() && v.Float() < 0:
		bits, negative, ok = uint64(int64(v.Float())), true, value.FitsInt(v.Float())
	case from.IsFloat():
		bits, ok = uint64(v.Float()), v.Float() == math.Trunc(v.Float()) && v.Float() < 0x1p64
	case from == shape.String, from == shape.Number:
		bits, negative, ok = parseInt(strings.TrimSpace(v.Text()))
	}
	return value.OfBits(to, bits), ok && to.Base().Holds(bits, negative)
}

func toFloat(v value.Value) (float64, bool) {
	switch from := v.Shape().Base(); {
	case from.IsFloat():
		return v.Float(), true
	case from.IsInt() && v.Negative():
		f := float64(v.Int())
		return f, int64(f) == v.Int()
	case from.IsInt():
		f := float64(v.Bits())
		return f, f < 0x1p64 && uint64(f) == v.Bits()
	case from == shape.String, from == shape.Number:
		return parseFloat(strings.TrimSpace(v.Text()))
	}
	return 0, false
}

// toEnum takes a member or text by its name, and a number as it is.
func toEnum(to *shape.Shape, v value.Value) (value.Value, bool) {
	name := v.Member()
	switch {
	case v.Kind() == shape.String:
		name = v.Text()
	case v.Kind() != shape.Enum:
		return toInt(to, v)
	case name == "":
		// A number with no name means the same only while the names around it do. It may
		// have gained a name, since that cannot be an old member's unless one is renumbered.
		kept, ok := toInt(to, v)
		return kept, ok && renumbered(v.Shape(), to) == ""
	}
	if i := to.Find(name); i >= 0 {
		return value.OfBits(to, uint64(to.Members[i].Number)), true
	}
	return value.Value{}, false
}

// renumbered returns the first member that two enums number differently, or "".
func renumbered(from, to *shape.Shape) string {
	for j := range from.Members {
		m := &from.Members[j]
		if i := to.Find(m.Name); i >= 0 && to.Members[i].Number != m.Number {
			return m.Name
		}
	}
	return ""
}

// family groups the kinds between which a value stays the same thing, so that
// a report need not mention it.
func family(k shape.Kind) shape.Kind {
	switch {
	case k.IsInt():
		return shape.Int
	case k.IsFloat():
		return shape.Float
	}
	return k
}

// jsonFamily is family for a value that came from JSON.
func jsonFamily(k shape.Kind) shape.Kind {
	switch k = family(k); k {
	case shape.Int, shape.Float:
		return shape.Number
	case shape.Bytes, shape.Time, shape.Enum:
		return shape.String
	}
	return k
}
