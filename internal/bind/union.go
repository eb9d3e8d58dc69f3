package bind

import (
	"reflect"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// Union names the types that the interface I can hold, by a value of each.
func Union[I any](variants map[string]I) Type {
	t := Type{role: union, goType: reflect.TypeFor[I]()}
	if t.goType.Kind() != reflect.Interface {
		t.err = errs.Errorf("a union needs an interface, and %v is not one", t.goType)
		return t
	}
	rule := &unionRule{names: sorts.Keys(variants)}
	for _, name := range rule.names {
		variant := reflect.TypeOf(variants[name])
		if variant == nil {
			t.err = errs.Errorf("the variant %q of %v is nil; give a value of its type", name, t.goType)
		} else if first := slices.Index(rule.types, variant); first >= 0 {
			t.err = errs.Errorf("the variants %q and %q of %v are both %v; a type has one name", rule.names[first], name, t.goType, variant)
		}
		rule.types = append(rule.types, variant)
	}
	t.compile = rule.compile
	return t
}

// unionRule lists a union's variants in name order.
type unionRule struct {
	names []string
	types []reflect.Type
}

// unionCodec is a union as one plan has it.
type unionCodec struct {
	variants []variant
	byType   map[reflect.Type]int // into variants
}

// variant is one type of a union. A pointer is saved as what it points to.
type variant struct {
	node    *node
	pointer bool
}

func (rule *unionRule) compile(c *compiler, n *node) {
	u, s := &unionCodec{byType: map[reflect.Type]int{}}, n.shape
	n.op, n.codec = opUnion, u
	s.Kind, s.Name, s.Members = shape.Union, n.typ.Name(), make([]shape.Member, len(rule.names))
	for i, t := range rule.types {
		v := variant{pointer: t.Kind() == reflect.Pointer && c.role(t) != definitions}
		if path := c.inner(paths.One, rule.names[i]); v.pointer {
			v.node = c.at(path, t.Elem())
			v.node.pointedTo = true
		} else {
			v.node = c.copied(path, t)
		}
		u.byType[t] = i
		u.variants = append(u.variants, v)
		s.Members[i] = shape.Member{Name: rule.names[i], Shape: v.node.shape}
	}
}

// isObject reports whether a link to the variant's value stands for its pointer.
// One to a map always stands for that map.
func (v variant) isObject() bool {
	s := v.node.shape
	return v.pointer && s.Kind != shape.Map && (s.Kind != shape.Optional || s.Elem.Kind != shape.Map)
}

func (u *unionCodec) encode(e *encoder, b []byte, n *node, a address, depth int) []byte {
	held := a.value(n.typ).Elem()
	if !held.IsValid() {
		return append(b, pack.Nil)
	}
	t := held.Type()
	i, known := u.byType[t]
	switch {
	case !known:
		e.fail("it holds a %v, which is not in the union %v; add it to carryover.Union, as in `%q: %s`", t, n.typ, strings.ToLower(pointee(t).Name()), literalOf(t))
		return b
	case !u.variants[i].pointer:
		copied := reflect.New(t)
		copied.Elem().Set(held)
		held = copied
	case held.IsNil():
		e.fail("it holds a nil %v, which would load as something else; make the interface itself nil", t)
		return b
	}
	v := u.variants[i]
	b = value.AppendVariant(b, i)
	switch o := (spot{addressOf(held), v.node}); {
	case !v.isObject() || v.node.size == 0:
		b = e.value(b, v.node, o.at, depth+1)
	case e.linking:
		b = e.link(b, pack.Shared, identity{spot: o})
	case e.isNew(identity{spot: o}, depth+1):
		b = e.value(b, v.node, o.at, depth+1)
	}
	if e.err != nil {
		e.inMember(n, i)
	}
	return b
}

func (u *unionCodec) decode(d *decoder, n *node, a address, data string) string {
	to := a.value(n.typ)
	if data[0] == pack.Nil {
		to.SetZero()
		return data[1:]
	}
	i, data := pack.Int(data[1:])
	v := u.variants[i]
	waiting := d.waiting
	held := new(address) // the variant's pointer, or where its value is
	if v.pointer && !to.IsNil() && to.Elem().Type() == reflect.PointerTo(v.node.typ) && d.isAlias(v.node.typ, addressOf(to.Elem())) {
		*held = addressOf(to.Elem())
	}
	if kind, number, rest := readLink(data); kind == pack.Shared && v.isObject() {
		d.refer(d.cell(number, v.node, false), held)
		data = rest
	} else {
		data = d.pointee(v.node, held, data)
	}
	switch {
	case d.err != nil:
		d.inMember(n, int(i))
	case d.waiting == waiting:
		v.set(to, *held)
	default:
		d.later(func() { v.set(to, *held) })
	}
	return data
}

func (v variant) set(union reflect.Value, held address) {
	if v.pointer {
		union.Set(reflect.ValueOf(held.pointer(v.node.typ)))
	} else {
		union.Set(held.value(v.node.typ))
	}
}
