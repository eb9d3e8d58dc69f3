package migrate

import (
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// place is a path of the release check, as a step would reach it: the records to
// pick with "in", one of their fields, and how many lists or maps deep it is in that.
type place struct {
	path, in, field string
	depth           int
}

func patternOf(path string) paths.Pattern {
	patterns, err := paths.ParsePatterns(path)
	if err != nil { // deeper than a step can reach
		return paths.Pattern{{Name: path}}
	}
	return patterns[0]
}

func placeOf(path string) place {
	p, pattern := place{path: path}, patternOf(path)
	for ; len(pattern) > 1 && pattern[len(pattern)-1].Kind != paths.One; p.depth++ {
		pattern = pattern[:len(pattern)-1]
	}
	p.in, p.field = pattern[:len(pattern)-1].String(), pattern[len(pattern)-1].Name
	return p
}

// group is the same risk at each of the paths at which one type is stored.
type group struct {
	risk
	place
	all, ins []string
	members  []string // those that are gone, for MemberGone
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
		g.all, g.ins, g.members = addNew(g.all, r.Path), addNew(g.ins, p.in), addNew(g.members, r.Member)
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
		return steps.Describe(g.path)
	}
	return g.path + " (and " + strings.Join(g.all[1:], ", ") + ")"
}

// findingAt starts a finding about a path, at the declaration of its variable.
func (c *checker) findingAt(rule Rule, path string) Finding {
	pattern := patternOf(path)
	f := Finding{Rule: rule, Name: pattern[0].Name, Position: c.current.Position("variables")}
	if v, ok := c.current.Lookup(f.Name); ok {
		f.Position = v.Position
	}
	if len(pattern) > 1 {
		f.Path = coerce.Path(path)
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
	s := content(shapeOf(v))
	for _, segment := range pattern[1:] {
		switch i := s.Find(segment.Name); {
		case segment.Kind == paths.Deep:
		case segment.Kind == paths.Each && s.Elem != nil:
			s = content(s.Elem)
		case segment.Kind == paths.One && i >= 0 && s.Kind != shape.Enum:
			s = content(s.Members[i].Shape)
		default:
			return nil
		}
	}
	return s
}
