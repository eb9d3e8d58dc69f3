package parts

import "reflect"

// Detach returns a copy of a part that shares no memory with it, so that the game may
// use the original for something else. If the part has a pointer, or anything else whose
// copy would need a schema to be right, Detach returns the part itself.
func Detach[V any](part *V) *V {
	copied := new(*part)
	d := detacher{seen: map[uintptr]bool{}}
	if !d.detach(reflect.ValueOf(copied).Elem()) {
		return part
	}
	return copied
}

// detacher gives a shallow copy its own slices and maps.
type detacher struct {
	// seen has the maps so far, and the slices that may hold others. One that is met twice
	// is shared, or holds itself.
	seen map[uintptr]bool
}

// detach reports whether v now shares no memory with the value that it is a copy of.
func (d detacher) detach(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if !d.detach(v.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		return d.detachElements(v)
	case reflect.Slice:
		return v.Cap() == 0 || d.detachSlice(v)
	case reflect.Map:
		return v.IsNil() || d.detachMap(v)
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.IsNil()
	}
	return true
}

func (d detacher) detachElements(list reflect.Value) bool {
	if isScalar(list.Type().Elem()) {
		return true
	}
	for i := range list.Len() {
		if !d.detach(list.Index(i)) {
			return false
		}
	}
	return true
}

func (d detacher) detachSlice(v reflect.Value) bool {
	if !v.CanSet() || !isScalar(v.Type().Elem()) && !d.isNew(v) {
		return false
	}
	own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(own, v)
	v.Set(own)
	return d.detachElements(own)
}

func (d detacher) detachMap(v reflect.Value) bool {
	if !v.CanSet() || !d.isNew(v) {
		return false
	}
	own := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		copied := reflect.New(value.Type()).Elem()
		copied.Set(value)
		if !d.detach(key) || !d.detach(copied) {
			return false
		}
		own.SetMapIndex(key, copied)
	}
	v.Set(own)
	return true
}

// isNew reports whether a slice or a map is met for the first time.
func (d detacher) isNew(v reflect.Value) bool {
	wasSeen := d.seen[v.Pointer()]
	d.seen[v.Pointer()] = true
	return !wasSeen
}

// isScalar reports whether t is a boolean, a number or a string.
func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}
