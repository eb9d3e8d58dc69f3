package convert

import (
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// unknown writes the bytes of one Unknown, which docs/format.md describes.
type unknown struct {
	run     *Converter
	variant string // or "" if values are fields
	values  []keptValue
	draft   int // the object that stands for it in a graph

	sharing *sharing // nil unless it holds links
	shapes  shape.Table
	objects []keptObject
	numbers map[form]int // into objects, by the source object and the shape that links give it
	current *keptValue
}

// keptObject is an entry of an Unknown's own table of objects.
type keptObject struct {
	form
	hasHome bool
	from    *keptValue // the first that leads to it
}

func (u *unknown) write(s *sharing) []byte {
	u.sharing = s
	var content []byte
	if u.variant == "" {
		content = pack.AppendMap(u.appendChanged(nil, &embedding{}), len(u.values))
	}
	for i := range u.values {
		u.current = &u.values[i]
		if u.variant == "" {
			content = pack.AppendText(content, u.current.name)
		}
		content, _ = u.appendValue(content, u.current.shape, u.current.data)
	}
	table, states := u.writeObjects()

	b := pack.AppendText([]byte(kept.Magic), u.variant)
	b = pack.AppendList(u.appendHeirs(u.shapes.Append(b)), len(u.objects))
	if err := u.shapes.Check(); err != nil && u.run.err == nil {
		u.run.err = errs.Errorf("%v cannot keep what is not declared: %w", u.run.Path, err)
	}
	return append(append(append(b, table...), states...), content...)
}

// appendHeirs says which declared shape each of the Unknown's stands for, where they differ.
// That lets a like find the kept values of a type that has changed since they entered.
func (u *unknown) appendHeirs(b []byte) []byte {
	var pairs []byte
	count := 0
	for _, s := range u.shapes.Shapes() {
		if heir := u.run.Embedded.Heir(s); heir != nil && heir != s {
			pairs = pack.AppendUint(u.shapes.AppendRef(pairs, s), heir.Hash())
			count += 2
		}
	}
	return append(pack.AppendList(b, count), pairs...)
}

// writeObjects returns the table of the objects that the values lead to. states has each
// one's id, and what steps have made of it.
func (u *unknown) writeObjects() (table, states []byte) {
	for i := 0; i < len(u.objects) && u.run.err == nil; i++ { // The list grows meanwhile.
		o := u.objects[i]
		u.current = o.from
		start := len(table) + len(states)
		id, source := u.sharing.object(u, &o)
		table = u.appendRef(pack.AppendList(table, 2), o.to)
		states = pack.AppendInt(states, id)
		if !source.IsZero() && source.Shape() == o.to && !pack.IsLink(source.Packed()) {
			table, _ = u.appendRenumbered(table, source.Packed())
			states = pack.AppendNil(states)
		} else {
			table = o.to.AppendDefault(table)
			states = u.appendState(states, source)
		}
		u.sharing.count(u, o.n, len(table)+len(states)-start)
	}
	return table, states
}

// appendState appends an object that the table cannot hold as it is. source is absent if
// the game holds that object. The failure then counts only if the game removes it.
func (u *unknown) appendState(b []byte, source value.Value) []byte {
	if source.IsZero() {
		return pack.AppendNil(appendFailed(b, "what it pointed to was removed while an Unknown kept it"))
	}
	b, _ = u.appendValue(b, source.Shape(), source.Packed())
	return b
}

func appendFailed(b []byte, why string) []byte {
	return pack.AppendText(pack.AppendInt(pack.AppendList(b, 3), kept.Failed), why)
}

func (u *unknown) appendRef(b []byte, s *shape.Shape) []byte {
	u.shapes.Add(s)
	return u.shapes.AppendRef(b, s)
}

// appendChanged appends what goes before the content of a value that steps have changed.
func (u *unknown) appendChanged(b []byte, mark *embedding) []byte {
	b = pack.AppendInt(pack.AppendList(b, 4), kept.Changed)
	if mark.was == nil {
		b = pack.AppendNil(b)
	} else {
		b = u.appendRef(b, mark.was)
	}
	return pack.AppendText(b, mark.goType)
}

// appendValue appends the first value of data. What steps have changed is an Input, and
// is kept in that state, since it has no shape until something declares it.
func (u *unknown) appendValue(b []byte, s *shape.Shape, data string) (_ []byte, rest string) {
	if s.Kind != shape.Input {
		return u.appendStored(b, s, data)
	}
	if !isEmbedded(data) {
		return u.appendInput(b, &embedding{}, data)
	}
	number, data := pack.Int(data[len(embedMark):])
	embedded := u.run.Embedded.list[number]
	if embedded.isMark() {
		return u.appendInput(b, &embedded, data)
	}
	if embedded.failure != "" {
		b = appendFailed(b, embedded.failure)
	}
	if embedded.shape == nil {
		return pack.AppendNil(b), data[1:]
	}
	return u.appendValue(b, embedded.shape, data)
}

// appendInput appends a value that steps have computed, or changed inside.
func (u *unknown) appendInput(b []byte, mark *embedding, data string) (_ []byte, rest string) {
	isNil := strings.HasPrefix(data, pack.NilList) || strings.HasPrefix(data, pack.NilMap)
	if isNil && mark.goType == "" {
		// A changed value cannot tell a nil list or map from an empty one, but a stored one can.
		return u.appendStored(b, value.ShapeOfAny(shape.Any, data), data)
	}
	return u.appendContent(u.appendChanged(b, mark), data)
}

// appendContent appends a list, an object or a scalar of an Input.
func (u *unknown) appendContent(b []byte, data string) (_ []byte, rest string) {
	token, rest := pack.Next(data)
	count := int(token.Bits)
	switch token.Class {
	case pack.List:
		b = pack.AppendList(b, count)
	case pack.Map:
		b = pack.AppendMap(b, count)
	case pack.Null: // A step has dropped a union's variant.
		return pack.AppendMap(b, 0), rest
	default:
		return append(b, data[:len(data)-len(rest)]...), rest
	}
	for range count {
		if token.Class == pack.Map {
			var name string
			name, rest = pack.Text(rest)
			b = pack.AppendText(b, name)
		}
		b, rest = u.appendValue(b, shape.Input.Shape(), rest)
	}
	return b, rest
}

// appendStored appends the first value of data, which no step has changed.
func (u *unknown) appendStored(b []byte, s *shape.Shape, data string) (_ []byte, rest string) {
	b = pack.AppendList(b, 3)
	if !pack.IsLink(data) {
		return u.appendRenumbered(u.appendRef(pack.AppendInt(b, kept.Stored), s), data)
	}
	// Some kinds of link cannot stand alone, but a variant may be any.
	wrapper := &shape.Shape{Kind: shape.Union, Members: []shape.Member{{Name: "link", Shape: s}}}
	if err := shape.Resolve(wrapper); err != nil {
		u.run.err = err
		return b, pack.Skip(data, 1)
	}
	b = u.appendRef(pack.AppendInt(b, kept.Linked), wrapper.Stored)
	return u.appendRenumbered(value.AppendVariant(b, 0), data)
}

// appendRenumbered appends the first value of data, with its links leading into the
// Unknown's own table. Keys that hold links must then be put in order again.
func (u *unknown) appendRenumbered(b []byte, data string) (_ []byte, rest string) {
	if pack.IsLink(data) {
		kind, n, rest := pack.ReadLink(data)
		return u.appendLink(b, kind, n), rest
	}
	count, rest := pack.Step(data)
	b = append(b, data[:len(data)-len(rest)]...)
	if pack.ClassOf(data[0]) != pack.Map {
		for range count {
			b, rest = u.appendRenumbered(b, rest)
		}
		return b, rest
	}
	var entries []pack.Entry
	for range count / 2 {
		from := len(b)
		b, rest = u.appendRenumbered(b, rest)
		b, rest = u.appendRenumbered(b, rest)
		entries = pack.AddEntry(entries, from, len(b))
	}
	if pack.SortMap(b, entries) != "" {
		u.run.err = errs.Errorf("%v has two keys that have become one object", u.current.path)
	}
	return b, rest
}

// appendLink appends a link to source object n, which it adds to the table if it is new.
func (u *unknown) appendLink(b []byte, kind pack.LinkKind, n int) []byte {
	f := form{u.sharing.number(n), u.run.Graph.Objects.At(n).Shape}
	number, ok := u.numbers[f]
	if !ok {
		if u.numbers == nil {
			u.numbers = map[form]int{}
		}
		number = len(u.objects)
		u.numbers[f], u.objects = number, append(u.objects, keptObject{form: f, from: u.current})
	}
	o := &u.objects[number]
	if kind == pack.Home && o.hasHome { // The game has copied the struct that kept it.
		kind = pack.Alias
	}
	o.hasHome = o.hasHome || kind == pack.Home
	return pack.AppendLink(b, kind, number)
}
