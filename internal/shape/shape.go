// Package shape describes values: records, lists, enums and the rest.
//
// A shape is either stored or declared. Stored shapes are interned, so two are
// the same exactly if they are the same pointer; every value carries one. A
// declared shape comes from declarations or a Go type. It adds what a save does
// not hold (names of types, defaults, merge rules), and its Stored field leads
// to the stored one. Nothing may change a shape once [Resolve] has seen it.
package shape

import (
	"math"
	"reflect"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
)

// Kind is the family of a shape.
type Kind uint8

// The kinds. The first four have the numbers of coerce.Int to coerce.String.
const (
	Int Kind = iota + 1
	Float
	Bool
	String
	Int8
	Int16
	Int32
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Bytes
	Time
	Any
	// Input is JSON or a Go value on its way to a shape. It is packed like Any,
	// but may hold NaN, and a bin in it is a Number. It is never stored.
	Input
	// Number is the exact text of a JSON number. It is never stored.
	Number
	List
	Array
	Map
	Optional
	Record
	Enum
	Union
)

// Marshaler says which of a Go type's methods made its bytes or string.
type Marshaler uint8

// The marshalers, in the order in which the binder prefers them.
const (
	Binary Marshaler = iota + 1
	Gob
	Text
	JSON
	// Unknown is no method of the game's. It marks the bytes of a carryover.Unknown; see package kept.
	Unknown
)

// Review is a set of things that the game can change without changing a stored shape.
type Review uint8

// The things to review.
const (
	ReviewIDs          Review = 1 << iota // a table may have lost ids
	ReviewJSON                            // a JSON marshaler may read other keys
	ReviewPlaceholders                    // such ids are kept, and so only the converter would notice them
	ReviewUnmarshalers                    // JSON from elsewhere is read by a type's own method
)

// Other is the Type of every shape that is not one of the twelve.
const Other = 13

// Shape describes a value.
type Shape struct {
	Kind Kind
	Via  Marshaler
	// Type is the number of its coerce.Type.
	Type uint8
	// Len is an array's length.
	Len int
	// Key is a map's key. Elem is what a list, array, map or optional holds,
	// and the kind of int that an enum is.
	Key, Elem *Shape
	// Members are a record's fields, an enum's members or a union's variants,
	// in the order of their names.
	Members []Member
	// Table is set in a string that is the id of a definition, and names their table.
	Table string
	// Stored is the interned shape. In one of those it points to itself.
	Stored *Shape

	// Objects is set only in the private copy of a stored shape by which a value with
	// links finds its *value.Objects. It lets a value stay four words long, which Go
	// keeps in registers.
	Objects any

	// Name is what declarations or Go call the type. It may be empty.
	Name string
	// GoType is the Go type that a declared shape was compiled from, or nil.
	GoType reflect.Type
	// Preset is the packed default, where it is not the zero.
	Preset string
	// Recode is set on a Go type with a marshaler. It takes one packed value of
	// an earlier shape and returns what Via's marshaler makes of it.
	Recode func(from *Shape, packed string) (string, error)
	// FromJSON is set on a Go type that has an unmarshaler but no marshaler. It returns
	// the packed value that the type makes of JSON, or "" if it does not read such JSON.
	FromJSON func(text string) (string, error)
	// HasID and IDs are set on a Go type with a Table. They read the game's table as it is now.
	HasID func(id string) bool
	IDs   func() []string
	// KeepsIDs means that an id which the table lacks is kept, in a placeholder.
	KeepsIDs bool
	// Keeper is a convert.Keeper. It is set on a declared Unknown, and [Resolve] gives it
	// to every shape that it resolves along with one.
	Keeper any
	// Reviews says what a declared shape is or holds that may need a look.
	Reviews Review

	id       uint64        // never used twice
	finite   bool          // it neither is nor holds a recursive shape
	least    int64         // the fewest bytes that a value takes
	byNumber map[int64]int // an enum's members
	hash     *lazyHash     // set in a stored shape
}

type lazyHash struct {
	once sync.Once
	sum  uint64
	// holdsUnknown is 0 until it is known, and then 1 for no or 2 for yes.
	holdsUnknown atomic.Uint32
}

// Carrying returns a copy of a stored shape whose Objects field is set.
//
//go:noinline
func (s *Shape) Carrying(objects any) *Shape {
	carrier := *s
	carrier.Objects = objects
	return &carrier
}

// Member is a field, an enum's member or a variant.
type Member struct {
	Name string
	// Shape is nil in an enum, which has Number instead.
	Shape  *Shape
	Number int64

	// Default gives a declared field's packed default. If nil, it is its shape's.
	Default func() string
	// Fresh is set if that default is random, and gives another at each call.
	Fresh func() string
	// Merge is a declared field's rule for two diverged saves, or "".
	Merge       string
	Description string
}

var (
	primitives [List]*Shape
	marshaled  [Unknown + 1]*Shape
	twelve     [Other]*Shape
)

func init() {
	for k := Int; k < List; k++ {
		primitives[k] = intern(&Shape{Kind: k})
	}
	for via := Binary; via <= Unknown; via++ {
		k := Bytes
		if via == Text || via == JSON {
			k = String
		}
		marshaled[via] = intern(&Shape{Kind: k, Via: via})
	}
	for k := Int; k <= String; k++ {
		twelve[k], twelve[k+4], twelve[k+8] = k.Shape(), ListOf(k.Shape()), MapOf(String.Shape(), k.Shape())
	}
}

// Shape returns the shape of a kind that has no parts, such as Int or Time.
func (k Kind) Shape() *Shape { return primitives[k] }

// Shape returns the bytes or string that the marshaler makes.
func (m Marshaler) Shape() *Shape { return marshaled[m] }

// OfType returns the shape of one of the twelve types, by its number.
func OfType(t uint8) *Shape { return twelve[t] }

// IDOf returns the stored shape table<name>.
//
//go:noinline
func IDOf(table string) *Shape { return intern(&Shape{Kind: String, Table: table}) }

// ListOf returns the stored shape list<elem>.
//
//go:noinline
func ListOf(elem *Shape) *Shape { return intern(&Shape{Kind: List, Elem: elem}) }

// MapOf returns the stored shape map<key,elem>.
//
//go:noinline
func MapOf(key, elem *Shape) *Shape { return intern(&Shape{Kind: Map, Key: key, Elem: elem}) }

// EmptyRecord returns the stored shape of a record with no fields.
func EmptyRecord() *Shape { return intern(&Shape{Kind: Record}) }

// IsInt reports whether k is an int of any width.
func (k Kind) IsInt() bool { return k == Int || Int8 <= k && k <= Uint64 }

// IsFloat reports whether k is Float or Float32.
func (k Kind) IsFloat() bool { return k == Float || k == Float32 }

// IsScalar reports whether a value of kind k has no parts.
func (k Kind) IsScalar() bool { return k <= Time || k == Enum || k == Number }

// IsDynamic reports whether each value of kind k says for itself what it is.
func (k Kind) IsDynamic() bool { return k == Any || k == Input }

// IsNullable reports whether a value of kind k can be msgpack's nil. An
// optional wraps such a value in an array of one, to tell it from an empty one.
func (k Kind) IsNullable() bool { return k == Optional || k == Union || k.IsDynamic() }

// Range returns the least and the greatest value of a kind of int.
func (k Kind) Range() (least int64, greatest uint64) { return ranges[k].least, ranges[k].greatest }

var ranges = [...]struct {
	least    int64
	greatest uint64
}{
	Int: {math.MinInt64, math.MaxInt64}, Int8: {math.MinInt8, math.MaxInt8},
	Int16: {math.MinInt16, math.MaxInt16}, Int32: {math.MinInt32, math.MaxInt32},
	Uint8: {0, math.MaxUint8}, Uint16: {0, math.MaxUint16}, Uint32: {0, math.MaxUint32}, Uint64: {0, math.MaxUint64},
}

// Holds reports whether a kind of int can hold the number with these bits.
func (k Kind) Holds(bits uint64, negative bool) bool {
	if negative {
		return int64(bits) >= ranges[k].least
	}
	return bits <= ranges[k].greatest
}

// Base returns an enum's kind of int, and any other shape's own kind.
func (s *Shape) Base() Kind {
	if s.Kind == Enum {
		return s.Elem.Kind
	}
	return s.Kind
}

// Content returns what s holds, seen through optionals. s may be nil.
//
//go:noinline
func (s *Shape) Content() *Shape {
	// An optional may hold itself, so the hops are bounded.
	for hops := 0; s != nil && s.Kind == Optional && hops < 100; hops++ {
		s = s.Elem
	}
	return s
}

// Find returns the index of the member with that name, or -1.
func (s *Shape) Find(name string) int {
	i, found := sort.Find(len(s.Members), func(i int) int { return strings.Compare(name, s.Members[i].Name) })
	if !found {
		return -1
	}
	return i
}

// FindNumber returns the index of the enum's member with that number, or -1.
func (s *Shape) FindNumber(n int64) int {
	if i, ok := s.Stored.byNumber[n]; ok {
		return i
	}
	return -1
}

// Parts returns the shapes that s refers to directly.
//
//go:noinline
func (s *Shape) Parts() []*Shape {
	if s.Elem == nil && len(s.Members) == 0 {
		return nil
	}
	parts := make([]*Shape, 0, 2+len(s.Members))
	if s.Key != nil {
		parts = append(parts, s.Key)
	}
	if s.Elem != nil {
		parts = append(parts, s.Elem)
	}
	for i := range s.Members {
		if part := s.Members[i].Shape; part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// Ref is a shape behind an unexported field, from which public packages define
// their own opaque types.
type Ref struct{ s *Shape }

// Ref wraps s, which may be nil.
func (s *Shape) Ref() Ref { return Ref{s} }

// Shape unwraps r.
func (r Ref) Shape() *Shape { return r.s }
