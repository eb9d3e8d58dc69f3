package bind

import (
	"errors"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// role is what a [Type] says about its Go type.
type role uint8

const (
	enum role = iota + 1
	union
	definitions // see Table
	replaced    // see As
	skipped
	byFields
	tagName // it has no Go type; see Tag
)

// Type is one rule of a schema about how a Go type is saved.
type Type struct {
	role   role
	goType reflect.Type
	// compile is nil for a rule that leaves the node to the compiler. It is a function,
	// so that a game links only the code for the kinds of rule that it makes.
	compile func(c *compiler, n *node)
	tag     string
	err     error // what is wrong with the arguments that made it
}

// Integer is every kind of int that an enum can be.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Enum names the members of K.
func Enum[K Integer](members map[string]K) Type {
	t := Type{role: enum, goType: reflect.TypeFor[K]()}
	if t.goType.PkgPath() == "" {
		t.err = errs.Errorf("an enum needs a named type, such as `type Kind %v`; as it is, every %[1]v would be one", t.goType)
	}
	var list enumMembers
	for _, name := range sorts.Keys(members) {
		list = append(list, shape.Member{Name: name, Number: int64(members[name])})
	}
	t.compile = list.compile
	return t
}

// enumMembers is in name order.
type enumMembers []shape.Member

func (members enumMembers) compile(_ *compiler, n *node) {
	scalar, s := scalars[n.typ.Kind()], n.shape
	n.op, s.Kind, s.Elem, s.Recode = scalar.op, shape.Enum, scalar.kind.Shape(), nil
	s.Name, s.Members = n.typ.Name(), slices.Clone(members)
}

// Skip leaves out every field of type T.
func Skip[T any]() Type { return Type{role: skipped, goType: reflect.TypeFor[T]()} }

// Fields has T saved as if it had no marshaler.
func Fields[T any]() Type { return Type{role: byFields, goType: pointee(reflect.TypeFor[T]())} }

// Tag names the struct tag that is read after "save", in place of "json".
func Tag(key string) Type { return Type{role: tagName, tag: key} }

// rules is a schema's types, checked and indexed.
type rules struct {
	byType map[reflect.Type]*Type
	tag    string
}

func newRules(types []Type) (*rules, error) {
	r := &rules{byType: map[reflect.Type]*Type{}, tag: "json"}
	var found problems
	for i := range types {
		switch t := &types[i]; {
		case t.role == 0:
			found.add(errors.New("a zero Type is among the types; make each with a function such as Enum or Union"))
		case t.role == tagName:
			r.tag = t.tag
		case r.byType[t.goType] != nil:
			found.add(errs.Errorf("%v is among the types twice", t.goType))
		default:
			r.byType[t.goType] = t
			found.add(t.err)
		}
	}
	return r, found.joined()
}

//go:noinline
func (r *rules) role(t reflect.Type) role {
	if rule := r.byType[t]; rule != nil {
		return rule.role
	}
	return 0
}

// skips reports whether fields of type t are left out. That goes for what the
// schema skips, for the locks of package sync, and for whatever holds only those.
func (r *rules) skips(t reflect.Type) bool {
	for range 16 { // A type such as `type T []T` holds itself without end.
		switch k, role := t.Kind(), r.role(t); {
		case role != 0:
			return role == skipped
		case t.PkgPath() == "sync":
			return t.Name() != "Map"
		case k != reflect.Pointer && k != reflect.Slice && k != reflect.Array && k != reflect.Map:
			return false
		case methodsOf(t) != 0:
			return false
		}
		t = t.Elem()
	}
	return false
}
