package savetest

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// generator makes plausible values: small numbers and short words, what the
// recorded saves have at the same place, and what the formulas mention.
type generator struct {
	suite   *suite
	seen    map[string][]value.Value // by place; for a map, its keys
	numbers []float64
	words   []string

	t      *rapid.T
	budget int // how many more elements a value may have
	err    error
}

var literal = regexp.MustCompile(`'([^'\\]*)'|"([^"\\]*)"|\b(\d+(?:\.\d+)?)\b`)

func (s *suite) newGenerator(saves []found) *generator {
	g := &generator{suite: s, seen: map[string][]value.Value{}, numbers: []float64{0, 1}, words: []string{"Wren", "", "iron sword", "Zoë"}}
	for _, f := range saves {
		walkSave(f.snap, func(place paths.Pattern, v value.Value) {
			note := func(v value.Value) {
				if known := g.seen[place.String()]; len(known) < 64 && !slices.Contains(known, v) {
					g.seen[place.String()] = append(known, v)
				}
			}
			if v.Kind().IsScalar() || v.Kind() == shape.Any {
				note(v)
			} else if v.Kind() == shape.Map {
				for key := range v.Items() {
					note(key)
				}
			}
		})
	}
	for _, step := range s.decls.Steps() {
		formulas := step.Spec().Keep
		for _, a := range step.Set {
			formulas += " " + a.Formula.String()
		}
		for _, m := range literal.FindAllStringSubmatch(formulas, -1) {
			if x, err := strconv.ParseFloat(m[3], 64); err == nil {
				g.numbers = append(g.numbers, x, x+1, x-1)
			} else {
				g.words = append(g.words, m[1]+m[2])
			}
		}
	}
	return g
}

func (g *generator) example(seed int, draw func() []*part) []*part {
	return rapid.Custom(func(t *rapid.T) []*part {
		g.t = t
		g.pick(2) // rapid wants every generator to draw
		return draw()
	}).Example(*firstSeed*1_000_000 + seed)
}

func (s *suite) generate(r *release, count int) (saves []*save, _ error) {
	g := s.newGenerator(r.saves)
	for seed := range count {
		saves = append(saves, &save{r.decls, g.example(seed, func() (parts []*part) {
			for _, v := range r.decls.Variables() {
				g.budget = 40
				declared := cmp.Or(shape.Ref(v.Definition).Shape(), shape.Ref(v.Shape).Shape())
				parts = append(parts, g.draw(field(nil, v.Name), declared, value.Value(v.Default)))
			}
			return parts
		})})
	}
	return saves, g.err
}

func (s *suite) generateValues(of *shape.Shape, count int) (values []coerce.Value) {
	g := s.newGenerator(nil)
	for seed := range count {
		g.budget = 40
		parts := g.example(seed, func() []*part { return []*part{g.draw(nil, of, value.Value{})} })
		values = append(values, coerce.Value(parts[0].value()))
	}
	return values
}

// pick returns 0 to n-1, each as often. rapid's ranges favour their ends.
func (g *generator) pick(n int) int {
	bits := 0
	for range 16 {
		bits = bits<<1 | map[bool]int{true: 1}[rapid.Bool().Draw(g.t, "bit")]
	}
	return bits % n
}

// draw makes a value of a declared shape. fallback is its default, or absent for the shape's.
func (g *generator) draw(place paths.Pattern, s *shape.Shape, fallback value.Value) *part {
	if fallback.IsZero() {
		fallback = value.Packed(s.Stored, s.Default())
	}
	p := &part{shape: s.Stored}
	if s.Kind != shape.Optional {
		p.limits = g.suite.limitsAt(place, s)
	}
	if p.choices != nil && s.Kind != shape.Map {
		p.whole = p.choices[g.pick(len(p.choices))]
		return p
	}
	switch s.Kind {
	case shape.Record:
		for _, m := range s.Members {
			p.parts = append(p.parts, g.draw(field(place, m.Name), m.Shape, fallback.Field(m.Name)))
		}
	case shape.Optional:
		if g.budget--; g.budget > 0 && g.pick(4) > 0 {
			p.parts = []*part{g.draw(place, s.Elem, fallback.Inner())}
		}
	case shape.Union:
		if g.budget--; g.budget > 0 && len(s.Members) > 0 {
			p.variant = g.pick(len(s.Members))
			p.parts = []*part{g.draw(field(place, s.Members[p.variant].Name), s.Members[p.variant].Shape, value.Value{})}
		}
	case shape.Array:
		for _, item := range fallback.Items() {
			if len(p.parts) < 4 || s.Len <= 64 && s.Elem.Kind.IsScalar() {
				p.parts = append(p.parts, g.draw(each(place), s.Elem, item))
			} else {
				p.parts = append(p.parts, &part{shape: item.Shape(), whole: item, limits: limits{choices: []value.Value{item}}})
			}
		}
	case shape.List, shape.Map:
		g.fill(p, place, s)
	default:
		p.whole = g.scalar(place, s, p.limits, fallback)
	}
	return p
}

func (g *generator) fill(p *part, place paths.Pattern, s *shape.Shape) {
	n := min(g.pick(4), max(g.budget, 0))
	if p.isRanged {
		least := int(min(max(math.Ceil(p.least), 0), 10_000))
		n = int(min(float64(least+n), p.most))
	}
	g.budget -= n
	for tries := 0; len(p.parts) < n && tries < 10*n; tries++ {
		item := g.draw(each(place), s.Elem, value.Value{})
		if s.Kind == shape.Map {
			if p.choices != nil {
				item.key = p.choices[g.pick(len(p.choices))]
			} else if s.Key.Kind.IsScalar() {
				item.key = g.scalar(place, s.Key, limits{}, value.Packed(s.Key.Stored, s.Key.Default()))
			} else {
				item.key = g.draw(nil, s.Key, value.Value{}).value()
			}
			if slices.ContainsFunc(p.parts, func(other *part) bool { return other.key == item.key }) {
				continue
			}
		}
		p.parts = append(p.parts, item)
	}
}

func (g *generator) scalar(place paths.Pattern, s *shape.Shape, l limits, fallback value.Value) value.Value {
	isOpaque := s.Via != 0 || s.Kind == shape.Any
	seen := slices.DeleteFunc(slices.Clone(g.seen[place.String()]), func(v value.Value) bool { return v.Shape() != s.Stored || !l.allow(v) })
	if len(seen) > 0 && (isOpaque || g.pick(4) == 0) {
		return seen[g.pick(len(seen))]
	}
	switch k := s.Kind; {
	case isOpaque:
	case k == shape.Bool:
		return value.Bool(g.pick(2) == 1)
	case k == shape.String:
		return value.String(g.words[g.pick(len(g.words))])
	case k == shape.Bytes:
		return value.Bytes(g.words[g.pick(len(g.words))])
	case k == shape.Time:
		return value.Time(time.Unix(rapid.Int64Range(1_600_000_000, 1_900_000_000).Draw(g.t, "time"), 0).UTC())
	case k == shape.Enum && len(s.Members) > 0:
		return value.OfBits(s.Stored, uint64(s.Members[g.pick(len(s.Members))].Number))
	case k.IsInt():
		least, most, err := l.intRange(k)
		if err != nil {
			g.err = fmt.Errorf("savetest.Between(%q): %w", place, err)
			break
		}
		n := []int64{rapid.Int64Range(least, most).Draw(g.t, "int"), least + int64(g.pick(21)), int64(g.numbers[g.pick(len(g.numbers))])}[g.pick(3)]
		return value.OfBits(s.Stored, uint64(min(max(n, least), most)))
	case k.IsFloat():
		if !l.isRanged {
			l.most = 1000
		}
		share := float64(g.pick(10_001)) / 10_000
		x := []float64{math.Round((l.least*(1-share)+l.most*share)*100) / 100, g.numbers[g.pick(len(g.numbers))]}[g.pick(2)]
		if v, ok := convert.Scalar(s.Stored, value.Float(min(max(x, l.least), l.most))); ok {
			return v
		}
	}
	return fallback
}
