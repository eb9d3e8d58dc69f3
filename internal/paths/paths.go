// Package paths names places in a save. A [Path] names one, such as
// Party[2].HP, and a [Pattern] names many, such as Party[].HP.
//
// Code passes both around as segments. They are text only where a person writes
// or reads them.
package paths

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Kind is what one segment picks.
type Kind uint8

// The kinds. A path has only One and Item.
const (
	One  Kind = iota // a field or a variant, or any name that was parsed from text
	Item             // one element of a list, or one entry of a map
	Each             // every element or entry
	Deep             // the value itself and everything in it
	Key              // the keys of a map; it is shown as [key], and never parsed
	Like             // every value with the shape of the places that the pattern in Name picks; it comes first
)

// Segment is one step inward. An index or a key is named by its text.
type Segment struct {
	Kind Kind
	Name string
}

// Path leads to one place. The empty path is the place where it starts.
type Path []Segment

// Pattern picks any number of places.
type Pattern []Segment

// MaxShown is the length past which a report cuts the path to a shared object short, with
// a **. A chain of pointers can be millions long.
const MaxShown = 64

// Of returns the path through the fields that have these names.
//
//go:noinline
func Of(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Name = name
	}
	return path
}

// With returns a longer path, and leaves p as it is.
//
//go:noinline
func (p Path) With(more ...Segment) Path { return append(slices.Clip(p), more...) }

// Push appends a segment. Like append, it may write to p's array, so it suits a walk that
// keeps one path and copies it where it must last.
//
//go:noinline
func (p Path) Push(kind Kind, name string) Path { return append(p, Segment{kind, name}) }

// Clone returns a copy of p.
//
//go:noinline
func (p Path) Clone() Path { return slices.Clone(p) }

// Field returns the path to a field or a variant of what p leads to.
//
//go:noinline
func (p Path) Field(name string) Path { return p.With(Segment{One, name}) }

// Index returns the path to an element of the list that p leads to.
//
//go:noinline
func (p Path) Index(i int) Path { return p.With(Segment{Item, strconv.Itoa(i)}) }

// Pattern returns p with [] for each index and key.
//
//go:noinline
func (p Path) Pattern() Pattern {
	pattern := Pattern(p.Clone())
	for i, segment := range pattern {
		if segment.Kind == Item {
			pattern[i] = Segment{Kind: Each}
		}
	}
	return pattern
}

// String writes the path as a step or savetool accepts it.
func (p Path) String() string { return Pattern(p).String() }

// With returns a longer pattern, and leaves p as it is.
func (p Pattern) With(more ...Segment) Pattern { return Pattern(Path(p).With(more...)) }

// Field returns the pattern for a field or a variant of what p picks.
func (p Pattern) Field(name string) Pattern { return Pattern(Path(p).Field(name)) }

// Each returns the pattern for every element or entry of what p picks.
func (p Pattern) Each() Pattern { return p.With(Segment{Kind: Each}) }

// Matches reports whether p picks the place that path leads to.
//
//go:noinline
func (p Pattern) Matches(path Path) bool {
	at := p.Start()
	for _, segment := range path {
		at = p.Advance(at, segment)
	}
	return p.Picks(at)
}

// Progress is how far a path has got in a pattern. A ** can match any number of
// segments, so it is a set: bit i means that the first i segments have matched.
// It is zero once nothing further in can match.
type Progress uint64

// maxSegments is the longest pattern that a Progress can follow.
const maxSegments = 63

// Start returns the progress of the empty path.
func (p Pattern) Start() Progress { return p.passDeep(1) }

// Advance returns the progress after one more segment of a path.
func (p Pattern) Advance(at Progress, into Segment) (next Progress) {
	for i, segment := range p {
		switch {
		case at&(1<<i) == 0:
		case segment.Kind == Deep:
			next |= 1 << i
		case segment.picks(into):
			next |= 2 << i
		}
	}
	return p.passDeep(next)
}

func (s Segment) picks(into Segment) bool {
	switch s.Kind {
	case Each:
		return into.Kind == Item || into.Kind == Each
	case Key:
		return into.Kind == Key
	}
	return s.Name == into.Name && into.Kind <= Item
}

// Picks reports whether the whole pattern has matched.
func (p Pattern) Picks(at Progress) bool { return at&(1<<len(p)) != 0 }

// IsDone reports whether the pattern can pick nothing further in.
func (p Pattern) IsDone(at Progress) bool { return at&^(1<<len(p)) == 0 }

// IsAtLast reports whether one more segment could complete the match.
func (p Pattern) IsAtLast(at Progress) bool { return at&(1<<(len(p)-1)) != 0 }

// IsDeep reports whether a ** is being matched.
func (p Pattern) IsDeep(at Progress) bool { return p.expects(at, Deep) }

// WantsName reports whether the name of the next segment matters.
func (p Pattern) WantsName(at Progress) bool { return p.expects(at, One) }

// OnlyName returns the name that the next segment must have, if no other will do.
func (p Pattern) OnlyName(at Progress) (name string, ok bool) {
	i := bits.TrailingZeros64(uint64(at))
	if at&^(1<<len(p)) != 1<<i || p[i].Kind != One {
		return "", false
	}
	return p[i].Name, true
}

func (p Pattern) expects(at Progress, kind Kind) bool {
	for i := range p {
		if at&(1<<i) != 0 && p[i].Kind == kind {
			return true
		}
	}
	return false
}

// passDeep lets each ** that has been reached match no segment at all.
func (p Pattern) passDeep(at Progress) Progress {
	for i, segment := range p {
		if at&(1<<i) != 0 && segment.Kind == Deep {
			at |= 2 << i
		}
	}
	return at
}

// String writes the pattern in its usual form. A whole number is in brackets,
// whether it is an index, an int key or a key in JSON, so a place has one spelling.
func (p Pattern) String() string {
	var b []byte
	for i := range p {
		text, followsDot := p[i].spell()
		if followsDot && i > 0 {
			b = append(b, '.')
		}
		b = append(b, text...)
	}
	return string(b)
}

func (s *Segment) spell() (text string, followsDot bool) {
	switch {
	case s.Kind == Each:
		return "[]", false
	case s.Kind == Like:
		return "like(" + s.Name + ")", false
	case s.Kind == Key:
		return "[key]", false
	case s.Kind == Deep:
		return "**", true
	case isWholeNumber(s.Name):
		return "[" + s.Name + "]", false
	case s.Name == "" || strings.ContainsFunc(s.Name, needsQuotes):
		return "[" + strconv.Quote(s.Name) + "]", false
	}
	return s.Name, true
}

func isWholeNumber(name string) bool {
	digits := strings.TrimPrefix(name, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

func needsQuotes(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
