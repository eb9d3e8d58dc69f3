package bind

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

// probe refuses a binary or gob marshaler that loses exported fields, as one written
// for the network may. A field counts as lost only if it comes back zero both from a
// sample that has every field set and from one that has it alone, since a marshaler
// may let one field hide another on purpose.
func (c *compiler) probe(n *node) {
	// A url.URL has fields that only hint at how to print the others.
	if n.shape.Kind != shape.Bytes || n.typ.Kind() != reflect.Struct || n.typ.PkgPath() == "net/url" {
		return
	}
	all := c.plainFields(n.typ, nil)
	var lost []string
	for _, index := range n.lostOf(all) {
		if len(n.lostOf([][]int{index})) > 0 || n.rejects([][]int{index}) {
			lost = append(lost, selector(n.typ, index))
		}
	}
	if len(lost) > 0 {
		c.report("the marshaler of %v does not keep %s; add carryover.Fields[%[1]v]() to Schema.Types to save it by its fields, "+
			"or tag what need not be saved with `save:\"-\"`", n.typ, strings.Join(lost, ", "))
	}
}

// plainFields lists, by their indexes, the exported fields of plain data in t and
// in the structs that it holds.
func (r *rules) plainFields(t reflect.Type, prefix []int) (all [][]int) {
	for f := range t.Fields() {
		index := slices.Concat(prefix, f.Index)
		switch name, _ := r.savedName(f); {
		case name == "" || !f.IsExported() && !f.Anonymous:
		case f.Type.Kind() == reflect.Struct && f.Type != timeType && methodsOf(f.Type) == 0:
			all = append(all, r.plainFields(f.Type, index)...)
		case f.IsExported() && setSample(reflect.New(f.Type).Elem(), 0):
			all = append(all, index)
		}
	}
	return all
}

// roundTrip returns what the marshaler makes of a sample with these fields set. ok is
// false if it rejects the sample.
func (n *node) roundTrip(fields [][]int) (back reflect.Value, ok bool) {
	sample, result := n.zero(), n.zero()
	for _, index := range fields {
		setSample(sample.pointer(n.typ).Elem().FieldByIndex(index), 0)
	}
	data, err := n.marshal(sample)
	return result.pointer(n.typ).Elem(), err == nil && n.unmarshal(n.shape.Via, result, string(data)) == nil
}

func (n *node) rejects(fields [][]int) bool {
	_, ok := n.roundTrip(fields)
	return !ok
}

func (n *node) lostOf(fields [][]int) [][]int {
	if len(fields) == 0 {
		return nil
	}
	back, ok := n.roundTrip(fields)
	return slices.DeleteFunc(slices.Clone(fields), func(index []int) bool { return !ok || !back.FieldByIndex(index).IsZero() })
}

func selector(t reflect.Type, index []int) string {
	names := make([]string, len(index))
	for i := range index {
		names[i] = t.FieldByIndex(index[:i+1]).Name
	}
	return strings.Join(names, ".")
}

// setSample makes v other than zero, and reports false if it is not plain data.
func setSample(v reflect.Value, depth int) bool {
	switch t := v.Type(); {
	case depth > 4:
		return false
	case t == timeType:
		v.Set(reflect.ValueOf(time.Unix(1_000_000_000, 0).UTC()))
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(1)
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case t.Kind() == reflect.String:
		v.SetString("a")
	case t.Kind() == reflect.Array:
		return t.Len() > 0 && setSample(v.Index(0), depth+1)
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
		return setSample(v.Index(0), depth+1)
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Struct:
		v.Set(reflect.New(t.Elem()))
		return setSample(v.Elem(), depth+1)
	case t.Kind() == reflect.Map:
		key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		v.Set(reflect.MakeMap(t))
		if !setSample(key, depth+1) || !setSample(item, depth+1) {
			return false
		}
		v.SetMapIndex(key, item)
	case t.Kind() == reflect.Struct:
		set := false
		for f, inner := range v.Fields() {
			set = f.IsExported() && setSample(inner, depth+1) || set
		}
		return set
	default:
		return false
	}
	return true
}

// Hidden returns the place of a field that holds data in the struct at pointer, and
// that is left out only because of the tag which is read after "save". It is for a
// save that was decoded by something that ignores that tag, such as gob. A field that
// holds the same in fresh, a new game or nil, has lost nothing. The place is nil if
// there is no such field.
func (p *Plan) Hidden(pointer, fresh any) paths.Pattern {
	h := hiddenFinder{p.rules, map[alias]bool{}}
	var usual reflect.Value
	if reflect.TypeOf(fresh) == reflect.TypeOf(pointer) {
		usual = reflect.ValueOf(fresh).Elem()
	}
	place := h.find(reflect.ValueOf(pointer).Elem(), usual)
	slices.Reverse(place)
	return place
}

type hiddenFinder struct {
	*rules
	seen map[alias]bool
}

// find returns the place, innermost first, or nil. usual may be invalid.
func (h hiddenFinder) find(v, usual reflect.Value) paths.Pattern {
	if !v.IsValid() || v.IsZero() || methodsOf(v.Type()) != 0 && h.role(v.Type()) != byFields {
		return nil
	}
	if k := v.Kind(); k == reflect.Pointer || k == reflect.Map || k == reflect.Slice {
		o := alias{addressOf(v), v.Type()}
		if h.seen[o] {
			return nil
		}
		h.seen[o] = true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if usual.IsValid() && v.Kind() == reflect.Pointer {
			return h.find(v.Elem(), usual.Elem())
		}
		return h.find(v.Elem(), reflect.Value{})
	case reflect.Slice, reflect.Array, reflect.Map:
		if _, isScalar := scalars[v.Type().Elem().Kind()]; isScalar {
			return nil
		}
		for _, item := range v.Seq2() {
			if place := h.find(item, reflect.Value{}); place != nil {
				return append(place, paths.Segment{Kind: paths.Each})
			}
		}
	case reflect.Struct:
		return h.findField(v, usual)
	}
	return nil
}

func (h hiddenFinder) findField(v, usual reflect.Value) paths.Pattern {
	for f, inner := range v.Fields() {
		var usualInner reflect.Value
		if usual.IsValid() {
			usualInner = usual.Field(f.Index[0])
		}
		here := paths.Segment{Kind: paths.One, Name: f.Name}
		name, tagged := h.savedName(f)
		if name != "" {
			if place := h.find(inner, usualInner); place != nil {
				return append(place, here)
			}
			continue
		}
		isData := tagged && f.Tag.Get("save") != "-" && inner.CanInterface() && !inner.IsZero() && setSample(reflect.New(pointee(f.Type)).Elem(), 0)
		if isData && (!usual.IsValid() || !reflect.DeepEqual(inner.Interface(), usualInner.Interface())) {
			return paths.Pattern{here}
		}
	}
	return nil
}
