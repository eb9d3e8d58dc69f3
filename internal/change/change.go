// Package change has the one description of what happened at a place in a save.
// Steps, the converter, the diff and the merge all produce it, and the public
// packages only turn its paths into text.
package change

import (
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/value"
)

// Kind is what happened. Package migrate documents each.
type Kind string

// The kinds. A plain difference between two values has none.
const (
	Added     Kind = "added"
	Dropped   Kind = "dropped"
	Converted Kind = "converted"
	FellBack  Kind = "fell_back"
	Renamed   Kind = "renamed"
	Computed  Kind = "computed"
	Skipped   Kind = "skipped"
)

// Change is what happened at one place, or alike at many.
type Change struct {
	Kind Kind
	// Pattern covers the places, such as Party[].HP, and Count is how many there are.
	Pattern paths.Pattern
	Count   int
	// Path is the first of them, such as Party[2].HP. The other fields are about it.
	Path paths.Path
	// From is the name or path that a step renamed, as the step has it.
	From string
	// Old or New is absent if there was, or is, nothing at Path.
	Old, New value.Value
	Reason   string
	// Lossy means that a value was lost which no step meant to lose.
	Lossy bool
}
