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
	opUnknown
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

	codec      codec // of a union, a table or a stand-in
	maker      maker // of a stand-in
	isMade     bool  // a pointer to it comes from the game's function, so the decoder cannot allocate it
	cannotCopy bool  // it is made, and a copy would point into the original

	unsaved bool    // it has state that no save holds
	prepare bool    // a new one needs SetDefaults for that state
	other   address // a new one to compare with, if SetDefaults makes aliases; see aliases

	// These say which pointers may point into other saved memory; see findHomes.
	pointedTo    bool // the plan has a pointer to it
	placed       bool // the plan has it as a field or an element
	mayBeView    bool // it is the root, or embedded by value; see [encoder.view]
	embedsTarget bool // it embeds by value a struct that is pointed to
	holdsTarget  bool // it is pointed to, or has such a field or array element
	behindEmbed  bool // it is a field of a struct that is embedded by pointer
}

// codec copies a type that has a rule in the schema. Only the function that makes the
// rule names the codec's type, so a game does not link the kinds that it has no use for.
type codec interface {
	encode(e *encoder, b []byte, n *node, a address, depth int) []byte
	decode(d *decoder, n *node, a address, data string) (rest string)
}

// zero returns a new zero value of n's type.
func (n *node) zero() address { return newAddress(n.typ) }

// copy assigns the value at from to the one at to.
//
//go:noinline
func (n *node) copy(to, from address) { to.value(n.typ).Set(from.value(n.typ)) }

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
