package bind

import (
	"reflect"
	"slices"
	"strings"

	"github.com/carryover-go/carryover/internal/paths"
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

// inlines reports whether the record n embeds a struct of inner's type by value, at that offset.
//
//go:noinline
func (n *node) inlines(inner *node, offset uintptr) bool {
	return slices.Contains(n.inlined, inlined{offset, inner.typ})
}

// found is a field with all that is known of it.
type found struct {
	field
	source *reflect.StructField
	name   string // that it is saved under
	prefix string // the embedded structs that it lies in, such as "Actor.Entity."
}

func (c *compiler) record(n *node) {
	g := gatherer{compiler: c, record: n, around: map[reflect.Type]bool{}}
	g.gather(n.typ, 0, 0, "")
	started := make([]bool, len(n.embeds)+1)
	for _, f := range g.all {
		if f.node.size > 0 && !started[f.embed] {
			f.first, started[f.embed] = true, true
		}
	}
	qualifyShadowed(g.all)
	sorts.Stable(g.all, func(a, b *found) int { return strings.Compare(a.name, b.name) })
	n.fields, n.shape.Members = make([]field, len(g.all)), make([]shape.Member, len(g.all))
	var previous *found
	for i, f := range g.all {
		if previous != nil && f.name == previous.name {
			c.report("the fields %s and %s of %v would both be saved as %q; give one another name, as in `save:\"%[4]s2\"`",
				previous.prefix+previous.source.Name, f.prefix+f.source.Name, n.typ, f.name)
		}
		previous = f
		n.fields[i] = f.field
		m := &n.shape.Members[i]
		m.Name, m.Shape, m.Merge = f.name, f.node.shape, f.source.Tag.Get("merge")
		if f.embed != 0 {
			m.Shape = &shape.Shape{Kind: shape.Optional, Elem: m.Shape}
			f.node.behindEmbed = true
		}
	}
}

// qualifyShadowed renames each promoted field that Go's rules hide behind another
// of the same name. It is saved under its full selector, such as "Entity.ID".
func qualifyShadowed(all []*found) {
	depths := map[string][]int{}
	for _, f := range all {
		depths[f.name] = append(depths[f.name], strings.Count(f.prefix, "."))
	}
	for _, f := range all {
		rivals := 0
		for _, depth := range depths[f.name] {
			if depth <= strings.Count(f.prefix, ".") {
				rivals++
			}
		}
		if rivals > 1 {
			f.name = f.prefix + f.name
		}
	}
}

// gatherer lists the saved fields of one record, in the order of their declaration.
type gatherer struct {
	*compiler
	record *node
	all    []*found
	around map[reflect.Type]bool // the structs that are being gathered
}

// gather adds the fields of t, which is the record's struct or one that it embeds. t lies
// at an offset in the struct that has the number holder; see [embed].
func (g *gatherer) gather(t reflect.Type, holder int32, offset uintptr, prefix string) {
	if g.isOpaque(t) {
		g.report("all the state of %v is unexported, so nothing of it would be saved; tag its fields, as in `save:\"name\"`, "+
			"or add carryover.As(func(*%[1]v) (Saved, error) {…}, func(Saved) (*%[1]v, error) {…}) to Schema.Types, %s", t, g.orSkip(t))
		return
	}
	n := g.record
	g.around[t] = true
	for _, f := range fieldsOf(t) {
		name, _ := g.savedName(f)
		inner, at := g.promotes(f), offset+f.Offset
		switch {
		case name == "":
			n.unsaved = true
		case g.around[inner]:
			g.report("%v embeds itself; give that field a name, as in `Next %v`", inner, f.Type)
		case inner == f.Type:
			if holder == 0 {
				n.inlined = append(n.inlined, inlined{at, inner})
			}
			g.gather(inner, holder, at, prefix+f.Name+".")
		case inner != nil:
			n.embeds = append(n.embeds, embed{holder, at, &node{typ: inner}})
			number, before := len(n.embeds), len(g.all)
			g.gather(inner, int32(number), 0, prefix+f.Name+".")
			if len(g.all) == before { // Nothing behind it is saved, so a load leaves it alone.
				n.embeds, n.unsaved = n.embeds[:number-1], true
			}
		default:
			outer := g.field
			g.field = f
			held := g.copied(g.inner(paths.One, name), f.Type)
			g.field = outer
			held.placed = true
			g.all = append(g.all, &found{field{op: held.op, embed: holder, offset: at, node: held}, f, name, prefix})
		}
	}
	g.around[t] = false
}

//go:noinline
func (r *rules) isSaved(f *reflect.StructField) bool {
	name, _ := r.savedName(f)
	return name != ""
}

// savedName returns "" for a field that is left out. tagged means that a tag decided.
func (r *rules) savedName(f *reflect.StructField) (name string, tagged bool) {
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

// isVisible follows encoding/json, which looks into an embedded struct even if
// its type is unexported.
func (r *rules) isVisible(f *reflect.StructField) bool {
	t := pointee(f.Type)
	return f.IsExported() || unknownIn(t) != nil || f.Anonymous && (r.role(t) == replaced || r.role(f.Type) == definitions || t.Kind() == reflect.Struct && !r.isOpaque(t))
}

// promotes returns the embedded struct whose fields count as its holder's, or
// nil. One that is saved whole, as a time is, stays a field. So does a pointer to
// an empty struct, which has no field to show whether it is nil.
func (r *rules) promotes(f *reflect.StructField) reflect.Type {
	t := pointee(f.Type)
	if !f.Anonymous || t.Kind() != reflect.Struct || isDefinedAs(t, timeType) || unknownIn(t) != nil || t != f.Type && t.Size() == 0 {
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
	for _, f := range fieldsOf(t) {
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
		if name, _ := p.rules.savedName(&f); name != "" && f.Tag.Get(key) != "" {
			tags[name] = f.Tag.Get(key)
		}
	}
	return tags
}
