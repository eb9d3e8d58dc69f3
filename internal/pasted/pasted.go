// Package pasted finds base64 text in whatever a person pasted it into.
package pasted

import (
	"slices"

	"golang.org/x/text/transform"

	"github.com/carryover-go/carryover/internal/jsonfile"
)

// Peek is how much of its data [Holds] looks at.
const Peek = 4096

// Holds reports whether data holds base64 text that begins with start.
func Holds(data []byte, start string) bool {
	return index(decode(data[:min(len(data), Peek)]), start) >= 0
}

// Digits returns the base64 digits of data from start on, and drops all else: line
// breaks, quotes, the marks of a quoted reply, invisible characters and padding.
// Only a checksum can tell whether the result is right.
func Digits(data []byte, start string) []byte {
	text := decode(data)
	i := index(text, start)
	if i < 0 {
		return nil
	}
	return slices.DeleteFunc(text[i:], func(c byte) bool { return !isDigit(c) })
}

// index returns where a word of text begins with start, or -1. Other words may come
// before it, as in a message. A brace may not: that is a JSON document, which is a
// save in its own right even if one of its strings is such a text.
func index(text []byte, start string) int {
	for i := 0; i < len(text) && text[i] != '{'; i++ {
		beginsWord := isDigit(text[i]) && (i == 0 || !isDigit(text[i-1]))
		if beginsWord && spells(text[i:], start) {
			return i
		}
	}
	return -1
}

// spells reports whether the first digits of text are start, however it is wrapped.
func spells(text []byte, start string) bool {
	for _, c := range text {
		if !isDigit(c) {
			continue
		}
		if c != start[0] {
			return false
		}
		start = start[1:]
		if start == "" {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool {
	return 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

// decode returns a copy of data in UTF-8.
func decode(data []byte) []byte {
	text, _, _ := transform.Bytes(jsonfile.Text(), data) // Bad text is replaced, not refused.
	return text
}
