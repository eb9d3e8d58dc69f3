// Package paths reads the paths that name a place in a save, such as
// Party[2].HP, and the patterns that name many, such as Party[].HP.
package paths

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/value"
)

// Kind is what one segment of a pattern picks.
type Kind uint8

// The kinds. A path has only the first.
const (
	One  Kind = iota // a field, variant, key or index
	Each             // every element or entry
	Deep             // the value itself and everything in it
)

// Segment is one step inward.
type Segment struct {
	Kind Kind
	Name string
}

// Pattern is one alternative of what [ParsePatterns] reads.
type Pattern []Segment

// maxSegments lets a walk keep its place in a set of patterns as bits.
const maxSegments = 63

// Parse reads a path to one place, as the names along it.
func Parse(text string) ([]string, error) {
	pattern, rest, err := parse(text)
	if err == nil && (rest != "" || slices.ContainsFunc(pattern, func(s Segment) bool { return s.Kind != One })) {
		err = errors.New("it must name one place, with no [], ** or |")
	}
	if err != nil {
		return nil, fmt.Errorf("%.80q is not a path: %w", text, err)
	}
	names := make([]string, len(pattern))
	for i, s := range pattern {
		names[i] = s.Name
	}
	return names, nil
}

// ParsePatterns reads patterns with | between them.
func ParsePatterns(text string) (patterns []Pattern, _ error) {
	for rest, more := text, true; more; rest, more = strings.CutPrefix(rest, "|") {
		var pattern Pattern
		var err error
		if pattern, rest, err = parse(rest); err == nil && len(pattern) > maxSegments {
			err = fmt.Errorf("it is over the limit of %d parts", maxSegments)
		}
		if err != nil {
			return nil, fmt.Errorf("%.80q is not a path: %w", text, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// parse reads up to the end or a bar.
func parse(text string) (pattern Pattern, rest string, err error) {
	for rest = strings.TrimSpace(text); len(pattern) == 0 || rest != "" && rest[0] != '|'; rest = strings.TrimSpace(rest) {
		var s Segment
		switch after, dotted := strings.CutPrefix(rest, "."); {
		case strings.HasPrefix(rest, "["):
			s, rest, err = bracketed(strings.TrimSpace(rest[1:]))
		case dotted || len(pattern) == 0:
			s, rest, err = bare(strings.TrimSpace(after))
		default:
			err = fmt.Errorf("a dot is missing before %.20q", rest)
		}
		if err != nil {
			return nil, "", err
		}
		pattern = append(pattern, s)
	}
	return pattern, rest, nil
}

func bare(text string) (s Segment, rest string, _ error) {
	if rest, ok := strings.CutPrefix(text, "**"); ok {
		return Segment{Kind: Deep}, rest, nil
	}
	end := strings.IndexAny(text+".", `.[]|*"`)
	if s.Name = strings.TrimSpace(text[:end]); s.Name == "" {
		return s, "", errors.New(`a name is missing; write .name, ["any name"], [2], [] for each element, or ** for any depth`)
	}
	return s, text[end:], nil
}

func bracketed(text string) (s Segment, rest string, _ error) {
	quoted, err := strconv.QuotedPrefix(text)
	digits := text[:len(text)-len(strings.TrimLeft(text, "-0123456789"))]
	switch {
	case strings.HasPrefix(text, "'"):
		s.Name, rest, _ = strings.Cut(text[1:], "'")
	case err == nil:
		s.Name, _ = strconv.Unquote(quoted)
		rest = text[len(quoted):]
	case digits != "":
		s.Name, rest = digits, text[len(digits):]
	default:
		s.Kind, rest = Each, text
	}
	rest, closed := strings.CutPrefix(strings.TrimSpace(rest), "]")
	if !closed {
		return s, "", errors.New(`brackets hold a number, a name in quotes, or nothing`)
	}
	return s, rest, nil
}

// String writes the pattern in its usual form.
func (p Pattern) String() (text string) {
	for _, s := range p {
		_, err := strconv.ParseInt(s.Name, 10, 64)
		switch {
		case s.Kind == Each:
			text += "[]"
		case s.Kind == Deep:
			text = strings.TrimPrefix(text+".**", ".")
		case err == nil && s.Name[0] != '+':
			text += "[" + s.Name + "]"
		default:
			text = value.PathToField(text, s.Name)
		}
	}
	return text
}

// Join writes a path from its names.
func Join(names ...string) string {
	pattern := make(Pattern, len(names))
	for i, name := range names {
		pattern[i].Name = name
	}
	return pattern.String()
}

// Extend appends a path, which starts with a name or a bracket, to another.
func Extend(path, more string) string {
	if path == "" || more == "" || more[0] == '[' {
		return path + more
	}
	return path + "." + more
}

// At returns the part of v that names lead to, which is absent if there is none.
func At(v value.Value, names []string) value.Value {
	for _, name := range names {
		v = v.Item(name)
	}
	return v
}
