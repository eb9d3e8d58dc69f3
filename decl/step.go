package decl

import (
	"github.com/carryover-go/carryover/coerce"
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
	Formula  Formula
	Position Position
}

// Formula is the parsed formula of a step; docs/formulas.md defines the
// language. It is immutable and safe for concurrent use. Only [Parse] and
// [Load] make one.
type Formula struct {
	text   string
	parsed *formula.Formula
}

// String returns the formula as it was written.
func (f Formula) String() string { return f.text }

// Equal reports whether two formulas differ in nothing but their spelling.
func (f Formula) Equal(other Formula) bool { return f.parsed.Canonical() == other.parsed.Canonical() }

// Inputs returns the variables that the formula names. The optional ones
// appear only on the left of ??.
func (f Formula) Inputs() (required, optional []string) {
	for _, in := range f.parsed.Inputs() {
		if in.Optional {
			optional = append(optional, in.Name)
		} else {
			required = append(required, in.Name)
		}
	}
	return required, optional
}

// Eval runs the formula over the variables that get supplies, such as a
// snapshot's Get method.
func (f Formula) Eval(get func(name string) (coerce.Value, bool)) (coerce.Value, error) {
	return f.parsed.Eval(get)
}
