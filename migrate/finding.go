package migrate

import (
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
)

// Level says whether a finding should stop a release.
type Level string

// The levels.
const (
	LevelError Level = "error" // a player can lose something
	LevelNote  Level = "note"  // worth knowing, and nothing is lost
)

// Rule names a kind of finding. docs/testing.md explains each.
type Rule string

// The rules. Later releases may add more.
const (
	RuleRemoved          Rule = "removed"            // a variable or a field is gone, and no step says so
	RuleRetypeLoses      Rule = "retype-loses"       // some old values will not fit the new type
	RuleVersionNotRaised Rule = "version-not-raised" // the variables or steps changed, and the version did not rise
	RuleStepChanged      Rule = "step-changed"       // a released step was edited, added or removed
	RuleStepUnknownName  Rule = "step-unknown-name"  // a new step reads or writes a name that leads nowhere
	RuleStepInputDiffers Rule = "step-input-differs" // what a formula finds depends on the save's release
	RuleStepWrongType    Rule = "step-wrong-type"    // a new formula's inputs or result are of a type that cannot work
	RuleStepMayNotFit    Rule = "step-may-not-fit"   // some results of a new formula will not fit their declaration
	RuleStepsOverlap     Rule = "steps-overlap"      // two new steps set the same field of what may be one object
	RuleLikeAmbiguous    Rule = "like-ambiguous"     // a new like(…) picks the values of two types
	RuleMemberRemoved    Rule = "member-removed"     // an enum's member or a union's variant is gone, and no step says so
	RuleRenumbered       Rule = "renumbered"         // an enum's member has another number
	RuleGameChanged      Rule = "game-changed"       // old saves would be refused
	RuleDefaultChanged   Rule = "default-changed"    // old saves keep their value
)

// Finding is one thing that [Check] found.
type Finding struct {
	Rule  Rule
	Level Level
	// Name is the variable concerned, if there is one.
	Name    string
	Message string
	// Fix is JSON to paste into the declarations, usually a step. It is empty
	// where there is nothing to fix, or only the developer can know how. For a
	// change of units it has the word FACTOR, which must be replaced.
	Fix string
	// Position is in the current declarations.
	Position decl.Position
	// Example is, for RuleRetypeLoses, an old value that would fall back.
	Example coerce.Value

	// Path is the place concerned, if that is inside a variable.
	Path coerce.Path
	// Doubtful is true if Fix is a guess that [Suggest] leaves out. Clear it to
	// have the guess taken.
	Doubtful bool

	step    *draft   // Fix, where that is a step
	guess   bool     // Check made it Doubtful
	checker *checker // which found it
}

// Step returns Fix as a step, if it is one. Its Go method gives what a schema needs.
func (f Finding) Step() (decl.StepSpec, bool) {
	if f.step == nil {
		return decl.StepSpec{}, false
	}
	return f.step.StepSpec, true
}
