package bind

import (
	"reflect"
	"slices"
)

// alias is an object or a map of a new game that both a saved field and an unsaved
// one reach, as with a rand.PCG and the rand.Rand on top of it. A load must fill it
// in place, or the unsaved field would be left with the new game's.
type alias struct {
	at  address
	typ reflect.Type
}

// MayHaveAliases reports whether some field is not saved.
func (p *Plan) MayHaveAliases() bool { return p.hasUnsaved }

// HasAliases reports whether a new game has any, given a second new game.
func (p *Plan) HasAliases(game, other any) bool {
	return len(p.aliases(p.root, p.address(game), p.address(other), nil)) > 0
}

// aliases adds to found those of the new value at a. It walks another new value in
// step, and stops wherever the two share memory. So it never offers a global for
// filling, and never reads what other goroutines may be writing.
func (p *Plan) aliases(n *node, a, other address, found map[alias]bool) map[alias]bool {
	if !p.hasUnsaved {
		return found
	}
	root := alias{a, n.typ}
	f := aliasFinder{rules: p.rules, saved: map[alias]bool{root: true}, unsaved: map[alias]bool{root: true}, pointerFree: map[reflect.Type]bool{}}
	f.walk(a.pointer(n.typ).Elem(), other.pointer(n.typ).Elem(), f.saved)
	delete(f.saved, root)
	delete(f.unsaved, root)
	var reached []uintptr
	for o := range f.unsaved {
		reached = append(reached, o.at.number())
	}
	slices.Sort(reached)
	for o := range f.saved {
		size := o.typ.Size()
		if o.typ.Kind() == reflect.Map {
			size = 1
		}
		// A pointer to one of its fields needs it to stay where it is, too.
		if i, _ := slices.BinarySearch(reached, o.at.number()); i < len(reached) && reached[i]-o.at.number() < size {
			if found == nil {
				found = map[alias]bool{}
			}
			found[o] = true
		}
	}
	return found
}

type aliasFinder struct {
	*rules
	saved, unsaved map[alias]bool
	pointerFree    map[reflect.Type]bool
}

// walk notes in seen the objects and maps that v leads to and other does not.
func (f *aliasFinder) walk(v, other reflect.Value, seen map[alias]bool) {
	if !v.IsValid() || !other.IsValid() || v.Type() != other.Type() || f.isPointerFree(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		f.walk(v.Elem(), other.Elem(), seen)
	case reflect.Struct:
		for field, inner := range v.Fields() {
			into := seen
			if name, _ := f.savedName(field); name == "" {
				into = f.unsaved
			}
			f.walk(inner, other.Field(field.Index[0]), into)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Pointer() == other.Pointer() {
			return
		}
		for i := range min(v.Len(), other.Len()) {
			f.walk(v.Index(i), other.Index(i), seen)
		}
	case reflect.Pointer, reflect.Map:
		o := alias{addressOf(v), pointee(v.Type())}
		if v.IsNil() || other.IsNil() || v.Pointer() == other.Pointer() || seen[o] || f.role(v.Type()) == definitions {
			return
		}
		seen[o] = true
		if v.Kind() == reflect.Pointer {
			f.walk(v.Elem(), other.Elem(), seen)
			return
		}
		for key, item := range v.Seq2() {
			f.walk(item, other.MapIndex(key), seen)
		}
	}
}

func (f *aliasFinder) isPointerFree(t reflect.Type) bool {
	free, known := f.pointerFree[t]
	if known {
		return free
	}
	f.pointerFree[t] = false // until it is known, for a slice that holds itself
	switch t.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Interface:
	case reflect.Slice, reflect.Array:
		free = f.isPointerFree(t.Elem())
	case reflect.Struct:
		free = true
		for field := range t.Fields() {
			free = free && f.isPointerFree(field.Type)
		}
	default:
		free = true
	}
	f.pointerFree[t] = free
	return free
}

func (d *decoder) isAlias(t reflect.Type, a address) bool {
	return len(d.fill) > 0 && d.fill[alias{a, t}]
}

// takeAlias reports whether the object at a is to be filled, which it is only once.
func (d *decoder) takeAlias(t reflect.Type, a address) bool {
	if !d.isAlias(t, a) {
		return false
	}
	delete(d.fill, alias{a, t})
	return true
}

// keepAlias puts old, the new game's element at the same index or key, in a fresh
// slice or map if it is an alias. The decoder then finds it there, and fills it.
func (d *decoder) keepAlias(n *node, to, old reflect.Value) {
	target := old
	if old.Kind() == reflect.Interface {
		target = old.Elem()
	}
	if n.op != opPointer && n.op != opMap && n.op != opUnion || target.Kind() != reflect.Pointer && target.Kind() != reflect.Map {
		return
	}
	if d.isAlias(pointee(target.Type()), addressOf(target)) {
		to.Set(old)
	}
}
