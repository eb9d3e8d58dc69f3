package pack

import (
	"cmp"
	"math"
	"strings"
)

// Class is the family of a type code. Keys of different classes sort in this order.
type Class uint8

// The classes.
const (
	Invalid Class = iota
	Null
	Bool
	Integer
	Float
	String
	Bytes
	List
	Map
	Link
)

var classes = func() (c [256]Class) {
	for _, span := range []struct {
		first, count int
		class        Class
	}{
		{0, 128, Integer}, {NegInt, 32, Integer}, {Uint8, 8, Integer}, {Nil, 1, Null}, {False, 2, Bool}, {Float32, 2, Float},
		{FixText, 32, String}, {Text8, 3, String}, {Bin8, 3, Bytes},
		{FixList, 16, List}, {List16, 2, List}, {FixMap, 16, Map}, {Map16, 2, Map}, {linkCode, 1, Link},
	} {
		for i := range span.count {
			c[span.first+i] = span.class
		}
	}
	return c
}()

// ClassOf returns the class of a value by its first byte.
func ClassOf(code byte) Class { return classes[code] }

// Token is a scalar, or the start of an array or map.
type Token struct {
	Class Class
	// Negative tells how to read an integer's Bits.
	Negative bool
	// Shortest is false if the Append functions would have written it otherwise.
	Shortest bool
	// Bits is a number, a bool or a length. A float 32 is widened.
	Bits uint64
	Text string
}

// Next reads a token from any bytes. Its class is Invalid if there is none, or
// if its length promises more than s can hold.
func Next(s string) (t Token, rest string) {
	if s == "" || len(s) < int(fixedSize[s[0]]) {
		return Token{}, ""
	}
	code := s[0]
	t.Class, t.Shortest, rest = classes[code], true, s[1:]
	var again [9]byte
	switch t.Class {
	case Bool:
		t.Bits = uint64(code - False)
	case Integer:
		t.Bits, rest = Int(s)
		if t.Negative = code >= Int8 && int64(t.Bits) < 0; t.Negative {
			t.Shortest = AppendInt(again[:0], int64(t.Bits))[0] == code
		} else {
			t.Shortest = AppendUint(again[:0], t.Bits)[0] == code
		}
	case Float:
		if code == Float32 {
			f, rest := Single(s)
			t.Bits, t.Shortest = math.Float64bits(float64(f)), f == f || be32(s[1:]) == NaN32
			return t, rest
		}
		t.Bits, rest = be64(s[1:]), s[9:]
		t.Shortest = !math.IsNaN(math.Float64frombits(t.Bits)) || t.Bits == NaN64
	case Link:
		t.Bits, rest = uint64(s[1])<<32|uint64(be32(s[2:])), s[LinkSize:]
	case String, Bytes, List, Map:
		return sized(t.Class, s)
	}
	return t, rest
}

// sized reads a token that has a length.
func sized(class Class, s string) (t Token, rest string) {
	t = Token{Class: class, Shortest: true}
	var width int
	var least uint64 // the shortest length that needs this form
	switch code := s[0]; {
	case code < FixText:
		t.Bits = uint64(code & 15)
	case code < Nil:
		t.Bits = uint64(code & 31)
	case code >= List16:
		width, least = 2<<(code&1), [...]uint64{16, 1 << 16}[code&1]
	case code >= Text8:
		width, least = 1<<(code-Text8), [...]uint64{32, 1 << 8, 1 << 16}[code-Text8]
	default:
		width, least = 1<<(code-Bin8), [...]uint64{0, 1 << 8, 1 << 16}[code-Bin8]
	}
	if len(s) <= width {
		return Token{}, ""
	}
	for i := range width {
		t.Bits = t.Bits<<8 | uint64(s[1+i])
	}
	if rest = s[1+width:]; t.Bits > uint64(len(rest)) {
		return Token{}, ""
	}
	t.Shortest = t.Bits >= least || IsNilMark(s)
	if class == String || class == Bytes {
		t.Text, rest = cut(rest, int(t.Bits))
	}
	return t, rest
}

// Shorten rewrites every token of s in its shortest form.
//
//go:noinline
func Shorten(s string) string {
	b := make([]byte, 0, len(s))
	for s != "" {
		b, s = appendShortest(b, s)
	}
	return string(b)
}

// appendShortest appends the first token of s in its shortest form.
func appendShortest(b []byte, s string) (_ []byte, rest string) {
	t, rest := Next(s)
	switch {
	case t.Shortest:
		b = AppendPacked(b, s[:len(s)-len(rest)])
	case t.Negative:
		b = appendInt(b, int64(t.Bits))
	case t.Class == Integer:
		b = appendUint(b, t.Bits)
	case s[0] == Float32:
		b = AppendPacked(b, packedNaN32)
	case t.Class == Float:
		b = AppendPacked(b, packedNaN64)
	case t.Class == String:
		b = AppendText(b, t.Text)
	case t.Class == Bytes:
		b = AppendBytes(b, t.Text)
	case t.Class == List:
		b = AppendList(b, int(t.Bits))
	default:
		b = AppendMap(b, int(t.Bits))
	}
	return b, rest
}

// Compare orders the first values of a and b, token by token: numbers by size,
// text by its bytes, and arrays by length and then by element. It is the order
// of a map's keys. A nil mark equals the empty collection.
func Compare(a, b string) int {
	for left := uint64(1); left > 0; left-- {
		var x, y Token
		x, a = Next(a)
		y, b = Next(b)
		if order := x.compare(&y); order != 0 {
			return order
		}
		switch x.Class {
		case List:
			left += x.Bits
		case Map:
			left += 2 * x.Bits
		}
	}
	return 0
}

func (t *Token) compare(other *Token) int {
	switch {
	case t.Class != other.Class:
		return cmp.Compare(t.Class, other.Class)
	case t.Class == String, t.Class == Bytes:
		return strings.Compare(t.Text, other.Text)
	case t.Class == Float:
		return cmp.Compare(floatOrder(t.Bits), floatOrder(other.Bits))
	case t.Negative && !other.Negative:
		return -1
	case other.Negative && !t.Negative:
		return 1
	}
	return cmp.Compare(t.Bits, other.Bits)
}

// floatOrder is the total order of IEEE 754: -0.0 is below 0.0, and NaN last.
func floatOrder(bits uint64) uint64 { return bits ^ (uint64(int64(bits)>>63) | 1<<63) }
