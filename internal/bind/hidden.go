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
	t, kind := typeOf(v), v.Kind()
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
	switch kind {
	case reflect.Pointer, reflect.Interface:
		var usualElem reflect.Value
		if usual.IsValid() && kind == reflect.Pointer {
			usualElem = usual.Elem()
		}
		return h.find(v.Elem(), usualElem)
	case reflect.Slice, reflect.Array, reflect.Map:
		if scalars[t.Elem().Kind()].kind == 0 && h.findInElements(v) {
			h.in(paths.Each, "")
			return true
		}
	case reflect.Struct:
		for i := range t.NumField() {
			f := t.Field(i)
			var usualField reflect.Value
			if usual.IsValid() {
				usualField = usual.Field(i)
			}
			if h.findInField(&f, v.Field(i), usualField) {
				h.in(paths.One, f.Name)
				return true
			}
		}
	}
	return false
}

func (h *hiddenFinder) findInElements(v reflect.Value) bool {
	if v.Kind() == reflect.Map {
		for entry := v.MapRange(); entry.Next(); {
			if h.find(entry.Value(), reflect.Value{}) {
				return true
			}
		}
		return false
	}
	for i := range v.Len() {
		if h.find(v.Index(i), reflect.Value{}) {
			return true
		}
	}
	return false
}

func (h *hiddenFinder) findInField(f *reflect.StructField, v, usual reflect.Value) bool {
	name, tagged := h.savedName(f)
	if name != "" {
		return h.find(v, usual)
	}
	isData := tagged && f.Tag.Get("save") != "-" && v.CanInterface() && !v.IsZero() && isPlain(pointee(f.Type))
	return isData && (!usual.IsValid() || !deep.Equal(v.Interface(), usual.Interface()))
}
