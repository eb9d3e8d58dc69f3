// Package constants reads from a game's source what its saved numbers mean: the
// constants of each named int, and which constants a field holds or is indexed by.
// Reflection can see none of that.
package constants

import (
	"reflect"
	"slices"
	"strings"
)

// List is the constants that give a number its meaning: those of one named int,
// or one block of untyped constants that uses iota.
type List struct {
	// Type is the named int, and is empty for untyped constants.
	Type string `json:"type,omitempty"`
	// Package is the name of the package that declares the constants.
	Package string `json:"-"`
	// Flags is true if each constant is a bit.
	Flags bool `json:"flags,omitempty"`
	// Members are in the order of the source.
	Members []Member `json:"members"`

	usesIota bool
	isSummed bool // the game adds or multiplies values of its type
}

// Member is one constant.
type Member struct {
	Name   string `json:"name"`
	Number int64  `json:"number"`
}

// Number returns the number of the constant with that name.
func (l *List) Number(name string) (int64, bool) {
	i := slices.IndexFunc(l.Members, func(m Member) bool { return m.Name == name })
	if i < 0 {
		return 0, false
	}
	return l.Members[i].Number, true
}

// Name returns the first constant with that number, or "". l may be nil.
func (l *List) Name(number int64) string {
	if l == nil {
		return ""
	}
	i := slices.IndexFunc(l.Members, func(m Member) bool { return m.Number == number })
	if i < 0 {
		return ""
	}
	return l.Members[i].Name
}

// Successor returns today's constant for one of an earlier list: the one with its
// name, or else the one that it seems to have been renamed to.
func (l *List) Successor(old Member, earlier *List) (Member, bool) {
	if number, ok := l.Number(old.Name); ok {
		return Member{old.Name, number}, true
	}
	var sameNumber, longerName []Member
	for _, m := range l.Members {
		if _, existed := earlier.Number(m.Name); existed {
			continue
		}
		if m.Number == old.Number {
			sameNumber = append(sameNumber, m)
		}
		if extends(m.Name, old.Name) || extends(old.Name, m.Name) {
			longerName = append(longerName, m)
		}
	}
	// Sword and KindSword are the same constant, even if it has moved as well.
	if len(longerName) == 1 {
		return longerName[0], true
	}
	if len(sameNumber) > 0 {
		return sameNumber[0], true
	}
	return Member{}, false
}

// extends reports whether long is short with words before or after it.
func extends(long, short string) bool {
	all, some := words(long), words(short)
	return len(all) >= len(some) && (slices.Equal(all[:len(some)], some) || slices.Equal(all[len(all)-len(some):], some))
}

// Source is what was read. A nil Source knows of no constants.
type Source struct {
	types map[string]*List
	uses  map[Use]*List
	own   map[string]bool // the packages of the game's own module
}

// Use is a part of a Go type that the source uses together with constants.
type Use struct {
	owner, field string
	depth        int  // how many times the field is indexed to reach the part
	index        bool // the constants index the part, which does not hold them
}

// Element returns the Use of the elements of u.
func (u Use) Element() Use {
	u.depth++
	return u
}

// AsIndexed returns the Use of the indexes or keys of u.
func (u Use) AsIndexed() Use {
	u.index = true
	return u
}

// Field returns the Use of a field of a struct, which may be a promoted one.
func Field(owner reflect.Type, f reflect.StructField) Use {
	if len(f.Index) > 1 {
		owner = owner.FieldByIndex(f.Index[:len(f.Index)-1]).Type
	}
	if owner.Kind() == reflect.Pointer {
		owner = owner.Elem()
	}
	if owner.Name() != "" {
		return Use{owner: nameOf(owner), field: f.Name}
	}
	var names []string
	for other := range owner.Fields() {
		names = append(names, other.Name)
	}
	return Use{owner: strings.Join(names, " "), field: f.Name}
}

// Named returns the Use of a named array, slice or map.
func Named(t reflect.Type) Use { return Use{owner: nameOf(t)} }

func nameOf(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() + "." + name
}

// OfType returns the constants of a named int, or nil.
func (s *Source) OfType(t reflect.Type) *List {
	if s == nil || t == nil {
		return nil
	}
	return ifAny(s.types[nameOf(t)])
}

// OfUse returns the constants that the source uses there, or nil.
func (s *Source) OfUse(u Use) *List {
	if s == nil {
		return nil
	}
	return ifAny(s.uses[u])
}

// Owns reports whether the game's own module declares t.
func (s *Source) Owns(t reflect.Type) bool { return s != nil && s.own[t.PkgPath()] }

// ifAny returns nil unless the constants are names for a number. Those of an amount,
// such as a price, are only values that it may have, and get tuned.
func ifAny(l *List) *List {
	if l == nil || len(l.Members) == 0 || !l.usesIota && (l.isSummed || len(l.Members) == 1) {
		return nil
	}
	return l
}
