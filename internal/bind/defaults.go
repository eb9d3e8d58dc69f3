package bind

import (
	"fmt"
	"reflect"
)

type defaulter interface{ SetDefaults() }

// defaulted is a part of a value that has a SetDefaults.
type defaulted struct {
	offset uintptr
	typ    reflect.Type
}

// defaulters lists the structs that t embeds, and then t, where they have the method.
func defaulters(t reflect.Type, offset uintptr) (all []defaulted) {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if name, tagged := savedName(f); name == "" && f.Anonymous || !tagged && promotes(f) == f.Type {
				all = append(all, defaulters(f.Type, offset+f.Offset)...)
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

// within reports whether test holds for n, or for a field or array element in it.
func (n *node) within(test func(*node) bool) bool {
	for _, f := range n.fields {
		if f.embed == 0 && f.node.within(test) {
			return true
		}
	}
	return test(n) || n.op == opArray && n.elem.within(test)
}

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
	a := addressOf(reflect.New(n.typ))
	return a, n.setDefaults(a)
}

// declareDefaults puts in n's shape what a new value of its type holds.
func (n *node) declareDefaults() error {
	if n.typ.Implements(reflect.TypeFor[defaulter]()) && declaresDefaults(n.typ) {
		return fmt.Errorf("SetDefaults of %v has a value receiver, and so could set nothing; give it a pointer", n.typ)
	}
	n.prepare = n.within((*node).hasSetDefaults) && n.within(func(n *node) bool { return n.unsaved })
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
		n.shape.Preset, _ = encode(true, func(e *encoder, b []byte) []byte { return e.value(b, n, a, 0) })
		return nil
	}
	for i := range n.fields {
		if packed, err := encode(true, func(e *encoder, b []byte) []byte { return e.field(b, n, i, a, 0) }); err == nil {
			n.shape.Members[i].Default = func() string { return packed }
		} else if n.hasSetDefaults() && n.fields[i].op != opMarshaler {
			return fmt.Errorf("after SetDefaults of %v, %w", n.typ, err)
		}
	}
	return nil
}
