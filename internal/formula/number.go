package formula

import (
	"errors"
	"math"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/value"
)

var errDivideByZero = errors.New("division by zero")

// exactFloat returns a number as a float, unless that would round it.
func exactFloat(v any) (float64, error) {
	if f, ok := v.(float64); ok {
		return f, nil
	}
	f, err := convertTo(coerce.Float, v)
	if err != nil {
		return 0, refuse("%s would be rounded on its way into a float", v)
	}
	return f.(float64), nil
}

func exactFloats(a, b any) (x, y float64, err error) {
	if x, err = exactFloat(a); err == nil {
		y, err = exactFloat(b)
	}
	return x, y, err
}

// calculate is +, -, * and /. Only + can be given anything but numbers.
func calculate(c *call) (any, error) {
	a, b := c.args[0], c.args[1]
	switch both := kindsOf(a, b); {
	case both&^numberKind == 0:
		return arithmetic(a, c.op[0], b)
	case both == textKind:
		return c.text(0) + c.text(1), nil
	case both == listKind:
		return concat(c.collection(0), c.collection(1)), nil
	}
	return nil, mismatch("+ needs two numbers, two texts or two lists, not %s and %s", a, b)
}

// arithmetic applies +, -, * or / to two numbers.
func arithmetic(a any, op byte, b any) (any, error) {
	i, aIsInt := a.(int64)
	j, bIsInt := b.(int64)
	if aIsInt && bIsInt && op != '/' {
		r, fits := intArithmetic(i, op, j)
		if !fits {
			return nil, refuse("%s %c %s overflows an int", a, op, b)
		}
		return r, nil
	}
	x, y, err := exactFloats(a, b)
	if err != nil {
		return nil, err
	}
	var r float64
	switch op {
	case '+':
		r = x + y
	case '-':
		r = x - y
	case '*':
		r = x * y
	case '/':
		if y == 0 {
			return nil, errDivideByZero
		}
		r = x / y
	}
	switch {
	case math.IsInf(x, 0), math.IsInf(y, 0):
	case math.IsInf(r, 0):
		return nil, refuse("%s %c %s overflows a float", a, op, b)
	case r == 0 && x != 0 && y != 0 && (op == '*' || op == '/'):
		return nil, refuse("%s %c %s is too small for a float", a, op, b)
	}
	return r, nil
}

func intArithmetic(x int64, op byte, y int64) (r int64, fits bool) {
	switch op {
	case '+':
		r = x + y
		return r, (r > x) == (y > 0)
	case '-':
		r = x - y
		return r, (r < x) == (y > 0)
	}
	r = x * y
	return r, x == 0 || r/x == y && (x != -1 || y != math.MinInt64)
}

// divide is div and %.
func divide(c *call) (any, error) {
	x, y := c.int(0), c.int(1)
	switch {
	case y == 0:
		return nil, errDivideByZero
	case c.op == "%":
		return x % y, nil
	case x == math.MinInt64 && y == -1:
		return nil, refuse("div(%s, -1) overflows an int", c.args[0])
	}
	return x / y, nil
}

// changeSign is abs and the minus sign.
func changeSign(c *call) (any, error) {
	isAbs := c.op == "abs"
	if f, ok := c.args[0].(float64); ok {
		if !isAbs || math.Signbit(f) {
			f = -f
		}
		return f, nil
	}
	x := c.int(0)
	if x == math.MinInt64 {
		return nil, refuse("the opposite of %s overflows an int", c.args[0])
	}
	if !isAbs || x < 0 {
		x = -x
	}
	return x, nil
}

// round is round, floor and ceil, which make an int of any number.
func round(c *call) (any, error) {
	f, ok := c.args[0].(float64)
	switch {
	case !ok:
		return c.args[0], nil
	case c.op == "floor":
		f = math.Floor(f)
	case c.op == "ceil":
		f = math.Ceil(f)
	default:
		f = math.Round(f)
	}
	return convertTo(coerce.Int, f)
}

func sum(c *call) (total any, err error) {
	total = int64(0)
	for _, item := range c.collection(0).items {
		if kindOf(item)&numberKind == 0 {
			return nil, mismatch("sum needs numbers, not %s", item)
		}
		total, err = arithmetic(total, '+', item)
		if err != nil {
			break
		}
	}
	return total, err
}

func minOrMax(c *call) (any, error) {
	numbers := c.all
	if list, ok := numbers[0].(*collection); ok && len(numbers) == 1 {
		numbers = list.items
		if len(numbers) == 0 {
			return nil, &absence{format: c.op + " was given %s with nothing in it", what: list}
		}
	}
	return extreme(c.op, numbers...)
}

// extreme returns the first of the least numbers for "min", or of the greatest for "max".
// It is a float if any of the numbers is one.
func extreme(name string, numbers ...any) (any, error) {
	better := +1
	if name == "min" {
		better = -1
	}
	best, kinds := numbers[0], kind(0)
	for _, n := range numbers {
		kinds |= kindOf(n)
		if kinds&^numberKind != 0 {
			return nil, mismatch("%s needs numbers, not %s", verbatim(name), n)
		}
		sign, err := order(n, best)
		if err != nil {
			return nil, err
		}
		if sign == better {
			best = n
		}
	}
	if kinds == intKind {
		return best, nil
	}
	return exactFloat(best)
}

func clamp(c *call) (any, error) {
	low, high := c.args[1], c.args[2]
	sign, err := order(low, high)
	if err != nil {
		return nil, err
	}
	if sign > 0 {
		return nil, refuse("clamp's low bound %s is above its high bound %s", low, high)
	}
	raised, err := extreme("max", c.args[0], low)
	if err != nil {
		return nil, err
	}
	return extreme("min", raised, high)
}

// narrow rounds a number on purpose, so that a float32 can hold it.
func narrow(c *call) (any, error) {
	f, err := exactFloat(c.args[0])
	if rounded := float64(float32(f)); err != nil || math.IsInf(rounded, 0) == math.IsInf(f, 0) {
		return value.ShortestFloat32(rounded), err
	}
	return nil, refuse("%s overflows a float32", f)
}
