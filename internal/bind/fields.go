package bind

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// field is one saved field of a struct.
type field struct {
	op     op // its node's, here for speed
	embed  int32
	offset uintptr
	node   *node
}

// embed is an embedded pointer to a struct. Its fields are promoted as
// optionals, which are all empty if it is nil. A field or an embed lies in the
// struct that embeds[embed-1] points to, or in the record itself if embed is 0.
type embed struct {
	embed  int32
	offset uintptr
	typ    reflect.Type // what it points to
}

// found is a field with all that is known of it.
type found struct {
	field
	member shape.Member
	goName string
}

func (c *compiler) record(n *node) error {
	all, err := c.gather(n, n.typ, field{}, "", nil)
	if err != nil {
		return err
	}
	sorts.Stable(all, func(a, b found) int { return strings.Compare(a.member.Name, b.member.Name) })
	for i, f := range all {
		if i > 0 && f.member.Name == all[i-1].member.Name {
			return fmt.Errorf("the fields %s and %s of %v would both be saved as %q; give one another name with a `save` tag",
				all[i-1].goName, f.goName, n.typ, f.member.Name)
		}
		n.fields, n.shape.Members = append(n.fields, f.field), append(n.shape.Members, f.member)
	}
	return nil
}

// gather lists the fields of t, which is n's struct or one embedded at base.
func (c *compiler) gather(n *node, t reflect.Type, base field, prefix string, around []reflect.Type) (all []found, _ error) {
	if slices.Contains(around, t) {
		return nil, fmt.Errorf("%v embeds itself; give that field a name", t)
	}
	if isOpaque(t) {
		return nil, fmt.Errorf("all the state of %v is unexported, so nothing of it would be saved; "+
			"export its fields, give it MarshalBinary and UnmarshalBinary methods, %s", t, orSkip)
	}
	for f := range t.Fields() {
		name, tagged := savedName(f)
		here := field{embed: base.embed, offset: base.offset + f.Offset}
		if inner := promotes(f); inner != nil && name != "" && !tagged {
			if inner != f.Type {
				n.embeds = append(n.embeds, embed{here.embed, here.offset, inner})
				here = field{embed: int32(len(n.embeds))}
			}
			more, err := c.gather(n, inner, here, prefix+f.Name+".", append(around, t))
			if err != nil {
				return nil, err
			}
			if inner != f.Type && len(more) == 0 { // nothing behind it is saved, so a load leaves it alone
				n.embeds, n.unsaved = n.embeds[:here.embed-1], true
			}
			all = append(all, more...)
			continue
		}
		if name == "" || !isVisible(f) {
			n.unsaved = true
			continue
		}
		var err error
		if here.node, err = c.at(c.path.Field(name), f.Type); err != nil {
			return nil, err
		}
		m := shape.Member{Name: name, Shape: here.node.shape, Merge: f.Tag.Get("merge")}
		if here.op = here.node.op; here.embed != 0 {
			m.Shape = &shape.Shape{Kind: shape.Optional, Elem: m.Shape}
		}
		all = append(all, found{here, m, prefix + f.Name})
	}
	return all, nil
}

// savedName returns "" for a field that is left out.
func savedName(f reflect.StructField) (name string, tagged bool) {
	if f.Type == reflect.TypeFor[sync.Mutex]() || f.Type == reflect.TypeFor[sync.RWMutex]() {
		return "", false
	}
	for _, key := range []string{"save", "json"} {
		tag := f.Tag.Get(key)
		if tag == "-" {
			return "", true
		}
		if name, _, _ = strings.Cut(tag, ","); name != "" {
			return name, true
		}
	}
	return f.Name, false
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// isVisible follows encoding/json, which looks into an embedded struct even if
// its type is unexported.
func isVisible(f reflect.StructField) bool {
	return f.IsExported() || f.Anonymous && pointee(f.Type).Kind() == reflect.Struct && !isOpaque(pointee(f.Type))
}

// promotes returns the embedded struct whose fields count as its holder's, or
// nil. One that is saved whole, as a time is, stays a field.
func promotes(f reflect.StructField) reflect.Type {
	t := pointee(f.Type)
	if !f.Anonymous || !isVisible(f) || t.Kind() != reflect.Struct || t.ConvertibleTo(timeType) {
		return nil
	}
	if via, err := marshalerOf(t); via != 0 || err != nil {
		return nil
	}
	return t
}

// isOpaque reports whether a struct has state and shows none of it.
func isOpaque(t reflect.Type) bool {
	hidden := false
	for f := range t.Fields() {
		name, _ := savedName(f)
		switch {
		case f.IsExported(), f.Anonymous && f.Type.Kind() == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct:
			return false
		case isVisible(f) && f.Type.Size() > 0:
			return false
		}
		hidden = hidden || cmp.Or(name, "_") != "_" && f.Type.Size() > 0
	}
	return hidden
}

// inside returns the struct that an embedded pointer leads to from the record
// at a. It is nil if a pointer on the way is.
func (n *node) inside(a address, embed int32) address {
	if embed == 0 {
		return a
	}
	e := n.embeds[embed-1]
	if a = n.inside(a, e.embed); a.isNil() {
		return a
	}
	return *as[address](a.plus(e.offset))
}

// Tags returns the struct tags of one key, by the names under which the fields are saved.
func Tags(t reflect.Type, key string) map[string]string {
	tags := map[string]string{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _ := savedName(f); name != "" && f.Tag.Get(key) != "" {
			tags[name] = f.Tag.Get(key)
		}
	}
	return tags
}
