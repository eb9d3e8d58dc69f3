package formula

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
)

var errUnordered = errors.New("NaN is neither above nor below another number")

// order compares two numbers, or two texts by their bytes.
func order(a, b any) (int, error) {
	a, b = bare(a), bare(b)
	switch kindsOf(a, b) {
	case intKind:
		return cmp.Compare(a.(int64), b.(int64)), nil
	case bigKind:
		return cmp.Compare(a.(uint64), b.(uint64)), nil
	case bigKind | intKind:
		if kindOf(a) == bigKind {
			return +1, nil
		}
		return -1, nil
	case textKind:
		return strings.Compare(a.(string), b.(string)), nil
	case floatKind, numberKind:
		x, y, err := exactFloats(a, b)
		if err == nil && (math.IsNaN(x) || math.IsNaN(y)) {
			err = errUnordered
		}
		return cmp.Compare(x, y), err
	}
	return 0, mismatch("cannot compare %s with %s", a, b)
}

// equal refuses values of different kinds, where false would hide a mistake
// such as $level == "3".
func equal(a, b any) (bool, error) {
	switch both := kindsOf(a, b); {
	case both == boolKind, both&nilKind != 0:
		return a == b, nil
	case both == listKind, both == mapKind:
		x, y := a.(*collection), b.(*collection)
		if comparedByIdentity(x, y) {
			return x.object.identity == y.object.identity, nil
		}
		x, y = x.opened(), y.opened()
		if len(x.items) != len(y.items) || !slices.Equal(x.keys, y.keys) {
			return false, nil
		}
		for i := range x.items {
			if same, err := equal(x.items[i], y.items[i]); !same {
				return false, err
			}
		}
		return true, nil
	}
	c, err := order(a, b)
	if errors.Is(err, errUnordered) {
		return false, nil
	}
	return c == 0 && err == nil, err
}

func comparison(c *call) (any, error) {
	a, op, b := c.args[0], c.op, c.args[1]
	if op == "==" || op == "!=" {
		same, err := equal(a, b)
		return same == (op == "=="), err
	}
	sign, err := order(a, b)
	if errors.Is(err, errUnordered) {
		return false, nil
	}
	holds := op == "<=" || op == ">="
	if sign != 0 {
		holds = (sign < 0) == (op[0] == '<')
	}
	return holds, err
}

func not(c *call) (any, error) { return !c.args[0].(bool), nil }
