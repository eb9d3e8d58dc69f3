// Package deep compares Go values as [reflect.DeepEqual] does. That function would add
// about 20 KB to a web game, for a speed that its callers here do not need.
package deep

import "reflect"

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
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	t, kind := a.Type(), a.Kind()
	if t != b.Type() {
		return false
	}
	count := 0
	if kind == reflect.Array || kind == reflect.Slice || kind == reflect.Map {
		count = a.Len()
		if count != b.Len() {
			return false
		}
	}
	if kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Func {
		p := pair{a.Pointer(), b.Pointer(), count, t}
		if p.a == 0 || p.b == 0 {
			return p.a == p.b
		}
		if kind == reflect.Func {
			return false // Only nil functions are equal.
		}
		if p.a == p.b || seen[p] {
			return true
		}
		seen[p] = true
	}
	switch kind {
	case reflect.Pointer, reflect.Interface:
		return seen.equal(a.Elem(), b.Elem())
	case reflect.Array, reflect.Slice:
		for i := range count {
			if !seen.equal(a.Index(i), b.Index(i)) {
				return false
			}
		}
	case reflect.Struct:
		for i := range t.NumField() {
			if !seen.equal(a.Field(i), b.Field(i)) {
				return false
			}
		}
	case reflect.Map:
		for entry := a.MapRange(); entry.Next(); {
			if !seen.equal(entry.Value(), b.MapIndex(entry.Key())) {
				return false
			}
		}
	default:
		return a.Equal(b)
	}
	return true
}
