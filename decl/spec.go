package decl

import "slices"

// Spec is declarations written in Go, for [New].
type Spec struct {
	Game     string
	Formerly []string
	Version  int
	// Oldest is the lowest version whose saves still load, or 0 for all.
	Oldest int
	// Variables each need a Name and a Default, whose shape is theirs unless they
	// have a Definition.
	Variables []Variable
	Steps     []StepSpec
}

// New checks declarations as [Parse] does, and gives the same kind of error.
func New(spec Spec) (*Set, error) { return declare(&builder{write: write}, spec) }

func declare(b *builder, spec Spec) (*Set, error) {
	spec.Variables = slices.Clone(spec.Variables)
	for i := range spec.Variables {
		b.checkVariable(&spec.Variables[i])
	}
	if len(b.problems) > 0 {
		return b.result(nil)
	}
	return b.result(b.set(&spec, &source{}, nil))
}

// StepSpec is a [Step] as it is written, with its formulas as text.
type StepSpec struct {
	// Version is the one that the step leads to.
	Version int
	// In picks the records that the step works on, such as "Party[].Items[]". If
	// it is empty the step works on the save itself.
	In string
	// Rename maps old names to new ones.
	Rename map[string]string
	// Move maps old paths to new ones, and makes the records that they need.
	Move map[string]string
	// Set maps names to formulas.
	Set map[string]string
	// Func does in Go what Set does with formulas.
	Func *Func
	// Keep is a formula. The elements for which it is false are removed.
	Keep string
	// Drop removes values on purpose.
	Drop []string
	// Amended says why the step differs from the one that was released.
	Amended string
	// Repairs limits the step to saves that ran that version before it was amended.
	Repairs int
}

// IsPlain reports whether s has no In, Move, Func or Repairs. A version has one such step at most.
func (s StepSpec) IsPlain() bool {
	return s.In == "" && len(s.Move) == 0 && s.Func == nil && s.Repairs == 0
}

// Spec returns the step as it is written. Its maps are not nil.
func (s Step) Spec() StepSpec {
	set := map[string]string{}
	for i := range s.Set {
		set[s.Set[i].Name] = s.Set[i].Formula.String()
	}
	return StepSpec{Version: s.Version, In: s.In, Rename: pairsOf(s.Rename), Move: pairsOf(s.Move), Set: set,
		Func: s.Func, Keep: s.Keep.String(), Drop: slices.Clone(s.Drop), Amended: s.Amended, Repairs: s.Repairs}
}

//go:noinline
func pairsOf(renames []Rename) map[string]string {
	pairs := map[string]string{}
	for i := range renames {
		pairs[renames[i].From] = renames[i].To
	}
	return pairs
}
