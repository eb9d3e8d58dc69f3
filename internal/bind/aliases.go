package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/deep"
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
	f.walk(a.value(n.typ), other.value(n.typ), f.saved)
	delete(f.saved, root)
	delete(f.unsaved, root)
	var reached spots
	for o := range f.unsaved {
		reached.add(spot{at: o.at})
	}
	reached.sort()
	for o := range f.saved {
		size := o.typ.Size()
		if o.typ.Kind() == reflect.Map {
			size = 1
		}
		// A pointer to one of its fields needs it to stay where it is, too.
		if len(reached.within(o.at, size)) > 0 {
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
	t := deep.TypeOf(v)
	if t == nil || t != deep.TypeOf(other) || f.isPointerFree(t) {
		return
	}
	kind := v.Kind()
	if kind == reflect.Slice || kind == reflect.Pointer || kind == reflect.Map {
		at, otherAt := addressOf(v), addressOf(other)
		if at.isNil() || otherAt.isNil() || at == otherAt {
			return
		}
		if kind != reflect.Slice {
			o := alias{at, pointee(t)}
			if seen[o] || f.role(t) == definitions {
				return
			}
			seen[o] = true
		}
	}
	deep.AllParts(v, other, func(i int, part, otherPart reflect.Value) bool {
		into := seen
		if kind == reflect.Struct && !f.isSaved(new(t.Field(i))) {
			into = f.unsaved
		}
		f.walk(part, otherPart, into)
		return true
	})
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
		for _, field := range fieldsOf(t) {
			free = free && f.isPointerFree(field.Type)
		}
	default:
		free = true
	}
	f.pointerFree[t] = free
	return free
}

//go:noinline
func (d *decoder) isAlias(t reflect.Type, a address) bool {
	return len(d.fill) > 0 && d.fill[alias{a, t}]
}

// takeAlias reports whether the object at a is to be filled, which it is only once.
//
//go:noinline
func (d *decoder) takeAlias(t reflect.Type, a address) bool {
	if !d.isAlias(t, a) {
		return false
	}
	delete(d.fill, alias{a, t})
	return true
}

// keepAlias puts old, the new game's element at the same index or key, in a fresh
// slice or map if it is an alias. The decoder then finds it there, and fills it.
func (d *decoder) keepAlias(n *node, to address, old reflect.Value) {
	if n.op != opPointer && n.op != opMap && n.op != opUnion {
		return
	}
	target := old
	if old.Kind() == reflect.Interface {
		target = old.Elem()
	}
	if k := target.Kind(); (k == reflect.Pointer || k == reflect.Map) && d.isAlias(pointee(deep.TypeOf(target)), addressOf(target)) {
		to.value(n.typ).Set(old)
	}
}
