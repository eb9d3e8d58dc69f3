package convert

import (
	"strings"

	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Embeddings lets an Input hold stored values as they are. Migration steps hand
// over what they have changed as an Input, and embed the parts that they left
// alone, so that those convert by their own shapes and not as JSON would.
//
// An embedded value is an array of two, its number here and its bytes. The
// array's length takes 16 bits, which tells it from any other.
type Embeddings struct {
	// Objects is the table that links in the embedded values lead into, or nil.
	Objects *value.Objects
	// Heir is set if values may enter an Unknown. It returns the declared shape that a
	// stored one has become, or nil.
	Heir func(*shape.Shape) *shape.Shape

	list    []embedding
	numbers map[embedding]int
}

type embedding struct {
	shape   *shape.Shape // nil if a failure has no value
	failure string
	goType  string       // see AppendMark
	was     *shape.Shape // likewise
}

// isMark reports whether it only says something about the Input that follows.
func (e *embedding) isMark() bool { return e.goType != "" || e.was != nil }

const embedMark = "\xdc\x00\x02"

func isEmbedded(data string) bool {
	return len(data) >= len(embedMark) && data[:len(embedMark)] == embedMark
}

// Append embeds v. With a failure, which says why a step could not compute it,
// v fits nowhere and may be absent.
func (e *Embeddings) Append(b []byte, v value.Value, failure string) []byte {
	b = e.appendMark(b, &embedding{shape: v.Shape(), failure: failure})
	if v.IsZero() {
		return pack.AppendNil(b)
	}
	return v.Append(b)
}

// appendMark appends what goes before an embedded value's bytes.
func (e *Embeddings) appendMark(b []byte, of *embedding) []byte {
	return pack.AppendInt(append(b, embedMark...), int64(e.number(of)))
}

func (e *Embeddings) number(of *embedding) int {
	// Most saves embed a handful of shapes, and a search beats a map there.
	for i := range e.list[:min(len(e.list), 16)] {
		if known := &e.list[i]; known.shape == of.shape && known.failure == of.failure && known.goType == of.goType && known.was == of.was {
			return i
		}
	}
	i, ok := e.numbers[*of]
	if !ok {
		if e.numbers == nil {
			e.numbers = map[embedding]int{}
		}
		i, e.list = len(e.list), append(e.list, *of)
		e.numbers[*of] = i
	}
	return i
}

// read takes the embedded value that data starts with.
func (e *Embeddings) read(data string, t *value.Objects) (v value.Value, failure, rest string) {
	i, data := pack.Int(data[len(embedMark):])
	embedded := &e.list[i]
	if embedded.shape == nil {
		return v, embedded.failure, data[1:]
	}
	v, rest = t.Read(embedded.shape, data)
	return v, embedded.failure, rest
}

// holdsAny reports whether the first value of data is an any, as imported JSON is,
// whether or not a step has changed what is around it.
func (p *place) holdsAny(data string) bool {
	if p.from.Kind == shape.Input && isEmbedded(data) {
		v, _, _ := p.run.Embedded.read(data, p.run.Embedded.Objects)
		return v.Kind() == shape.Any
	}
	return p.from.Kind == shape.Any
}

// Plain returns v with nothing embedded in it. e may be nil.
//
//go:noinline
func (e *Embeddings) Plain(v value.Value) value.Value {
	v, _ = e.plain(v, nil)
	return v
}

// plain also returns the first failure in v. Links inside are viewed as links shows them,
// or by their numbers if it is nil.
func (e *Embeddings) plain(v value.Value, links *value.Objects) (_ value.Value, failure string) {
	if e == nil || !holdsInput(v.Shape()) {
		return v, ""
	}
	data := e.withoutGoType(v.Packed())
	if isEmbedded(data) {
		v, failure, _ = e.read(data, e.Objects)
		return v, failure
	}
	if links == nil && e.Objects.Len() > 0 {
		links = e.Objects.ShowingLinks(value.AppendObjectNumber)
	}
	var b []byte
	for data != "" {
		data = e.withoutGoType(data)
		if !isEmbedded(data) {
			_, rest := pack.Next(data)
			b, data = pack.AppendPacked(b, data[:len(data)-len(rest)]), rest
			continue
		}
		inner, failed, rest := e.read(data, links)
		if b, data = inner.AppendView(b, value.Stored), rest; failure == "" {
			failure = failed
		}
	}
	return value.Packed(v.Shape(), string(b)), failure
}

func holdsInput(s *shape.Shape) bool {
	return s != nil && (s.Kind == shape.Input || s.Elem != nil && s.Elem.Kind == shape.Input)
}

// IsHollow reports whether nothing is lost with the first value of data: it is
// an empty optional or Unknown, or an object from which steps have moved everything.
func (e *Embeddings) IsHollow(s *shape.Shape, data string) bool {
	switch {
	case s.Via == shape.Unknown:
		return strings.HasPrefix(data, kept.Empty)
	case e == nil || s.Kind != shape.Input:
	case e.withoutGoType(data) != data:
		return e.IsHollow(s, e.withoutGoType(data))
	case isEmbedded(data):
		v, failure, _ := e.read(data, e.Objects)
		return failure == "" && (v.Inner().IsZero() || kept.IsEmpty(v))
	case pack.ClassOf(data[0]) == pack.Map:
		n, data := pack.Len(data)
		for range n {
			if data = pack.Skip(data, 1); !e.IsHollow(s, data) {
				return false
			}
			data = pack.Skip(data, 1)
		}
		return true
	}
	return data[0] == pack.Nil
}

// read takes the first value of data as a report can show it.
func (p *place) read(data string) (v value.Value, rest string) {
	v, rest = p.readAsIs(data)
	return p.run.Embedded.Plain(v), rest
}

// readAsIs takes the first value of data, with whatever is embedded in it.
func (p *place) readAsIs(data string) (v value.Value, rest string) {
	var table *value.Objects
	if p.run.Graph != nil && !holdsInput(p.from) {
		table = p.run.Graph.Objects
	}
	return table.Read(p.from, data)
}

// failure returns why a step could not compute the first value of data, or "".
func (p *place) failure(data string) string {
	if p.run.Embedded == nil || data == "" {
		return ""
	}
	v, _ := p.readAsIs(data)
	_, failure := p.run.Embedded.plain(v, nil)
	return failure
}

func (p *place) fromEmbedded(b []byte, data string) ([]byte, string, Outcome) {
	number, data := pack.Int(data[len(embedMark):])
	embedded := &p.run.Embedded.list[number]
	if embedded.failure != "" {
		return b, "", Misfit
	}
	for len(p.embedded) <= int(number) {
		p.embedded = append(p.embedded, nil)
	}
	if p.embedded[number] == nil {
		p.embedded[number] = (&place{run: p.run, parent: p, slot: -1, from: embedded.shape, to: p.to, depth: p.depth, inArray: p.inArray}).choose()
	}
	return p.embedded[number].convert(b, data)
}

// hasFailure is failure for a place that takes its value whole, and so cannot fit with one.
func (p *place) hasFailure(data string) bool {
	failure := p.failure(data)
	if failure != "" {
		p.run.explain(failure)
	}
	return failure != ""
}
