// Package merge makes one save of two that have diverged, as a profile or a list
// of unlocks does on two devices.
//
// A field's declared rule decides first: max, min, any or union. Any other value
// is taken from the side that changed it, if the save that both began from is at
// hand. What is left is a [Conflict], and is never guessed.
package merge

import (
	"maps"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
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
			merged, conflicts[slot], err = Snapshots(decls, ours, theirs, base)
			return merged, len(conflicts[slot]) == 0, err
		}
	}
	merged, err := into.Merge(other, &options)
	results := make([]Result, len(merged))
	for i, m := range merged {
		results[i] = Result{m, conflicts[m.Slot]}
	}
	return results, err
}

// Snapshots migrates both saves and makes one of them. base is the last save that
// they had in common, or the zero Snapshot. Where there is a conflict the result
// has our side; with none, the order of the two makes no difference.
//
// A value that migrating would lose is a conflict. Of two labels that both sides
// changed, which are only text for a menu, the later in byte order is taken.
func Snapshots(decls *decl.Set, ours, theirs, base snapshot.Snapshot) (snapshot.Snapshot, []Conflict, error) {
	m := merger{hasBase: base.Version() > 0}
	for side, snap := range []*snapshot.Snapshot{&ours, &theirs} {
		migrated, report, err := migrate.Reconcile(*snap, decls)
		if err != nil {
			return snapshot.Snapshot{}, nil, err
		}
		for _, c := range report.Changes {
			if c.Lossy {
				var values [2]coerce.Value
				values[side] = c.Old
				m.conflicts = append(m.conflicts, Conflict{coerce.Path(c.Where()), values[0], values[1], "migrating would lose it: " + c.Reason})
			}
		}
		*snap = migrated
	}
	if m.hasBase {
		migrated, report, err := migrate.Reconcile(base, decls)
		base, m.hasBase = migrated, err == nil && !report.Lossy()
	}
	names := maps.Collect(ours.All())
	maps.Insert(names, theirs.All())
	var vars []snapshot.Variable
	for _, name := range slices.Sorted(maps.Keys(names)) {
		d, declared := decls.Lookup(name)
		held := sides(ours, theirs, base, func(s snapshot.Snapshot) value.Value {
			v, _ := s.Get(name)
			return value.Value(v)
		})
		merged := m.merge(paths.Of(name), shape.Ref(d.Definition).Shape(), d.Merge, held)
		vars = append(vars, snapshot.Variable{Name: name, Value: coerce.Value(merged), Undeclared: !declared})
	}
	labels, attachments := m.extras(ours, theirs, base)
	return ours.WithVariables(vars...).WithExtras(labels, attachments), m.conflicts, nil
}

func sides[S any](ours, theirs, base S, part func(S) value.Value) three {
	return three{part(ours), part(theirs), part(base)}
}

func (m *merger) extras(ours, theirs, base snapshot.Snapshot) (labels map[string]string, attachments map[string][]byte) {
	labels, attachments = ours.Labels(), map[string][]byte{}
	maps.Copy(labels, theirs.Labels())
	for name := range labels {
		held := sides(ours, theirs, base, func(s snapshot.Snapshot) (v value.Value) {
			if text, ok := s.Label(name); ok {
				v = value.String(text)
			}
			return v
		})
		if v, ok := m.changed(held); !ok {
			labels[name] = max(held.ours.Text(), held.theirs.Text())
		} else if labels[name] = v.Text(); v.IsZero() {
			delete(labels, name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(ours.AttachmentNames(), theirs.AttachmentNames())))) {
		held := sides(ours, theirs, base, func(s snapshot.Snapshot) (v value.Value) {
			if data, ok := s.Attachment(name); ok {
				v = value.Bytes(string(data))
			}
			return v
		})
		v, ok := m.changed(held)
		if !ok {
			v, m.conflicts = held.ours, append(m.conflicts, Conflict{Path: coerce.Path(paths.Of(name).String()), Reason: "the attachments of that name differ"})
		}
		if !v.IsZero() {
			attachments[name] = []byte(v.Text())
		}
	}
	return labels, attachments
}
