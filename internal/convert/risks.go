package convert

import (
	"math"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Cause is why a pair of shapes needs a developer's attention.
type Cause uint8

// The causes. The first three lose nothing.
const (
	FieldAdded   Cause = iota // Path is the field
	Renumbered                // Member has another number
	IntToEnum                 // plain numbers are taken as members
	FieldDropped              // Path is the field
	MayNotFit                 // Example is such a value, if the shape is a scalar
	MemberGone                // Member is the enum's member or the variant
	KeysCollide               // Path is the map
	TooLong                   // Path is a list or array with more elements than fit
	NeedsGame                 // only the game's own type can read the stored form
)

// Risk is one thing that converting could do to some value.
type Risk struct {
	Cause Cause
	// Path is where, such as Party[].HP. A path with ** stands for the deeper
	// levels of a recursive shape, and follows a risk for the first level.
	Path paths.Pattern
	// Record is the stored shape of the nearest record around it, or nil.
	Record *shape.Shape
	Member string
	// Key is true if it is about the keys of the map at Path.
	Key bool
	// From is nil for FieldAdded, and To for FieldDropped.
	From, To *shape.Shape
	Example  value.Value
}

// maxRiskPlaces bounds the walk: types that share types can have vastly more
// paths than they have fields. Past it, each pair of shapes is visited once.
const maxRiskPlaces = 20_000

// Risks says, without any value, what [Converter] could do on the way from a
// stored shape to a declared one. If none loses, no value's conversion does,
// except that of an enum's number which has no name.
func Risks(path paths.Pattern, from, to *shape.Shape) []Risk {
	c := &Converter{Path: paths.Path(path), To: to}
	w := riskWalk{seen: map[[2]*shape.Shape]bool{}}
	w.visit(&place{run: c, from: from.Stored, to: to, method: choose(from.Stored, to, false)})
	return w.risks
}

type riskWalk struct {
	risks  []Risk
	seen   map[[2]*shape.Shape]bool
	places int
	inKey  int
}

func (w *riskWalk) add(p *place, r Risk) {
	r.Path, r.From, r.To, r.Key = p.pattern(), p.from, p.to, w.inKey > 0
	for outer := p.parent; outer != nil && r.Record == nil; outer = outer.parent {
		if outer.from.Kind == shape.Record {
			r.Record = outer.from
		}
	}
	w.risks = append(w.risks, r)
}

func (w *riskWalk) visit(p *place) {
	pair := [2]*shape.Shape{p.from, p.to}
	if first := p.first(); first != p && first.again || w.places > maxRiskPlaces && w.seen[pair] {
		return
	} else if first != p {
		first.again = true
	}
	w.seen[pair] = true
	w.places++
	switch p.method {
	case same, toAny:
	case never, fromAny:
		w.misfit(p)
	case scalar:
		w.scalar(p)
	case recode:
		if p.from.Via != 0 && p.to.Recode == nil {
			w.add(p, Risk{Cause: NeedsGame})
		} else if p.from.Via == 0 {
			w.add(p, Risk{Cause: MayNotFit})
		}
	case entries:
		w.visit(p.compile()[0])
		w.keys(p, p.compile()[1])
	default:
		if p.to.Kind == shape.Array && p.method == elements && (p.from.Kind == shape.List || p.from.Len > p.to.Len) {
			w.add(p, Risk{Cause: TooLong})
		}
		for _, child := range p.compile() {
			w.child(child)
		}
	}
}

func (w *riskWalk) child(p *place) {
	switch {
	case p.from == nil:
		w.add(p, Risk{Cause: FieldAdded, Member: p.name})
	case p.to == nil && p.parent.method == variants:
		w.add(p.parent, Risk{Cause: MemberGone, Member: p.name})
	case p.to == nil && p.role == element:
		w.add(p.parent, Risk{Cause: MayNotFit})
	case p.to == nil:
		w.add(p, Risk{Cause: FieldDropped, Member: p.name})
	default:
		w.visit(p)
	}
}

func (w *riskWalk) misfit(p *place) {
	r := Risk{Cause: MayNotFit}
	if hard := Hardest(p.from); len(hard) > 0 {
		r.Example = hard[0]
	}
	w.add(p, r)
}

func (w *riskWalk) scalar(p *place) {
	if p.to.Kind == shape.Enum && p.from.Kind.IsInt() {
		w.add(p, Risk{Cause: IntToEnum})
	}
	enums := p.from.Kind == shape.Enum && p.to.Kind == shape.Enum
	if enums && renumbered(p.from, p.to) != "" {
		w.add(p, Risk{Cause: Renumbered, Member: renumbered(p.from, p.to)})
	}
	for _, v := range Hardest(p.from) {
		if _, ok := Scalar(p.to, v); ok {
			continue
		}
		if !enums {
			w.add(p, Risk{Cause: MayNotFit, Example: v})
			return
		}
		w.add(p, Risk{Cause: MemberGone, Member: v.Member(), Example: v})
	}
}

// keys adds KeysCollide unless every key stays apart from the others: which a
// lossless conversion promises, but for text that spells one thing two ways,
// and an empty optional that takes the default.
func (w *riskWalk) keys(p, key *place) {
	before := len(w.risks)
	w.inKey++
	w.visit(key)
	w.inKey--
	collide := mayMerge(key, map[[2]*shape.Shape]bool{})
	for _, r := range w.risks[before:] {
		collide = collide || r.Cause == FieldDropped
	}
	if collide {
		w.add(p, Risk{Cause: KeysCollide})
	}
}

func mayMerge(p *place, seen map[[2]*shape.Shape]bool) bool {
	pair := [2]*shape.Shape{p.from, p.to}
	if p.from == nil || p.to == nil || seen[pair] {
		return false
	}
	seen[pair] = true
	merges := p.method == unwrap && p.to.Kind != shape.Optional || p.method == recode || p.method == recordToMap ||
		p.method == scalar && p.from.Kind == shape.String && p.to.Kind != shape.String && p.to.Kind != shape.Enum ||
		p.method == elements && p.from.Kind == shape.List && p.to.Kind == shape.Array
	for _, child := range p.compile() {
		merges = merges || mayMerge(child, seen)
	}
	return merges
}

// Hardest returns values of a scalar shape such that a conversion which loses
// any value loses one of these: the ends of its range, and what is not exact
// in anything narrower.
func Hardest(s *shape.Shape) (values []value.Value) {
	var numbers []uint64
	switch k := s.Kind; {
	case k == shape.String:
		return []value.Value{value.OfText(s, "text"), value.OfText(s, "")}
	case k == shape.Bytes:
		return []value.Value{value.Bytes("\xff").As(s)}
	case k == shape.Time:
		return []value.Value{value.Packed(s, s.Default())}
	case k.IsInt():
		least, greatest := k.Range()
		numbers = []uint64{1<<53 + 1, 1<<24 + 1, greatest, uint64(least)}
		for numbers[0] > greatest {
			numbers = numbers[1:]
		}
	case k == shape.Float:
		numbers = []uint64{math.Float64bits(3.5), math.Float64bits(math.Pi)}
	case k == shape.Float32:
		numbers = []uint64{math.Float64bits(3.5)}
	case k == shape.Bool:
		numbers = []uint64{1}
	case k == shape.Enum:
		numbers = make([]uint64, len(s.Members))
		for i := range numbers {
			numbers[i] = uint64(s.Members[i].Number)
		}
	}
	for _, bits := range numbers {
		values = append(values, value.OfBits(s, bits))
	}
	return values
}
