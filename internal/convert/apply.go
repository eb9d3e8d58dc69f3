package convert

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/errs"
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
	if outcome != Retyped {
		b = p.appendDefault(b[:start])
	}
	now := b[start:]
	switch {
	case outcome == Retyped:
		p.report(change.Converted, data, now, "")
	case outcome == Empty && !p.run.strict && !p.holdsAny(data): // JSON's null is a value, and is lost.
		p.report(change.Added, "", now, "empty in the save")
	case p.run.key == nil:
		p.report(change.FellBack, data, now, "")
	case p.run.key.why == "":
		old, _ := p.read(data)
		p.run.key.why = p.whyNot(old)
	}
	return b
}

// add appends the default of a field or element that the value lacks.
func (p *place) add(b []byte) []byte {
	start := len(b)
	b = p.appendDefault(b)
	if p.to.Via != shape.Unknown && !p.counts(change.Added) {
		p.report(change.Added, "", b[start:], "not in the save")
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
	if p.parent.keeps != nil {
		p.run.Keeper.setAside(p, data)
	} else if p.run.strict || p.to != nil || !p.run.Embedded.IsHollow(p.from, data) {
		if !p.counts(change.Dropped) {
			p.report(change.Dropped, data, nil, why)
		}
	}
	return pack.Skip(data, 1)
}

// whyNot explains the last value that did not fit at p.
func (p *place) whyNot(old value.Value) string {
	subject := old.Describe()
	if name := old.Member(); old.Kind() == shape.Union && name != "" {
		subject = fmt.Sprintf("the variant %q", name)
	}
	reason := subject + " is not " + p.to.WithArticle()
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
	if p.isAlike || p.method == same && !p.unmarshals {
		if first, rest := pack.Cut(data); !p.isAlike || !pack.HasLink(first) {
			return append(b, first...), rest, Kept
		}
	}
	p.run.detail = nil
	if p.unmarshals {
		if b, rest, outcome, done := p.unmarshal(b, data); done {
			return b, rest, outcome
		}
	}
	if p.keeps != nil {
		return p.run.Keeper.convert(p, b, data)
	}
	return p.method.function()(p, b, data)
}

// function returns what does the work of [place.convert] by this method.
func (m method) function() func(p *place, b []byte, data string) ([]byte, string, Outcome) {
	switch m {
	case same:
		return (*place).same
	case scalar:
		return (*place).scalar
	case fields:
		return (*place).fields
	case elements:
		return (*place).elements
	case entries, pairsToMap:
		return (*place).entries
	case variants, objectToUnion:
		return (*place).variant
	case mapToRecord:
		return (*place).mapToRecord
	case recordToMap:
		return (*place).recordToMap
	case fromBytes, toBytes:
		return (*place).bytes
	case unwrap:
		return (*place).unwrap
	case wrap:
		return (*place).wrap
	case fromAny:
		return (*place).fromAny
	case toAny:
		return (*place).toAny
	case recode:
		return (*place).recode
	case reviewJSON:
		return (*place).reviewed
	}
	return (*place).never
}

func (p *place) same(b []byte, data string) ([]byte, string, Outcome) {
	first, rest := pack.Cut(data)
	return pack.AppendPacked(b, first), rest, Kept
}

func (p *place) reviewed(b []byte, data string) ([]byte, string, Outcome) {
	text, rest := pack.Text(data)
	return pack.AppendText(b, p.reviewJSON(text)), rest, Kept
}

// never refuses all but JSON's {} for a list and its [] for a record, since Lua writes
// every empty table alike.
func (p *place) never(b []byte, data string) ([]byte, string, Outcome) {
	var empty string
	switch {
	case p.json && data[0] == pack.FixMap && (p.to.Kind == shape.List || p.to.Kind == shape.Array):
		empty = "\x90"
	case p.json && data[0] == pack.FixList && p.to.Kind == shape.Record:
		empty = "\x80"
	default:
		return b, "", Misfit
	}
	b, _, outcome := p.parent.holding(value.ShapeOfAny(p.parent.from.Kind, empty)).convert(b, empty)
	return b, data[1:], outcome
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
		p.report(change.Converted, data, v.Append(nil), "the table has no such id, so a placeholder keeps it")
	}
	switch {
	case ok && (isAlike || p.json && p.to.Kind == shape.Enum): // JSON has a number for a member with no name.
		return v.Append(b), rest, Kept
	case ok:
		return v.Append(b), rest, Retyped
	case p.to.Table != "" && p.from.Kind == shape.String:
		p.run.explain("the table has no such id")
		return b, "", Gone
	case p.to.Kind == shape.Enum && (p.from.Kind == shape.Enum || p.from.Kind == shape.String):
		return b, "", Gone
	case p.to.Kind == shape.Time && p.from.Kind == shape.String && value.LacksOffset(old.Text()):
		p.run.explain("it has no offset from UTC, such as Z or +01:00")
	}
	return b, "", Misfit
}

func (p *place) unwrap(b []byte, data string) ([]byte, string, Outcome) {
	switch {
	case data[0] == pack.Nil && p.to.Kind.IsNullable():
		return pack.AppendNil(b), data[1:], Kept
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
		return pack.AppendNil(b), data[1:], Kept // an empty union
	}
	return p.compile()[0].convert(value.AppendSome(b, p.to), data)
}

// nilMarks are what JSON's null is to a Go slice or map.
var nilMarks = [shape.Union + 1]string{shape.List: pack.NilList, shape.Map: pack.NilMap, shape.Bytes: pack.NilBytes}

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
	case p.run.reference != nil && strings.HasPrefix(data, referenceMark):
		return p.run.reference(p, b, data)
	case data[0] == pack.Nil && p.to.Kind.IsNullable():
		return pack.AppendNil(b), data[1:], Kept
	case data[0] == pack.Nil && nilMarks[p.to.Kind] != "":
		return pack.AppendPacked(b, nilMarks[p.to.Kind]), data[1:], Kept
	case data[0] == pack.Nil:
		return b, "", Empty
	case data[0] == pack.False && input && optional && nilMarks[p.to.Elem.Kind] != "":
		return pack.AppendPacked(b, nilMarks[p.to.Elem.Kind]), data[1:], Kept
	case input && optional && p.to.Elem.Kind.IsNullable():
		if value.IsWrappedNull(data) {
			data = data[1:]
		}
		if p.children == nil {
			p.addChild(content, "", -1, p.from, p.to.Elem)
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
		v = value.OfText(shape.JSON.Shape(), string(v.AppendJSON(nil, value.Shown)))
	} else if p.json {
		v = v.As(shape.JSON.Shape())
	}
	if p.to.Recode == nil {
		if !p.json {
			p.run.err = errs.Errorf("%v is stored as %v and declared as %v, and only the game's own type can turn one into the other; "+
				"load the save in the game, or in a savetool built with cli.Main", p.path(), p.from, p.to)
			return b, "", Misfit
		}
		return v.Append(b), rest, Kept
	}
	if p.json && p.to.Via == shape.JSON {
		v = value.OfText(v.Shape(), p.reviewJSON(v.Text()))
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
	return pack.AppendPacked(b, packed), rest, Kept
}
