package value

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// An any may say which Go type it held, such as "[]string", where that is not the one
// that JSON would give. It is then an array of two: that text as a bin, which an any
// cannot otherwise hold, and the value. Only the binder acts on it.

// GoTypeKey is the key of {"$go": ["int", 3]}, which is how exact JSON has such an any.
const GoTypeKey = "$go"

// GoTypeInJSON is how that object begins, when it is packed.
const GoTypeInJSON = "\x81\xa3" + GoTypeKey + "\x92"

// AppendGoType appends what goes before the value of an any that names its Go type.
//
//go:noinline
func AppendGoType(b []byte, goType string) []byte {
	return pack.AppendBytes(pack.AppendList(b, 2), goType)
}

func hasGoType(data string) bool {
	return len(data) > 1 && data[0] == pack.FixList|2 && data[1] == pack.Bin8
}

// CutGoType returns the Go type that the bytes of an any begin with, or "", and the rest.
func CutGoType(data string) (goType, rest string) {
	if !hasGoType(data) {
		return "", data
	}
	return pack.Text(data[1:])
}

// GoType returns the Go type that an any names, or "".
func (v Value) GoType() string {
	if v.Kind() != shape.Any {
		return ""
	}
	goType, _ := CutGoType(v.resolved().text)
	return goType
}

// WithGoTypeOf returns an any that names the Go type of the one which it replaces,
// unless it names its own or is empty.
func (v Value) WithGoTypeOf(old Value) Value {
	if v.Kind() != shape.Any || v.hasLinks() || v.text[0] == pack.Nil || v.GoType() != "" || old.GoType() == "" {
		return v
	}
	return Packed(v.shape, string(v.Append(AppendGoType(nil, old.GoType()))))
}

var goBases = []string{
	"any", "bool", "string", "float32", "float64",
	"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64",
}

// IsGoType reports whether text is a basic type inside any slices, arrays and
// string-keyed maps. It is bounded, since the binder makes the type that it names.
func IsGoType(text string) bool {
	const longest, mostElements = 100, 1 << 20
	if len(text) > longest {
		return false
	}
	for elements := int64(1); elements <= mostElements; {
		holder, rest, found := strings.Cut(text, "]")
		if !found {
			return slices.Contains(goBases, text)
		}
		if holder != "[" && holder != "map[string" {
			length, err := strconv.ParseInt(strings.TrimPrefix(holder, "["), 10, 32)
			if err != nil || length < 0 || holder != "["+strconv.FormatInt(length, 10) {
				return false
			}
			elements *= max(length, 1)
		}
		text = rest
	}
	return false
}

// appendGoTypeView begins the exact view of an any. A user's own object that looks like
// a Go type is wrapped in one that names none.
func (v Value) appendGoTypeView(b []byte) []byte {
	goType, held := CutGoType(v.resolved().text)
	if goType != "" {
		b = pack.AppendText(pack.AppendPacked(b, GoTypeInJSON), goType)
	}
	if strings.HasPrefix(held, GoTypeInJSON[:len(GoTypeInJSON)-1]) {
		b = pack.AppendText(pack.AppendPacked(b, GoTypeInJSON), "")
	}
	return b
}

// goType checks the start of an any that names its Go type.
func (c *checker) goType(data string) string {
	t, rest := pack.Next(data[1:])
	if t.Class != pack.Bytes || !IsGoType(t.Text) || rest == "" || hasGoType(rest) {
		return c.missing("the Go type of an any", data)
	}
	return rest
}
