package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Kind is what happened to a variable, or to a part of one.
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
	Reset     Kind = "reset"     // only in [Report.Net]: a step dropped it, and it holds its default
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

	// Path is where in the variable it happened, such as Party[2].HP, and is empty
	// for the variable as a whole. The same change in Count elements is one Change,
	// with a Path such as Party[].HP; Old, New and Reason are then those of Example.
	Path, Example coerce.Path
	Count         int

	pattern string
}

// Where returns Path, or Name if that is empty.
func (c Change) Where() string { return cmp.Or(string(c.Path), c.Name) }

// Pattern is [Change.Where] with [] for each index or key, by which the changes
// of many saves can be grouped.
func (c Change) Pattern() string { return cmp.Or(c.pattern, c.Where()) }

// publish sets out to a change inside a save as users see it, with its paths as text.
func publish(out *Change, c *change.Change) {
	*out = Change{Kind: Kind(c.Kind), Name: c.Path[0].Name, From: c.From, Old: coerce.Value(c.Old), New: coerce.Value(c.New), Reason: c.Reason, Lossy: c.Lossy}
	if len(c.Path) > 1 {
		out.Path, out.Count, out.pattern = coerce.Path(c.Path.String()), c.Count, c.Pattern.String()
	}
	if out.Count > 1 {
		out.Path, out.Example = coerce.Path(out.pattern), out.Path
	}
}

//go:noinline
func (m *migration) reportPart(c *change.Change) {
	var out Change
	publish(&out, c)
	m.report(&out)
}

// String describes the change on one line, for a log.
func (c Change) String() string {
	where := c.Where()
	if c.Count > 1 {
		where = fmt.Sprintf("%s, %d times, such as %s", where, c.Count, c.Example)
	}
	return fmt.Sprintf("%s %s: %v -> %v (%s)", c.Kind, where, c.Old, c.New, c.Reason)
}

// Report is everything that [Reconcile] did.
type Report struct {
	// FromVersion is the save's version and ToVersion the declarations'.
	FromVersion, ToVersion int
	// Changes has those of the steps as they ran, then the rest by name.
	Changes []Change

	// What Itemized needs, if any change has a Count above 1.
	source *snapshot.Snapshot
	decls  *decl.Set
}

// Itemized returns the changes with one for each element, so that every lost
// value can be listed. It reconciles the save again.
func (r Report) Itemized() ([]Change, error) {
	if r.source == nil {
		return r.Changes, nil
	}
	m := &migration{decls: r.decls, snap: *r.source, itemize: true}
	err := m.run()
	return m.changes, err
}

// Lossy reports whether anything fell back or was dropped. A drop step does
// not count, unless a formula that was skipped or failed wanted that value.
func (r Report) Lossy() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Lossy })
}
