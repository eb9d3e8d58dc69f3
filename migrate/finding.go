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

// Finding is one thing that [Check] found.
type Finding struct {
	// Rule is "removed", "retype-loses", "version-not-raised", "step-changed",
	// "step-unknown-name", "step-input-differs", "game-changed" or
	// "default-changed". docs/migration.md explains each.
	Rule  string
	Level Level
	// Name is the variable concerned, if there is one.
	Name    string
	Message string
	// Fix is JSON to paste into the declarations, usually a step. It is empty
	// where there is nothing to fix, or only the developer can know how.
	Fix string
	// Position is in the current declarations.
	Position decl.Position
	// Example is, for "retype-loses", an old value that would fall back.
	Example coerce.Value

	step *draft // Fix, where that is a step
}
