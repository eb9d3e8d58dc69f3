// Package pasted recognises a snapshot's text form in a file that a person
// pasted it into.
package pasted

import (
	"bytes"

	"golang.org/x/text/transform"

	"github.com/carryover-go/carryover/internal/jsonfile"
)

// start is the snapshot's magic in base64, as far as the magic alone decides it.
const start = "iUNBUlJZUw"

// Snapshot returns the text for Snapshot.UnmarshalText, if data begins as that
// text does. It may be in any encoding that has a byte-order mark, in quotes,
// and broken or surrounded by white space.
func Snapshot(data []byte) (text []byte, ok bool) {
	if !bytes.HasPrefix(clean(data[:min(len(data), Peek)]), []byte(start)) {
		return nil, false
	}
	return clean(data), true
}

// Peek is how much of a file [Snapshot] needs to tell what it is.
const Peek = 4096

func clean(data []byte) []byte {
	text, _, _ := transform.Bytes(jsonfile.Text(), data) // bad text is replaced, not refused
	return bytes.Trim(bytes.Join(bytes.Fields(text), nil), "\"'`")
}
