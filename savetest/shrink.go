package savetest

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// save is a generated save, with a part for each variable.
type save struct {
	decls *decl.Set
	parts []*part
}

// part is a generated value, kept as a tree so that it can be made smaller.
type part struct {
	shape *shape.Shape
	limits
	key     value.Value // in a map
	whole   value.Value // or else it has parts
	parts   []*part
	variant int
}

func (s *save) snapshot() snapshot.Snapshot {
	vars := make([]snapshot.Variable, len(s.parts))
	for i, v := range s.decls.Variables() {
		vars[i] = snapshot.Variable{Name: v.Name, Value: coerce.Value(s.parts[i].value())}
	}
	return snapshot.Snapshot{}.WithGame(s.decls.Game()).WithVersion(s.decls.Version()).WithVariables(vars...)
}

func (p *part) value() value.Value { return value.Packed(p.shape, string(p.append(nil))) }

func (p *part) append(b []byte) []byte {
	switch k := p.shape.Kind; {
	case !p.whole.IsZero():
		return p.whole.Append(b)
	case k.IsNullable() && len(p.parts) == 0:
		return append(b, p.shape.Default()...)
	case k == shape.Optional:
		b = value.AppendSome(b, p.shape)
	case k == shape.Union:
		b = value.AppendVariant(b, p.variant)
	case k == shape.Map:
		b = pack.AppendMap(b, len(p.parts))
	default:
		b = pack.AppendList(b, len(p.parts))
	}
	var entries []pack.Entry
	for _, item := range p.parts {
		if from := len(b); item.key.IsZero() {
			b = item.append(b)
		} else {
			b = item.append(item.key.Append(b))
			entries = append(entries, pack.Entry{From: uint32(from), To: uint32(len(b))})
		}
	}
	pack.SortMap(b, entries)
	return b
}

// shrink makes a save that fails as small as it can, and returns its failure.
func (s *save) shrink(fails func(snapshot.Snapshot) error) error {
	s = &save{s.decls, cloneAll(s.parts)}
	tries := 0
	var visit func(p *part) bool
	visit = func(p *part) (shrunk bool) {
		for again := true; again; {
			before := *p
			again = false
			for *p = range before.smaller() {
				if tries++; tries < 20_000 && fails(s.snapshot()) != nil {
					again, shrunk = true, true
					break
				}
			}
			if !again {
				*p = before
			}
		}
		for _, item := range p.parts {
			shrunk = visit(item) || shrunk
		}
		return shrunk
	}
	for root := (&part{shape: &shape.Shape{Kind: shape.Record}, parts: s.parts}); visit(root); { //nolint:revive // until nothing shrinks
	}
	snap := s.snapshot()
	var shown []string
	for name, v := range snap.All() {
		if !v.Equal(v.Shape().Zero()) {
			shown = append(shown, fmt.Sprintf("%q: %.2000v", name, v))
		}
	}
	return fmt.Errorf("a save of version %d fails. The smallest, without its variables that are zero or empty, is\n\t{%s}\nand %w",
		snap.Version(), strings.Join(shown, ", "), fails(snap))
}

func cloneAll(parts []*part) (clones []*part) {
	for _, p := range parts {
		clone := *p
		clone.parts = cloneAll(p.parts)
		clones = append(clones, &clone)
	}
	return clones
}

// smaller yields what p could be, the smallest first.
func (p part) smaller() iter.Seq[part] {
	return func(yield func(part) bool) {
		if k := p.shape.Kind; (k == shape.List || k == shape.Map || k == shape.Optional) && float64(len(p.parts)-1) >= p.least {
			for i := range p.parts {
				less := p
				if less.parts = slices.Delete(slices.Clone(p.parts), i, i+1); !yield(less) {
					return
				}
			}
		}
		for _, v := range p.simplerValues() {
			less := p
			if less.whole = v; v != p.whole && p.allow(v) && !yield(less) {
				return
			}
		}
	}
}

func (p part) simplerValues() (values []value.Value) {
	v := p.whole
	switch k := v.Kind(); {
	case k == 0 || p.shape.Via != 0:
	case p.choices != nil:
		return p.choices[:slices.Index(p.choices, v)]
	case k.IsInt():
		goal := int64(min(max(0, math.Ceil(p.least)), float64(v.Int())))
		if v.Int() < 0 {
			goal = int64(max(min(0, math.Floor(p.most)), float64(v.Int())))
		}
		for gap := v.Int() - goal; gap != 0; gap /= 2 {
			values = append(values, value.OfBits(p.shape, uint64(v.Int()-gap)))
		}
	case k.IsFloat():
		for _, x := range []float64{0, p.least, 0.5, 1, math.Trunc(v.Float() / 2), math.Trunc(v.Float())} {
			if less, ok := convert.Scalar(p.shape, value.Float(x)); ok && math.Abs(less.Float()) < math.Abs(v.Float()) {
				values = append(values, less)
			}
		}
	case k != shape.Enum && k != shape.Any && k != shape.Time:
		return []value.Value{value.Packed(p.shape, p.shape.Default())}
	}
	return values
}
