package combine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// three is one place in each save. Any of them may be absent.
type three struct{ ours, theirs, base value.Value }

type merger struct {
	hasBase   bool
	conflicts []change.Change
	taken     []taken
}

func (m *merger) conflict(path paths.Path, ours, theirs value.Value, reason string) {
	m.conflicts = append(m.conflicts, change.Change{Path: path, Pattern: paths.Pattern(path), Old: ours.Unreferenced(), New: theirs.Unreferenced(), Reason: reason})
}

// changed returns the side that changed, if no more than one did.
func (m *merger) changed(v three) (_ value.Value, ok bool) {
	switch {
	case v.ours == v.theirs:
		return v.ours, true
	case v.ours.Equal(v.theirs): // one has a nil slice or map
		return pick(v, v.ours.Packed() < v.theirs.Packed()), true
	case m.hasBase && v.ours.Equal(v.base):
		return v.theirs, true
	}
	return v.ours, m.hasBase && v.theirs.Equal(v.base)
}

func pick(v three, ours bool) value.Value {
	if ours {
		return v.ours
	}
	return v.theirs
}

// merge returns one value for a place of shape s, which is nil for a script's
// variable. A rule holds for all that is inside, unless a field has its own.
func (m *merger) merge(path paths.Path, s *shape.Shape, rule string, v three) value.Value {
	isEmpty := func(v value.Value) bool { return v.Inner().IsZero() }
	if isReference(v.base) && !isReference(v.ours) && !isReference(v.theirs) {
		v.base = value.Value{} // it has no parts to compare theirs with
	}
	switch {
	case s == nil || v.ours.Equal(v.theirs):
	case isEmpty(v.ours) || isEmpty(v.theirs):
		if rule != "" {
			return m.take(path, v, pick(v, isEmpty(v.theirs) && !v.ours.IsZero()))
		}
	case isReference(v.ours) || isReference(v.theirs):
	case s.Kind == shape.Record, s.Kind == shape.Array, s.Kind == shape.Map:
		return m.parts(path, s, rule, v)
	case s.Kind == shape.Optional:
		inner := m.merge(path, s.Elem, rule, sides(v.ours, v.theirs, v.base, value.Value.Inner))
		return v.ours.WithParts([]value.Part{{Value: inner}})
	case s.Kind == shape.List && rule == "union":
		m.took(path, v.ours, ourSide)
		m.took(path, v.theirs, theirSide)
		return union(v)
	case s.Kind == shape.Bool && rule != "":
		return value.Bool(rule != "min")
	case (rule == "max" || rule == "min") && (s.Base().IsInt() || s.Kind.IsFloat() || s.Kind == shape.Time):
		order := pack.Compare(v.ours.Packed(), v.theirs.Packed())
		if s.Kind == shape.Time {
			order = cmp.Or(v.ours.Time().Compare(v.theirs.Time()), order)
		}
		return pick(v, order > 0 == (rule == "max"))
	}
	merged, ok := m.changed(v)
	if !ok {
		m.conflict(path, v.ours, v.theirs, "")
	}
	return m.take(path, v, merged)
}

// take returns the side that was chosen, and notes which it was.
func (m *merger) take(path paths.Path, v three, chosen value.Value) value.Value {
	var from side
	if chosen.Objects() != nil && chosen.Equal(v.ours) {
		from |= ourSide
	}
	if chosen.Objects() != nil && chosen.Equal(v.theirs) {
		from |= theirSide
	}
	m.took(path, chosen, from)
	return chosen
}

// parts merges a record, an array or a map part by part. An entry that one side
// has deleted stays out.
func (m *merger) parts(path paths.Path, s *shape.Shape, rule string, v three) value.Value {
	all := map[string]*three{}
	for side, whole := range []value.Value{v.ours, v.theirs, v.base} {
		for key, item := range whole.Items() {
			held := cmp.Or(all[key.Packed()], new(three))
			all[key.Packed()] = held
			*[]*value.Value{&held.ours, &held.theirs, &held.base}[side] = item
		}
	}
	var merged []value.Part
	for i, key := range slices.SortedFunc(maps.Keys(all), pack.Compare) {
		var part value.Part
		declared, step := shape.Member{Shape: s.Elem}, path.Index(i)
		switch s.Kind {
		case shape.Record:
			declared = s.Members[i]
			step = path.Field(declared.Name)
		case shape.Map:
			part.Key = cmp.Or(v.ours.Objects(), v.theirs.Objects(), v.base.Objects()).Packed(s.Key, key)
			m.tookKey(path, part.Key, *all[key])
			step = path.With(v.ours.Segment(part.Key))
		}
		part.Value = m.merge(step, declared.Shape, cmp.Or(declared.Merge, rule), *all[key])
		if !part.Value.IsZero() {
			merged = append(merged, part)
		}
	}
	return v.ours.WithParts(merged)
}

// union has each element as often as the side that has it most. The order is that
// of the longer list, and then of the other.
func union(v three) value.Value {
	oursFirst := pack.Compare(v.ours.Packed(), v.theirs.Packed()) > 0
	parts, held := pick(v, oursFirst).Parts(), map[string]int{}
	for _, part := range parts {
		held[pack.Shorten(part.Value.Packed())]++
	}
	for _, part := range pick(v, !oursFirst).Parts() {
		key := pack.Shorten(part.Value.Packed())
		held[key]--
		if held[key] < 0 {
			parts = append(parts, part)
		}
	}
	return v.ours.WithParts(parts)
}
