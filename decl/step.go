package decl

import (
	"github.com/carryover-go/carryover/internal/formula"
)

// Step is what happens to a save on its way up to one version: all renames at
// once, then all formulas at once, then the drops.
type Step struct {
	Version int
	Rename  []Rename     // by From
	Set     []Assignment // by Name
	Drop    []string
	// Amended says why a step differs from the one that was released.
	Amended  string
	Position Position
}

// Rename moves a saved value to another name.
type Rename struct {
	From, To string
	Position Position
}

// Assignment gives a variable the result of a formula.
type Assignment struct {
	Name     string
	Formula  *Formula
	Position Position
}

// Formula is the parsed formula of a step; docs/formulas.md defines the
// language. It is immutable and safe for concurrent use.
type Formula formula.Formula

// String returns the formula as it was written.
func (f *Formula) String() string { return (*formula.Formula)(f).Source() }
