package bind

import (
	"reflect"
	"strings"
	"time"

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
	all := c.plainFields(nil, n.typ, 0, "")
	if len(all) == 0 {
		return
	}
	back := n.roundTrip(all)
	if back.isNil() {
		return
	}
	var lost []string
	for i, f := range all {
		if !f.in(back).IsZero() {
			continue
		}
		if alone := n.roundTrip(all[i : i+1]); alone.isNil() || f.in(alone).IsZero() {
			lost = append(lost, f.selector)
		}
	}
	if len(lost) > 0 {
		c.report("the marshaler of %v does not keep %s; add carryover.Fields[%[1]v]() to Schema.Types to save it by its fields, "+
			"or tag what need not be saved with `save:\"-\"`", n.typ, strings.Join(lost, ", "))
	}
}

// plainField is an exported field of plain data, in a struct or in those that it holds.
type plainField struct {
	selector string // such as "Body.Mass"
	offset   uintptr
	typ      reflect.Type
}

// in returns the field of the struct at a.
func (f *plainField) in(a address) reflect.Value { return a.plus(f.offset).value(f.typ) }

// plainFields appends those of t, which lies at that offset and has that prefix in selectors.
func (r *rules) plainFields(all []*plainField, t reflect.Type, offset uintptr, prefix string) []*plainField {
	for _, f := range fieldsOf(t) {
		switch {
		case !r.isSaved(f) || !f.IsExported() && !f.Anonymous:
		case f.Type.Kind() == reflect.Struct && f.Type != timeType && methodsOf(f.Type) == 0:
			all = r.plainFields(all, f.Type, offset+f.Offset, prefix+f.Name+".")
		case f.IsExported() && isPlain(f.Type):
			all = append(all, &plainField{prefix + f.Name, offset + f.Offset, f.Type})
		}
	}
	return all
}

// roundTrip returns what the marshaler makes of a sample with these fields set, or nil if
// it rejects the sample.
func (n *node) roundTrip(fields []*plainField) address {
	sample, back := n.zero(), n.zero()
	for _, f := range fields {
		setSample(f.typ, sample.plus(f.offset), 0)
	}
	data, err := n.marshal(sample)
	if err != nil || n.unmarshal(n.shape.Via, back, string(data)) != nil {
		return address{}
	}
	return back
}

// isPlain reports whether t is plain data, of which a sample can be made.
//
//go:noinline
func isPlain(t reflect.Type) bool { return setSample(t, newAddress(t), 0) }

// setSample makes the t at a other than zero, and reports false if it is not plain data.
func setSample(t reflect.Type, a address, depth int) bool {
	switch v, kind := a.value(t), t.Kind(); {
	case depth > 4:
		return false
	case t == timeType:
		*as[time.Time](a) = time.Unix(1_000_000_000, 0).UTC()
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(1)
	case kind == reflect.Bool:
		*as[bool](a) = true
	case kind == reflect.String:
		*as[string](a) = "a"
	case kind == reflect.Array:
		return t.Len() > 0 && setSample(t.Elem(), a, depth+1)
	case kind == reflect.Slice, kind == reflect.Pointer && t.Elem().Kind() != reflect.Struct:
		elemType := t.Elem()
		elem := newAddress(elemType)
		if kind == reflect.Slice {
			*as[slice](a) = slice{elem, 1, 1}
		} else {
			*as[address](a) = elem
		}
		return setSample(elemType, elem, depth+1)
	case kind == reflect.Map:
		keyType, elemType := t.Key(), t.Elem()
		key, elem := newAddress(keyType), newAddress(elemType)
		v.Set(reflect.MakeMap(t))
		if !setSample(keyType, key, depth+1) || !setSample(elemType, elem, depth+1) {
			return false
		}
		v.SetMapIndex(key.value(keyType), elem.value(elemType))
	default:
		set := false
		for _, f := range fieldsOf(t) {
			set = f.IsExported() && f.Type.Size() > 0 && setSample(f.Type, a.plus(f.Offset), depth+1) || set
		}
		return set
	}
	return true
}
