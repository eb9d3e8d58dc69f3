package formula

import (
	"errors"
	"fmt"
	"strings"

	"github.com/carryover-go/carryover/coerce"
)

// errTooMuchRun refuses a result that could never be paid for, before it is made.
var errTooMuchRun = errors.New(tooMuchRun)

func onTexts[R string | bool](f func(a, b string) R) func([]any) (any, error) {
	return func(args []any) (any, error) { return f(args[0].(string), args[1].(string)), nil }
}

func lower(args []any) (any, error) { return shiftLetters(args[0].(string), 'A', 'a'), nil }
func upper(args []any) (any, error) { return shiftLetters(args[0].(string), 'a', 'A'), nil }

// shiftLetters changes the case of ASCII only: Unicode's case tables change
// from one Go release to the next.
func shiftLetters(s string, from, to rune) string {
	return strings.Map(func(r rune) rune {
		if from <= r && r < from+26 {
			return r - from + to
		}
		return r
	}, s)
}

func trim(args []any) (any, error) { return strings.Trim(args[0].(string), space), nil }

func replace(args []any) (any, error) {
	s, old, with := args[0].(string), args[1].(string), args[2].(string)
	switch {
	case old == "":
		return nil, errors.New("replace cannot look for empty text")
	case int64(strings.Count(s, old))*int64(len(with)) > maxText:
		return nil, errTooMuchRun
	}
	return strings.ReplaceAll(s, old, with), nil
}

func split(args []any) (any, error) {
	s, separator := args[0].(string), args[1].(string)
	most := int64(strings.Count(s, separator)) + 1
	if len(args) == 3 {
		most = min(most, args[2].(int64))
	}
	switch {
	case most < 1:
		return nil, fmt.Errorf("split cannot make %d parts", most)
	case most > maxSteps:
		return nil, errTooMuchRun
	}
	return textList(strings.SplitN(s, separator, int(most))), nil
}

func textList(texts []string) *collection {
	items := make([]any, len(texts))
	for i, s := range texts {
		items[i] = s
	}
	return newList(items, coerce.String)
}

func join(args []any) (any, error) {
	items, separator := args[0].(*collection).items, args[1].(string)
	if int64(len(items)-1)*int64(len(separator)) > maxText {
		return nil, errTooMuchRun
	}
	var b strings.Builder
	for i, item := range items {
		text, err := convertTo(coerce.String, item)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			b.WriteString(separator)
		}
		if b.WriteString(text.(string)); b.Len() > maxText {
			return nil, errTooMuchRun
		}
	}
	return b.String(), nil
}
