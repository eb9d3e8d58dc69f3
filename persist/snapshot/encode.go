package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/limit"
)

// MarshalBinary returns the snapshot's portable bytes. Equal snapshots give
// equal bytes. It refuses whatever [Snapshot.UnmarshalBinary] would refuse.
func (s Snapshot) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends to b what [Snapshot.MarshalBinary] returns.
func (s Snapshot) AppendBinary(b []byte) ([]byte, error) {
	if err := s.check(); err != nil {
		return b, err
	}
	w := newWriter(b[len(b):]) // b's spare room is the pages' scratch
	var all encodedPage        // every page's notes, without their bytes
	size := int64(frameSize)
	for _, p := range s.vars.pages {
		e, err := p.encode(w)
		if err != nil {
			return b, err
		}
		size += int64(len(e.bytes))
		all.fingerprint += e.fingerprint
		all.empty = append(all.empty, e.empty...)
		all.undeclared = append(all.undeclared, e.undeclared...)
	}
	for _, data := range s.attachments {
		size += int64(len(data))
	}
	if err := checkSize(size); err != nil {
		return b, err
	}

	w.buf = append(slices.Grow(b, int(size)+1024), make([]byte, frameSize)...)
	s.writeHeader(w, all.fingerprint)
	headerLen := len(w.buf) - len(b) - frameSize
	s.writeBody(w, all)
	if err := checkSize(int64(len(w.buf) - len(b))); err != nil {
		return b, err
	}
	seal(w.buf[len(b):], headerLen)
	return w.buf, nil
}

// check refuses what the With methods let in, but for variables' names, which
// are checked once for each page.
func (s Snapshot) check() error {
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
			return fmt.Errorf("attachment: %w", err)
		}
	}
	return errors.Join(checkVersion(s.game, int64(s.version)), limit.CheckCount(s.Len()))
}

func checkLabel(name, text string) error {
	if err := limit.CheckName(name); err != nil {
		return fmt.Errorf("label: %w", err)
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("the label %q is not valid UTF-8; bytes belong in an attachment", name)
	}
	return nil
}

func (s Snapshot) writeHeader(w *writer, fingerprint uint64) {
	w.mapLen(4)
	w.text("game")
	w.text(s.game)
	w.text("version")
	w.int(int64(s.version))
	w.text("fingerprint")
	w.uint64(fingerprint)
	w.text("labels")
	writeSorted(w, s.labels, w.text)
}

func (s Snapshot) writeBody(w *writer, all encodedPage) {
	w.mapLen(4)
	w.text("empty")
	w.mapLen(len(all.empty))
	for _, v := range all.empty {
		w.text(v.Name)
		w.text(v.Value.Type().String())
	}
	w.text("undeclared")
	w.listLen(len(all.undeclared))
	for _, name := range all.undeclared {
		w.text(name)
	}
	w.text("variables")
	w.mapLen(s.Len())
	for _, p := range s.vars.pages {
		w.buf = append(w.buf, p.encoded.Load().bytes...)
	}
	w.text("attachments")
	writeSorted(w, s.attachments, w.bytes)
}

func writeSorted(w *writer, m map[string]string, write func(string)) {
	w.mapLen(len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		w.text(name)
		write(m[name])
	}
}

// encodedPage is one page's share of a snapshot's bytes.
type encodedPage struct {
	bytes       []byte // its entries in the variables map
	fingerprint uint64
	empty       []*Variable // collections whose type the bytes do not show
	undeclared  []string
}

// encode returns the page's encoding, which it makes once, in w's buffer.
func (p *page) encode(w *writer) (*encodedPage, error) {
	if e := p.encoded.Load(); e != nil {
		return e, nil
	}
	e := new(encodedPage)
	w.buf = w.buf[:0]
	for i := range p.vars {
		v := &p.vars[i]
		if err := limit.CheckName(v.Name); err != nil {
			return nil, err
		}
		w.text(v.Name)
		t := v.Value.Type()
		if v.Undeclared {
			e.undeclared = append(e.undeclared, v.Name)
		} else {
			e.fingerprint += hashDeclaration(v.Name, t)
		}
		w.value(v.Value)
		if (t.IsList() || t.IsMap()) && v.Value.Len() == 0 {
			e.empty = append(e.empty, v)
		}
	}
	e.bytes = slices.Clone(w.buf)
	p.encoded.Store(e)
	return e, nil
}

// hashDeclaration is one term of the fingerprint. It is well mixed, so that
// swapping the types of two variables does not cancel in the sum.
func hashDeclaration(name string, t coerce.Type) uint64 {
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
	return mix(mix(mix(h, tail), uint64(t)), 0)
}
