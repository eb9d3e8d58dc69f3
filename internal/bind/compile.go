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

// op is how a Go type is copied.
type op uint8

const (
	opInt64 op = iota
	opInt32
	opInt16
	opInt8
	opUint64
	opUint32
	opUint16
	opUint8
	opFloat64
	opFloat32
	opBool
	opString
	opRecord
	opSlice
	opArray
	opBytes
	opTime
	opMap
	opPointer
	opUnion
	opAny
	opMarshaler
)

// node is the plan for one Go type.
type node struct {
	op     op
	index  int // among the plan's nodes
	size   uintptr
	fields []field // a record's, in name order
	key    *node
	elem   *node
	typ    reflect.Type
	shape  *shape.Shape
	path   paths.Pattern // where the type was first met

	defaulters []defaulted
	embeds     []embed
	variants   []variant
	byType     map[reflect.Type]int // into variants

	callsGame bool // of a plan's root: some type in the plan has a marshaler

	unsaved bool // it has state that no save holds
	prepare bool // a new one needs SetDefaults for that state
}

// variant is one type of a union. A pointer is saved as what it points to.
type variant struct {
	node    *node
	pointer bool
}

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

type compiler struct {
	types  []Type
	byType map[reflect.Type]*node
	nodes  []*node
	path   paths.Pattern

	kindsOnly bool // marshalers are ignored
}

func compile(types []Type, root func(*compiler) (*node, error)) (*Plan, error) {
	for i, t := range types {
		if err := t.check(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(types[:i], func(other Type) bool { return other.goType == t.goType }) {
			return nil, fmt.Errorf("%v is among the types twice", t.goType)
		}
	}
	c := &compiler{types: types, byType: map[reflect.Type]*node{}}
	n, err := root(c)
	if err != nil {
		return nil, &Error{c.path, err}
	}
	if fault, ok := errors.AsType[*shape.Fault](shape.Resolve(n.shape)); ok {
		at := c.nodes[max(0, slices.IndexFunc(c.nodes, func(n *node) bool { return n.shape == fault.Shape }))]
		return nil, &Error{at.path, fmt.Errorf("in %v, %w", at.typ, fault)}
	}
	for _, n := range c.nodes {
		if err := n.declareDefaults(); err != nil {
			return nil, &Error{n.path, err}
		}
	}
	n.callsGame = slices.ContainsFunc(c.nodes, func(n *node) bool { return n.op == opMarshaler })
	return &Plan{n, len(c.nodes)}, nil
}

// at compiles a part of the current type. After an error c.path is where it lies.
func (c *compiler) at(path paths.Pattern, t reflect.Type) (*node, error) {
	outer := c.path
	c.path = path
	n, err := c.node(t)
	if err == nil {
		c.path = outer
	}
	return n, err
}

func (c *compiler) add(t reflect.Type) *node {
	n := &node{index: len(c.nodes), size: t.Size(), typ: t, shape: &shape.Shape{GoType: t}, path: c.path, defaulters: defaulters(t, 0)}
	c.nodes = append(c.nodes, n)
	return n
}

func (c *compiler) node(t reflect.Type) (*node, error) {
	if n := c.byType[t]; n != nil {
		return n, nil
	}
	n := c.add(t)
	c.byType[t] = n
	if i := slices.IndexFunc(c.types, func(named Type) bool { return named.goType == t }); i >= 0 {
		return n, c.named(n, c.types[i])
	}
	if t.ConvertibleTo(valueType) {
		return nil, fmt.Errorf("a %v cannot be saved in a field; use the Go type that it holds, %s", t, orSkip)
	}
	via, err := marshalerOf(t)
	if err != nil {
		return nil, err
	}
	if via == 0 || c.kindsOnly {
		return n, c.byKind(n)
	}
	n.op, n.shape.Kind, n.shape.Via, n.shape.Name = opMarshaler, via.Shape().Kind, via, t.Name()
	n.shape.Recode = recoder(n, c.types)
	return n, nil
}

// plain compiles a type as if it had no marshaler.
func (c *compiler) plain(t reflect.Type) (*node, error) {
	n := c.add(t)
	return n, c.byKind(n)
}

func (c *compiler) byKind(n *node) (err error) {
	t, s := n.typ, n.shape
	if scalar, ok := scalars[t.Kind()]; ok {
		n.op, s.Kind = scalar.op, scalar.kind
		return nil
	}
	switch k := t.Kind(); {
	case k == reflect.Struct && t.ConvertibleTo(timeType):
		n.op, s.Kind = opTime, shape.Time
	case k == reflect.Struct:
		n.op, s.Kind, s.Name = opRecord, shape.Record, t.Name()
		return c.record(n)
	case k == reflect.Slice && t.Elem() == byteType:
		n.op, s.Kind = opBytes, shape.Bytes
	case k == reflect.Slice:
		n.op, s.Kind = opSlice, shape.List
		return c.holds(n, c.path.Each())
	case k == reflect.Array:
		n.op, s.Kind, s.Len = opArray, shape.Array, t.Len()
		return c.holds(n, c.path.Each())
	case k == reflect.Pointer:
		n.op, s.Kind = opPointer, shape.Optional
		return c.holds(n, c.path)
	case k == reflect.Map:
		n.op, s.Kind = opMap, shape.Map
		if n.key, err = c.node(t.Key()); err != nil {
			return fmt.Errorf("in its keys, %w", err)
		}
		s.Key = n.key.shape
		return c.holds(n, c.path.Each())
	case k == reflect.Interface && t.NumMethod() == 0:
		n.op, s.Kind = opAny, shape.Any
	case k == reflect.Interface:
		return fmt.Errorf("the interface %v cannot be saved until its types are known; list them with carryover.Union in Schema.Types, %s", t, orSkip)
	default:
		return fmt.Errorf("a %v cannot be saved; use a type that can, %s", t, orSkip)
	}
	return nil
}

const orSkip = "or leave the field out with the tag `save:\"-\"`"

func (c *compiler) holds(n *node, path paths.Pattern) (err error) {
	if n.elem, err = c.at(path, n.typ.Elem()); err == nil {
		n.shape.Elem = n.elem.shape
	}
	return err
}

// named compiles an enum or a union.
func (c *compiler) named(n *node, t Type) error {
	s := n.shape
	s.Name, s.Members = n.typ.Name(), slices.Clone(t.members)
	if t.variants == nil {
		scalar := scalars[n.typ.Kind()]
		n.op, s.Kind, s.Elem = scalar.op, shape.Enum, scalar.kind.Shape()
		return nil
	}
	n.op, s.Kind, n.byType = opUnion, shape.Union, map[reflect.Type]int{}
	for i, goType := range t.variants {
		n.byType[goType] = i
		pointer := goType.Kind() == reflect.Pointer
		if pointer {
			goType = goType.Elem()
		}
		inner, err := c.at(c.path.Field(s.Members[i].Name), goType)
		if err != nil {
			return err
		}
		n.variants, s.Members[i].Shape = append(n.variants, variant{inner, pointer}), inner.shape
	}
	return nil
}
