package convert

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// fill converts the first value of data, or else appends the default, and
// reports what it did.
func (p *place) fill(b []byte, data string) (_ []byte, rest string) {
	out, rest, outcome := p.convert(b, data)
	if outcome == Kept {
		return out, rest
	} else if outcome != Retyped {
		rest = pack.Skip(data, 1)
	}
	return p.settle(out, len(b), data, outcome), rest
}

// settle deals with a value that was not simply kept. Its place in b is from start.
func (p *place) settle(b []byte, start int, data string, outcome Outcome) []byte {
	switch {
	case outcome == Retyped:
		p.report(change.Converted, data, b[start:], func(old value.Value) string {
			return "from " + old.Inner().Shape().String() + " to " + p.to.String()
		})
	case outcome == Empty && !p.run.strict && !p.holdsAny(data): // JSON's null is a value, and is lost.
		b = p.appendDefault(b[:start])
		p.report(change.Added, "", b[start:], because("empty in the save"))
	case p.run.key != nil:
		b = p.appendDefault(b[:start])
		if old, _ := p.read(data); p.run.key.why == "" {
			p.run.key.why = p.whyNot(old)
		}
	default:
		b = p.appendDefault(b[:start])
		p.report(change.FellBack, data, b[start:], p.whyNot)
	}
	return b
}

// add appends the default of a field or element that the value lacks.
func (p *place) add(b []byte) []byte {
	start := len(b)
	b = p.appendDefault(b)
	if !p.counts(change.Added) {
		p.report(change.Added, "", b[start:], because("not in the save"))
	}
	return b
}

// drop passes over a value that has no place.
func (p *place) drop(data, why string) (rest string) {
	if p.run.Graph != nil {
		// An alias has no value of its own. What it names is reported at its home.
		old, rest := p.read(data)
		if kind, _, _ := old.Link(); kind == pack.Alias {
			return rest
		}
	}
	if p.run.strict || p.to != nil || !p.run.Embedded.IsHollow(p.from, data) {
		if !p.counts(change.Dropped) {
			p.report(change.Dropped, data, nil, because(why))
		}
	}
	return pack.Skip(data, 1)
}

// whyNot explains the last value that did not fit at p.
func (p *place) whyNot(old value.Value) string {
	reason := old.Describe() + " is not " + p.to.WithArticle()
	if name := old.Member(); old.Kind() == shape.Union && name != "" {
		reason = fmt.Sprintf("the variant %q is not %s", name, p.to.WithArticle())
	}
	if detail := p.run.detail; detail != nil {
		p.run.detail = nil
		return reason + ": " + detail()
	}
	return reason
}

// convert appends the first value of data as p.to. If that does not fit, it
// has reported nothing, and rest and what it appended mean nothing.
func (p *place) convert(b []byte, data string) (_ []byte, rest string, _ Outcome) {
	if p.run.Graph != nil && value.IsLink(p.from, data) {
		return p.link(b, data)
	}
	if p.isAlike {
		if first, rest := pack.Cut(data); !pack.HasLink(first) {
			return append(b, first...), rest, Kept
		}
	}
	if p.method == same && !p.unmarshals {
		rest = pack.Skip(data, 1)
		return append(b, data[:len(data)-len(rest)]...), rest, Kept
	}
	p.run.detail = nil
	if p.unmarshals {
		if b, rest, outcome, done := p.unmarshal(b, data); done {
			return b, rest, outcome
		}
	}
	switch p.method {
	case same:
		first, rest := pack.Cut(data)
		return append(b, first...), rest, Kept
	case scalar:
		return p.scalar(b, data)
	case fields:
		return p.fields(b, data)
	case elements:
		return p.elements(b, data)
	case entries, pairsToMap:
		return p.entries(b, data)
	case variants, objectToUnion:
		return p.variant(b, data)
	case mapToRecord:
		return p.mapToRecord(b, data)
	case recordToMap:
		return p.recordToMap(b, data)
	case fromBytes, toBytes:
		return p.bytes(b, data)
	case unwrap:
		return p.unwrap(b, data)
	case wrap:
		return p.wrap(b, data)
	case fromAny:
		return p.fromAny(b, data)
	case toAny:
		return p.toAny(b, data)
	case recode:
		return p.recode(b, data)
	case reviewJSON:
		text, rest := pack.Text(data)
		return pack.AppendText(b, p.reviewJSON(text)), rest, Kept
	}
	if p.json && data[0] == pack.FixMap && (p.to.Kind == shape.List || p.to.Kind == shape.Array) {
		// Lua writes every empty table alike.
		b, _, outcome := p.parent.holding(value.ShapeOfAny(p.parent.from.Kind, "\x90")).convert(b, "\x90")
		return b, data[1:], outcome
	}
	if p.json && data[0] == pack.FixList && p.to.Kind == shape.Record {
		b, _, outcome := p.parent.holding(value.ShapeOfAny(p.parent.from.Kind, "\x80")).convert(b, "\x80")
		return b, data[1:], outcome
	}
	return b, "", Misfit
}

func (p *place) scalar(b []byte, data string) ([]byte, string, Outcome) {
	old, rest := value.Read(p.from, data)
	var v value.Value
	var ok, isAlike bool
	if p.json {
		v, ok = fromJSON(p.to, old)
		isAlike = jsonFamily(p.from.Kind) == jsonFamily(p.to.Kind)
	} else {
		v, ok = Scalar(p.to, old)
		isAlike = family(p.from.Kind) == family(p.to.Kind)
	}
	if ok && p.to.KeepsIDs && !p.to.HasID(v.Text()) {
		p.report(change.Converted, data, v.Append(nil), because("the table has no such id, so a placeholder keeps it"))
	}
	switch {
	case ok && isAlike:
		return v.Append(b), rest, Kept
	case ok && p.json && p.to.Kind == shape.Enum:
		return v.Append(b), rest, Kept // JSON has a number for one that has no name
	case ok:
		return v.Append(b), rest, Retyped
	case p.to.Table != "" && p.from.Kind == shape.String:
		p.run.detail = func() string { return "the table has no such id" }
		return b, "", Gone
	case p.to.Kind == shape.Enum && (p.from.Kind == shape.Enum || p.from.Kind == shape.String):
		return b, "", Gone
	case p.to.Kind == shape.Time && p.from.Kind == shape.String && value.LacksOffset(old.Text()):
		p.run.detail = func() string { return "it has no offset from UTC, such as Z or +01:00" }
	}
	return b, "", Misfit
}

func (p *place) unwrap(b []byte, data string) ([]byte, string, Outcome) {
	switch {
	case data[0] == pack.Nil && p.to.Kind.IsNullable():
		return append(b, pack.Nil), data[1:], Kept
	case data[0] == pack.Nil:
		return b, "", Empty
	case p.from.Elem.Kind.IsNullable():
		data = data[1:]
	}
	if p.to.Kind == shape.Optional {
		b = value.AppendSome(b, p.to)
	}
	return p.compile()[0].convert(b, data)
}

func (p *place) wrap(b []byte, data string) ([]byte, string, Outcome) {
	if data[0] == pack.Nil {
		return append(b, pack.Nil), data[1:], Kept // an empty union
	}
	return p.compile()[0].convert(value.AppendSome(b, p.to), data)
}

// nilMarks are what JSON's null is to a Go slice or map.
var nilMarks = map[shape.Kind]string{shape.List: pack.NilList, shape.Map: pack.NilMap, shape.Bytes: pack.NilBytes}

func (p *place) fromAny(b []byte, data string) ([]byte, string, Outcome) {
	input, optional := p.from.Kind == shape.Input, p.to.Kind == shape.Optional
	if input {
		data = p.run.Embedded.withoutGoType(data)
	} else {
		_, data = value.CutGoType(data)
	}
	switch {
	case input && isEmbedded(data):
		return p.fromEmbedded(b, data)
	case p.run.references != nil && strings.HasPrefix(data, referenceMark):
		return p.reference(b, data)
	case data[0] == pack.Nil && p.to.Kind.IsNullable():
		return append(b, pack.Nil), data[1:], Kept
	case data[0] == pack.Nil && nilMarks[p.to.Kind] != "":
		return append(b, nilMarks[p.to.Kind]...), data[1:], Kept
	case data[0] == pack.Nil:
		return b, "", Empty
	case data[0] == pack.False && input && optional && nilMarks[p.to.Elem.Kind] != "":
		return append(b, nilMarks[p.to.Elem.Kind]...), data[1:], Kept
	case input && optional && p.to.Elem.Kind.IsNullable():
		if value.IsWrappedNull(data) {
			data = data[1:]
		}
		if p.children == nil {
			p.children = []*place{p.child(content, "", -1, p.from, p.to.Elem)}
		}
		return p.children[0].convert(value.AppendSome(b, p.to), data)
	}
	return p.holding(value.ShapeOfAny(p.from.Kind, data)).convert(b, data)
}

// recode gives a value to a Go type that has a marshaler.
func (p *place) recode(b []byte, data string) ([]byte, string, Outcome) {
	if p.hasFailure(data) {
		return b, "", Misfit
	}
	v, rest, ok := p.readWhole(data)
	if !ok {
		return b, "", Misfit
	}
	if p.json && (v.Kind() != shape.String || p.to.Via != shape.JSON || !json.Valid([]byte(v.Text()))) {
		v = value.String(string(v.AppendJSON(nil, value.Shown))).As(shape.JSON.Shape())
	} else if p.json {
		v = v.As(shape.JSON.Shape())
	}
	if p.to.Recode == nil {
		if !p.json {
			p.run.err = fmt.Errorf("%v is stored as %v and declared as %v, and only the game's own type can turn one into the other; "+
				"load the save in the game, or in a savetool built with cli.Main", p.path(), p.from, p.to)
			return b, "", Misfit
		}
		return v.Append(b), rest, Kept
	}
	if p.json && p.to.Via == shape.JSON {
		v = value.String(p.reviewJSON(v.Text())).As(v.Shape())
	}
	packed, err := p.to.Recode(v.Shape(), v.Packed())
	if err != nil && p.json {
		// It may be the marshaler's own bytes, as an export has them.
		if own, ok := fromJSON(p.to.Kind.Shape(), value.Packed(p.from, data[:len(data)-len(rest)])); ok {
			if again, failed := p.to.Recode(p.to.Stored, own.Packed()); failed == nil {
				packed, err = again, nil
			}
		}
	}
	if err != nil {
		p.run.detail = err.Error
		return b, "", Misfit
	}
	return append(b, packed...), rest, Kept
}
