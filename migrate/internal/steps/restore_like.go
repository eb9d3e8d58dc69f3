package steps

import (
	"maps"
	"slices"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// A like knows a type by its stored shape. A kept value is not converted, so its shape falls
// behind that of the declared values of its type. An Unknown therefore records, for each such
// shape, the hash of the declared shape that it stands for.

// readHeirs reads that record from the current Unknown.
func (u *restorer) readHeirs() {
	for i, count := 0, u.Len(pack.List); i < count && u.Err == nil; i += 2 {
		old := u.shapes.ReadRef(&u.Reader)
		u.heirs[old] = u.Token(pack.Integer).Bits
	}
}

// resolveHeirs finds the shapes that the hashes stand for, among those of the save.
func (u *restorer) resolveHeirs(saved []*shape.Shape) {
	byHash, heirs := map[uint64]*shape.Shape{}, map[*shape.Shape]*shape.Shape{}
	for i := 0; i < len(saved) && len(u.heirs) > 0; i++ {
		for s := range saved[i].All() {
			byHash[s.Hash()] = s
		}
	}
	for old, hash := range u.heirs {
		if heir := byHash[hash]; heir != nil {
			heirs[old] = heir
		}
	}
	u.run.heirs = heirs
	u.run.withKeptShapes = func(shapes []*shape.Shape) []*shape.Shape {
		all := slices.Clone(shapes)
		for _, s := range shapes {
			if heirs[s] != nil {
				all = append(all, heirs[s])
			}
		}
		for old, heir := range heirs {
			if slices.Contains(all, heir) {
				shapes = append(slices.Clip(shapes), old, heir)
			}
		}
		return shapes
	}
}

// Heirs returns the declared shape that each stored shape has become after the steps, those
// inside Unknowns too. One that has become several has none. declared may return nil.
func (r *Run) Heirs(declared func(name string) *shape.Shape) map[*shape.Shape]*shape.Shape {
	p := pairing{run: r, heirs: map[*shape.Shape]*shape.Shape{}, seen: map[[2]*shape.Shape]bool{}, entered: map[*Node]bool{}}
	for _, n := range r.Variables() {
		p.queue = append(p.queue, pairedNode{n, declared(n.Name)})
	}
	for i := 0; i < len(p.queue); i++ {
		p.node(p.queue[i].node, p.queue[i].to.Content())
	}
	heirs := map[*shape.Shape]*shape.Shape{}
	for old, heir := range r.heirs {
		heirs[old] = p.heirs[heir]
	}
	maps.Copy(heirs, p.heirs)
	return heirs
}

// pairing walks a save and its declared shapes together.
type pairing struct {
	run     *Run
	heirs   map[*shape.Shape]*shape.Shape
	seen    map[[2]*shape.Shape]bool
	entered map[*Node]bool
	queue   []pairedNode
}

type pairedNode struct {
	node *Node
	to   *shape.Shape
}

// node follows what steps have changed, since they may have renamed it. Elsewhere the
// shapes are enough, and they also cover a list that is empty.
func (p *pairing) node(place *Node, to *shape.Shape) {
	n := p.run.target(place)
	if to == nil || !n.Exists() || p.entered[n] {
		return
	}
	if n != place {
		p.entered[n] = true
	}
	from := n.storedShape()
	if !n.Dirty {
		p.shapes(from, to)
		return
	}
	if p.note(from, to) && from.Elem != nil {
		p.shapes(from.Key, to.Key)
		p.note(from.Elem.Content(), to.Elem.Content())
	}
	for _, kid := range n.Kids {
		if i := to.Find(kid.Name); i >= 0 {
			p.queue = append(p.queue, pairedNode{kid, to.Members[i].Shape})
		} else if !kid.Value.Kind().IsScalar() || kid.Dirty {
			p.queue = append(p.queue, pairedNode{kid, to.Elem})
		}
	}
}

func (p *pairing) shapes(from, to *shape.Shape) {
	from, to = from.Content(), to.Content()
	if !p.note(from, to) || p.seen[[2]*shape.Shape{from, to}] {
		return
	}
	p.seen[[2]*shape.Shape{from, to}] = true
	p.shapes(from.Key, to.Key)
	p.shapes(from.Elem, to.Elem)
	for _, m := range from.Members {
		if i := to.Find(m.Name); i >= 0 {
			p.shapes(m.Shape, to.Members[i].Shape)
		}
	}
}

// note records that from has become to, and reports whether they can be one type.
func (p *pairing) note(from, to *shape.Shape) bool {
	if from == nil || to == nil || from.Kind != to.Kind || from.Kind < shape.List {
		return false
	}
	if earlier, ok := p.heirs[from]; !ok {
		p.heirs[from] = to.Stored
	} else if earlier != to.Stored {
		p.heirs[from] = nil
	}
	return true
}
