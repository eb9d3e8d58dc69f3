package bind

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

var (
	timeType = reflect.TypeFor[time.Time]()
	byteType = reflect.TypeFor[byte]()
)

// scalars is indexed by [reflect.Kind]. The kind is 0 for one that is not a scalar.
var scalars = [reflect.UnsafePointer + 1]struct {
	op   op
	kind shape.Kind
}{
	reflect.Int: {opInt64 + op(64/strconv.IntSize-1), shape.Int}, reflect.Uint: {opUint64 + op(64/strconv.IntSize-1), shape.Uint64},
	reflect.Int64: {opInt64, shape.Int}, reflect.Int32: {opInt32, shape.Int32},
	reflect.Int16: {opInt16, shape.Int16}, reflect.Int8: {opInt8, shape.Int8},
	reflect.Uint64: {opUint64, shape.Uint64}, reflect.Uint32: {opUint32, shape.Uint32},
	reflect.Uint16: {opUint16, shape.Uint16}, reflect.Uint8: {opUint8, shape.Uint8},
	reflect.Float64: {opFloat64, shape.Float}, reflect.Float32: {opFloat32, shape.Float32},
	reflect.Bool: {opBool, shape.Bool}, reflect.String: {opString, shape.String},
}

// compiler makes a plan's nodes. It notes each problem and goes on, so that one
// error lists every field that cannot be saved.
type compiler struct {
	*rules
	plan     *Plan
	known    map[reflect.Type]*node
	nodes    []*node
	problems problems

	path      paths.Pattern
	field     *reflect.StructField // the one that path lies in, if any
	unknown   unknownField         // nil unless the plan has an Unknown
	kindsOnly bool                 // marshalers are ignored
}

// problems collects errors that are reported together.
type problems []error

//go:noinline
func (p *problems) add(err error) { *p = append(*p, err) }

//go:noinline
func (p *problems) joined() error { return errors.Join(*p...) }

//go:noinline
func newCompiler(r *rules) *compiler {
	return &compiler{rules: r, plan: &Plan{rules: r}, known: map[reflect.Type]*node{}}
}

// finish completes the plan, given the node of its own type.
func (c *compiler) finish(root *node) (*Plan, error) {
	c.plan.root = root
	if len(c.problems) == 0 {
		c.compileEmbeds()
		// Stand-ins wait until all types are compiled, since one may hold the type that it stands in for.
		for _, n := range c.nodes {
			if n.maker != nil {
				n.maker.takeShape(c, n)
			}
		}
		if c.unknown != nil {
			c.unknown.check(c)
		}
	}
	if len(c.problems) > 0 {
		return nil, c.problems.joined()
	}
	if err := c.resolveShapes(); err != nil {
		return nil, err
	}
	c.survey()
	for _, n := range c.nodes {
		if err := c.plan.declareDefaults(n); err != nil {
			c.reportAt(n.path, err)
		}
	}
	if len(c.problems) > 0 {
		return nil, c.problems.joined()
	}
	return c.plan, nil
}

func (c *compiler) resolveShapes() error {
	shapes := make([]*shape.Shape, len(c.nodes))
	for i, n := range c.nodes {
		shapes[i] = n.shape
	}
	fault, ok := errors.AsType[*shape.Fault](shape.Resolve(shapes...))
	if !ok {
		return nil
	}
	at := c.nodes[max(0, slices.Index(shapes, fault.Shape))]
	return &Error{at.path, errs.Errorf("in %v, %w", at.typ, fault)}
}

// compileEmbeds gives a node to each struct that is embedded by pointer. It has no
// place in the shape, but the node identifies the object when it is shared.
func (c *compiler) compileEmbeds() {
	for i := 0; i < len(c.nodes); i++ {
		n := c.nodes[i]
		for j := range n.embeds {
			e := &n.embeds[j]
			e.node = c.at(n.path, e.node.typ)
			e.node.pointedTo = true
		}
	}
}

// survey works out what the encoder and the decoder need to know of all the nodes.
func (c *compiler) survey() {
	p := c.plan
	p.nodes = len(c.nodes)
	p.root.placed, p.root.mayBeView = true, true
	for _, n := range c.nodes {
		p.callsGame = p.callsGame || n.op == opMarshaler || n.op == opStandIn
		p.hasEmbeds = p.hasEmbeds || n.embeds != nil
		p.hasUnsaved = p.hasUnsaved || n.unsaved
		for _, in := range n.inlined {
			if target := c.known[in.typ]; target != nil && target.pointedTo {
				target.placed, target.mayBeView, n.embedsTarget = true, true, true
			}
		}
	}
	for _, n := range c.nodes {
		n.holdsTarget = n.within(func(n *node) bool { return n.pointedTo || n.embedsTarget })
	}
}

//go:noinline
func (c *compiler) report(why string, args ...any) { c.reportAt(c.path, errs.Errorf(why, args...)) }

//go:noinline
func (c *compiler) reportAt(path paths.Pattern, err error) { c.problems.add(&Error{path, err}) }

// refuse reports a type that cannot be saved, and leaves its node harmless.
//
//go:noinline
func (c *compiler) refuse(n *node, why string, args ...any) {
	n.op, n.shape.Kind = opBool, shape.Bool
	c.report(why, args...)
}

// refuseOrSkip is refuse for a reason that names only n's type. It offers to leave that out.
//
//go:noinline
func (c *compiler) refuseOrSkip(n *node, why string) {
	c.refuse(n, why+", %[2]s", n.typ, c.orSkip(n.typ))
}

// orSkip ends a refusal with the Go that leaves t out.
func (c *compiler) orSkip(t reflect.Type) string {
	skip := fmt.Sprintf("or leave it out with carryover.Skip[%v]() in Schema.Types", t)
	if c.field == nil {
		return skip
	}
	return fmt.Sprintf("%s or with the tag in %s %v `save:\"-\"`", skip, c.field.Name, c.field.Type)
}

// inner returns the current path with one more segment.
//
//go:noinline
func (c *compiler) inner(kind paths.Kind, name string) paths.Pattern {
	return c.path.With(paths.Segment{Kind: kind, Name: name})
}

// at compiles a part of the current type.
//
//go:noinline
func (c *compiler) at(path paths.Pattern, t reflect.Type) *node {
	outer := c.path
	c.path = path
	n := c.node(t)
	c.path = outer
	return n
}

// copied is at for a value that is not behind a pointer of its own.
func (c *compiler) copied(path paths.Pattern, t reflect.Type) *node {
	n := c.at(path, t)
	if n.cannotCopy {
		c.reportAt(path, errs.Errorf("a copy of a %v would point into the original; make it a *%[1]v", t))
	}
	return n
}

func (c *compiler) add(t reflect.Type) *node {
	n := &node{index: len(c.nodes), size: t.Size(), typ: t, shape: &shape.Shape{GoType: t}, path: c.path}
	c.addDefaulters(n, t, 0)
	c.nodes = append(c.nodes, n)
	return n
}

func (c *compiler) node(t reflect.Type) *node {
	if n := c.known[t]; n != nil {
		return n
	}
	n, before := c.add(t), len(c.problems)
	c.known[t] = n
	c.byRule(n)
	if len(c.problems) > before && len(n.shape.Members) == 0 && n.op != opStandIn {
		delete(c.known, t) // The next field of this type needs its own report.
	}
	return n
}

// byRule compiles n as the schema says, or else by its marshaler, or else by its kind.
func (c *compiler) byRule(n *node) {
	t, rule := n.typ, c.byType[n.typ]
	via, err := c.marshalerOf(t)
	if methodsOf(t) != 0 && !c.kindsOnly {
		n.shape.Recode = (&recoder{plan: c.plan, node: n}).recode
	}
	switch {
	case rule != nil && rule.compile != nil:
		rule.compile(c, n)
	case unknownIn(t) != nil:
		c.unknown = unknownIn(t)
		c.unknown.compile(n)
	case isDefinedAs(t, valueType):
		c.refuseOrSkip(n, "a %v cannot be saved in a field; use the Go type that it holds")
	case c.role(t) == byFields, c.kindsOnly, via == 0 && err == nil:
		c.byKind(n)
		n.shape.FromJSON = c.jsonReader(n)
	case err != nil:
		c.refuse(n, "%w", err)
	default:
		n.op, n.shape.Kind, n.shape.Via, n.shape.Name = opMarshaler, via.Shape().Kind, via, t.Name()
		c.probe(n)
	}
}

// plain compiles a type as if it had no marshaler.
func (c *compiler) plain(t reflect.Type) *node {
	n := c.add(t)
	c.byKind(n)
	return n
}

func (c *compiler) byKind(n *node) {
	t, s := n.typ, n.shape
	switch k := t.Kind(); {
	case scalars[k].kind != 0:
		n.op, s.Kind = scalars[k].op, scalars[k].kind
	case isDefinedAs(t, timeType):
		n.op, s.Kind = opTime, shape.Time
	case k == reflect.Struct:
		n.op, s.Kind, s.Name = opRecord, shape.Record, t.Name()
		c.record(n)
	case k == reflect.Slice && t.Elem() == byteType:
		n.op, s.Kind = opBytes, shape.Bytes
	case k == reflect.Slice, k == reflect.Array:
		n.op, s.Kind = opSlice, shape.List
		if k == reflect.Array {
			n.op, s.Kind, s.Len = opArray, shape.Array, t.Len()
		}
		n.elem = c.copied(c.inner(paths.Each, ""), t.Elem())
		n.elem.placed = true
	case k == reflect.Pointer:
		n.op, s.Kind = opPointer, shape.Optional
		n.elem = c.node(t.Elem())
		n.elem.pointedTo = true
	case k == reflect.Map:
		n.op, s.Kind = opMap, shape.Map
		n.key = c.copied(c.inner(paths.Key, ""), t.Key())
		n.elem = c.copied(c.inner(paths.Each, ""), t.Elem())
		s.Key = n.key.shape
	case k == reflect.Interface && t.NumMethod() == 0:
		n.op, s.Kind = opAny, shape.Any
	case k == reflect.Interface:
		c.refuseOrSkip(n, "the interface %v cannot be saved until its types are known; "+
			"add carryover.Union(map[string]%[1]v{\"name\": Variant{}}) to Schema.Types")
	default:
		c.refuseOrSkip(n, "a %v cannot be saved; use a type that can")
	}
	if n.elem != nil {
		s.Elem = n.elem.shape
	}
}
