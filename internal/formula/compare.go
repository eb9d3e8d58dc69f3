package formula

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

var errUnordered = errors.New("NaN is neither above nor below another number")

// order compares two numbers, or two texts by their bytes.
func order(a, b any) (int, error) {
	a, b = bare(a), bare(b)
	switch both := kindOf(a) | kindOf(b); both {
	case intKind:
		return cmp.Compare(a.(int64), b.(int64)), nil
	case bigKind:
		return cmp.Compare(a.(uint64), b.(uint64)), nil
	case bigKind | intKind:
		return cmp.Compare(kindOf(a), kindOf(b)), nil
	case textKind:
		return cmp.Compare(a.(string), b.(string)), nil
	case floatKind, numberKind:
		x, y, err := exactFloats(a, b)
		if err == nil && (math.IsNaN(x) || math.IsNaN(y)) {
			err = errUnordered
		}
		return cmp.Compare(x, y), err
	}
	return 0, mismatchf("cannot compare %s with %s", describe(a), describe(b))
}

// equal refuses values of different kinds, where false would hide a mistake
// such as $level == "3".
func equal(a, b any) (bool, error) {
	switch both := kindOf(a) | kindOf(b); {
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

func comparison(a any, op string, b any) (any, error) {
	if op == "==" || op == "!=" {
		same, err := equal(a, b)
		return same == (op == "=="), err
	}
	switch c, err := order(a, b); {
	case errors.Is(err, errUnordered):
		return false, nil
	case c == 0:
		return op == "<=" || op == ">=", err
	default:
		return (c < 0) == (op[0] == '<'), err
	}
}
