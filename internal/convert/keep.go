package convert

import (
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// KeptReason is the reason in a report for a value that has entered an Unknown.
const KeptReason = "not declared, so an Unknown keeps it"

// Keeper gathers into Unknowns what a conversion would otherwise drop. It is an interface
// that only [DeclareUnknown] gives, so that a game with no Unknown does not link the work.
type Keeper interface {
	// Do runs work of another package that only an Unknown needs. The linker keeps a method
	// only if some code that it keeps calls it, so that work is left out along with this.
	Do(work interface{ UpdateKeeping() error }) error
	// Variables returns the bytes of the game's own Unknown, for variables that are not
	// declared. empty is what c has converted that Unknown to.
	Variables(c *Converter, empty string, variables []value.Variable) (string, error)

	// prepare sets p.keeps if p's declared shape can keep anything.
	prepare(p *place)
	// convert is [place.convert] for such a place.
	convert(p *place, b []byte, data string) ([]byte, string, Outcome)
	// setAside takes a field of such a record that is not declared.
	setAside(field *place, data string)
}

type keeper struct{}

func (keeper) Do(work interface{ UpdateKeeping() error }) error { return work.UpdateKeeping() }

// DeclareUnknown makes s the declared shape of an Unknown.
func DeclareUnknown(s *shape.Shape) *shape.Shape {
	s.Kind, s.Via, s.Keeper = shape.Bytes, shape.Unknown, Keeper(keeper{})
	return s
}

// unknownPlace is what a place needs if it is a record with an Unknown, or a union with
// a variant that receives the others.
type unknownPlace struct {
	slot int // of that field or variant
	// undeclared has the fields of the current record that have no place.
	undeclared []undeclaredField
}

func (p *place) unknownPlace() *unknownPlace { return p.keeps.(*unknownPlace) }

type undeclaredField struct {
	place *place
	key   value.Value // if the record was stored as a map
	data  string
}

// keptValue is a field or a variant on its way into an Unknown.
type keptValue struct {
	name  string
	shape *shape.Shape
	data  string
	// path and pattern are set if it holds links, for a report after the place has moved on.
	path    paths.Path
	pattern paths.Pattern
	isSplit bool // see [sharing.reportSplit]
}

func (keeper) prepare(p *place) {
	slot := -1
	switch p.method {
	case fields, mapToRecord:
		slot = unknownField(p.to)
	case variants, objectToUnion:
		slot = slices.IndexFunc(p.to.Members, func(m shape.Member) bool { return kept.IsReceiver(m.Shape) })
	}
	if slot >= 0 {
		p.keeps = &unknownPlace{slot: slot}
	}
}

// unknownField returns the index of a record's first Unknown, or -1.
func unknownField(record *shape.Shape) int {
	if record.Kind != shape.Record {
		return -1
	}
	return slices.IndexFunc(record.Members, func(m shape.Member) bool { return m.Shape.Via == shape.Unknown })
}

func (keeper) convert(p *place, b []byte, data string) ([]byte, string, Outcome) {
	if p.to.Kind == shape.Union {
		return p.keepVariant(b, data)
	}
	return p.keepFields(b, data)
}

func (keeper) setAside(field *place, data string) {
	u := field.parent.unknownPlace()
	u.undeclared = append(u.undeclared, undeclaredField{field, field.key, data})
}

// keepFields converts a record as usual, and then fills its Unknown with the fields
// that [place.drop] has set aside.
func (p *place) keepFields(b []byte, data string) ([]byte, string, Outcome) {
	start := len(b)
	u := p.unknownPlace()
	u.undeclared = u.undeclared[:0]
	b, rest, outcome := p.method.function()(p, b, data)
	if len(u.undeclared) == 0 || p.run.err != nil {
		return b, rest, outcome
	}
	before, slot, after := cutField(string(b[start:]), u.slot)
	// A map's key must equal the one that the game looks up, so it keeps nothing. Nor does
	// an Unknown that still holds a variant.
	canKeep := p.run.key == nil && p.run.draft().Packed(shape.Unknown.Shape(), slot).Text() == ""

	var values []keptValue
	for _, field := range u.undeclared {
		at := field.place
		at.key = field.key
		name := at.name
		if at.role == element {
			name = field.key.Text()
		}
		switch {
		case p.run.Embedded.isLeftOver(at.from, field.data):
		case !canKeep:
			at.report(change.Dropped, field.data, nil, NotDeclared)
		default:
			values = append(values, at.keep(name, at.from, field.data))
			at.reportKept(field.data)
		}
	}
	if len(values) > 0 {
		b = append(b[:start], before...)
		b = p.run.appendUnknown(b, slot, "", values)
		b = append(b, after...)
	}
	return b, rest, outcome
}

// cutField cuts a packed record around its field number i.
func cutField(record string, i int) (before, field, after string) {
	_, rest := pack.Len(record)
	rest = pack.Skip(rest, i)
	field, after = pack.Cut(rest)
	return record[:len(record)-len(rest)], field, after
}

// keepVariant converts a union as usual, but gives a variant that is not declared to the
// one that receives those.
func (p *place) keepVariant(b []byte, data string) ([]byte, string, Outcome) {
	out, rest, outcome := p.variant(b, data)
	if outcome != Gone || p.run.key != nil {
		return out, rest, outcome
	}
	var name string
	var held *shape.Shape
	_, content := pack.Len(data)
	if p.method == variants {
		var i uint64
		i, content = pack.Int(content)
		name, held = p.from.Members[i].Name, p.from.Members[i].Shape
	} else {
		name, content = pack.Text(content)
		held = p.from.Elem
	}
	if name == "" {
		return out, rest, outcome
	}
	p.run.detail = nil
	p.reportKept(data)
	b = pack.AppendList(value.AppendVariant(b, p.unknownPlace().slot), 1)
	b = p.run.appendUnknown(b, "", name, []keptValue{p.keep(name, held, content)})
	return b, pack.Skip(data, 1), Kept
}

// keep takes the first value of data, which is at p.
func (p *place) keep(name string, s *shape.Shape, data string) keptValue {
	v := keptValue{name: name, shape: s}
	v.data, _ = pack.Cut(data)
	if p.run.Graph != nil && pack.HasLink(v.data) {
		v.path, v.pattern = p.path(), p.pattern()
	}
	return v
}

// reportKept reports that the first value of data has entered an Unknown. It is the same
// value there, so it is both the old and the new one.
func (p *place) reportKept(data string) {
	count := len(p.run.Changes)
	p.report(change.Converted, data, nil, KeptReason)
	for _, row := range p.run.Changes[count:] {
		row.New, row.Reason = row.Old, KeptReason
	}
}

func (keeper) Variables(c *Converter, empty string, variables []value.Variable) (string, error) {
	var values []keptValue
	for _, variable := range variables {
		v := keptValue{name: variable.Name, shape: variable.Value.Shape(), data: variable.Value.Packed()}
		if c.Embedded.isLeftOver(v.shape, v.data) {
			continue
		}
		path := paths.Of(v.name)
		if c.Graph != nil && pack.HasLink(v.data) {
			v.path, v.pattern = path, paths.Pattern(path)
		}
		old := Storable(c.Embedded.Plain(variable.Value))
		c.Changes = append(c.Changes, &change.Change{Kind: change.Converted, Path: path, Count: 1, Old: old, New: old, Reason: KeptReason})
		values = append(values, v)
	}
	if len(values) == 0 {
		return empty, nil
	}
	b := c.appendUnknown(nil, empty, "", values)
	return string(b), c.finish(b)
}

// isLeftOver reports whether the first value of data has nothing to keep: it is an empty
// Unknown, or a record from which steps have moved everything.
func (e *Embeddings) isLeftOver(s *shape.Shape, data string) bool {
	if s.Kind != shape.Input {
		return s.Via == shape.Unknown && e.IsHollow(s, data)
	}
	if !isEmbedded(data) {
		return false
	}
	number, data := pack.Int(data[len(embedMark):])
	embedded := &e.list[number]
	if !embedded.isMark() {
		return embedded.failure == "" && e.isLeftOver(embedded.shape, data)
	}
	if embedded.was == nil || embedded.was.Kind != shape.Record {
		return false
	}
	count, data := pack.Len(data)
	for range count {
		data = pack.Skip(data, 1)
		if !e.isLeftOver(s, data) {
			return false
		}
		data = pack.Skip(data, 1)
	}
	return true
}

// appendUnknown appends an Unknown that keeps some fields, or one variant. It takes the
// place of empty, which is a link if something points to that field.
func (c *Converter) appendUnknown(b []byte, empty, variant string, values []keptValue) []byte {
	u := &unknown{run: c, variant: variant, values: values}
	isLink := empty != "" && pack.IsLink(empty)
	if !isLink && !slices.ContainsFunc(values, func(v keptValue) bool { return v.path != nil }) {
		return pack.AppendBytes(b, u.write(nil))
	}
	// It is not yet known which of its objects are declared too, so a link holds its place.
	g := c.Graph
	if g.unknowns == nil {
		g.unknowns = newSharing(g)
	}
	s := g.unknowns.(*sharing)
	s.waiting = append(s.waiting, u)
	if isLink {
		_, u.draft, _ = pack.ReadLink(empty)
		return append(b, empty...)
	}
	u.draft = g.draft.Add(value.Object{Shape: shape.Unknown.Shape(), Data: kept.Empty})
	return pack.AppendLink(b, pack.Home, u.draft)
}
