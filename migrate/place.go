package migrate

import (
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// place is a pattern as a step would reach it: the records to pick with "in", one
// of their fields, and how many lists or maps deep it is in that.
type place struct {
	in, field string
	depth     int
}

func placeOf(pattern paths.Pattern) place {
	last := len(pattern) - 1
	for last > 0 && pattern[last].Kind != paths.One {
		last--
	}
	return place{pattern[:last].String(), pattern[last].Name, len(pattern) - 1 - last}
}

// describe names a place for a message: a variable by its bare name.
func describe(pattern paths.Pattern) string {
	if len(pattern) == 1 && pattern[0].Kind == paths.One {
		return pattern[0].Name
	}
	return pattern.String()
}

// joinPatterns writes several patterns, for a message or for the "in" of a step.
func joinPatterns(patterns []paths.Pattern, between string) string {
	var texts []string
	for _, pattern := range patterns {
		texts = append(texts, pattern.String())
	}
	return strings.Join(texts, between)
}

// group is the same risk at each of the paths at which one type is stored.
type group struct {
	risk
	place
	all     []paths.Pattern
	ins     []string
	members []string // those that are gone, for MemberGone
}

// groups returns the risks of some causes, with those that one step can fix together.
func groups(risks []risk, causes ...convert.Cause) (all []*group) {
	type key struct {
		cause            convert.Cause
		record, from, to *shape.Shape
		in, field        string
		depth            int
		isKey            bool
	}
	found := map[key]*group{}
	for _, r := range risks {
		if !slices.Contains(causes, r.Cause) {
			continue
		}
		p := placeOf(r.Path)
		k := key{r.Cause, r.Record, r.From, r.To, "", p.field, p.depth, r.Key}
		if r.Record == nil || r.node.Traced().Named > 0 {
			k.in = p.in
		}
		g := found[k]
		if g == nil {
			g = &group{risk: r, place: p}
			found[k], all = g, append(all, g)
		}
		if !slices.ContainsFunc(g.all, func(other paths.Pattern) bool { return slices.Equal(other, r.Path) }) {
			g.all = append(g.all, r.Path)
		}
		g.ins, g.members = addNew(g.ins, p.in), addNew(g.members, r.Member)
		g.in = strings.Join(g.ins, " | ")
	}
	return all
}

func addNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}

// String names the places for a message.
func (g *group) String() string {
	if len(g.all) == 1 {
		return describe(g.Path)
	}
	return g.Path.String() + " (and " + joinPatterns(g.all[1:], ", ") + ")"
}

// findingAt starts a finding about a path, at the declaration of its variable.
func (c *checker) findingAt(rule Rule, pattern paths.Pattern) Finding {
	f := Finding{Rule: rule, Name: pattern[0].Name, Position: c.current.Position("variables")}
	if v, ok := c.current.Lookup(f.Name); ok {
		f.Position = v.Position
	}
	if len(pattern) > 1 {
		f.Path = coerce.Path(pattern.String())
	}
	return f
}

// asVariable describes a field as findHeirs needs it.
func asVariable(name string, s *shape.Shape) decl.Variable {
	v := decl.Variable{Name: name}
	if s != nil {
		v.Shape = coerce.Shape(s.Stored.Ref())
		v.Type = v.Shape.Type()
	}
	return v
}

// declaredAt returns the shape that is declared at a path, or nil.
func (c *checker) declaredAt(pattern paths.Pattern) *shape.Shape {
	v, ok := c.current.Lookup(pattern[0].Name)
	if !ok {
		return nil
	}
	s := shapeOf(v).Content()
	for _, segment := range pattern[1:] {
		switch i := s.Find(segment.Name); {
		case segment.Kind == paths.Deep:
		case segment.Kind == paths.Each && s.Elem != nil:
			s = s.Elem.Content()
		case segment.Kind == paths.One && i >= 0 && s.Kind != shape.Enum:
			s = s.Members[i].Shape.Content()
		default:
			return nil
		}
	}
	return s
}
