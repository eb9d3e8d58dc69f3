package bind

import (
	"fmt"
	"reflect"

	"github.com/carryover-go/carryover/internal/value"
)

type defaulter interface{ SetDefaults() }

// defaulted is a part of a value that has a SetDefaults.
type defaulted struct {
	offset uintptr
	typ    reflect.Type
}

// defaulters lists the structs that t embeds, and then t, where they have the method.
func (r *rules) defaulters(t reflect.Type, offset uintptr) (all []defaulted) {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if name, _ := r.savedName(f); name == "" && f.Anonymous || r.promotes(f) == f.Type {
				all = append(all, r.defaulters(f.Type, offset+f.Offset)...)
			}
		}
	}
	if declaresDefaults(t) {
		all = append(all, defaulted{offset, t})
	}
	return all
}

// declaresDefaults reports whether t has a SetDefaults that is its own, and not
// just that of a struct which it embeds.
func declaresDefaults(t reflect.Type) bool {
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[defaulter]()) {
		return false
	}
	_, promoted := promotedFrom(t, func(t reflect.Type) (reflect.Method, bool) { return t.MethodByName("SetDefaults") })
	return !promoted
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
		d := a.plus(e.offset).pointer(e.typ).Interface().(defaulter)
		if err := guard(func() error { d.SetDefaults(); return nil }); err != nil {
			return fmt.Errorf("SetDefaults of %v: %w", e.typ, err)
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
	if n.typ.Implements(reflect.TypeFor[defaulter]()) && declaresDefaults(n.typ) {
		return fmt.Errorf("SetDefaults of %v has a value receiver, and so could set nothing; give it a pointer", n.typ)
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
		if v, err := p.encodeOne(n, a, declaring); err == nil {
			n.shape.Preset = v.Tree().Packed()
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
		packed, err := p.fieldDefault(n, i, a)
		if err != nil && n.hasSetDefaults() && n.fields[i].op != opMarshaler && n.fields[i].op != opStandIn {
			return fmt.Errorf("after SetDefaults of %v, %w", n.typ, err)
		}
		if err != nil {
			continue
		}
		m := &n.shape.Members[i]
		m.Default = func() string { return packed }
		if other == a {
			continue
		}
		if again, _ := p.fieldDefault(n, i, other); again != packed {
			m.Fresh = func() string { return p.freshDefault(n, i, packed) }
		}
	}
	return nil
}

func (p *Plan) fieldDefault(n *node, i int, a address) (string, error) {
	values, err := p.encode(declaring, n, a, []value.Object{{Shape: n.shape.Members[i].Shape}}, func(e *encoder, b []byte, _ int) []byte {
		return e.field(b, n, i, a, 0)
	})
	if err != nil {
		return "", err
	}
	return values[0].Tree().Packed(), nil
}

// freshDefault calls SetDefaults again, for a field that it sets at random.
func (p *Plan) freshDefault(n *node, i int, usual string) string {
	if a, err := n.fresh(); err == nil {
		if packed, err := p.fieldDefault(n, i, a); err == nil {
			return packed
		}
	}
	return usual
}
