package formula

import (
	"errors"
	"strings"

	"github.com/carryover-go/carryover/coerce"
)

// errTooMuchRun refuses a result that could never be paid for, before it is made.
var errTooMuchRun = errors.New(tooMuchRun)

// testText is contains, startsWith and endsWith.
func testText(c *call) (any, error) {
	s, part := c.text(0), c.text(1)
	switch c.op {
	case "startsWith":
		return strings.HasPrefix(s, part), nil
	case "endsWith":
		return strings.HasSuffix(s, part), nil
	}
	return strings.Contains(s, part), nil
}

// editText is lower, upper and the three trims.
func editText(c *call) (any, error) {
	s := c.text(0)
	switch c.op {
	case "lower":
		s = shiftLetters(s, 'A', 'a')
	case "upper":
		s = shiftLetters(s, 'a', 'A')
	case "trim":
		s = strings.Trim(s, space)
	case "trimPrefix":
		s = strings.TrimPrefix(s, c.text(1))
	default:
		s = strings.TrimSuffix(s, c.text(1))
	}
	return s, nil
}

// shiftLetters changes the case of ASCII only: Unicode's case tables change
// from one Go release to the next.
//
//go:noinline
func shiftLetters(s string, from, to rune) string {
	return strings.Map(func(r rune) rune {
		if from <= r && r < from+26 {
			return r - from + to
		}
		return r
	}, s)
}

func replace(c *call) (any, error) {
	s, old, with := c.text(0), c.text(1), c.text(2)
	switch {
	case old == "":
		return nil, errors.New("replace cannot look for empty text")
	case int64(strings.Count(s, old))*int64(len(with)) > maxText:
		return nil, errTooMuchRun
	}
	return strings.ReplaceAll(s, old, with), nil
}

func split(c *call) (any, error) {
	s, separator := c.text(0), c.text(1)
	most := int64(strings.Count(s, separator)) + 1
	if given, ok := c.args[2].(int64); ok {
		most = min(most, given)
	}
	switch {
	case most < 1:
		return nil, refuse("split cannot make %s parts", c.args[2])
	case most > maxSteps:
		return nil, errTooMuchRun
	}
	return textList(strings.SplitN(s, separator, int(most))), nil
}

//go:noinline
func textList(texts []string) *collection {
	items := make([]any, len(texts))
	for i, s := range texts {
		items[i] = s
	}
	return newList(items, coerce.String)
}

func join(c *call) (any, error) {
	items, separator := c.collection(0).items, c.text(1)
	if int64(len(items)-1)*int64(len(separator)) > maxText {
		return nil, errTooMuchRun
	}
	texts, size := make([]string, len(items)), -len(separator)
	for i, item := range items {
		text, err := convertTo(coerce.String, item)
		if err != nil {
			return nil, err
		}
		texts[i] = text.(string)
		size += len(separator) + len(texts[i])
		if size > maxText {
			return nil, errTooMuchRun
		}
	}
	return strings.Join(texts, separator), nil
}
