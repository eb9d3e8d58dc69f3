package bind

import (
	"reflect"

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
	opTable
	opStandIn
)

// node is the plan for one Go type.
type node struct {
	op     op
	index  int // among the plan's nodes
	size   uintptr
	fields []field // a record's, in name order
	key    *node
	elem   *node // what it holds or points to, or its stand-in
	typ    reflect.Type
	shape  *shape.Shape
	path   paths.Pattern // where the type was first met

	defaulters []defaulted
	embeds     []embed
	inlined    []inlined
	variants   []variant
	byType     map[reflect.Type]int // into variants
	table      *table
	standIn    *standIn

	unsaved bool    // it has state that no save holds
	prepare bool    // a new one needs SetDefaults for that state
	other   address // a new one to compare with, if SetDefaults makes aliases; see aliases

	// These say which pointers may point into other saved memory; see findHomes.
	pointedTo   bool // the plan has a pointer to it
	placed      bool // the plan has it as a field or an element
	mayBeView   bool // it is the root, or embedded by value; see [encoder.view]
	holdsTarget bool // it is pointed to, or has such a field or array element
	behindEmbed bool // it is a field of a struct that is embedded by pointer
}

// variant is one type of a union. A pointer is saved as what it points to.
type variant struct {
	node    *node
	pointer bool
}

// isObject reports whether a link to the variant's value stands for its pointer.
// One to a map always stands for that map.
func (v variant) isObject() bool {
	s := v.node.shape
	return v.pointer && s.Kind != shape.Map && (s.Kind != shape.Optional || s.Elem.Kind != shape.Map)
}

// zero returns a new zero value of n's type.
func (n *node) zero() address { return addressOf(reflect.New(n.typ)) }

// copy assigns the value at from to the one at to.
func (n *node) copy(to, from address) { to.pointer(n.typ).Elem().Set(from.pointer(n.typ).Elem()) }

// within reports whether test holds for n, or for a field or array element in it.
func (n *node) within(test func(*node) bool) bool {
	for _, f := range n.fields {
		if f.embed == 0 && f.node.within(test) {
			return true
		}
	}
	return test(n) || n.op == opArray && n.elem.within(test)
}

// wrapping is the depth, and the number of bytes, that an optional adds to what it holds.
func (n *node) wrapping() int {
	if n.shape.Kind.IsNullable() {
		return 1
	}
	return 0
}
