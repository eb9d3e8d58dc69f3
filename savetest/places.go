package savetest

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/savetest/internal/constants"
)

// place is a part of the declarations, with what Go knows of it.
type place struct {
	pattern paths.Pattern
	shape   *shape.Shape // seen through optionals
	site    site
	// isRepeat is true if a record on the way was reached by another route first.
	isRepeat bool
}

// site is a field of a type, or a part of that field. Every route to it has the same.
type site struct {
	owner  *shape.Shape
	field  string
	inside string // a letter for each element or key on the way
}

// enter returns the site that a segment leads to from a value of the shape s.
func (at site) enter(s *shape.Shape, segment paths.Segment) site {
	switch segment.Kind {
	case paths.One:
		return site{owner: s, field: segment.Name}
	case paths.Key:
		at.inside += "k"
	default:
		at.inside += "e"
	}
	return at
}

// mostRoutes bounds the routes by which one type is visited. Types that hold each
// other have endlessly many.
const mostRoutes = 6

// rootOf returns a save as a record of its variables. game is its Go type, or nil.
func rootOf(decls *decl.Set, game reflect.Type) place {
	root := &shape.Shape{Kind: shape.Record, GoType: game}
	for _, v := range decls.Variables() {
		root.Members = append(root.Members, shape.Member{Name: v.Name, Shape: shapeOf(v)})
	}
	slices.SortFunc(root.Members, func(a, b shape.Member) int { return strings.Compare(a.Name, b.Name) })
	return place{shape: root}
}

// all returns p and the places in it, the nearest first.
func (p place) all() []place {
	all, routes := []place{p}, map[*shape.Shape]int{}
	for i := 0; i < len(all); i++ {
		holder := all[i]
		if s := holder.shape; s.Kind == shape.Record || s.Kind == shape.Union || s.GoType != nil && s.GoType.Name() != "" {
			routes[s]++
			holder.isRepeat = holder.isRepeat || routes[s] > 1
		}
		if routes[holder.shape] <= mostRoutes && len(holder.pattern) < 32 {
			all = append(all, holder.parts()...)
		}
	}
	return all
}

func (p place) parts() (parts []place) {
	segments := []paths.Segment{{Kind: paths.Key}, {Kind: paths.Each}}
	for _, m := range p.shape.Members {
		segments = append(segments, paths.Segment{Name: m.Name})
	}
	for _, segment := range segments {
		if part, ok := p.part(segment); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

func (p place) part(segment paths.Segment) (place, bool) {
	part := place{pattern: p.pattern.With(segment), site: p.site.enter(p.shape, segment), isRepeat: p.isRepeat}
	switch s, i := p.shape, p.shape.Find(segment.Name); {
	case s.Kind == shape.Enum:
	case segment.Kind == paths.Key:
		part.shape = s.Key.Content()
	case segment.Kind == paths.Each:
		part.shape = s.Elem.Content()
	case i >= 0:
		part.shape = s.Members[i].Shape.Content()
	}
	return part, part.shape != nil
}

// use returns the site as the source would use it.
func (at site) use() constants.Use {
	if at.owner == nil {
		return constants.Use{}
	}
	use := useOf(at.owner.GoType, at.field)
	for _, letter := range at.inside {
		if letter == 'k' {
			use = use.AsIndexed()
		} else {
			use = use.Element()
		}
	}
	return use
}

// at returns the place that a pattern leads to.
func (p place) at(pattern paths.Pattern) (place, bool) {
	for _, segment := range pattern {
		var ok bool
		if p, ok = p.part(segment); !ok {
			return place{}, false
		}
	}
	return p, true
}

// useOf finds the Go field that is saved under a name, by its tag or else by its own name.
func useOf(owner reflect.Type, name string) constants.Use {
	if owner == nil || owner.Kind() != reflect.Struct {
		return constants.Use{}
	}
	fields := reflect.VisibleFields(owner)
	i := slices.IndexFunc(fields, func(f reflect.StructField) bool {
		return strings.Contains(string(f.Tag), `:"`+name+`"`) || strings.Contains(string(f.Tag), `:"`+name+`,`)
	})
	if i < 0 {
		i = slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Name == name })
	}
	if i < 0 {
		return constants.Use{}
	}
	return constants.Field(owner, fields[i])
}

// held returns the constants that the number at p is one of, or nil.
func (p place) held(source *constants.Source) *constants.List {
	if p.shape.Via != 0 || !p.shape.Base().IsInt() {
		return nil
	}
	return cmp.Or(source.OfType(p.shape.GoType), source.OfUse(p.site.use()))
}

// index returns the constants that the array or list at p is indexed by, or nil.
func (p place) index(source *constants.Source) *constants.List {
	if p.shape.Kind != shape.Array && p.shape.Kind != shape.List || p.shape.GoType == nil {
		return nil
	}
	return cmp.Or(source.OfUse(p.site.use().AsIndexed()), source.OfUse(constants.Named(p.shape.GoType).AsIndexed()))
}

func (p place) isDuration() bool { return p.shape.GoType == reflect.TypeFor[time.Duration]() }

func (p place) isNumber() bool { return p.shape.Kind.IsInt() || p.shape.Kind.IsFloat() }
