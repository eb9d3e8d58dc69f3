package bind

import (
	"reflect"

	"github.com/carryover-go/carryover/internal/deep"
	"github.com/carryover-go/carryover/internal/paths"
)

// Hidden returns the place of a field that holds data in the struct at pointer, and
// that is left out only because of the tag which is read after "save". It is for a
// save that was decoded by something that ignores that tag, such as gob. A field that
// holds the same in fresh, a new game or nil, has lost nothing. The place is nil if
// there is no such field.
func (p *Plan) Hidden(pointer, fresh any) paths.Pattern {
	h := hiddenFinder{rules: p.rules, seen: map[alias]bool{}}
	var usual reflect.Value
	if reflect.TypeOf(fresh) == reflect.TypeOf(pointer) {
		usual = reflect.ValueOf(fresh).Elem()
	}
	h.find(reflect.ValueOf(pointer).Elem(), usual)
	return h.path()
}

type hiddenFinder struct {
	*rules
	trail
	seen map[alias]bool
}

// find reports whether v has a hidden field, and leaves the trail to it. usual may be invalid.
func (h *hiddenFinder) find(v, usual reflect.Value) bool {
	t, kind := deep.TypeOf(v), v.Kind()
	if t == nil || v.IsZero() || methodsOf(t) != 0 && h.role(t) != byFields {
		return false
	}
	if kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		o := alias{addressOf(v), t}
		if h.seen[o] {
			return false
		}
		h.seen[o] = true
	}
	hasElements := kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map
	if hasElements && scalars[t.Elem().Kind()].kind != 0 {
		return false
	}
	if hasElements || kind == reflect.Interface {
		usual = reflect.Value{}
	}
	found := !deep.AllParts(v, usual, func(i int, part, usualPart reflect.Value) bool {
		if kind == reflect.Struct {
			return !h.findInField(new(t.Field(i)), part, usualPart)
		}
		return !h.find(part, usualPart)
	})
	if found && hasElements {
		h.in(paths.Each, "")
	}
	return found
}

func (h *hiddenFinder) findInField(f *reflect.StructField, v, usual reflect.Value) (found bool) {
	name, tagged := h.savedName(f)
	if name != "" {
		found = h.find(v, usual)
	} else if tagged && f.Tag.Get("save") != "-" && v.CanInterface() && !v.IsZero() && isPlain(pointee(f.Type)) {
		found = !usual.IsValid() || !deep.Equal(v.Interface(), usual.Interface())
	}
	if found {
		h.in(paths.One, f.Name)
	}
	return found
}
