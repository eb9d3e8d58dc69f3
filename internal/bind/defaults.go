package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/errs"
)

type defaulter interface{ SetDefaults() }

var defaulterType = reflect.TypeFor[defaulter]()

// defaulted is a part of a value that has a SetDefaults.
type defaulted struct {
	offset uintptr
	typ    reflect.Type
}

// addDefaulters lists in n the structs that t embeds, and then t, where they have the
// method. t lies in n at that offset.
func (r *rules) addDefaulters(n *node, t reflect.Type, offset uintptr) {
	for _, f := range fieldsOf(t) {
		if f.Anonymous && (!r.isSaved(f) || r.promotes(f) == f.Type) {
			r.addDefaulters(n, f.Type, offset+f.Offset)
		}
	}
	if declaresDefaults(t) {
		n.defaulters = append(n.defaulters, defaulted{offset, t})
	}
}

// declaresDefaults reports whether t has a SetDefaults that is its own, and not
// just that of a struct which it embeds.
func declaresDefaults(t reflect.Type) bool {
	return implements(t, defaulterType) && promotedFrom(t, setDefaults) == nil
}

func (n *node) hasSetDefaults() bool { return len(n.defaulters) > 0 }

// setDefaults calls SetDefaults on the zero value at a, on its parts first.
func (n *node) setDefaults(a address) error {
	for _, f := range n.fields {
		if f.embed == 0 && f.node.size > 0 {
			if err := f.node.setDefaults(a.plus(f.offset)); err != nil {
				return err
			}
		}
	}
	if n.op == opArray && n.elem.within((*node).hasSetDefaults) {
		for i := range n.shape.Len {
			if err := n.elem.setDefaults(a.plus(uintptr(i) * n.elem.size)); err != nil {
				return err
			}
		}
	}
	for _, e := range n.defaulters {
		d := a.plus(e.offset).pointer(e.typ).(defaulter)
		if err := guard(func() error { d.SetDefaults(); return nil }); err != nil {
			return errs.Errorf("SetDefaults of %v: %w", e.typ, err)
		}
	}
	return nil
}

func (n *node) fresh() (address, error) {
	a := n.zero()
	return a, n.setDefaults(a)
}

// declareDefaults puts in n's shape what a new value of its type holds.
func (p *Plan) declareDefaults(n *node) error {
	if n.typ.Implements(defaulterType) && declaresDefaults(n.typ) {
		return errs.Errorf("SetDefaults of %v has a value receiver, and so could set nothing; give it a pointer", n.typ)
	}
	setsDefaults := n.within((*node).hasSetDefaults)
	n.prepare = setsDefaults && n.within(func(n *node) bool { return n.unsaved || n.embeds != nil })
	if n.op != opRecord && n.op != opMarshaler && !n.hasSetDefaults() {
		return nil
	}
	a, err := n.fresh()
	if err != nil {
		return err
	}
	// A marshaler may refuse its zero value, which only matters if it is ever needed.
	// Then the shape's own default stands in, and loading it names the path.
	if n.op != opRecord {
		if packed, err := p.tree(n, a, whole, declaring); err == nil {
			n.shape.Preset = packed
		}
		return nil
	}
	other := a
	if setsDefaults {
		other, _ = n.fresh() // It has just worked.
	}
	if n.prepare && len(p.aliases(n, a, other, nil)) > 0 {
		n.other = other
	}
	for i := range n.fields {
		packed, err := p.tree(n, a, i, declaring)
		if err != nil && n.hasSetDefaults() && n.fields[i].op != opMarshaler && n.fields[i].op != opStandIn {
			return errs.Errorf("after SetDefaults of %v, %w", n.typ, err)
		}
		if err != nil {
			continue
		}
		m := &n.shape.Members[i]
		m.Default = func() string { return packed }
		if other == a {
			continue
		}
		if again, _ := p.tree(n, other, i, declaring); again != packed {
			m.Fresh = func() string { return p.freshDefault(n, i, packed) }
		}
	}
	return nil
}

// freshDefault calls SetDefaults again, for a field that it sets at random.
func (p *Plan) freshDefault(n *node, i int, usual string) string {
	if a, err := n.fresh(); err == nil {
		if packed, err := p.tree(n, a, i, declaring); err == nil {
			return packed
		}
	}
	return usual
}
