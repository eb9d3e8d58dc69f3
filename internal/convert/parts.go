package convert

import (
	"fmt"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// NotDeclared is the reason for dropping a field that has no place.
const NotDeclared = "not declared"

func (p *place) fields(b []byte, data string) ([]byte, string, Outcome) {
	_, data = pack.Len(data)
	b = pack.AppendList(b, len(p.to.Members))
	children := p.compile()
	for i := 0; i < len(children); i++ {
		switch field := children[i]; {
		case field.unchanged > 0: // most are, so they are copied together
			rest := pack.Skip(data, field.unchanged)
			b, data = append(b, data[:len(data)-len(rest)]...), rest
			i += field.unchanged - 1
		case field.from == nil:
			b = field.add(b)
		case field.to == nil:
			data = field.drop(data, NotDeclared)
		default:
			b, data = field.fill(b, data)
		}
	}
	return b, data, Kept
}

func (p *place) mapToRecord(b []byte, data string) ([]byte, string, Outcome) {
	n, data := pack.Len(data)
	b = pack.AppendList(b, len(p.to.Members))
	children := p.compile()
	fields, extra := children[:len(children)-1], children[len(children)-1]
	for range n {
		var name string
		name, data = pack.Text(data)
		for ; len(fields) > 0 && fields[0].name < name; fields = fields[1:] {
			b = fields[0].add(b)
		}
		if len(fields) > 0 && fields[0].name == name {
			b, data = fields[0].fill(b, data)
			fields = fields[1:]
		} else {
			data = extra.unknown(name).drop(data, NotDeclared)
		}
	}
	for _, field := range fields {
		b = field.add(b)
	}
	return b, data, Kept
}

// unknown returns the place of a key that is no field. In JSON it is most
// likely a field that was dropped, and so gets a row of its own.
func (p *place) unknown(name string) *place {
	if !p.json {
		p.key = value.String(name)
		return p
	}
	extra := p.extras[name]
	if extra == nil {
		extra = p.parent.child(named, name, -1, p.from, nil)
		p.addExtra(name, extra)
	}
	return extra
}

//go:noinline
func (p *place) addExtra(key string, extra *place) {
	if p.extras == nil {
		p.extras = map[string]*place{}
	}
	p.extras[key] = extra
}

func (p *place) recordToMap(b []byte, data string) ([]byte, string, Outcome) {
	_, data = pack.Len(data)
	start, kept := len(b), 0
	for _, field := range p.compile() {
		if field.from.Via == shape.Unknown && p.run.Embedded.IsHollow(field.from, data) {
			data = pack.Skip(data, 1)
			continue
		}
		withKey := pack.AppendText(b, field.name)
		out, rest, outcome := field.convert(withKey, data)
		if outcome.Fits() {
			if outcome == Retyped {
				field.settle(out, len(withKey), data, outcome)
			}
			b, data, kept = out, rest, kept+1
		} else if outcome == Empty {
			data = pack.Skip(data, 1)
		} else {
			data = field.dropMisfit(data)
		}
	}
	return insert(b, start, pack.AppendMap(nil, kept)), data, Kept
}

func (p *place) dropMisfit(data string) (rest string) {
	p.report(change.Dropped, data, nil, "")
	return pack.Skip(data, 1)
}

// insert puts a header before the items that start at b[at].
//
//go:noinline
func insert(b []byte, at int, header []byte) []byte {
	b = append(b, header...)
	copy(b[at+len(header):], b[at:])
	copy(b[at:], header)
	return b
}

func (p *place) variant(b []byte, data string) ([]byte, string, Outcome) {
	if data[0] == pack.Nil {
		return pack.AppendNil(b), data[1:], Kept
	}
	var variant *place
	if n, rest := pack.Len(data); p.method == variants {
		i, rest := pack.Int(rest)
		variant, data = p.compile()[i], rest
	} else if n != 1 {
		p.run.explain(`a union is written {"variant": value}`)
		return b, "", Misfit
	} else if name, rest := pack.Text(rest); p.to.Find(name) >= 0 {
		variant, data = p.compile()[p.to.Find(name)], rest
	} else {
		p.run.explain(fmt.Sprintf("it has no variant %q", name))
	}
	if variant == nil || variant.to == nil {
		return b, "", Gone
	}
	b, data = variant.fill(value.AppendVariant(b, variant.slot), data)
	return b, data, Kept
}

// items converts the elements or values of one list or map.
type items struct {
	item    *place
	whole   bool
	retyped bool
	kept    int
	// gone has the items to report as dropped, once it is known that the rest fit.
	gone []goneItem
}

type goneItem struct {
	key       value.Value
	data, why string
}

// next converts one item. It is Gone if it has been left out, and Misfit if it
// takes the whole collection with it.
func (c *items) next(b []byte, data string) (_ []byte, rest string, _ Outcome) {
	item := c.item
	out, rest, outcome := item.convert(b, data)
	switch {
	case outcome == Kept:
	case outcome == Gone && item.parent.to.Kind != shape.Array:
		return b, c.leaveOut(data, ""), Gone
	case !c.whole:
		out, rest = item.settle(out, len(b), data, outcome), pack.Skip(data, 1)
	case outcome == Retyped:
		c.retyped = true
	default:
		key, inner := item.key, item.run.detail
		item.run.detail = func() string {
			old, _ := item.read(data)
			item.run.detail = inner
			return "at [" + item.run.Embedded.Plain(key).String() + "], " + item.whyNot(old)
		}
		return b, "", Misfit
	}
	c.kept++
	return out, rest, Kept
}

// leaveOut passes over the current item, which finish reports.
//
//go:noinline
func (c *items) leaveOut(data, why string) (rest string) {
	c.gone = append(c.gone, goneItem{c.item.key, data, why})
	return pack.Skip(data, 1)
}

func (c *items) finish() Outcome {
	for i := range c.gone {
		g := &c.gone[i]
		c.item.key, c.item.run.detail = g.key, nil
		if g.why == "" {
			c.item.dropMisfit(g.data)
		} else {
			c.item.drop(g.data, g.why)
		}
	}
	if c.retyped {
		return Retyped
	}
	return Kept
}

func (p *place) elements(b []byte, data string) ([]byte, string, Outcome) {
	if p.to.Kind == shape.List && pack.IsNilMark(data) {
		return pack.AppendPacked(b, pack.NilList), data[len(pack.NilList):], Kept
	}
	n, data := pack.Len(data)
	item, want, isArray := p.compile()[0], n, p.to.Kind == shape.Array
	if isArray {
		want = p.to.Len
	}
	c, start := items{item: item, whole: p.whole()}, len(b)
	b = pack.AppendList(b, want)
	first := len(b)
	for i := range max(n, want) {
		if item.key = value.Int(int64(i)); isArray {
			item.slot = i
		}
		var outcome Outcome
		switch {
		case p.run.overfull(b):
			return b, "", Misfit
		case i >= want:
			data = item.drop(data, "past the end of "+p.to.WithArticle())
		case i >= n:
			b = item.add(b)
		default:
			if b, data, outcome = c.next(b, data); outcome == Misfit {
				return b, "", Misfit
			}
		}
	}
	if len(c.gone) > 0 {
		b = insert(append(b[:start], b[first:]...), start, pack.AppendList(nil, c.kept))
	}
	return b, data, c.finish()
}

func (p *place) entries(b []byte, data string) ([]byte, string, Outcome) {
	if pack.IsNilMark(data) {
		return pack.AppendPacked(b, pack.NilMap), data[len(pack.NilMap):], Kept
	}
	if p.method == pairsToMap && !arePairs(data) {
		p.run.explain("a map is an object, or a list of [key, value]")
		return b, "", Misfit
	}
	n, data := pack.Len(data)
	children := p.compile()
	item, key := children[0], children[1]
	c, start := items{item: item, whole: p.whole()}, len(b)
	var order []pack.Entry
	var taken map[string]bool
	if key.method != same || key.unmarshals || p.method == pairsToMap {
		taken = make(map[string]bool, n)
	}
	for range n {
		if p.run.overfull(b) {
			return b, "", Misfit
		}
		if p.method == pairsToMap {
			data = data[1:]
		}
		var rest string
		item.key, rest = key.readAsIs(data)
		out, outcome, why := key.convertKey(b, data)
		switch {
		case why != "":
		case outcome.Fits() && taken[string(out[len(b):])]:
			why = "its key has become the same as another's"
		case outcome.Fits():
			c.retyped = c.retyped || outcome == Retyped && !p.json
		case c.whole && outcome != Gone:
			old := p.run.Embedded.Plain(item.key)
			p.run.explain("the key " + old.Describe() + " is not " + key.to.WithArticle())
			return b, "", Misfit
		default:
			why = "the key " + key.whyNot(p.run.Embedded.Plain(item.key))
		}
		if why != "" {
			data = c.leaveOut(rest, why)
			continue
		}
		keyEnd := len(out)
		if out, data, outcome = c.next(out, rest); outcome == Misfit {
			return b, "", Misfit
		}
		if outcome != Gone {
			if taken != nil {
				taken[string(out[len(b):keyEnd])] = true
				order = pack.AddEntry(order, len(b), len(out))
			}
			b = out
		}
	}
	if pack.SortMap(b, order) != "" {
		p.run.err = errs.Errorf("%v has two keys that differ only as nil and empty do", p.path())
	}
	return insert(b, start, pack.AppendMap(nil, c.kept)), data, c.finish()
}

// keyFault is why a part of a key did not fit, or "".
type keyFault struct{ why string }

// convertKey also reads an enum's number from an object's key. why is set if a part of the
// key does not fit: with a default in that part it would be the key of some other entry.
func (p *place) convertKey(b []byte, data string) (_ []byte, _ Outcome, why string) {
	outer := p.run.key
	p.fault, p.run.key = keyFault{}, &p.fault
	out, _, outcome := p.convert(b, data)
	p.run.key = outer
	if p.fault.why != "" {
		return out, Gone, "in its key, " + p.fault.why
	}
	if outcome == Gone && p.json && p.from.Kind == shape.String {
		text, _ := pack.Text(data)
		if v, ok := Scalar(p.to, value.Number(text)); ok {
			return v.Append(b), Kept, ""
		}
	}
	return out, outcome, ""
}

func arePairs(data string) bool {
	n, data := pack.Len(data)
	for range n {
		if data[0] != pack.FixList|2 {
			return false
		}
		data = pack.Skip(data, 1)
	}
	return true
}

// bytes converts to or from bytes by way of a list of uint8.
func (p *place) bytes(b []byte, data string) ([]byte, string, Outcome) {
	if p.method == fromBytes {
		raw, rest := pack.Text(data)
		list := pack.AppendList(nil, len(raw))
		for i := range len(raw) {
			list = pack.AppendUint(list, uint64(raw[i]))
		}
		b, _, outcome := p.compile()[0].convert(b, string(list))
		return b, rest, outcome
	}
	list, rest, outcome := p.compile()[0].convert(nil, data)
	if !outcome.Fits() {
		return b, "", outcome
	}
	var raw []byte
	for _, item := range p.run.draft().Packed(byteList, string(list)).Items() {
		raw = append(raw, byte(item.Bits()))
	}
	return pack.AppendBytes(b, raw), rest, outcome
}
