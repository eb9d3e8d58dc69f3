package paths

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/errs"
)

// ParsePath reads a path to one place.
func ParsePath(text string) (Path, error) {
	pattern, rest, err := parse(text)
	if err == nil && (rest != "" || slices.ContainsFunc(pattern, func(s Segment) bool { return s.Kind != One })) {
		err = errors.New("it must name one place, with no [], ** or |")
	}
	if err != nil {
		return nil, notAPath(text, err)
	}
	return Path(pattern), nil
}

// ParsePatterns reads patterns with | between them.
func ParsePatterns(text string) (patterns []Pattern, _ error) {
	for rest, more := text, true; more; rest, more = strings.CutPrefix(rest, "|") {
		var pattern Pattern
		var err error
		if pattern, rest, err = parse(rest); err == nil && len(pattern) > maxSegments {
			err = errs.Errorf("it is over the limit of %d parts", maxSegments)
		}
		if err != nil {
			return nil, notAPath(text, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

//go:noinline
func notAPath(text string, why error) error { return errs.Errorf("%.80q is not a path: %w", text, why) }

// parse reads up to the end or a bar.
func parse(text string) (pattern Pattern, rest string, err error) {
	for rest = strings.TrimSpace(text); len(pattern) == 0 || rest != "" && rest[0] != '|'; rest = strings.TrimSpace(rest) {
		var s Segment
		switch after, dotted := strings.CutPrefix(rest, "."); {
		case len(pattern) == 0 && likeEnd(rest) > 0:
			s, rest, err = like(rest)
		case strings.HasPrefix(rest, "["):
			s, rest, err = bracketed(strings.TrimSpace(rest[1:]))
		case dotted || len(pattern) == 0:
			s, rest, err = bare(strings.TrimSpace(after))
		default:
			err = errs.Errorf("a dot is missing before %.20q", rest)
		}
		if err != nil {
			return nil, "", err
		}
		pattern = Pattern(Path(pattern).Push(s.Kind, s.Name))
	}
	return pattern, rest, nil
}

const likeStart = "like("

// likeEnd returns the index of the bracket that closes a like( at the start of text, or -1.
func likeEnd(text string) int {
	if !strings.HasPrefix(text, likeStart) {
		return -1
	}
	for i := len(likeStart); i < len(text); i++ {
		if text[i] == ')' {
			return i
		}
		if quoted, err := strconv.QuotedPrefix(text[i:]); err == nil {
			i += len(quoted) - 1
		}
	}
	return -1
}

func like(text string) (s Segment, rest string, _ error) {
	end := likeEnd(text)
	inner, after, err := parse(text[len(likeStart):end])
	if err == nil && (after != "" || len(inner) > maxSegments || strings.HasPrefix(inner[0].Name, likeStart)) {
		err = errors.New("like takes one path, as in like(Party[])")
	}
	return Segment{Like, inner.String()}, text[end+1:], err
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
