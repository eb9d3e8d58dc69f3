package value

import (
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// GraphChecker is [Check] for the variables of a snapshot that has an object table.
type GraphChecker struct {
	r *pack.Reader
	t *Objects
	// current is the object that is being checked, or noObject for a variable.
	current int
	nests   []nest
}

const noObject = -1

// nest is where an object's home is, and how deep the object itself goes.
type nest struct {
	holder, depth, height int32
}

// CheckObjects reads and checks what [Objects.Append] wrote. Errors go to r.
func CheckObjects(r *pack.Reader, shapes *shape.Table) *GraphChecker {
	t := new(Objects)
	count := r.Len(pack.List)
	for i := 0; i < count && r.Err == nil; i++ {
		if r.Len(pack.List) != 2 {
			r.Missing("an object")
		}
		s := shapes.ReadRef(r)
		start := r.Rest
		r.Skip(1)
		t.Add(Object{s, start[:len(start)-len(r.Rest)]})
	}
	return checkList(r, t)
}

// checkList checks each object, once the shapes of all are known.
func checkList(r *pack.Reader, t *Objects) *GraphChecker {
	t.homes = make([]bool, t.Len())
	g, after := &GraphChecker{r: r, t: t, nests: make([]nest, t.Len())}, r.Rest
	for n := 0; n < t.Len() && r.Err == nil; n++ {
		o, c := &t.list[n], checker{r: r, graph: g}
		g.current, r.Rest = n, o.Data
		o.Data = c.take(o.Shape)
		g.nests[n].height = int32(c.height)
	}
	g.current = noObject
	if r.Err == nil {
		r.Rest = after
	}
	return g
}

// Check reads one variable. Its value may be used only if Finish finds no error.
func (g *GraphChecker) Check(s *shape.Shape) Value {
	if g.r.Err != nil {
		return Value{}
	}
	c := checker{r: g.r, graph: g}
	data := c.take(s)
	if g.r.Err != nil {
		return Value{}
	}
	return g.t.addRoot(s, data)
}

// Objects returns the table that has been read.
func (g *GraphChecker) Objects() *Objects { return g.t }

// Finish refuses an object that lives inside itself, or too deep inside others.
func (g *GraphChecker) Finish() {
	const following = -1
	depths := make([]int32, len(g.nests)) // one more than each object's, once known
	var chain []int32
	for first := 0; first < len(depths) && g.r.Err == nil; first++ {
		n := int32(first)
		for ; n != noObject && g.t.homes[n] && depths[n] == 0; n = g.nests[n].holder {
			depths[n] = following
			chain = append(chain, n)
		}
		depth := int32(1)
		if n != noObject && g.t.homes[n] {
			depth = depths[n]
		}
		if depth == following {
			g.r.Fail("object %d lives inside itself", n)
		}
		for ; len(chain) > 0 && g.r.Err == nil; chain = chain[:len(chain)-1] {
			n = chain[len(chain)-1]
			depth += g.nests[n].depth
			depths[n] = depth
			if depth-1+g.nests[n].height > limit.Nesting {
				g.r.Check(ErrTooDeep)
			}
		}
	}
}

// link checks a link that stands for a value of shape s. isVariant is true if that
// value is what a union holds.
func (c *checker) link(s *shape.Shape, data string, depth int, isVariant bool) string {
	g := c.graph
	if g == nil || len(data) < pack.LinkSize {
		return c.missing(s.WithArticle(), data)
	}
	kind, n, rest := pack.ReadLink(data)
	if n < 0 || n >= g.t.Len() {
		c.r.Fail("a link leads to object %d, and there are %d objects", uint32(n), g.t.Len())
		return ""
	}
	o, want := g.t.list[n], s.Stored
	allowed := !c.inAny
	switch kind {
	case pack.Pointer:
		allowed = allowed && s.Kind == shape.Optional
		want = want.Elem
	case pack.Home:
		// An object that is another's home as a whole would have the same address.
		allowed = allowed && !c.inKey && !g.t.homes[n] && (depth > 0 || g.current == noObject)
		g.t.homes[n] = true
		g.nests[n].holder, g.nests[n].depth = int32(g.current), int32(depth)
	case pack.Shared:
		allowed = allowed && (s.Kind == shape.Map && !pack.IsLink(o.Data) || s.Kind != shape.Map && isVariant)
	case pack.Alias:
		allowed = allowed && !c.inKey && depth > 0
	default:
		allowed = false
	}
	switch {
	case !allowed:
		c.r.Fail("a link of kind %d to object %d cannot stand for %s there", kind, n, s.WithArticle())
	case o.Shape != want:
		c.r.Fail("a link to %s leads to object %d, which is %s", want.WithArticle(), n, o.Shape.WithArticle())
	default:
		return rest
	}
	return ""
}
