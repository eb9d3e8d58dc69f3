package bind

import (
	"reflect"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
)

// field is one saved field of a struct.
type field struct {
	op     op   // its node's, here for speed
	first  bool // no other field of its embedded struct comes before it in memory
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
	node   *node // what it points to
}

// inlined is a struct that a record embeds by value. Its fields are promoted, so
// the record's shape has no place for it.
type inlined struct {
	offset uintptr
	typ    reflect.Type
}

// found is a field with all that is known of it.
type found struct {
	field
	member shape.Member
	goName string
	prefix string // the embedded structs that it lies in, such as "Actor.Entity."
}

func (c *compiler) record(n *node) {
	all := c.gather(n, n.typ, field{}, "", nil)
	started := map[int32]bool{}
	for i, f := range all {
		if f.node.size > 0 && !started[f.embed] {
			all[i].first, started[f.embed] = true, true
		}
	}
	qualifyShadowed(all)
	sorts.Stable(all, func(a, b found) int { return strings.Compare(a.member.Name, b.member.Name) })
	for i, f := range all {
		if i > 0 && f.member.Name == all[i-1].member.Name {
			c.report("the fields %s and %s of %v would both be saved as %q; give one another name, as in `save:\"%[4]s2\"`",
				all[i-1].prefix+all[i-1].goName, f.prefix+f.goName, n.typ, f.member.Name)
			continue
		}
		n.fields, n.shape.Members = append(n.fields, f.field), append(n.shape.Members, f.member)
	}
}

// qualifyShadowed renames each promoted field that Go's rules hide behind another
// of the same name. It is saved under its full selector, such as "Entity.ID".
func qualifyShadowed(all []found) {
	depths := map[string][]int{}
	for _, f := range all {
		depths[f.member.Name] = append(depths[f.member.Name], strings.Count(f.prefix, "."))
	}
	for i, f := range all {
		rivals := 0
		for _, depth := range depths[f.member.Name] {
			if depth <= strings.Count(f.prefix, ".") {
				rivals++
			}
		}
		if rivals > 1 {
			all[i].member.Name = f.prefix + f.member.Name
		}
	}
}

// gather lists the fields of t, which is n's struct or one embedded at base.
func (c *compiler) gather(n *node, t reflect.Type, base field, prefix string, around []reflect.Type) (all []found) {
	if c.isOpaque(t) {
		c.report("all the state of %v is unexported, so nothing of it would be saved; tag its fields, as in `save:\"name\"`, "+
			"or add carryover.As(func(*%[1]v) (Saved, error) {…}, func(Saved) (*%[1]v, error) {…}) to Schema.Types, %s", t, c.orSkip(t))
		return nil
	}
	around = append(around, t)
	for f := range t.Fields() {
		name, _ := c.savedName(f)
		here := field{embed: base.embed, offset: base.offset + f.Offset}
		inner := c.promotes(f)
		switch {
		case name == "":
			n.unsaved = true
		case slices.Contains(around, inner):
			c.report("%v embeds itself; give that field a name, as in `Next %v`", inner, f.Type)
		case inner == f.Type:
			if here.embed == 0 {
				n.inlined = append(n.inlined, inlined{here.offset, inner})
			}
			all = append(all, c.gather(n, inner, here, prefix+f.Name+".", around)...)
		case inner != nil:
			n.embeds = append(n.embeds, embed{here.embed, here.offset, &node{typ: inner}})
			number := int32(len(n.embeds))
			more := c.gather(n, inner, field{embed: number}, prefix+f.Name+".", around)
			if len(more) == 0 { // Nothing behind it is saved, so a load leaves it alone.
				n.embeds, n.unsaved = n.embeds[:number-1], true
			}
			all = append(all, more...)
		default:
			outer := c.field
			c.field = &f
			here.node = c.place(c.path.Field(name), f.Type)
			c.field = outer
			here.op = here.node.op
			m := shape.Member{Name: name, Shape: here.node.shape, Merge: f.Tag.Get("merge")}
			if here.embed != 0 {
				m.Shape = &shape.Shape{Kind: shape.Optional, Elem: m.Shape}
				here.node.behindEmbed = true
			}
			all = append(all, found{here, m, f.Name, prefix})
		}
	}
	return all
}

// savedName returns "" for a field that is left out. tagged means that a tag decided.
func (r *rules) savedName(f reflect.StructField) (name string, tagged bool) {
	_, hasOwnTag := f.Tag.Lookup("save")
	if r.skips(f.Type) || !hasOwnTag && !r.isVisible(f) {
		return "", false
	}
	for _, key := range []string{"save", r.tag} {
		tag := f.Tag.Get(key)
		if tag == "-" {
			return "", true
		}
		if key == "save" && len(tag) > 2 && tag[0] == '\'' && tag[len(tag)-1] == '\'' {
			return tag[1 : len(tag)-1], true // In quotes, a name may have commas.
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
func (r *rules) isVisible(f reflect.StructField) bool {
	t := pointee(f.Type)
	return f.IsExported() || f.Anonymous && (r.role(t) == replaced || r.role(f.Type) == definitions || t.Kind() == reflect.Struct && !r.isOpaque(t))
}

// promotes returns the embedded struct whose fields count as its holder's, or
// nil. One that is saved whole, as a time is, stays a field. So does a pointer to
// an empty struct, which has no field to show whether it is nil.
func (r *rules) promotes(f reflect.StructField) reflect.Type {
	t := pointee(f.Type)
	if !f.Anonymous || t.Kind() != reflect.Struct || t.ConvertibleTo(timeType) || t != f.Type && t.Size() == 0 {
		return nil
	}
	if name, tagged := r.savedName(f); name == "" || tagged || r.role(t) == replaced || r.role(f.Type) == definitions {
		return nil
	}
	if via, err := r.marshalerOf(t); via != 0 || err != nil {
		return nil
	}
	return t
}

// isOpaque reports whether a struct has state and shows none of it.
func (r *rules) isOpaque(t reflect.Type) bool {
	hidden := false
	for f := range t.Fields() {
		tag, hasOwnTag := f.Tag.Lookup("save")
		switch {
		case f.IsExported(), hasOwnTag && tag != "-":
			return false
		case f.Anonymous && f.Type.Kind() == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct:
			return false
		case r.isVisible(f) && f.Type.Size() > 0:
			return false
		}
		leftOut := f.Name == "_" || tag == "-" || f.Tag.Get(r.tag) == "-" || r.skips(f.Type)
		hidden = hidden || !leftOut && f.Type.Size() > 0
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
func (p *Plan) Tags(key string) map[string]string {
	tags := map[string]string{}
	for _, f := range reflect.VisibleFields(p.root.typ) {
		if name, _ := p.rules.savedName(f); name != "" && f.Tag.Get(key) != "" {
			tags[name] = f.Tag.Get(key)
		}
	}
	return tags
}
