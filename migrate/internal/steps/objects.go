package steps

import (
	"cmp"
	"slices"

	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// A shared object has one Node, and each place that holds it has a Node whose value is a
// link. Steps move and remove places, and work inside objects, as Go code would.

// graph is what a run knows of shared objects. It stays empty for a save that has none.
type graph struct {
	// Objects has each object as it was saved, or as a function gave it.
	Objects *value.Objects

	objects []*Node
	movedTo map[int]int // an object whose home a formula has rebuilt, and its successor

	// What the running step has done.
	copies   [][2]int // an object with a home, and a copy of it that a formula made
	replaced []replacement
}

// replacement is a value with links that a function was given a copy of, and has replaced.
type replacement struct {
	scope *scope
	name  string
	links []int
}

// NewGraph returns what converters need for the values that [Run.Close] gives.
//
//go:noinline
func (r *Run) NewGraph() *convert.Graph {
	return &convert.Graph{Objects: r.Objects, Current: func(n int) (int, value.Value) {
		n = r.number(n)
		if n < len(r.objects) && r.objects[n] != nil {
			return n, r.Close(r.objects[n])
		}
		return n, r.Objects.Value(n)
	}}
}

//go:noinline
func (r *Run) number(n int) int {
	for {
		next, moved := r.movedTo[n]
		if !moved {
			return n
		}
		n = next
	}
}

// object returns the one node of object n.
func (r *Run) object(n int) *Node {
	n = r.number(n)
	for len(r.objects) <= n {
		addNode(&r.objects, nil)
	}
	object := r.objects[n]
	if object == nil {
		object = r.newNode()
		object.Value, r.objects[n] = r.Objects.Value(n), object
	}
	return object
}

// linkOf returns the link that a place holds, seen through optionals of its own.
func linkOf(v value.Value) (kind pack.LinkKind, n int, ok bool) {
	for v.Objects() != nil {
		if kind, n, ok = v.Link(); ok || v.Kind() != shape.Optional {
			break
		}
		v = v.Inner()
	}
	return kind, n, ok
}

// target returns the node that has the parts of a place: the object that it links to,
// or else the place itself, which may be nil.
func (r *Run) target(place *Node) *Node {
	for hops := 0; place != nil && place.Failure() == "" && hops < maxPointers; hops++ {
		_, n, ok := linkOf(place.Value)
		if !ok {
			break
		}
		place = r.object(n)
	}
	return place
}

// maxPointers ends a chain of pointers to pointers, which may be a circle.
const maxPointers = 100

// storage returns the node that an assignment to a place must write, if pointers point
// to that place. Otherwise it is nil.
func (r *Run) storage(place *Node) *Node {
	if place == nil {
		return nil
	}
	if kind, n, _ := place.Value.Link(); kind == pack.Home || kind == pack.Alias {
		return r.object(n)
	}
	return nil
}

// linked returns a link as a formula reads it. An object with parts is opened only if the
// formula looks inside, since it may lead to the whole save, and back to itself.
func (r *Run) linked(link value.Value) formula.Datum {
	object := r.target(&Node{Value: link})
	form := object.formWhenOpen()
	if _, _, isCircle := linkOf(object.Value); isCircle {
		return nil
	}
	if form == Closed || object.Failure() != "" || form == Variant && !object.Dirty && object.Value.Content().Member() == "" {
		return r.datum(object)
	}
	return formula.Object(link, object, form.hasNames(), func() formula.Datum { return r.loadOnce(object) })
}

// copyHomes returns v with a new object for each home in it. A formula copies a value as
// an assignment in Go does, so the copy must not change with the original.
func (r *Run) copyHomes(v value.Value) value.Value {
	if v.Objects() == nil {
		return v
	}
	b := []byte(v.Packed())
	for at := range pack.Links(v.Packed()) {
		kind, n, _ := pack.ReadLink(v.Packed()[at:])
		if kind != pack.Home && kind != pack.Alias {
			continue
		}
		r.runner.Spend(nodeWork)
		if r.runner.Exhausted() {
			return v
		}
		copied := r.Objects.Add(r.Objects.At(n))
		n = r.number(n)
		pack.AppendLink(b[:at], pack.Home, copied)
		contents := r.object(n)
		if kind == pack.Home {
			r.copies = append(r.copies, [2]int{n, copied})
			contents = r.copyNode(contents)
		} else if !contents.Dirty {
			contents = &Node{Value: contents.Value}
		}
		contents.Kids = slices.Clip(contents.Kids) // or two nodes would share the room for a new field
		*r.object(copied) = *contents
	}
	return r.Objects.Packed(v.Shape(), string(b))
}

func (r *Run) copyNode(n *Node) *Node {
	copied := &Node{Name: n.Name, Value: n.Value, Computed: n.Computed}
	if n.marks != nil {
		copied.marks = new(*n.marks)
	}
	if !n.Dirty {
		copied.Value = r.copyHomes(n.Value)
		return copied
	}
	copied.Form, copied.Dirty = n.Form, true
	for _, kid := range n.Kids {
		addNode(&copied.Kids, r.copyNode(kid))
	}
	return copied
}

// noteReplaced remembers the links of a field that a function both reads and sets.
func (r *Run) noteReplaced(s *scope, old *Node) {
	if r.Objects.Len() == 0 || !slices.ContainsFunc(FuncInputs(r.step.Func), func(in formula.Input) bool { return in.Name == old.Name }) {
		return
	}
	replaced, held := replacement{scope: s, name: old.Name}, cmp.Or(r.storage(old), old)
	eachLink(held, func(_ pack.LinkKind, n int) { replaced.links = append(replaced.links, n) })
	if len(replaced.links) > 0 {
		r.replaced = append(r.replaced, replaced)
	}
}

// settleObjects ends a step. If a formula has copied an object's home and the original is
// gone, as after a filter, the pointers follow the copy. If a function has replaced a place
// with a copy of an object that other places still have, that is reported.
func (r *Run) settleObjects() {
	if len(r.copies)+len(r.replaced) == 0 {
		return
	}
	reached, homed := r.reach()
	for r.followCopies(homed) && !r.runner.Exhausted() {
		// The homes inside an object that has moved are gone only now.
		reached, homed = r.reach()
	}
	for _, replaced := range r.replaced {
		for _, n := range replaced.links {
			if !reached[r.number(n)] {
				continue
			}
			if c := r.report(replaced.scope, change.Converted, replaced.name, false); c != nil {
				c.Reason = r.label + ": func " + r.step.Func.Name + " gave a copy, which no longer shares its objects with other places"
			}
			break
		}
	}
	r.copies, r.replaced = nil, nil
}

// followCopies reports whether it has moved any object.
func (r *Run) followCopies(homed []bool) (moved bool) {
	if r.movedTo == nil {
		r.movedTo = map[int]int{}
	}
	for _, c := range r.copies {
		original, copied := c[0], c[1]
		if !homed[original] && homed[copied] && r.number(original) == original {
			r.movedTo[original], moved = copied, true
		}
	}
	return moved
}

// reach marks the objects that the save still leads to, and those that still have a home.
func (r *Run) reach() (reached, homed []bool) {
	reached, homed = make([]bool, r.Objects.Len()), make([]bool, r.Objects.Len())
	queue := []*Node{r.root}
	for i := 0; i < len(queue); i++ {
		r.runner.Spend(1)
		eachLink(queue[i], func(kind pack.LinkKind, n int) {
			n = r.number(n)
			homed[n] = homed[n] || kind == pack.Home
			if !reached[n] {
				reached[n] = true
				addNode(&queue, r.object(n))
			}
		})
	}
	return reached, homed
}

// eachLink calls found for the links in n itself, and follows none.
func eachLink(n *Node, found func(pack.LinkKind, int)) {
	if !n.Dirty {
		if n.Value.Objects() != nil {
			eachPackedLink(n.Value.Packed(), found)
		}
		return
	}
	for _, kid := range n.Kids {
		if n.Form == Pairs && kid.Exists() {
			eachPackedLink(kid.Name, found)
		}
		eachLink(kid, found)
	}
}

//go:noinline
func eachPackedLink(data string, found func(pack.LinkKind, int)) {
	for at := range pack.Links(data) {
		kind, object, _ := pack.ReadLink(data[at:])
		found(kind, object)
	}
}
