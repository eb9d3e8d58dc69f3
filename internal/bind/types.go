package bind

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover/internal/shape"
)

// Type says that a named int is an enum, or an interface a union.
type Type struct {
	goType   reflect.Type
	members  []shape.Member // in name order
	variants []reflect.Type // of a union, beside its members
}

// Integer is every kind of int that an enum can be.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Enum names the members of K.
func Enum[K Integer](members map[string]K) Type {
	t := Type{goType: reflect.TypeFor[K]()}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		t.members = append(t.members, shape.Member{Name: name, Number: int64(members[name])})
	}
	return t
}

// Union names the types that the interface I can hold, by a value of each.
func Union[I any](variants map[string]I) Type {
	t := Type{goType: reflect.TypeFor[I](), variants: []reflect.Type{}}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		t.members = append(t.members, shape.Member{Name: name})
		t.variants = append(t.variants, reflect.TypeOf(variants[name]))
	}
	return t
}

func (t Type) check() error {
	switch {
	case t.goType == nil:
		return fmt.Errorf("a zero Type is among the types; make each with Enum or Union")
	case t.variants == nil && t.goType.PkgPath() == "":
		return fmt.Errorf("an enum needs a named type, such as `type Kind %v`; as it is, every %[1]v would be one", t.goType)
	case t.variants != nil && t.goType.Kind() != reflect.Interface:
		return fmt.Errorf("a union needs an interface, and %v is not one", t.goType)
	}
	for i, variant := range t.variants {
		if variant == nil {
			return fmt.Errorf("the variant %q of %v is nil; give a value of its type", t.members[i].Name, t.goType)
		}
		if first := slices.Index(t.variants, variant); first < i {
			return fmt.Errorf("the variants %q and %q of %v are both %v; a type has one name", t.members[first].Name, t.members[i].Name, t.goType, variant)
		}
	}
	return nil
}
