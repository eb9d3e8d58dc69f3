package savetest

import (
	"maps"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// probe learns what the update makes of a value at one place of an old save. It
// puts the value there and runs the update, so it sees through any step.
type probe struct {
	suite *suite
	from  place
	root  place // of the old save
	base  snapshot.Snapshot
	// reaches has today's places whose value depends on the one at from.
	reaches []place
}

// newProbe finds where a place of a release ends up, by loading two saves that
// differ only there, where they hold a and b. A filter may remove the element that
// holds it, so several saves are tried. It reaches nothing if the place is dropped.
func (s *suite) newProbe(r *release, from place, a, b value.Value) *probe {
	p := &probe{suite: s, from: from, root: r.root}
	for _, p.base = range append([]snapshot.Snapshot{store.New(r.decls).Snapshot()}, r.generated[:min(len(r.generated), 20)]...) {
		withA, _ := p.load(a)
		withB, _ := p.load(b)
		if p.reaches = s.differingPlaces(withA, withB); p.reaches != nil {
			break
		}
	}
	return p
}

// load returns the zero Snapshot if the update fails, which other checks report.
func (p *probe) load(v value.Value) (snapshot.Snapshot, migrate.Report) {
	name := p.from.pattern[0].Name
	variable, _ := p.base.Get(name)
	declared := p.root.shape.Members[p.root.shape.Find(name)].Shape
	planted := plant(value.Value(variable).Tree(), declared, p.from.pattern[1:], v)
	now, report, _ := migrate.Reconcile(p.base.With(name, coerce.Value(planted)), p.suite.decls)
	return now, report
}

// result returns what the update makes of v at one of the places that it reaches.
func (p *probe) result(v value.Value, at place) value.Value {
	now, _ := p.load(v)
	return firstAt(now, at.pattern)
}

// choose returns the place reached that is the old one's successor: the one with
// its path, or else the only one that is suitable.
func (p *probe) choose(suitable func(place) bool) (place, bool) {
	candidates := slices.DeleteFunc(slices.Clone(p.reaches), func(to place) bool { return !suitable(to) })
	for _, to := range candidates {
		if len(candidates) == 1 || slices.Equal(to.pattern, p.from.pattern) {
			return to, true
		}
	}
	return place{}, false
}

// plant returns base, whose declared shape is s, with v at the end of a pattern. Each
// list or map on the way is left with one element, and an array has v in its first.
func plant(base value.Value, s *shape.Shape, rest paths.Pattern, v value.Value) value.Value {
	if base.Shape() != s.Stored {
		base = value.Packed(s.Stored, s.Default())
	}
	if len(rest) == 0 && s.Kind != shape.Optional {
		return v
	}
	parts := base.Parts()
	if s.Kind != shape.Record && s.Kind != shape.Array {
		parts = append(parts, value.Part{})[:1]
	}
	switch {
	case len(parts) == 0:
	case s.Kind == shape.Optional:
		parts[0].Value = plant(parts[0].Value, s.Elem, rest, v)
	case s.Kind == shape.Record:
		i := s.Find(rest[0].Name)
		parts[i].Value = plant(parts[i].Value, s.Members[i].Shape, rest[1:], v)
	case s.Kind == shape.Union:
		parts[0].Step = paths.Of(rest[0].Name)
		parts[0].Value = plant(parts[0].Value, s.Members[s.Find(rest[0].Name)].Shape, rest[1:], v)
	case rest[0].Kind == paths.Key:
		parts[0].Key = plant(parts[0].Key, s.Key, rest[1:], v)
		if parts[0].Value.IsZero() {
			parts[0].Value = value.Packed(s.Elem.Stored, s.Elem.Default())
		}
	default:
		parts[0].Value = plant(parts[0].Value, s.Elem, rest[1:], v)
		if s.Kind == shape.Map && parts[0].Key.IsZero() {
			parts[0].Key = value.Packed(s.Key.Stored, s.Key.Default())
		}
	}
	return base.WithParts(parts)
}

// walkPlaces visits each value of a variable with its pattern, the keys of maps too.
func walkPlaces(start paths.Path, variable value.Value, visit func(paths.Pattern, value.Value)) {
	value.Walk(start, variable, func(path paths.Path, v value.Value) bool {
		if v.Kind() != shape.Optional {
			visit(path.Pattern(), v)
		}
		if v.Kind() == shape.Map {
			for key := range v.Items() {
				walkPlaces(path.With(paths.Segment{Kind: paths.Key}), key, visit)
			}
		}
		return v.Kind() != shape.Any
	})
}

func firstAt(snap snapshot.Snapshot, at paths.Pattern) (first value.Value) {
	variable, _ := snap.Get(at[0].Name)
	walkPlaces(paths.Of(at[0].Name), value.Value(variable), func(pattern paths.Pattern, v value.Value) {
		if first.IsZero() && slices.Equal(pattern, at) {
			first = v
		}
	})
	return first
}

// differingPlaces returns today's places at which two saves hold other scalars.
func (s *suite) differingPlaces(a, b snapshot.Snapshot) (places []place) {
	patterns, held := map[string]paths.Pattern{}, map[string][2]string{}
	for name, first := range a.All() {
		second, _ := b.Get(name)
		if first == second {
			continue
		}
		for side, variable := range []coerce.Value{first, second} {
			walkPlaces(paths.Of(name), value.Value(variable), func(pattern paths.Pattern, v value.Value) {
				if v.Kind().IsScalar() {
					key := pattern.String()
					both := held[key]
					both[side] += v.Packed()
					patterns[key], held[key] = pattern, both
				}
			})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(held)) {
		if p, ok := s.root.at(patterns[key]); ok && held[key][0] != held[key][1] {
			places = append(places, p)
		}
	}
	return places
}
