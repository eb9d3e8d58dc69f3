package migrate

import (
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/coerce"
)

// Kind is what happened to a variable.
type Kind string

// The kinds of change.
const (
	Added     Kind = "added"     // the save lacked it, so it holds its default
	Dropped   Kind = "dropped"   // its value is gone
	Converted Kind = "converted" // its value fitted its new type
	FellBack  Kind = "fell_back" // its value did not fit, or its formula failed, so it holds its default
	Renamed   Kind = "renamed"   // a step moved its value to a new name
	Computed  Kind = "computed"  // a step's formula gave it a value
	Skipped   Kind = "skipped"   // its formula needs a variable that the save lacks, so it was left alone
)

// Change is one thing that [Reconcile] did.
type Change struct {
	Kind Kind
	Name string
	// From is the name before, if Kind is Renamed.
	From string
	// Old and New are the value before and after. Either may be absent.
	Old, New coerce.Value
	Reason   string
	// Lossy is true if a value was lost that no step meant to lose.
	Lossy bool
}

// String describes the change on one line, for a log.
func (c Change) String() string {
	return fmt.Sprintf("%s %s: %v -> %v (%s)", c.Kind, c.Name, c.Old, c.New, c.Reason)
}

// Report is everything that [Reconcile] did.
type Report struct {
	// FromVersion is the save's version and ToVersion the declarations'.
	FromVersion, ToVersion int
	// Changes has those of the steps as they ran, then the rest by name.
	Changes []Change
}

// Lossy reports whether anything fell back or was dropped. A drop step does
// not count, unless a formula that was skipped or failed wanted that value.
func (r Report) Lossy() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Lossy })
}
