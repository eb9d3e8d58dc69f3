package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// Kept is the one field of a carryover.Unknown: the bytes that package kept describes.
// The binder only copies them.
type Kept string

// unknownField is what the compiler asks of a [Kept]. It is an interface, so that only a
// game which has an Unknown links the code behind it.
type unknownField interface {
	// compile makes n the node of an Unknown.
	compile(n *node)
	// check reports each Unknown that lies where it could keep nothing.
	check(c *compiler)
}

// unknownIn returns nil unless t is carryover.Unknown.
//
//go:noinline
func unknownIn(t reflect.Type) unknownField {
	if t.Name() != kept.Embedded {
		return nil
	}
	fields := fieldsOf(t)
	if len(fields) != 1 {
		return nil
	}
	field, _ := newAddress(fields[0].Type).pointer(fields[0].Type).(unknownField)
	return field
}

func (k Kept) compile(n *node) {
	n.op, n.codec = opUnknown, k
	convert.DeclareUnknown(n.shape)
}

func (Kept) encode(e *encoder, b []byte, _ *node, a address, _ int) []byte {
	if !e.fits(b, len(*as[string](a))) {
		return b
	}
	return pack.AppendBytes(b, *as[string](a))
}

func (Kept) decode(_ *decoder, _ *node, a address, data string) (rest string) {
	*as[string](a), rest = pack.Text(data)
	return rest
}

func (Kept) check(c *compiler) {
	const notAField = "an Unknown keeps values only as a field of a struct, and not "
	for _, n := range c.nodes {
		if n.elem != nil && n.elem.op == opUnknown || n.key != nil && n.key.op == opUnknown {
			c.reportAt(n.path, errs.Errorf(notAField+"in a %v", n.typ))
		}
		for i, f := range n.fields {
			if f.op == opUnknown && f.embed != 0 {
				path := n.path.With(paths.Segment{Name: n.shape.Members[i].Name})
				c.reportAt(path, errs.Errorf(notAField+"behind an embedded pointer; give %v an Unknown of its own, or embed that struct by value", n.typ))
			}
		}
		if n.op == opUnion {
			checkReceiver(c, n)
		}
	}
}

// checkReceiver sees to it that a union has at most one variant that receives the others, and
// that a variant which seems meant for that can.
func checkReceiver(c *compiler, union *node) {
	var receiver, embedder *shape.Member
	for i := range union.shape.Members {
		variant := &union.shape.Members[i]
		s := variant.Shape
		field := s.Find(kept.Embedded)
		switch {
		case s.Via == shape.Unknown:
			c.reportAt(union.path, errs.Errorf("the variant %q of %v is an Unknown; embed that in a struct", variant.Name, union.typ))
		case kept.IsReceiver(s) && receiver != nil:
			c.reportAt(union.path, errs.Errorf("the variants %q and %q of %v would both receive those that are not listed; "+
				"in one of them give the Unknown a name, as in `Mods carryover.Unknown`", receiver.Name, variant.Name, union.typ))
		case kept.IsReceiver(s):
			receiver = variant
		case s.Kind == shape.Record && field >= 0 && s.Members[field].Shape.Via == shape.Unknown:
			embedder = variant
		}
	}
	if receiver == nil && embedder != nil {
		c.reportAt(union.path, errs.Errorf("the variant %q of %v embeds Unknown, but has other saved fields and so cannot receive those that are not listed; "+
			"tag the others `save:\"-\"`, or else give the Unknown a name, as in `Mods carryover.Unknown`", embedder.Name, union.typ))
	}
}
