package formula

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/internal/sorts"
)

//go:noinline
func count(v any) int64 {
	if s, ok := v.(string); ok {
		return int64(utf8.RuneCountInString(s))
	}
	return int64(len(v.(*collection).items))
}

func length(c *call) (any, error) { return count(c.args[0]), nil }

func listLiteral(c *call) (any, error) { return newList(c.all, 0), nil }

// index does not count a negative index from the end: saves use -1 for "none",
// which must not pick the last name in a table.
func index(c *call) (any, error) {
	of, at := c.collection(0), c.args[1]
	if of != nil && of.isMap {
		key, err := keyOf(at)
		if err != nil {
			return nil, err
		}
		if item, found := of.lookup(key); found {
			return item, nil
		}
		return nil, &absence{format: "the map has no key %s", what: at}
	}
	i, ok := at.(int64)
	switch {
	case !ok:
		return nil, mismatch("an index must be an int, not %s", at)
	case i < 0, i >= count(c.args[0]):
		return nil, &absence{format: "there is nothing at index %s", what: at}
	case of == nil:
		return characters(c.text(0), i, i+1), nil
	}
	return of.items[i], nil
}

func slice(c *call) (any, error) {
	n := count(c.args[0])
	bound := func(i int64) int64 {
		if i < 0 {
			i += n
		}
		return min(max(i, 0), n)
	}
	from := bound(c.int(1))
	to := max(from, bound(c.int(2)))
	if list := c.collection(0); list != nil {
		return newList(list.items[from:to], list.elem), nil
	}
	return characters(c.text(0), from, to), nil
}

// characters slices text by code points. The bounds are in range.
func characters(s string, from, to int64) any {
	start, end, n := len(s), len(s), int64(0)
	for at := range s {
		if n == from {
			start = at
		}
		if n == to {
			end = at
			break
		}
		n++
	}
	return s[start:end]
}

func last(c *call) (any, error) {
	items := c.collection(0).items
	if len(items) == 0 {
		return nil, &absence{format: "last was given %s with nothing in it", what: c.args[0]}
	}
	return items[len(items)-1], nil
}

func concat(a, b *collection) *collection {
	items := make([]any, len(a.items)+len(b.items))
	copy(items, a.items)
	copy(items[len(a.items):], b.items)
	return newList(items, cmp.Or(a.elem, b.elem))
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
func member(c *call) (any, error) {
	in := c.collection(1)
	if in.isMap {
		key, err := keyOf(c.args[0])
		_, found := in.lookup(key)
		return found, err
	}
	i, err := in.find(c.args[0])
	return i >= 0, err
}

func indexOf(c *call) (any, error) {
	sought := c.args[1]
	if list := c.collection(0); list != nil {
		if i, err := list.find(sought); i >= 0 {
			return int64(i), err
		}
	} else if part, ok := sought.(string); !ok {
		return nil, mismatch("indexOf cannot look for %s in text", sought)
	} else if before, _, found := strings.Cut(c.text(0), part); found {
		return count(before), nil
	}
	return nil, &absence{format: "indexOf did not find %s", what: sought}
}

func reversed(c *call) (any, error) {
	list := c.collection(0)
	items := make([]any, len(list.items))
	for i, item := range list.items {
		items[len(items)-1-i] = item
	}
	return newList(items, list.elem), nil
}

// alike returns the items of a call's list if all are of one kind of scalar, with ints
// among floats made floats.
func alike(c *call) ([]any, error) {
	list := c.collection(0)
	var kinds kind
	for _, item := range list.items {
		kinds |= kindOf(item)
	}
	if !kinds.isOneScalar() && kinds != numberKind {
		return nil, refuse("%s needs a list of scalars that are all of one type", verbatim(c.op))
	}
	items := make([]any, len(list.items))
	for i, item := range list.items {
		if kinds == numberKind {
			f, err := exactFloat(item)
			if err != nil {
				return nil, err
			}
			item = f
		}
		items[i] = bare(item)
	}
	return items, nil
}

func sorted(c *call) (any, error) {
	items, err := alike(c)
	if err != nil {
		return nil, err
	}
	// Checked first, so that the error does not depend on the order of comparing.
	for _, item := range items {
		if _, err := order(item, item); err != nil {
			return nil, err
		}
	}
	places := stableOrder(len(items), func(i, j int) int {
		sign, _ := order(items[i], items[j])
		return sign
	})
	out := make([]any, len(items))
	for i, place := range places {
		out[i] = items[place]
	}
	return newList(out, c.collection(0).elem), nil
}

// stableOrder returns the indexes of n items in the order of a stable sort. It takes
// n log n, which matters for a list as long as the bound on work allows.
//
//go:noinline
func stableOrder(n int, compare func(i, j int) int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	sorts.Func(places, func(i, j int) int { return cmp.Or(compare(i, j), i-j) })
	return places
}

func uniq(c *call) (any, error) {
	items, err := alike(c)
	if err != nil {
		return nil, err
	}
	out := &collection{elem: c.collection(0).elem}
	seen := map[any]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			out.add("", item)
		}
	}
	return out.measured(), nil
}

func flatten(c *call) (any, error) {
	out := new(collection)
	for _, item := range c.collection(0).items {
		list, ok := item.(*collection)
		if !ok || list.isMap {
			return nil, mismatch("flatten needs a list of lists, not one with %s in it", item)
		}
		out.items = append(out.items, list.opened().items...)
	}
	return out.measured(), nil
}
