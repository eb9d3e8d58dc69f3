// Package merge makes one save of two that have diverged, as a profile or a list
// of unlocks does on two devices.
//
// A field's declared rule decides first: max, min, any or union. Any other value
// is taken from the side that changed it, if the save that both began from is at
// hand. What is left is a [Conflict], and is never guessed.
package merge

import (
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/combine"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Conflict is a place where the two saves cannot both have their way.
type Conflict struct {
	Path coerce.Path
	// Ours or Theirs is absent if that side has nothing there.
	Ours, Theirs coerce.Value
	// Reason is empty if the two simply differ.
	Reason string
}

// Result is what became of one slot.
type Result struct {
	persist.Merged
	// Conflicts are why the two were both kept.
	Conflicts []Conflict
}

// Saves is [persist.File.Merge], which makes one of each pair of slots that
// diverged with no conflict. If decls is nil it keeps both of every pair.
func Saves(into, other *persist.File, decls *decl.Set) ([]Result, error) {
	var options persist.MergeOptions
	conflicts := map[string][]Conflict{}
	if decls != nil {
		options.Combine = func(slot string, ours, theirs, base snapshot.Snapshot) (merged snapshot.Snapshot, ok bool, err error) {
			merged, found, err := combine.Snapshots(decls, ours, theirs, base)
			conflicts[slot] = publish(found)
			return merged, len(found) == 0, err
		}
	}
	merged, err := into.Merge(other, &options)
	results := make([]Result, len(merged))
	for i, m := range merged {
		results[i] = Result{m, conflicts[m.Slot]}
	}
	return results, err
}

func publish(conflicts []change.Change) (all []Conflict) {
	for _, c := range conflicts {
		all = append(all, Conflict{coerce.Path(c.Pattern.String()), coerce.Value(c.Old), coerce.Value(c.New), c.Reason})
	}
	return all
}
