// Package kept has what the writer and the reader of an Unknown's bytes agree on.
//
// An Unknown is one field of a fixed shape, so a record's shape does not depend on what
// it keeps. Before steps run, package steps puts the kept values back where they were
// stored. Package convert then gathers again those that are still not declared.
// docs/format.md describes the bytes.
package kept

import (
	"strings"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Magic begins the bytes of every Unknown that is not empty.
const Magic = "\xa4kept"

// Empty is an Unknown that keeps nothing, packed.
const Empty = "\xc4\x00"

// Each kept value is an array that begins with one of these numbers.
const (
	Stored  = iota // a shape, and a value of it
	Linked         // the same, but the value is a link, and is wrapped in a union of one variant
	Failed         // why a formula failed, and the value from before or nil
	Changed        // the shape that it had or nil, its Go type in an any, and what steps made of it
)

// Embedded is the name under which an embedded Unknown is saved.
const Embedded = "Unknown"

// Bytes returns what v keeps, or "" if v is not an Unknown.
func Bytes(v value.Value) string {
	if v.Shape() != shape.Unknown.Shape() {
		return ""
	}
	return v.Text()
}

// IsEmpty reports whether v is an Unknown that keeps nothing.
//
//go:noinline
func IsEmpty(v value.Value) bool { return v.Shape() == shape.Unknown.Shape() && v.Text() == "" }

// Variant returns the name of the variant that an Unknown's bytes hold, or "".
func Variant(data string) string {
	r := pack.Reader{Rest: strings.TrimPrefix(data, Magic)}
	return r.Text()
}

// IsReceiver reports whether a union's variant of shape s receives those that are not listed.
func IsReceiver(s *shape.Shape) bool {
	return s != nil && s.Kind == shape.Record && len(s.Members) == 1 && s.Members[0].Name == Embedded && s.Members[0].Shape.Via == shape.Unknown
}

// Describe says what an Unknown's bytes keep, for a person. They need not have been checked.
func Describe(data string) string {
	if name := Variant(data); name != "" {
		return "keeps the variant " + name
	}
	r := pack.Reader{Rest: data}
	r.Skip(4)                    // the magic, the empty name, the shapes and their heirs
	r.Skip(3 * r.Len(pack.List)) // the objects, and the id and state of each
	r.Len(pack.List)
	r.Skip(3) // what comes before the content of a changed value
	var names []string
	for count := r.Len(pack.Map); len(names) < count && r.Err == nil; r.Skip(1) {
		names = append(names, r.Text())
	}
	switch {
	case data != "" && r.Err != nil:
		return "is malformed"
	case names == nil:
		return "keeps nothing"
	}
	return "keeps " + strings.Join(names, ", ")
}
