package coerce

import (
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// Shape describes any value that can be saved: the twelve types, records, enums
// and the rest that docs/structs.md lists. Shapes compare with ==, for which the
// names of types and the order of fields mean nothing.
type Shape shape.Ref

// Shape returns the shape of one of the twelve types, or else the zero Shape.
func (t Type) Shape() Shape {
	if !t.valid() {
		return Shape{}
	}
	return Shape(t.shape().Ref())
}

func (t Type) shape() *shape.Shape { return shape.OfType(uint8(t)) }

// Type returns one of the twelve types, [Other], or zero for the zero Shape.
func (s Shape) Type() Type {
	if s := shape.Ref(s).Shape(); s != nil {
		return Type(s.Type)
	}
	return 0
}

// String describes the shape in brief, such as "map<int,list<record>>".
func (s Shape) String() string { return shape.Ref(s).Shape().String() }

// MarshalText returns what [Shape.String] does.
func (s Shape) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Zero returns the value in which every number is 0 and all else is empty.
func (s Shape) Zero() Value {
	if s := shape.Ref(s).Shape(); s != nil {
		return Value(value.Packed(s, s.Default()))
	}
	return Value{}
}
