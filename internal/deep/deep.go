// Package deep walks two Go values in step, and compares them. [reflect.DeepEqual] would
// add about 20 KB to a web game, for a speed that the callers here do not need.
package deep

import "reflect"

// AllParts reports whether test holds for each part of a, paired with the same part of b.
// A part is a field or an element, which has the index i, or a map's value, or what a
// pointer or an interface holds. b has a's type or is invalid, and where it lacks a part,
// test is given the invalid Value.
func AllParts(a, b reflect.Value, test func(i int, a, b reflect.Value) bool) bool {
	var other reflect.Value
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if b.IsValid() {
			other = b.Elem()
		}
		return test(0, a.Elem(), other)
	case reflect.Struct:
		for i := range a.NumField() {
			if b.IsValid() {
				other = b.Field(i)
			}
			if !test(i, a.Field(i), other) {
				return false
			}
		}
	case reflect.Array, reflect.Slice:
		for i := range a.Len() {
			other = reflect.Value{}
			if b.IsValid() && i < b.Len() {
				other = b.Index(i)
			}
			if !test(i, a.Index(i), other) {
				return false
			}
		}
	case reflect.Map:
		for entry := a.MapRange(); entry.Next(); {
			if b.IsValid() {
				other = b.MapIndex(entry.Key())
			}
			if !test(0, entry.Value(), other) {
				return false
			}
		}
	}
	return true
}

// TypeOf is [reflect.Value.Type], but returns nil for the invalid Value.
//
//go:noinline
func TypeOf(v reflect.Value) reflect.Type {
	if !v.IsValid() {
		return nil
	}
	return v.Type()
}

// Equal is [reflect.DeepEqual].
func Equal(a, b any) bool { return visited{}.equal(reflect.ValueOf(a), reflect.ValueOf(b)) }

// visited has the pointers, maps and slices whose comparison has begun. They count as
// equal when they are met again, which ends a cycle.
type visited map[pair]bool

type pair struct {
	a, b uintptr
	len  int
	typ  reflect.Type
}

func (seen visited) equal(a, b reflect.Value) bool {
	t := TypeOf(a)
	if t != TypeOf(b) {
		return false
	}
	switch kind := a.Kind(); kind {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func:
		p := pair{a: a.Pointer(), b: b.Pointer(), typ: t}
		if p.a == 0 || p.b == 0 {
			return p.a == p.b
		}
		if kind == reflect.Slice || kind == reflect.Map {
			p.len = a.Len()
			if p.len != b.Len() {
				return false
			}
		}
		if kind == reflect.Func {
			return false // Only nil functions are equal.
		}
		if p.a == p.b || seen[p] {
			return true
		}
		seen[p] = true
	case reflect.Interface, reflect.Array, reflect.Struct:
	default:
		return a.Equal(b)
	}
	return AllParts(a, b, func(_ int, a, b reflect.Value) bool { return seen.equal(a, b) })
}
