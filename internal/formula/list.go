package formula

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/sorts"
)

func count(v any) int64 {
	if s, ok := v.(string); ok {
		return int64(utf8.RuneCountInString(s))
	}
	return int64(len(v.(*collection).items))
}

func length(args []any) (any, error) { return count(args[0]), nil }

// index does not count a negative index from the end: saves use -1 for "none",
// which must not pick the last name in a table.
func index(args []any) (any, error) {
	if kindOf(args[0]) == mapKind {
		key, err := keyOf(args[1])
		if err != nil {
			return nil, err
		}
		if item, found := args[0].(*collection).lookup(key); found {
			return item, nil
		}
		return nil, &absence{format: "the map has no key %s", what: args[1]}
	}
	i, ok := args[1].(int64)
	switch {
	case !ok:
		return nil, mismatchf("an index must be an int, not %s", describe(args[1]))
	case i < 0, i >= count(args[0]):
		return nil, &absence{format: "there is nothing at index %s", what: i}
	case kindOf(args[0]) == textKind:
		return characters(args[0].(string), i, i+1), nil
	}
	return args[0].(*collection).items[i], nil
}

func slice(args []any) (any, error) {
	n := count(args[0])
	bound := func(arg any) int64 {
		i := arg.(int64)
		if i < 0 {
			i += n
		}
		return min(max(i, 0), n)
	}
	from := bound(args[1])
	to := max(from, bound(args[2]))
	if list, ok := args[0].(*collection); ok {
		return newList(list.items[from:to], list.elem), nil
	}
	return characters(args[0].(string), from, to), nil
}

// characters slices text by code points. The bounds are in range.
func characters(s string, from, to int64) string {
	skip := func(s string, n int64) string {
		for range n {
			_, size := utf8.DecodeRuneInString(s)
			s = s[size:]
		}
		return s
	}
	s = skip(s, from)
	return s[:len(s)-len(skip(s, to-from))]
}

func last(args []any) (any, error) {
	items := args[0].(*collection).items
	if len(items) == 0 {
		return nil, &absence{format: "last was given %s with nothing in it", what: args[0]}
	}
	return items[len(items)-1], nil
}

func concat(a, b *collection) *collection {
	return newList(slices.Concat(a.items, b.items), cmp.Or(a.elem, b.elem))
}

// find returns the first place of v in a list, or -1.
func (c *collection) find(v any) (int, error) {
	if c.index != nil && kindOf(v) == c.itemKinds {
		if i, found := c.index[v]; found {
			return i, nil
		}
		return -1, nil
	}
	for i, item := range c.items {
		if same, err := equal(v, item); same || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// member is the operator "in".
func member(args []any) (any, error) {
	c := args[1].(*collection)
	if c.isMap {
		key, err := keyOf(args[0])
		_, found := c.lookup(key)
		return found, err
	}
	i, err := c.find(args[0])
	return i >= 0, err
}

func indexOf(args []any) (any, error) {
	if list, ok := args[0].(*collection); ok {
		if i, err := list.find(args[1]); i >= 0 {
			return int64(i), err
		}
	} else if part, ok := args[1].(string); !ok {
		return nil, mismatchf("indexOf cannot look for %s in text", describe(args[1]))
	} else if before, _, found := strings.Cut(args[0].(string), part); found {
		return count(before), nil
	}
	return nil, &absence{format: "indexOf did not find %s", what: args[1]}
}

func reversed(args []any) (any, error) {
	list := args[0].(*collection)
	items := slices.Clone(list.items)
	slices.Reverse(items)
	return newList(items, list.elem), nil
}

// alike returns a list's items if all are of one kind of scalar, with ints
// among floats made floats.
func alike(name string, list *collection) ([]any, error) {
	var kinds kind
	items := make([]any, len(list.items))
	for i, item := range list.items {
		kinds |= kindOf(item)
		items[i] = bare(item)
	}
	switch kinds {
	case 0, intKind, floatKind, boolKind, textKind:
		return items, nil
	case numberKind:
		for i, item := range items {
			var err error
			if items[i], err = exactFloat(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return nil, fmt.Errorf("%s needs a list of scalars that are all of one type", name)
}

func sorted(args []any) (any, error) {
	list := args[0].(*collection)
	items, err := alike("sort", list)
	if err != nil {
		return nil, err
	}
	// Checked first, so that the error does not depend on the order of comparing.
	for _, item := range items {
		if _, err := order(item, item); err != nil {
			return nil, err
		}
	}
	return newList(stableSort(items, func(a, b any) int {
		c, _ := order(a, b)
		return c
	}), list.elem), nil
}

// stableSort is slices.SortStableFunc at n log n, which matters for a list as
// long as the bound on work allows.
func stableSort[E any](items []E, compare func(a, b E) int) []E {
	places := make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	sorts.Func(places, func(i, j int) int { return cmp.Or(compare(items[i], items[j]), i-j) })
	out := make([]E, len(items))
	for i, place := range places {
		out[i] = items[place]
	}
	return out
}

func uniq(args []any) (any, error) {
	list := args[0].(*collection)
	items, err := alike("uniq", list)
	if err != nil {
		return nil, err
	}
	seen := map[any]bool{}
	return newList(slices.DeleteFunc(items, func(item any) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	}), list.elem), nil
}

func flatten(args []any) (any, error) {
	var items []any
	for _, item := range args[0].(*collection).items {
		if kindOf(item) != listKind {
			return nil, mismatchf("flatten needs a list of lists, not one with %s in it", describe(item))
		}
		items = append(items, item.(*collection).opened().items...)
	}
	return newList(items, 0), nil
}
