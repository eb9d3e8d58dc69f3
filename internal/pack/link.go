package pack

import (
	"encoding/binary"
	"iter"
	"strings"
)

// LinkKind says how a place holds an object of a snapshot's object table.
type LinkKind uint8

// The kinds of link, which are the types of a msgpack extension.
const (
	// Pointer stands for a whole optional, which points to the object.
	Pointer LinkKind = iota + 1
	// Home stands for the element or field that pointers to the object point to.
	Home
	// Shared stands for a map that other places have too, or a union's pointer.
	Shared
	// Alias stands for a field whose value is the very one at the object's home. A pointer
	// to a struct with no place of its own, as an embedded one is, leads to a record of these.
	Alias
)

const (
	linkCode = 0xd6 // fixext 4
	// LinkSize is the length of every link.
	LinkSize = 6
)

// AppendLink appends a link to object n.
//
//go:noinline
func AppendLink(b []byte, kind LinkKind, n int) []byte {
	return binary.BigEndian.AppendUint32(append(b, linkCode, byte(kind)), uint32(n))
}

// IsLink reports whether the first value of s is a link.
func IsLink(s string) bool { return s[0] == linkCode }

// ReadLink reads a link.
//
//go:noinline
func ReadLink(s string) (kind LinkKind, n int, rest string) {
	return LinkKind(s[1]), int(be32(s[2:])), s[LinkSize:]
}

// Links yields the offset of each link in s, which is any number of whole values.
func Links(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		at := nextLink(s, 0)
		for at < len(s) && yield(at) {
			at = nextLink(s, at+LinkSize)
		}
	}
}

// nextLink returns the offset of the first link from a token's offset on, or else len(s).
func nextLink(s string, at int) int {
	for at < len(s) && s[at] != linkCode {
		if size := fixedSize[s[at]]; size > 0 {
			at += int(size)
			continue
		}
		_, rest := Step(s[at:])
		at = len(s) - len(rest)
	}
	return at
}

// LinkAt reads the link at an offset.
//
//go:noinline
func LinkAt(s string, at int) (kind LinkKind, n int) { return LinkKind(s[at+1]), int(be32(s[at+2:])) }

// Linked returns the number of the object that each link in s leads to.
func Linked(s string) (objects []int) {
	for at := range Links(s) {
		_, n := LinkAt(s, at)
		objects = append(objects, n)
	}
	return objects
}

// ReplaceLinks appends s, but for each link it calls replace with the link's offset.
func ReplaceLinks(b []byte, s string, replace func(b []byte, at int) []byte) []byte {
	done := 0
	for at := range Links(s) {
		b = replace(AppendPacked(b, s[done:at]), at)
		done = at + LinkSize
	}
	return AppendPacked(b, s[done:])
}

// HasLink reports whether there is a link anywhere in s.
func HasLink(s string) bool {
	return strings.IndexByte(s, linkCode) >= 0 && nextLink(s, 0) < len(s)
}

// Renumber returns s with each link leading to the object that number returns for it.
func Renumber(s string, number func(kind LinkKind, n int) int) string {
	b := []byte(s)
	for at := range Links(s) {
		kind, n := LinkAt(s, at)
		AppendLink(b[:at], kind, number(kind, n))
	}
	return string(b)
}

// Step passes over one token. inner is the number of values in the array or map
// that it starts, counting keys.
func Step(s string) (inner int, rest string) {
	if size := fixedSize[s[0]]; size > 0 {
		return 0, s[size:]
	}
	switch ClassOf(s[0]) {
	case List:
		return Len(s)
	case Map:
		inner, rest = Len(s)
		return 2 * inner, rest
	}
	_, rest = Text(s)
	return 0, rest
}

// SkipScalars passes over at most n values, and stops at the first that is a link or has a
// length. It returns how many of the n are left.
func SkipScalars(s string, n int) (left int, rest string) {
	at := 0
	for ; n > 0 && s[at] != linkCode && fixedSize[s[at]] > 0; n-- {
		at += int(fixedSize[s[at]])
	}
	return n, s[at:]
}
