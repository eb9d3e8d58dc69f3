package bind

import "reflect"

// This file has shorthands for package reflect. Some stand in for its functions that
// would link much code which a game has no other use for.

// fieldsOf returns the fields of t, or nil if it is not a struct.
func fieldsOf(t reflect.Type) []*reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := make([]*reflect.StructField, t.NumField())
	for i := range fields {
		fields[i] = new(t.Field(i))
	}
	return fields
}

// pointee returns what t points to, or t itself if it is not a pointer.
func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// isDefinedAs reports whether t is the struct base, or was declared as in `type T base`.
// It stands in for [reflect.Type.ConvertibleTo]. base's first field must be unexported, so
// that no other package can declare a field like it.
func isDefinedAs(t, base reflect.Type) bool {
	if t == nil || t.Kind() != reflect.Struct || t.Size() != base.Size() {
		return false
	}
	first := t.Field(0)
	return first.PkgPath == base.PkgPath() && first.Name == base.Field(0).Name
}

// implements reports whether a pointer to t has the methods of an interface.
//
//go:noinline
func implements(t, methods reflect.Type) bool { return reflect.PointerTo(t).Implements(methods) }

// newAddress returns the address of a new zero value.
//
//go:noinline
func newAddress(t reflect.Type) address { return addressOf(reflect.New(t)) }

// copyOf returns the address of a copy of v.
func copyOf(v any) address {
	copied := reflect.New(reflect.TypeOf(v))
	copied.Elem().Set(reflect.ValueOf(v))
	return addressOf(copied)
}
