package bind

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
)

var (
	timeType = reflect.TypeFor[time.Time]()
	byteType = reflect.TypeFor[byte]()
)

var scalars = map[reflect.Kind]struct {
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
	problems []error

	path      paths.Pattern
	field     *reflect.StructField // the one that path lies in, if any
	kindsOnly bool                 // marshalers are ignored
}

func compile(r *rules, root func(*compiler) *node) (*Plan, error) {
	p := &Plan{rules: r}
	c := &compiler{rules: r, plan: p, known: map[reflect.Type]*node{}}
	p.root = root(c)
	if len(c.problems) == 0 {
		c.compileEmbeds()
		c.takeShapes()
	}
	if len(c.problems) > 0 {
		return nil, errors.Join(c.problems...)
	}
	shapes := make([]*shape.Shape, len(c.nodes))
	for i, n := range c.nodes {
		shapes[i] = n.shape
	}
	if fault, ok := errors.AsType[*shape.Fault](shape.Resolve(shapes...)); ok {
		at := c.nodes[max(0, slices.Index(shapes, fault.Shape))]
		return nil, &Error{at.path, fmt.Errorf("in %v, %w", at.typ, fault)}
	}
	p.survey(c.nodes)
	for _, n := range c.nodes {
		if err := p.declareDefaults(n); err != nil {
			c.problems = append(c.problems, &Error{n.path, err})
		}
	}
	if len(c.problems) > 0 {
		return nil, errors.Join(c.problems...)
	}
	return p, nil
}

// compileEmbeds gives a node to each struct that is embedded by pointer. It has no
// place in the shape, but the node identifies the object when it is shared.
func (c *compiler) compileEmbeds() {
	for i := 0; i < len(c.nodes); i++ {
		n := c.nodes[i]
		for j, e := range n.embeds {
			c.path = n.path
			n.embeds[j].node = c.node(e.node.typ)
			n.embeds[j].node.pointedTo = true
		}
	}
}

// survey works out what the encoder and the decoder need to know of all the nodes.
func (p *Plan) survey(nodes []*node) {
	p.nodes = len(nodes)
	p.root.placed, p.root.mayBeView = true, true
	targets := map[reflect.Type]*node{}
	for _, n := range nodes {
		p.callsGame = p.callsGame || n.op == opMarshaler || n.op == opStandIn
		p.hasEmbeds = p.hasEmbeds || n.embeds != nil
		p.hasUnsaved = p.hasUnsaved || n.unsaved
		if n.pointedTo {
			targets[n.typ] = n
		}
	}
	embedsTarget := map[*node]bool{}
	for _, n := range nodes {
		for _, in := range n.inlined {
			if target := targets[in.typ]; target != nil {
				target.placed, target.mayBeView, embedsTarget[n] = true, true, true
			}
		}
	}
	for _, n := range nodes {
		n.holdsTarget = n.within(func(n *node) bool { return n.pointedTo || embedsTarget[n] })
	}
}

func (c *compiler) report(why string, args ...any) {
	c.problems = append(c.problems, &Error{c.path, fmt.Errorf(why, args...)})
}

// refuse reports a type that cannot be saved, and leaves its node harmless.
func (c *compiler) refuse(n *node, why string, args ...any) {
	n.op, n.shape.Kind = opBool, shape.Bool
	c.report(why, args...)
}

// orSkip ends a refusal with the Go that leaves t out.
func (c *compiler) orSkip(t reflect.Type) string {
	skip := fmt.Sprintf("or leave it out with carryover.Skip[%v]() in Schema.Types", t)
	if c.field == nil {
		return skip
	}
	return fmt.Sprintf("%s or with the tag in %s %v `save:\"-\"`", skip, c.field.Name, c.field.Type)
}

// at compiles a part of the current type.
func (c *compiler) at(path paths.Pattern, t reflect.Type) *node {
	outer := c.path
	c.path = path
	defer func() { c.path = outer }()
	return c.node(t)
}

// copied is at for a value that is not behind a pointer of its own.
func (c *compiler) copied(path paths.Pattern, t reflect.Type) *node {
	n := c.at(path, t)
	if n.isMade() && mayPointToItself(t) {
		c.problems = append(c.problems, &Error{path, fmt.Errorf("a copy of a %v would point into the original; make it a *%[1]v", t)})
	}
	return n
}

// place is at for a field or an element, whose address a game can take.
func (c *compiler) place(path paths.Pattern, t reflect.Type) *node {
	n := c.copied(path, t)
	n.placed = true
	return n
}

func (c *compiler) add(t reflect.Type) *node {
	n := &node{index: len(c.nodes), size: t.Size(), typ: t, shape: &shape.Shape{GoType: t}, path: c.path, defaulters: c.defaulters(t, 0)}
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
		n.shape.Recode = c.recoder(n)
	}
	switch role := c.role(t); {
	case role == enum:
		scalar := scalars[t.Kind()]
		n.op, n.shape.Kind, n.shape.Elem, n.shape.Recode = scalar.op, shape.Enum, scalar.kind.Shape(), nil
		n.shape.Name, n.shape.Members = t.Name(), slices.Clone(rule.members)
	case role == union:
		c.union(n, rule)
	case role == definitions:
		n.op, n.table = opTable, rule.table
		rule.table.declare(n.shape)
	case role == replaced:
		n.op, n.standIn = opStandIn, rule.standIn
		n.elem = c.copied(c.path, rule.standIn.typ)
	case t.ConvertibleTo(valueType):
		c.refuse(n, "a %v cannot be saved in a field; use the Go type that it holds, %s", t, c.orSkip(t))
	case role == byFields, c.kindsOnly, via == 0 && err == nil:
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
	if scalar, ok := scalars[t.Kind()]; ok {
		n.op, s.Kind = scalar.op, scalar.kind
		return
	}
	switch k := t.Kind(); {
	case k == reflect.Struct && t.ConvertibleTo(timeType):
		n.op, s.Kind = opTime, shape.Time
	case k == reflect.Struct:
		n.op, s.Kind, s.Name = opRecord, shape.Record, t.Name()
		c.record(n)
	case k == reflect.Slice && t.Elem() == byteType:
		n.op, s.Kind = opBytes, shape.Bytes
	case k == reflect.Slice:
		n.op, s.Kind = opSlice, shape.List
		n.elem = c.place(c.path.Each(), t.Elem())
	case k == reflect.Array:
		n.op, s.Kind, s.Len = opArray, shape.Array, t.Len()
		n.elem = c.place(c.path.Each(), t.Elem())
	case k == reflect.Pointer:
		n.op, s.Kind = opPointer, shape.Optional
		n.elem = c.node(t.Elem())
		n.elem.pointedTo = true
	case k == reflect.Map:
		n.op, s.Kind = opMap, shape.Map
		n.key = c.copied(c.path.With(paths.Segment{Kind: paths.Key}), t.Key())
		n.elem = c.copied(c.path.Each(), t.Elem())
		s.Key = n.key.shape
	case k == reflect.Interface && t.NumMethod() == 0:
		n.op, s.Kind = opAny, shape.Any
	case k == reflect.Interface:
		c.refuse(n, "the interface %v cannot be saved until its types are known; "+
			"add carryover.Union(map[string]%[1]v{\"name\": Variant{}}) to Schema.Types, %s", t, c.orSkip(t))
	default:
		c.refuse(n, "a %v cannot be saved; use a type that can, %s", t, c.orSkip(t))
	}
	if n.elem != nil {
		s.Elem = n.elem.shape
	}
}

func (c *compiler) union(n *node, rule *Type) {
	s := n.shape
	n.op, s.Kind, n.byType = opUnion, shape.Union, map[reflect.Type]int{}
	s.Name, s.Members = n.typ.Name(), slices.Clone(rule.members)
	for i, t := range rule.variants {
		v := variant{pointer: t.Kind() == reflect.Pointer && c.role(t) != definitions}
		if path := c.path.Field(s.Members[i].Name); v.pointer {
			v.node = c.at(path, t.Elem())
			v.node.pointedTo = true
		} else {
			v.node = c.copied(path, t)
		}
		n.byType[t], n.variants, s.Members[i].Shape = i, append(n.variants, v), v.node.shape
	}
}
