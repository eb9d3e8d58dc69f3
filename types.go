package carryover

import "github.com/carryover-go/carryover/internal/bind"

// Type says how one Go type is saved, for [Schema.Types].
type Type struct{ bound bind.Type }

// Enum has the named int K saved by these names, so that its numbers may change.
func Enum[K bind.Integer](members map[string]K) Type { return Type{bind.Enum(members)} }

// Union names each type that the interface I can hold, by a value of it.
func Union[I any](variants map[string]I) Type { return Type{bind.Union(variants)} }

// Table has every *D saved as its id in defs, so that it loads as today's definition.
//
// The map is read at each save and load, so it may be filled later, but not during
// one. Its name is stored and must not change. New ids need no new version, and an
// id that is gone is treated as an enum's removed member is.
func Table[K ~string, D any](name string, defs map[K]*D) Type { return Type{bind.Table(name, defs)} }

// OpenTable is [Table] for content that comes and goes, such as a mod's. An id that defs
// lacks is reported, and loads as a copy of what placeholder returns for it. That is
// saved as the same id, so the real definition is back when the mod is.
func OpenTable[K ~string, D any](name string, defs map[K]*D, placeholder func(id K) *D) Type {
	return Type{bind.OpenTable(name, defs, placeholder)}
}

// As has a T saved as an S, which steps and the release check can see into. It is for
// a type whose state is private, and it wins over T's marshaler.
//
// If T is a pointer, two pointers to one value load as one, and neither function is
// called for nil. save may be called more than once, and must not change its argument.
// load is called once all that its argument points to has been read.
func As[T, S any](save func(T) (S, error), load func(S) (T, error)) Type {
	return Type{bind.As(save, load)}
}

// Skip leaves out every field of type T, and every field that is only a pointer to,
// or a slice, array or map of, that type.
func Skip[T any]() Type { return Type{bind.Skip[T]()} }

// Fields has T saved by its fields, though it has a marshaler. A save that holds the
// marshaler's bytes still loads, through the unmarshaler.
func Fields[T any]() Type { return Type{bind.Fields[T]()} }
