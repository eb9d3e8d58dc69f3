package snapshot

import (
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// MarshalBinary returns the snapshot's portable bytes. Equal snapshots give
// equal bytes. It refuses whatever [Snapshot.UnmarshalBinary] would refuse.
func (s Snapshot) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends to b what [Snapshot.MarshalBinary] returns.
func (s Snapshot) AppendBinary(b []byte) ([]byte, error) {
	if err := s.check(); err != nil {
		return b, err
	}
	var all encodedPage // every page's notes, without their bytes
	size, scratch := int64(frame.Size), b[len(b):]
	for _, p := range s.vars.pages {
		e, err := p.encode(&scratch)
		if err != nil {
			return b, err
		}
		size += int64(e.size)
		all.fingerprint += e.fingerprint
		all.empty, all.shaped = append(all.empty, e.empty...), append(all.shaped, e.shaped...)
		all.undeclared, all.linked = append(all.undeclared, e.undeclared...), append(all.linked, e.linked...)
	}
	linked, objects := value.Relink(all.linked)
	size += int64(objects.Size())
	for _, data := range s.attachments {
		size += int64(len(data))
	}
	var shapes shape.Table
	for _, v := range all.shaped {
		shapes.Add(value.Value(v.Value).Shape())
	}
	if err := frame.CheckSize(size); err != nil {
		return b, err
	}
	if err := shapes.Check(); err != nil {
		return b, err
	}

	out := append(slices.Grow(b, int(size)+2048), make([]byte, frame.Size)...)
	header := Header{s.game, s.version, all.fingerprint, s.labels}
	out = header.append(out, s.history)
	headerLen := len(out) - len(b) - frame.Size
	out = appendShapes(pack.AppendMap(out, 7), &shapes, all.shaped)
	out = objects.Append(pack.AppendText(out, "objects"), &shapes)
	out = s.appendBody(out, &all, linked)
	if err := frame.CheckSize(int64(len(out) - len(b))); err != nil {
		return b, err
	}
	framing.Seal(out[len(b):], headerLen)
	return out, nil
}

// check refuses what the With methods let in, but for variables' names, which
// are checked once for each page.
func (s *Snapshot) check() error {
	if s.version == 0 {
		return errors.New("the zero Snapshot cannot be saved; take one from a store or from snapshot.New")
	}
	for name, text := range s.labels {
		if err := checkLabel(name, text); err != nil {
			return err
		}
	}
	for name := range s.attachments {
		if err := limit.CheckName(name); err != nil {
			return errs.Errorf("attachment: %w", err)
		}
	}
	if err := checkVersion(s.game, int64(s.version)); err != nil {
		return err
	}
	return limit.CheckCount(s.Len())
}

func checkLabel(name, text string) error {
	if err := limit.CheckName(name); err != nil {
		return errs.Errorf("label: %w", err)
	}
	if !utf8.ValidString(text) {
		return errs.Errorf("the label %q is not valid UTF-8; bytes belong in an attachment", name)
	}
	return nil
}

func appendShapes(b []byte, table *shape.Table, shaped []*Variable) []byte {
	b = table.Append(pack.AppendText(b, "shapes"))
	b = pack.AppendMap(pack.AppendText(b, "types"), len(shaped))
	for _, v := range shaped {
		b = table.AppendRef(pack.AppendText(b, v.Name), value.Value(v.Value).Shape())
	}
	return b
}

// appendBody appends the keys that follow the objects. linked has the variables
// that hold links, as they are numbered in that table.
func (s *Snapshot) appendBody(b []byte, all *encodedPage, linked []value.Value) []byte {
	b = pack.AppendMap(pack.AppendText(b, "empty"), len(all.empty))
	for _, v := range all.empty {
		b = pack.AppendText(pack.AppendText(b, v.Name), v.Value.Type().String())
	}
	b = pack.AppendList(pack.AppendText(b, "undeclared"), len(all.undeclared))
	for _, name := range all.undeclared {
		b = pack.AppendText(b, name)
	}
	b = pack.AppendMap(pack.AppendText(b, "variables"), s.Len())
	for _, p := range s.vars.pages {
		if cached := p.encoded.Load().bytes; cached != nil {
			b = append(b, cached...)
		} else {
			b, linked = p.appendEntries(b, linked)
		}
	}
	b = pack.AppendMap(pack.AppendText(b, "attachments"), len(s.attachments))
	for _, name := range s.AttachmentNames() {
		b = pack.AppendBytes(pack.AppendText(b, name), s.attachments[name])
	}
	return b
}

// maxCached is the size past which a page's bytes are not worth keeping: they
// are then mostly values that are packed already.
const maxCached = 4096

// encodedPage is one page's share of a snapshot's bytes.
type encodedPage struct {
	bytes       []byte // its entries in the variables map, or nil past maxCached or if any holds links
	size        int
	fingerprint uint64
	empty       []*Variable // collections of the twelve types whose bytes do not show which
	shaped      []*Variable // those of any other shape
	undeclared  []string
	linked      []value.Value // the values that hold links, which count as shaped
}

// encode returns the page's encoding, which it makes once.
func (p *page) encode(scratch *[]byte) (*encodedPage, error) {
	if e := p.encoded.Load(); e != nil {
		return e, nil
	}
	e := new(encodedPage)
	for i := range p.vars {
		v := &p.vars[i]
		if err := limit.CheckName(v.Name); err != nil {
			return nil, err
		}
		x := value.Value(v.Value)
		e.size = min(e.size+len(v.Name)+x.Size(), limit.Bytes+1)
		if v.Undeclared {
			e.undeclared = append(e.undeclared, v.Name)
		} else {
			e.fingerprint += hashDeclaration(v.Name, x.Shape().Hash())
		}
		if x.Objects() != nil {
			e.linked = append(e.linked, x)
		}
		if x.Shape().Type == shape.Other || x.Objects() != nil {
			e.shaped = append(e.shaped, v)
		} else if x.Shape().Elem != nil && x.Len() == 0 {
			e.empty = append(e.empty, v)
		}
	}
	if e.size <= maxCached && e.linked == nil {
		*scratch, _ = p.appendEntries((*scratch)[:0], nil)
		e.bytes, e.size = slices.Clone(*scratch), len(*scratch)
	}
	p.encoded.Store(e)
	return e, nil
}

// appendEntries takes each value that holds links from linked, and returns the rest of those.
func (p *page) appendEntries(b []byte, linked []value.Value) ([]byte, []value.Value) {
	for i := range p.vars {
		v := value.Value(p.vars[i].Value)
		if v.Objects() != nil {
			v, linked = linked[0], linked[1:]
		}
		b = v.Append(pack.AppendText(b, p.vars[i].Name))
	}
	return b, linked
}

// hashDeclaration is one term of the fingerprint. It is well mixed, so that
// swapping the types of two variables does not cancel in the sum.
func hashDeclaration(name string, shapeHash uint64) uint64 {
	mix := func(h, word uint64) uint64 {
		h = (h ^ word) * 0x9e3779b97f4a7c15
		return h ^ h>>32
	}
	var h, tail uint64
	for ; len(name) >= 8; name = name[8:] {
		h = mix(h, binary.BigEndian.Uint64([]byte(name[:8])))
	}
	for i := range len(name) {
		tail = tail<<8 | uint64(name[i])
	}
	return mix(mix(mix(h, tail), shapeHash), 0)
}
