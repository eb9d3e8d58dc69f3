// Package combine merges two snapshots value by value, for package merge.
//
// A conflict is a change with no kind, whose Old is our side and whose New is theirs.
package combine

import (
	"maps"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Snapshots migrates both saves and makes one of them. base is the last save that
// they had in common, or the zero Snapshot. Where there is a conflict the result
// has our side; with none, the order of the two makes no difference.
//
// A value that migrating would lose is a conflict. Of two labels that both sides
// changed, which are only text for a menu, the later in byte order is taken.
func Snapshots(decls *decl.Set, ours, theirs, base snapshot.Snapshot) (snapshot.Snapshot, []change.Change, error) {
	m := merger{hasBase: base.Version() > 0}
	for side, snap := range []*snapshot.Snapshot{&ours, &theirs} {
		migrated, report, err := migrate.Reconcile(*snap, decls)
		if err != nil {
			return snapshot.Snapshot{}, nil, err
		}
		for _, c := range report.Changes {
			if c.Lossy {
				var values [2]value.Value
				values[side] = value.Value(c.Old)
				where := paths.Path{{Name: c.Name}}
				if patterns, err := paths.ParsePatterns(string(c.Path)); err == nil {
					where = paths.Path(patterns[0])
				}
				m.conflict(where, values[0], values[1], "migrating would lose it: "+c.Reason)
			}
		}
		*snap = migrated
	}
	if m.hasBase {
		migrated, report, err := migrate.Reconcile(base, decls)
		base, m.hasBase = migrated, err == nil && !report.Lossy()
	}
	vars := m.variables(decls, ours, theirs, base)
	labels, attachments := m.extras(ours, theirs, base)
	return ours.WithVariables(vars...).WithExtras(labels, attachments), m.conflicts, nil
}

// variables merges the variables of migrated saves. It returns none if ours must all stay.
func (m *merger) variables(decls *decl.Set, ours, theirs, base snapshot.Snapshot) []snapshot.Variable {
	all := maps.Collect(ours.All())
	maps.Insert(all, theirs.All())
	names, targets := slices.Sorted(maps.Keys(all)), new(value.Objects)
	var trees [3]unfolded
	for side, snap := range []snapshot.Snapshot{ours, theirs, base} {
		vars := make([]value.Variable, len(names))
		for i, name := range names {
			v, _ := snap.Get(name)
			vars[i] = value.Variable{Name: name, Value: value.Value(v)}
		}
		trees[side] = unfold(targets, vars)
	}
	merged := make([]value.Variable, len(names))
	for i, name := range names {
		d, _ := decls.Lookup(name)
		held := sides(trees[0], trees[1], trees[2], func(u unfolded) value.Value { return u.vars[i].Value })
		merged[i] = value.Variable{Name: name, Value: m.merge(paths.Of(name), shape.Ref(d.Definition).Shape(), d.Merge, held)}
	}
	values, ok := m.fold(targets, merged, trees[0], trees[1], trees[2])
	if !ok {
		return nil
	}
	vars := make([]snapshot.Variable, len(names))
	for i, name := range names {
		_, declared := decls.Lookup(name)
		vars[i] = snapshot.Variable{Name: name, Value: coerce.Value(values[i]), Undeclared: !declared}
	}
	return vars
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
			v = held.ours
			m.conflict(paths.Of(name), value.Value{}, value.Value{}, "the attachments of that name differ")
		}
		if !v.IsZero() {
			attachments[name] = []byte(v.Text())
		}
	}
	return labels, attachments
}
