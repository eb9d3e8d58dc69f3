package bind

import "github.com/carryover-go/carryover/internal/pack"

// parts is record for fields that are cut apart. It reads those of n that lie in one
// struct: the record itself if embed is 0, and else the one at a that it embeds by pointer.
func (d *decoder) parts(n *node, embed int32, a address, parts []string) {
	isRoot := n == d.plan.root && d.objects != nil && d.current.node == nil
	for i := range n.fields {
		f := &n.fields[i]
		if isRoot {
			d.variable = n.shape.Members[i].Name
		}
		switch {
		case f.embed != embed:
		case embed == 0:
			d.field(n, a, f, parts[i])
		default:
			d.promoted(f, spot{a, n.embeds[embed-1].node}, parts[i])
		}
		if d.err != nil {
			d.inMember(n, i)
			return
		}
	}
	for i, e := range n.embeds {
		if e.embed == embed && d.err == nil {
			d.embedded(n, int32(i+1), as[address](a.plus(e.offset)), parts)
		}
	}
}

// promoted reads a field behind an embedded pointer, which is stored as an optional.
func (d *decoder) promoted(f *field, holder spot, data string) {
	a := holder.at.plus(f.offset)
	switch kind, number, _ := readLink(data); {
	case data[0] == pack.Nil:
	case kind == 0, kind == pack.Shared:
		d.value(f.node, a, data[f.node.wrapping():])
	case kind == pack.Home:
		d.promoted(f, holder, d.objects.At(number).Data)
	case kind == pack.Alias:
		d.fail("it is shared with another struct's field, and Go cannot do that behind an embedded pointer")
	default:
		if c := d.cell(number, f.node, false); c.owner == nil && !d.objects.HasHome(number) {
			d.settle(c, a, holder)
		} else {
			d.copyLater(c, a)
		}
	}
}

// embedded sets one embedded pointer of the record n.
func (d *decoder) embedded(n *node, embed int32, to *address, parts []string) {
	if d.wasNil(n, embed, *to, parts) {
		*to = address{}
		return
	}
	inner := n.embeds[embed-1].node
	read := func(a address) { d.parts(n, embed, a, parts) }
	// If the struct is shared, all of its fields are, and the first one identifies it.
	var linked linkedFields
	first := -1
	for i := range n.fields {
		f := &n.fields[i]
		if kind, number, _ := readLink(parts[i]); kind == pack.Pointer && f.embed == embed {
			linked.add(f, number)
			if first < 0 || f.first {
				first = number
			}
		}
	}
	if first >= 0 {
		c := d.cell(first, inner, false)
		if !c.known {
			c.read, c.fields = read, linked
		}
		d.refer(c, to)
		return
	}
	isNew := to.isNil()
	*to = d.replace(inner, *to)
	if isNew && !inner.prepare && d.err == nil {
		d.setDefaults(inner, *to) // A field that an update has added is empty, and keeps this.
	}
	if d.err == nil {
		read(*to)
	}
}

// wasNil reports whether an embedded pointer was nil when it was saved. All of its
// fields are then empty, but for those that an update has added since. If a new game
// has the struct, at old, those hold its defaults, and they must not bring it to life.
func (d *decoder) wasNil(n *node, embed int32, old address, parts []string) bool {
	someEmpty, someFilled := false, false
	for i, f := range n.fields {
		isEmpty := parts[i][0] == pack.Nil
		someEmpty = someEmpty || isEmpty && f.embed == embed
		someFilled = someFilled || !isEmpty && n.isBehind(f.embed, embed)
	}
	if !someFilled {
		return true
	}
	if !someEmpty || old.isNil() {
		return false
	}
	for i, f := range n.fields {
		part := parts[i]
		if f.embed != embed || part[0] == pack.Nil || pack.IsLink(part) {
			continue
		}
		usual, err := d.plan.encodeOne(f.node, old.plus(f.offset), declaring)
		if err == nil && usual.Objects() == nil && usual.Packed() != part[f.node.wrapping():] {
			return false // A step has set it.
		}
	}
	return true
}

// isBehind reports whether one of n's embedded pointers is another, or is reached through it.
func (n *node) isBehind(inner, outer int32) bool {
	for inner != 0 && inner != outer {
		inner = n.embeds[inner-1].embed
	}
	return inner == outer
}
