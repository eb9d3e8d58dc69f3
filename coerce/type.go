package coerce

import (
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/internal/shape"
)

// Type is one of the twelve types: four scalars and, for each, a list and a
// string-keyed map. It is [Other] for any other [Shape]. The zero Type is neither.
type Type uint8

// The twelve types. Their numbers go into a snapshot's fingerprint, and never change.
const (
	Int Type = iota + 1
	Float
	Bool
	String
	IntList
	FloatList
	BoolList
	StringList
	IntMap
	FloatMap
	BoolMap
	StringMap
)

// Other is the type of every value that is not one of the twelve, such as a
// record or a uint8. Its [Shape] says more.
const Other Type = shape.Other

// ParseType reads a type's name, such as "list<int>". Letter case and spaces
// do not matter.
func ParseType(name string) (Type, error) {
	plain := strings.ToLower(strings.Join(strings.Fields(name), ""))
	for t := Int; t <= StringMap; t++ {
		if t.String() == plain {
			return t, nil
		}
	}
	return 0, fmt.Errorf("%q is not a type; use int, float, bool or string, or list<T> or map<T> of one of those", name)
}

// String returns the name that declarations use, such as "list<int>".
func (t Type) String() string {
	if t == Other {
		return "other"
	}
	return t.Shape().String()
}

// MarshalText returns what [Type.String] does, so that JSON shows a type by name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a name as [ParseType] does.
func (t *Type) UnmarshalText(name []byte) (err error) {
	*t, err = ParseType(string(name))
	return err
}

// IsList reports whether t is one of the four list types.
func (t Type) IsList() bool { return IntList <= t && t <= StringList }

// IsMap reports whether t is one of the four map types.
func (t Type) IsMap() bool { return IntMap <= t && t <= StringMap }

// Elem returns the scalar that a list or map type holds. For a scalar it
// returns t.
func (t Type) Elem() Type { return t.in(Int) }

// List returns the list type of t's scalar.
func (t Type) List() Type { return t.in(IntList) }

// Map returns the map type of t's scalar.
func (t Type) Map() Type { return t.in(IntMap) }

// in returns t's scalar in the group of four types that starts at first.
func (t Type) in(first Type) Type {
	if !t.valid() {
		return 0
	}
	return first + (t-Int)%4
}

// Zero returns the type's own default: 0, 0.0, false, "", or an empty list or map.
func (t Type) Zero() Value { return t.Shape().Zero() }

func (t Type) valid() bool { return Int <= t && t <= StringMap }

func (t Type) scalar() bool { return Int <= t && t <= String }

// withArticle gives "an int" or "a float".
//
//go:noinline
func (t Type) withArticle() string {
	if t == Int {
		return "an int"
	}
	return "a " + t.String()
}
