package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// String shows the value as a literal that is safe on a terminal.
func (v Value) String() string {
	if v.IsZero() {
		return "nothing"
	}
	p := printer{comma: ", ", colon: ": ", quote: strconv.AppendQuote}
	p.print(string(v.AppendView(nil, Shown)))
	return string(p.b)
}

// AppendJSON appends the value as compact JSON, in which NaN and the
// infinities are strings.
func (v Value) AppendJSON(b []byte, view View) []byte {
	p := printer{b: b, comma: ",", colon: ":", quote: AppendJSONString, finiteOnly: true}
	p.print(string(v.AppendView(nil, view)))
	return p.b
}

// Describe names the value in a refusal: a scalar as it is, the rest by its kind.
func (v Value) Describe() string {
	switch v = v.Inner(); {
	case v.IsZero():
		return "nothing"
	case v.shape.Kind.IsScalar():
		return v.String()
	case v.shape.Kind == shape.List, v.shape.Kind == shape.Array:
		return "a list"
	case v.shape.Kind.IsNullable():
		return v.Content().describeContent()
	}
	return "an object"
}

func (v Value) describeContent() string {
	if v.Kind() == shape.Union && v.Objects() != nil {
		return "an object" // its variants may lead round in a circle
	}
	return v.Describe()
}

type printer struct {
	b            []byte
	comma, colon string
	quote        func([]byte, string) []byte
	finiteOnly   bool
}

// print writes the first value of a view's bytes.
func (p *printer) print(data string) (rest string) {
	class := pack.ClassOf(data[0])
	if class != pack.List && class != pack.Map {
		s := ShapeOfAny(shape.Input, data)
		if s == nil {
			p.write("null")
			return data[1:]
		}
		v, rest := Read(s, data)
		text := v.ScalarText()
		if s.Kind == shape.String || p.finiteOnly && s.Kind == shape.Float && !Finite(v.Float()) {
			p.b = p.quote(p.b, text)
		} else {
			p.write(text)
		}
		return rest
	}
	open, end := "[", "]"
	if class == pack.Map {
		open, end = "{", "}"
	}
	n, rest := pack.Len(data)
	p.write(open)
	for i := range n {
		if i > 0 {
			p.write(p.comma)
		}
		if class == pack.Map {
			rest = p.print(rest)
			p.write(p.colon)
		}
		rest = p.print(rest)
	}
	p.write(end)
	return rest
}

//go:noinline
func (p *printer) write(text string) { p.b = append(p.b, text...) }

// AppendJSONString quotes s as encoding/json does when it is told not to escape HTML.
// That takes a json.Encoder, which is slow to make for each string, and large in wasm.
func AppendJSONString(b []byte, s string) []byte {
	const short, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	b = append(b, '"')
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		text := s[:size]
		if r < ' ' || r == '"' || r == '\\' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError && size == 1 {
			if i := strings.IndexByte(short, s[0]); i >= 0 {
				text = `\` + letters[i:i+1]
			} else {
				text = fmt.Sprintf(`\u%04x`, r)
			}
		}
		b, s = append(b, text...), s[size:]
	}
	return append(b, '"')
}

// Finite reports whether f is neither NaN nor an infinity.
func Finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// FitsInt reports whether f is whole and within int64. The upper bound is
// strict because MaxInt64 rounds up to 2^63 as a float.
func FitsInt(f float64) bool { return f == math.Trunc(f) && -0x1p63 <= f && f < 0x1p63 }

func floatText(f float64) string {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case FitsInt(f):
		// Exact digits, so that the text is the same int as the float.
		return FormatFloat(f, 'f', 1)
	case abs < 1e-6 || abs >= 1e21:
		return strings.Replace(FormatFloat(f, 'e', -1), "e-0", "e-", 1)
	case f == math.Trunc(f):
		return FormatFloat(f, 'f', -1) + ".0"
	}
	return FormatFloat(f, 'f', -1)
}

// FormatFloat is strconv.FormatFloat for a float64.
//
//go:noinline
func FormatFloat(f float64, format byte, precision int) string {
	return strconv.FormatFloat(f, format, precision, 64)
}
