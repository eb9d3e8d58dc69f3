// Package pack is the one msgpack codec: the part of the format that values
// and snapshots use, written in its shortest forms so that equal values give
// equal bytes.
//
// The Append functions write. [Next] and [Reader] read bytes from anywhere, and
// check every length against the bytes left. The other functions that read are
// for bytes that have passed such a check, and panic on any others.
//
// Bytes are read from strings, so that text can be cut from them with no copy.
package pack

import (
	"encoding/binary"
	"math"
	"runtime"
)

// The type codes of msgpack. Wider forms follow each of the sized ones.
const (
	FixMap  = 0x80
	FixList = 0x90
	FixText = 0xa0
	Nil     = 0xc0
	False   = 0xc2
	True    = 0xc3
	Bin8    = 0xc4
	Float32 = 0xca
	Float64 = 0xcb
	Uint8   = 0xcc
	Uint64  = 0xcf
	Int8    = 0xd0
	Text8   = 0xd9
	List16  = 0xdc
	Map16   = 0xde
	NegInt  = 0xe0
)

// A nil Go slice or map is an empty one with a 16-bit length. Every reader
// takes it as empty, and only the binder tells the two apart.
const (
	NilList  = "\xdc\x00\x00"
	NilMap   = "\xde\x00\x00"
	NilBytes = "\xc5\x00\x00"
)

// One NaN of each width stands for all, so that they compare and save alike.
const (
	NaN64 = 0x7FF8_0000_0000_0000
	NaN32 = 0x7FC0_0000

	packedNaN64 = "\xcb\x7f\xf8\x00\x00\x00\x00\x00\x00"
	packedNaN32 = "\xca\x7f\xc0\x00\x00"
)

// inlinesShortForms gives each caller its own copy of the code for one-byte numbers and
// lengths. That is faster, but in wasm the copies would make a game much larger.
const inlinesShortForms = runtime.GOARCH != "wasm"

// AppendInt appends a signed number.
func AppendInt(b []byte, i int64) []byte {
	if inlinesShortForms && uint64(i+32) < 160 {
		return append(b, byte(i))
	}
	return appendInt(b, i)
}

func appendInt(b []byte, i int64) []byte {
	switch {
	case i > math.MaxInt8:
		return appendWideUint(b, uint64(i))
	case i >= -32:
		return append(b, byte(i))
	case i >= math.MinInt8:
		return append(b, Int8, byte(i))
	case i >= math.MinInt16:
		return append(b, Int8+1, byte(i>>8), byte(i))
	case i >= math.MinInt32:
		return append(b, Int8+2, byte(i>>24), byte(i>>16), byte(i>>8), byte(i))
	}
	return binary.BigEndian.AppendUint64(append(b, Int8+3), uint64(i))
}

// AppendUint appends an unsigned number.
func AppendUint(b []byte, u uint64) []byte {
	if !inlinesShortForms {
		return appendUint(b, u)
	}
	if u < 128 {
		return append(b, byte(u))
	}
	return appendWideUint(b, u)
}

//go:noinline
func appendUint(b []byte, u uint64) []byte {
	if u < 128 {
		return append(b, byte(u))
	}
	return appendWideUint(b, u)
}

func appendWideUint(b []byte, u uint64) []byte {
	switch {
	case u <= math.MaxUint8:
		return append(b, Uint8, byte(u))
	case u <= math.MaxUint16:
		return append(b, Uint8+1, byte(u>>8), byte(u))
	case u <= math.MaxUint32:
		return append(b, Uint8+2, byte(u>>24), byte(u>>16), byte(u>>8), byte(u))
	}
	return AppendWord(b, u)
}

// AppendWord appends an unsigned number in all its eight bytes.
func AppendWord(b []byte, u uint64) []byte {
	return binary.BigEndian.AppendUint64(append(b, Uint64), u)
}

// AppendFloat appends a float 64.
func AppendFloat(b []byte, f float64) []byte {
	bits := math.Float64bits(f)
	if f != f {
		bits = NaN64
	}
	return binary.BigEndian.AppendUint64(append(b, Float64), bits)
}

// AppendFloat32 appends a float 32.
func AppendFloat32(b []byte, f float32) []byte {
	bits := math.Float32bits(f)
	if f != f {
		bits = NaN32
	}
	return binary.BigEndian.AppendUint32(append(b, Float32), bits)
}

// AppendBool appends true or false.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, True)
	}
	return append(b, False)
}

// AppendText appends a str.
func AppendText(b []byte, s string) []byte {
	if len(s) < 32 {
		return append(append(b, FixText|byte(len(s))), s...)
	}
	return append(appendSize(b, Text8, len(s)), s...)
}

// AppendBytes appends a bin.
//
//go:noinline
func AppendBytes[S string | []byte](b []byte, s S) []byte {
	return append(appendSize(b, Bin8, len(s)), s...)
}

func appendSize(b []byte, code8 byte, n int) []byte {
	if n <= math.MaxUint8 {
		return append(b, code8, byte(n))
	}
	return appendWideLen(b, code8+1, n)
}

// AppendList appends the start of an array of n elements.
func AppendList(b []byte, n int) []byte {
	if inlinesShortForms && n < 16 {
		return append(b, FixList|byte(n))
	}
	return appendCount(b, FixList, n)
}

// AppendMap appends the start of a map of n entries.
func AppendMap(b []byte, n int) []byte {
	if inlinesShortForms && n < 16 {
		return append(b, FixMap|byte(n))
	}
	return appendCount(b, FixMap, n)
}

// appendCount appends the start of an array or a map, which fix tells apart.
//
//go:noinline
func appendCount(b []byte, fix byte, n int) []byte {
	switch {
	case n < 16:
		return append(b, fix|byte(n))
	case fix == FixList:
		return appendWideLen(b, List16, n)
	}
	return appendWideLen(b, Map16, n)
}

//go:noinline
func appendWideLen(b []byte, code16 byte, n int) []byte {
	if n <= math.MaxUint16 {
		return append(b, code16, byte(n>>8), byte(n))
	}
	return binary.BigEndian.AppendUint32(append(b, code16+1), uint32(n))
}

// AppendPacked appends bytes that are packed already.
//
//go:noinline
func AppendPacked(b []byte, packed string) []byte { return append(b, packed...) }

// AppendNil appends nil.
//
//go:noinline
func AppendNil(b []byte) []byte { return append(b, Nil) }
