package decl

import (
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/formula"
)

// Step is what happens to a save on its way up to one version. Its parts run in
// the order Rename, Move, Set or Func, Keep, Drop; docs/steps.md has the rules.
type Step struct {
	Version int
	// In picks the records that the step works on. If empty, that is the save itself.
	In     string
	Rename []Rename     // by From
	Move   []Rename     // the same, with paths for names
	Set    []Assignment // by Name
	Func   *Func
	Keep   *Formula
	Drop   []string
	// Amended says why a step differs from the one that was released.
	Amended string
	// Repairs limits the step to saves that ran that version before it was amended.
	Repairs  int
	Position Position
}

// Rename moves a saved value to another name.
type Rename struct {
	From, To string
	Position Position
}

// Assignment gives a variable or a field the result of a formula.
type Assignment struct {
	Name     string
	Formula  *Formula
	Position Position
}

// Formula is the parsed formula of a step; docs/formulas.md defines the
// language. It is immutable and safe for concurrent use.
type Formula formula.Formula

// String returns the formula as it was written.
func (f *Formula) String() string {
	if f == nil {
		return ""
	}
	return (*formula.Formula)(f).Source()
}

// Func is a formula written in Go, which carryover.Func makes. It reads the
// fields of one record and sets those of another. One that gives a bool instead
// says which elements to keep.
type Func struct {
	Name         string
	Takes, Gives Definition
	// From has the fields of Takes that come from elsewhere than the record
	// itself, such as "key" or "root.Gold".
	From map[string]string
	// Call is nil in declarations that were read from JSON.
	Call func(coerce.Value) (coerce.Value, error)
	// Share, if not nil, decodes the fields of an argument that come from the root or the
	// parent. It returns Call for later arguments, which are records of the other fields.
	Share func(argument coerce.Value) (rest Definition, call func(coerce.Value) (coerce.Value, error), err error)
}
