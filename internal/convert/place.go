package convert

import (
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// method is how one pair of shapes converts.
type method uint8

const (
	never         method = iota // no value fits
	same                        // the bytes pass untouched
	scalar                      // by the table in Scalar
	recode                      // through the methods of a Go type
	reviewJSON                  // equal shapes, but the Go type may read other keys now
	fromAny                     // by what each value holds
	toAny                       // as JSON sees it
	unwrap                      // from an optional
	wrap                        // into an optional
	fields                      // record to record
	variants                    // union to union
	elements                    // among lists and arrays
	entries                     // map to map
	fromBytes                   // as a list of uint8
	toBytes                     // likewise
	mapToRecord                 // by names
	recordToMap                 // likewise
	objectToUnion               // from JSON's {"variant": value}
	pairsToMap                  // from JSON's [[key, value]]
)

// choose is the converter's one table. Converting a value and foretelling the
// losses both follow it. json is true inside an any.
func choose(from, to *shape.Shape, json bool) method {
	isList := func(s *shape.Shape) bool { return s.Kind == shape.List || s.Kind == shape.Array }
	isNamed := func(s *shape.Shape) bool { return s.Kind == shape.Map && s.Key.Kind == shape.String }
	switch {
	case from == to.Stored:
		return same
	case to.Kind == shape.Any:
		return toAny
	case from.Kind.IsDynamic():
		return fromAny
	case from.Kind == shape.Optional && (to.Kind != shape.Optional || !onlyOptionals(from)):
		return unwrap
	case to.Kind == shape.Optional && !onlyOptionals(to):
		return wrap
	case from.Via == shape.Unknown, to.Via == shape.Unknown && (!json || from.Kind != shape.String):
		return never
	case to.Via != 0 && (to.Recode != nil || from.Via != 0 || json && to.Via == shape.JSON):
		return recode
	case from.Via != 0 && to.Recode != nil: // The type is now saved by its fields, or as another.
		return recode
	case from.Kind.IsScalar() && to.Kind.IsScalar():
		return scalar
	case from.Kind == shape.Record && to.Kind == shape.Record:
		return fields
	case from.Kind == shape.Union && to.Kind == shape.Union:
		return variants
	case isList(from) && isList(to):
		return elements
	case from.Kind == shape.Map && to.Kind == shape.Map:
		return entries
	case from == shape.Bytes.Shape() && isList(to):
		return fromBytes
	case isList(from) && to.Stored == shape.Bytes.Shape():
		return toBytes
	case isNamed(from) && to.Kind == shape.Record:
		return mapToRecord
	case from.Kind == shape.Record && isNamed(to):
		return recordToMap
	case json && from.Kind == shape.Map && to.Kind == shape.Union:
		return objectToUnion
	case json && from.Kind == shape.List && to.Kind == shape.Map:
		return pairsToMap
	}
	return never
}

// onlyOptionals reports whether s is an optional of itself, which holds nothing.
func onlyOptionals(s *shape.Shape) bool {
	for slow, fast := s, s; fast.Kind == shape.Optional && fast.Elem.Kind == shape.Optional; {
		if slow, fast = slow.Elem, fast.Elem.Elem; slow == fast {
			return true
		}
	}
	return false
}

// role is what a place is to its parent.
type role uint8

const (
	itself  role = iota // the same value, seen as another shape
	content             // what an optional holds, or a map's key
	named               // a field or a variant
	element             // each element or entry in turn
)

// place is the converter for one pair of shapes at one path. Its children are
// compiled as values first reach them, so a recursive shape needs no special care.
type place struct {
	run        *Converter
	parent     *place
	from, to   *shape.Shape // from is nil where a field is added, and to where one is dropped
	method     method
	json       bool
	isAlike    bool // the shapes are the same, so only links need converting
	unmarshals bool // see unmarshal
	isObject   bool // it is what its parent links to
	unchanged  int  // how many fields of a record, from this one on, pass untouched
	inArray    bool
	depth      int
	role       role
	name       string      // if named
	slot       int         // which field or array element of the parent's default is this one's, or -1
	preset     string      // its default, once that is known to be the same each time
	key        value.Value // if element: the current one's index or key
	fault      keyFault    // if a key: the current one's
	keeps      any         // an *unknownPlace if it can keep what is not declared

	children []*place
	inner    map[*shape.Shape]*place // by what an any holds
	embedded []*place                // by the number of an Embedded
	extras   map[string]*place       // by a key that is no field
	outer    string                  // the default that parts was split from
	parts    []string
	rows     []*change.Change // the groups that it has reported to
	covers   paths.Pattern    // what pattern returned
	objects  []*place         // by what a link leads to

	outermost *place // what first returned
	firsts    *place // the nearest place, from p outward, that is its own first
	deeper    *place // what folded returns
	again     bool   // Risks has been through this pair of shapes once more, inside p
}

func (p *place) child(role role, name string, slot int, from, to *shape.Shape) *place {
	c := &place{run: p.run, parent: p, role: role, name: name, slot: slot, from: from, to: to, json: p.json || p.method == fromAny}
	c.depth, c.inArray = p.depth+1, p.inArray || p.to.Kind == shape.Array
	if from == nil || to == nil {
		return c
	}
	return c.choose()
}

// choose sets p's method. In a graph, equal shapes may still hold objects that have changed.
func (p *place) choose() *place {
	p.method = choose(p.from, p.to, p.json)
	p.unmarshals = p.to.FromJSON != nil && p.isInStoredAny()
	switch isReviewed := p.to.Reviews&p.run.Review != 0; {
	case p.method != same:
	case isReviewed && p.to.Table != "":
		p.method = scalar
	case isReviewed && p.to.Via == shape.JSON:
		p.method = reviewJSON
	case isReviewed:
		p.method = alikeMethods[p.from.Kind]
	case p.run.Graph != nil && alikeMethods[p.from.Kind] != never:
		p.method, p.isAlike = alikeMethods[p.from.Kind], true
	}
	if p.run.Keeper != nil {
		p.run.Keeper.prepare(p)
	}
	return p
}

var alikeMethods = [...]method{
	shape.Optional: unwrap, shape.Record: fields, shape.Union: variants, shape.List: elements, shape.Array: elements, shape.Map: entries,
}

var byteList = shape.ListOf(shape.Uint8.Shape())

// compile returns the places directly inside p.
func (p *place) compile() []*place {
	if p.children != nil {
		return p.children
	}
	from, to := p.from, p.to
	switch p.method {
	case unwrap:
		if to.Kind == shape.Optional {
			p.addChild(content, "", -1, from.Elem, to.Elem)
		} else {
			p.addChild(itself, "", -1, from.Elem, to)
		}
	case wrap:
		p.addChild(content, "", -1, from, to.Elem)
	case fromBytes:
		p.addChild(itself, "", -1, byteList, to)
	case toBytes:
		p.addChild(itself, "", -1, from, byteList)
	case elements:
		p.addChild(element, "", -1, from.Elem, to.Elem)
	case entries:
		p.addChild(element, "", -1, from.Elem, to.Elem)
		p.addChild(content, "", -1, from.Key, to.Key)
	case pairsToMap:
		p.addChild(element, "", -1, from.Elem, to.Elem)
		p.addChild(content, "", -1, from.Elem, to.Key)
	case mapToRecord, objectToUnion:
		for i := range to.Members {
			m := &to.Members[i]
			p.addChild(named, m.Name, i, from.Elem, m.Shape)
		}
		p.addChild(element, "", -1, from.Elem, nil)
	case recordToMap:
		for i := range from.Members {
			m := &from.Members[i]
			p.addChild(named, m.Name, -1, m.Shape, to.Elem)
		}
	case variants:
		p.pairMembers()
	case fields:
		p.pairMembers()
		p.countUnchanged()
	}
	return p.children
}

//go:noinline
func (p *place) addChild(role role, name string, slot int, from, to *shape.Shape) {
	p.children = append(p.children, p.child(role, name, slot, from, to))
}

// pairMembers adds a child for each stored field or variant, and for each new field.
// Both shapes have them in name order, so one pass over a record's bytes serves.
func (p *place) pairMembers() {
	old, now := p.from.Members, p.to.Members
	for i, j := 0, 0; i < len(old) || j < len(now); {
		switch {
		case j == len(now) || i < len(old) && old[i].Name < now[j].Name:
			p.addChild(named, old[i].Name, -1, old[i].Shape, nil)
			i++
		case i < len(old) && old[i].Name == now[j].Name:
			p.addChild(named, old[i].Name, j, old[i].Shape, now[j].Shape)
			i, j = i+1, j+1
		case p.method == fields:
			p.addChild(named, now[j].Name, j, nil, now[j].Shape)
			j++
		default:
			j++
		}
	}
}

// countUnchanged finds the runs of fields whose bytes pass untouched. In a graph any may be a link.
func (p *place) countUnchanged() {
	run := 0
	for _, field := range slices.Backward(p.children) {
		run++
		if field.method != same || field.unmarshals || p.run.Graph != nil {
			run = 0
		}
		field.unchanged = run
	}
}

// holding returns the place for an any that holds a value of shape s.
func (p *place) holding(s *shape.Shape) *place {
	inner := p.inner[s]
	if inner == nil {
		if p.inner == nil {
			p.inner = map[*shape.Shape]*place{}
		}
		inner = p.child(itself, "", -1, s, p.to)
		p.inner[s] = inner
	}
	return inner
}

// whole reports whether a list or map fits whole or not at all, as one of scalars does.
func (p *place) whole() bool {
	item := p.compile()[0]
	return p.to.Kind != shape.Array && item.from.Kind != shape.Optional && (item.from.Kind.IsScalar() || item.to.Kind.IsScalar())
}

// maxGivenDepth keeps a long chain from asking all its links for a default. Below it a field
// has its own default, whatever the variable's says.
const maxGivenDepth = 256

// given returns the default that the variable, or a record or array around p,
// gives this place, or "".
func (p *place) given() string {
	switch {
	case p.parent == nil:
		return p.run.Default
	case p.isObject && p.inArray && p.run.Graph.running.place == p:
		return p.run.Graph.running.given
	case p.depth > maxGivenDepth && p.role == content:
		return ""
	case p.role == itself && p.to == p.parent.to:
		return p.parent.given()
	case p.role == content && p.parent.to.Kind == shape.Optional:
		if outer := p.parent.given(); outer != "" && outer[0] != pack.Nil {
			return value.Packed(p.parent.to, outer).Inner().Packed()
		}
		return ""
	case p.parent.to.Kind != shape.Record && p.parent.to.Kind != shape.Array || p.slot < 0:
		return ""
	}
	outer := p.parent.given()
	if outer == "" {
		outer = p.parent.to.Preset
	}
	if outer != "" {
		if outer != p.parent.outer {
			p.parent.outer, p.parent.parts = outer, pack.Split(outer)
		}
		return p.parent.parts[p.slot]
	}
	if p.role == named && p.parent.to.Members[p.slot].Default != nil {
		return p.parent.to.Members[p.slot].Default()
	}
	return ""
}

func (p *place) appendDefault(b []byte) []byte {
	if p.preset != "" {
		return append(b, p.preset...)
	}
	if p.role == named && p.slot >= 0 && p.parent.to.Members[p.slot].Fresh != nil && p.parent.given() == "" {
		return pack.AppendPacked(b, p.parent.to.Members[p.slot].Fresh())
	}
	start := len(b)
	if given := p.given(); given != "" {
		b = pack.AppendPacked(b, given)
	} else {
		b = p.to.AppendDefault(b)
	}
	if !p.inArray { // each element of an array has a default of its own
		p.preset = string(b[start:])
	}
	return b
}

// path is where p is now: Party[2].HP.
func (p *place) path() paths.Path {
	var inward paths.Path
	start := p.run.Path
	for ; p.parent != nil; p = p.parent {
		if g := p.run.Graph; g != nil && g.running.place == p {
			start = g.running.path
			break
		}
		switch p.role {
		case named:
			inward = inward.Push(paths.One, p.name)
		case element:
			inward = inward.Push(paths.Item, p.keyText())
		}
	}
	slices.Reverse(inward)
	return start.With(inward...)
}

func (p *place) keyText() string {
	key := p.run.Embedded.Plain(p.key)
	if key.Objects() == nil && !key.Inner().IsZero() {
		key = key.Inner()
	}
	return key.KeyText()
}

// pattern is everywhere that p can be: Party[].HP, or Tree.**.HP for all the
// levels of a recursive shape below the first.
func (p *place) pattern() paths.Pattern {
	switch {
	case p.parent == nil:
		return paths.Pattern(p.run.Path)
	case p.covers != nil:
	case p.first() != p:
		p.covers = p.first().pattern().With(paths.Segment{Kind: paths.Deep})
	case p.role == named:
		p.covers = p.parent.pattern().Field(p.name)
	case p.role == element:
		p.covers = p.parent.pattern().Each()
	default:
		p.covers = p.parent.pattern()
	}
	return p.covers
}

// first returns the outermost place around p with the same pair of shapes, or p. It looks
// only at places that are their own first, so a deep value takes no longer for each level.
func (p *place) first() *place {
	if p.outermost != nil {
		return p.outermost
	}
	p.outermost, p.firsts = p, p
	if p.parent == nil {
		return p
	}
	p.parent.first()
	if p.isObject && p.from == p.parent.from && p.to == p.parent.to {
		p.firsts = p.parent.firsts // an object at its home is no deeper level
		return p
	}
	for outer := p.parent.firsts; outer != nil; outer = outer.nextFirst() {
		if outer.from == p.from && outer.to == p.to {
			p.outermost, p.firsts = outer, p.parent.firsts
		}
	}
	return p.outermost
}

func (p *place) nextFirst() *place {
	if p.parent == nil {
		return nil
	}
	return p.parent.firsts
}
