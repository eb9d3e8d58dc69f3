package savetest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// mostElements bounds the elements, variants and filled optionals of one generated variable.
const mostElements = 40

// generator makes plausible values: small numbers and short words, what the
// recorded saves have at the same place, and what the formulas mention.
type generator struct {
	*rand.Rand
	suite   *suite
	seen    map[string][]value.Value // by place
	known   map[site][]value.Value
	ids     map[string][]string // by table
	numbers []float64
	words   []string

	draft
	budget int // how many more elements the variable may have
	err    error
}

func (s *suite) newGenerator(saves []found) *generator {
	g := &generator{
		Rand: rand.New(rand.NewPCG(uint64(*firstSeed), 0)), suite: s, seen: map[string][]value.Value{},
		numbers: []float64{0, 1}, words: []string{"Wren", "", "iron sword", "Zoë"},
	}
	for _, f := range saves {
		g.learn(f.snap)
	}
	for _, step := range s.decls.Steps() {
		g.learnLiterals(step.Keep)
		for _, a := range step.Set {
			g.learnLiterals(a.Formula)
		}
	}
	return g
}

// learn notes the values of a recorded save.
func (g *generator) learn(snap snapshot.Snapshot) {
	for name, variable := range snap.All() {
		walkPlaces(paths.Of(name), value.Value(variable), func(pattern paths.Pattern, v value.Value) {
			place := pattern.String()
			if known := g.seen[place]; (v.Kind().IsScalar() || v.Kind() == shape.Any) && len(known) < 64 && !slices.Contains(known, v) {
				g.seen[place] = append(known, v)
			}
		})
	}
}

// learnLiterals notes the values at which a formula may turn, and their neighbours.
func (g *generator) learnLiterals(f *decl.Formula) {
	if f == nil {
		return
	}
	for _, v := range (*formula.Formula)(f).Literals() {
		if v.Kind() == shape.String {
			g.words = append(g.words, v.Text())
		} else if x, ok := numberOf(v); ok {
			g.numbers = append(g.numbers, x, x+1, x-1)
		}
	}
}

func (s *suite) generate(r *release, count int, how sharing) (saves []snapshot.Snapshot, _ error) {
	g := s.newGenerator(r.saves)
	g.known = r.knownValues()
	if r.types != nil {
		g.ids = r.types.Tables
	}
	for _, sample := range s.samples {
		if sample.Version() == r.version {
			g.learn(sample)
		}
	}
	variables := r.decls.Variables()
	slices.SortFunc(variables, func(a, b decl.Variable) int { return cmp.Compare(a.Name, b.Name) })
	// Each is the save of a player who has run every step, so a step that repairs one is tried.
	ranAll := history.TimelineOf(r.decls).Advance(nil, r.decls.Oldest())
	for range count {
		var vars []snapshot.Variable
		g.draft = draft{sharing: how, targets: map[*shape.Shape][]int{}}
		for _, v := range variables {
			g.budget = mostElements
			drawn := g.draw(spot{}.enter(r.root.shape, paths.Segment{Name: v.Name}), shapeOf(v), value.Value(v.Default))
			vars = append(vars, snapshot.Variable{Name: v.Name, Value: coerce.Value(drawn)})
		}
		if err := g.link(vars); err != nil {
			return nil, err
		}
		save := snapshot.Snapshot{}.WithGame(r.decls.Game()).WithVersion(r.version).WithVariables(vars...)
		history.Set(&save, ranAll)
		saves = append(saves, save)
	}
	return saves, g.err
}

func shapeOf(v decl.Variable) *shape.Shape {
	return cmp.Or(shape.Ref(v.Definition).Shape(), shape.Ref(v.Shape).Shape())
}

// spot is where a value is being generated.
type spot struct {
	pattern paths.Pattern
	site    site
}

func (at spot) enter(s *shape.Shape, segment paths.Segment) spot {
	return spot{at.pattern.With(segment), at.site.enter(s, segment)}
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// draw makes a value of a declared shape. fallback is its default, or absent for the shape's.
func (g *generator) draw(at spot, s *shape.Shape, fallback value.Value) value.Value {
	if fallback.IsZero() {
		fallback = value.Packed(s.Stored, s.Default())
	}
	fallback = fallback.Tree() // a new game may share objects
	l := g.suite.limitsAt(at.pattern, s)
	if l.choices != nil && s.Kind != shape.Map {
		return pick(g, l.choices...)
	}
	var parts []value.Part
	switch s.Kind {
	case shape.Record:
		for _, m := range s.Members {
			parts = append(parts, value.Part{Value: g.draw(at.enter(s, paths.Segment{Name: m.Name}), m.Shape, fallback.Field(m.Name))})
		}
	case shape.Optional:
		g.budget--
		if g.budget <= 0 || g.IntN(4) == 0 {
			break
		}
		if g.canShare(at, s.Elem) {
			return g.pointer(at, s)
		}
		parts = []value.Part{{Value: g.draw(at, s.Elem, fallback.Inner())}}
	case shape.Union:
		g.budget--
		if g.budget > 0 && len(s.Members) > 0 {
			m := pick(g, s.Members...)
			parts = []value.Part{{Step: paths.Of(m.Name), Value: g.draw(at.enter(s, paths.Segment{Name: m.Name}), m.Shape, value.Value{})}}
		}
	case shape.Array:
		// Only the start of a large array varies.
		for _, item := range fallback.Items() {
			if len(parts) < 4 || s.Len <= 64 && s.Elem.Kind.IsScalar() {
				item = g.draw(at.enter(s, paths.Segment{Kind: paths.Each}), s.Elem, item)
			}
			parts = append(parts, value.Part{Value: item})
		}
	case shape.List, shape.Map:
		parts = g.elements(at, s, l)
	default:
		return g.scalar(at, s, l, fallback)
	}
	return fallback.WithParts(parts)
}

func (g *generator) elements(at spot, s *shape.Shape, l limits) (parts []value.Part) {
	n := min(g.IntN(4), max(g.budget, 0))
	if l.isRanged {
		least := int(min(max(math.Ceil(l.least), 0), 10_000))
		n = int(min(float64(least+n), l.most))
	}
	g.budget -= n
	for tries := 0; len(parts) < n && tries < 10*n; tries++ {
		var part value.Part
		switch {
		case s.Kind == shape.List:
		case l.choices != nil:
			part.Key = pick(g, l.choices...)
		default:
			part.Key = g.draw(at.enter(s, paths.Segment{Kind: paths.Key}), s.Key, value.Value{})
		}
		if s.Kind == shape.Map && slices.ContainsFunc(parts, func(other value.Part) bool { return other.Key == part.Key }) {
			continue
		}
		if element := at.enter(s, paths.Segment{Kind: paths.Each}); s.Kind == shape.List && g.canShare(element, s.Elem) {
			part.Value = g.home(element, s.Elem)
		} else {
			part.Value = g.draw(element, s.Elem, value.Value{})
		}
		parts = append(parts, part)
	}
	return parts
}

func (g *generator) scalar(at spot, s *shape.Shape, l limits, fallback value.Value) value.Value {
	if s.Via == shape.Unknown { // What a recorded one keeps may point to that save's other records.
		return value.Packed(s, s.Default())
	}
	if known := g.known[at.site]; known != nil && !l.isRanged {
		return pick(g, known...)
	}
	if ids := g.ids[s.Table]; len(ids) > 0 {
		return value.String(pick(g, ids...)).As(s)
	}
	isOpaque := s.Via != 0 || s.Table != "" || s.Kind == shape.Any
	if isOpaque || g.IntN(4) == 0 {
		seen := slices.DeleteFunc(slices.Clone(g.seen[at.pattern.String()]), func(v value.Value) bool { return v.Shape() != s.Stored || !l.allow(v) })
		if len(seen) > 0 {
			return pick(g, seen...)
		}
	}
	switch k := s.Kind; {
	case isOpaque:
	case k == shape.Bool:
		return value.Bool(pick(g, false, true))
	case k == shape.String:
		return value.String(pick(g, g.words...))
	case k == shape.Bytes:
		return value.Bytes(pick(g, g.words...))
	case k == shape.Time:
		return value.Time(time.Unix(1_600_000_000+g.Int64N(300_000_000), 0).UTC())
	case k == shape.Enum && len(s.Members) > 0:
		return value.OfBits(s.Stored, uint64(pick(g, s.Members...).Number))
	case k.IsInt():
		least, most, err := l.intRange(k)
		if err != nil {
			g.err = fmt.Errorf("savetest.Between(%q): %w", at.pattern, err)
			break
		}
		anywhere := least + int64(g.Uint64N(uint64(most-least)+1))
		n := pick(g, pick(g, anywhere, anywhere, least, most), least+g.Int64N(21), int64(pick(g, g.numbers...)))
		return value.OfBits(s.Stored, uint64(min(max(n, least), most)))
	case k.IsFloat():
		if !l.isRanged {
			l.most = 1000
		}
		share := g.Float64()
		x := pick(g, math.Round((l.least*(1-share)+l.most*share)*100)/100, pick(g, g.numbers...))
		if v, ok := convert.Scalar(s.Stored, value.Float(min(max(x, l.least), l.most))); ok {
			return v
		}
	}
	return fallback
}
