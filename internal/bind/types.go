package bind

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover/internal/shape"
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
	role     role
	goType   reflect.Type
	members  []shape.Member // in name order
	variants []reflect.Type // of a union, beside its members
	table    *table
	standIn  *standIn
	tag      string
	err      error // what is wrong with the arguments that made it
}

// Integer is every kind of int that an enum can be.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Enum names the members of K.
func Enum[K Integer](members map[string]K) Type {
	t := Type{role: enum, goType: reflect.TypeFor[K]()}
	if t.goType.PkgPath() == "" {
		t.err = fmt.Errorf("an enum needs a named type, such as `type Kind %v`; as it is, every %[1]v would be one", t.goType)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		t.members = append(t.members, shape.Member{Name: name, Number: int64(members[name])})
	}
	return t
}

// Union names the types that the interface I can hold, by a value of each.
func Union[I any](variants map[string]I) Type {
	t := Type{role: union, goType: reflect.TypeFor[I]()}
	if t.goType.Kind() != reflect.Interface {
		t.err = fmt.Errorf("a union needs an interface, and %v is not one", t.goType)
		return t
	}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		variant := reflect.TypeOf(variants[name])
		if variant == nil {
			t.err = fmt.Errorf("the variant %q of %v is nil; give a value of its type", name, t.goType)
		} else if first := slices.Index(t.variants, variant); first >= 0 {
			t.err = fmt.Errorf("the variants %q and %q of %v are both %v; a type has one name", t.members[first].Name, name, t.goType, variant)
		}
		t.members = append(t.members, shape.Member{Name: name})
		t.variants = append(t.variants, variant)
	}
	return t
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
	var problems []error
	for _, t := range types {
		switch {
		case t.role == 0:
			t.err = errors.New("a zero Type is among the types; make each with a function such as Enum or Union")
		case t.role == tagName:
			r.tag = t.tag
		case r.byType[t.goType] != nil:
			t.err = fmt.Errorf("%v is among the types twice", t.goType)
		default:
			r.byType[t.goType] = &t
		}
		problems = append(problems, t.err)
	}
	return r, errors.Join(problems...)
}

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
		switch k := t.Kind(); {
		case r.role(t) != 0:
			return r.role(t) == skipped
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
