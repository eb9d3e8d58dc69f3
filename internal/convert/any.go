package convert

import (
	"strings"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

func (p *place) toAny(b []byte, data string) ([]byte, string, Outcome) {
	if p.hasFailure(data) {
		return b, "", Misfit
	}
	input, rest := pack.Cut(data)
	if p.from.Kind != shape.Input || pack.HasLink(input) {
		v, _, ok := p.readWhole(data)
		if !ok {
			return b, "", Misfit
		}
		if v.Kind() != shape.Input && !p.json {
			return v.AppendView(b, value.Stored), rest, Kept
		}
		input = string(v.AppendView(nil, value.Shown))
	}
	b, why := p.run.Embedded.appendAny(b, input)
	if why != "" {
		p.run.explain(why)
		return b, "", Misfit
	}
	return b, rest, Kept
}

// appendAny appends an Input as an any, or says why it is none. The two differ in their
// numbers, and in how they name a Go type. e may be nil.
func (e *Embeddings) appendAny(b []byte, input string) (_ []byte, why string) {
	goType, isEscaped := "", false // of the next value
	for input != "" {
		if named, rest, ok := e.cutGoType(input); ok && !isEscaped {
			isEscaped, input = named == "", rest
			if !isEscaped {
				goType = named
			}
			continue
		}
		var v value.Value
		if e != nil && isEmbedded(input) {
			v, _, input = e.read(input, nil)
		}
		if goType != "" && v.GoType() == "" {
			b = value.AppendGoType(b, goType)
		}
		goType, isEscaped = "", false
		switch v.Kind() {
		case 0:
			b, input, why = appendToken(b, input)
		case shape.Any:
			b = v.Append(b)
		default:
			b = v.AppendView(b, value.Stored)
		}
		if why != "" {
			return b, why
		}
	}
	return b, ""
}

func appendToken(b []byte, input string) (_ []byte, rest, why string) {
	t, rest := pack.Next(input)
	number, ok := value.Value{}, true
	switch t.Class {
	case pack.Bytes:
		number, ok = AnyNumber(t.Text)
	case pack.Float:
		number, _ = value.Read(shape.Float.Shape(), input)
		ok = value.Finite(number.Float())
	}
	switch {
	case t.Class == pack.String && t.Text == referenceKey:
		return b, "", "an any cannot hold a reference"
	case !ok:
		return b, "", "it has a number that is no int and no finite float"
	case number.IsZero():
		return append(b, input[:len(input)-len(rest)]...), rest, ""
	}
	return number.Append(b), rest, ""
}

// cutGoType reads the start of a value of an Input that names its Go type, as a step or
// exact JSON may. An empty name says that the object which follows is the user's own.
func (e *Embeddings) cutGoType(input string) (goType, rest string, ok bool) {
	if e != nil && isEmbedded(input) {
		i, rest := pack.Int(input[len(embedMark):])
		return e.list[i].goType, rest, e.list[i].isMark()
	}
	after, ok := strings.CutPrefix(input, value.GoTypeInJSON)
	if !ok || pack.ClassOf(after[0]) != pack.String {
		return "", input, false
	}
	goType, rest = pack.Text(after)
	return goType, rest, goType == "" || value.IsGoType(goType)
}

// AppendMark begins a value that is to have this Go type if it becomes an any. was is the
// shape that it had before steps changed it, which an Unknown keeps. Either may be zero.
//
//go:noinline
func (e *Embeddings) AppendMark(b []byte, goType string, was *shape.Shape) []byte {
	return e.appendMark(b, &embedding{shape: shape.Input.Shape(), goType: goType, was: was})
}

// withoutGoType passes over what AppendMark wrote, if data begins with that.
func (e *Embeddings) withoutGoType(data string) string {
	if isEmbedded(data) {
		if _, rest, ok := e.cutGoType(data); ok {
			return rest
		}
	}
	return data
}
