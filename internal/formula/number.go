package formula

import (
	"errors"
	"fmt"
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
		return 0, fmt.Errorf("%s would be rounded on its way into a float", describe(v))
	}
	return f.(float64), nil
}

func exactFloats(a, b any) (x, y float64, err error) {
	if x, err = exactFloat(a); err == nil {
		y, err = exactFloat(b)
	}
	return x, y, err
}

func plus(args []any) (any, error) {
	a, b := args[0], args[1]
	switch both := kindOf(a) | kindOf(b); {
	case both&^numberKind == 0:
		return arithmetic(a, "+", b)
	case both == textKind:
		return a.(string) + b.(string), nil
	case both == listKind:
		return concat(a.(*collection), b.(*collection)), nil
	}
	return nil, mismatchf("+ needs two numbers, two texts or two lists, not %s and %s", describe(a), describe(b))
}

// arithmetic applies +, -, * or / to two numbers.
func arithmetic(a any, op string, b any) (any, error) {
	if kindOf(a)|kindOf(b) == intKind && op != "/" {
		return intArithmetic(a.(int64), op, b.(int64))
	}
	x, y, err := exactFloats(a, b)
	if err != nil {
		return nil, err
	}
	var r float64
	switch op {
	case "+":
		r = x + y
	case "-":
		r = x - y
	case "*":
		r = x * y
	case "/":
		if y == 0 {
			return nil, errDivideByZero
		}
		r = x / y
	}
	switch {
	case math.IsInf(x, 0), math.IsInf(y, 0):
	case math.IsInf(r, 0):
		return nil, fmt.Errorf("%s %s %s overflows a float", describe(a), op, describe(b))
	case r == 0 && x != 0 && y != 0 && (op == "*" || op == "/"):
		return nil, fmt.Errorf("%s %s %s is too small for a float", describe(a), op, describe(b))
	}
	return r, nil
}

func intArithmetic(x int64, op string, y int64) (any, error) {
	var r int64
	var fits bool
	switch op {
	case "+":
		r = x + y
		fits = (r > x) == (y > 0)
	case "-":
		r = x - y
		fits = (r < x) == (y > 0)
	case "*":
		r = x * y
		fits = x == 0 || r/x == y && (x != -1 || y != math.MinInt64)
	}
	if !fits {
		return nil, fmt.Errorf("%d %s %d overflows an int", x, op, y)
	}
	return r, nil
}

func quotient(args []any) (any, error) {
	x, y := args[0].(int64), args[1].(int64)
	switch {
	case y == 0:
		return nil, errDivideByZero
	case x == math.MinInt64 && y == -1:
		return nil, fmt.Errorf("div(%d, -1) overflows an int", x)
	}
	return x / y, nil
}

func remainder(args []any) (any, error) {
	x, y := args[0].(int64), args[1].(int64)
	if y == 0 {
		return nil, errDivideByZero
	}
	return x % y, nil
}

func negate(args []any) (any, error) {
	switch x, isInt := args[0].(int64); {
	case !isInt:
		return -args[0].(float64), nil
	case x == math.MinInt64:
		return nil, fmt.Errorf("the opposite of %d overflows an int", x)
	default:
		return -x, nil
	}
}

func abs(args []any) (any, error) {
	switch x, isInt := args[0].(int64); {
	case !isInt:
		return math.Abs(args[0].(float64)), nil
	case x < 0:
		return negate(args)
	default:
		return x, nil
	}
}

// rounding makes a function from any number to an int.
func rounding(whole func(float64) float64) func([]any) (any, error) {
	return func(args []any) (any, error) {
		if f, ok := args[0].(float64); ok {
			return convertTo(coerce.Int, whole(f))
		}
		return args[0], nil
	}
}

func sum(args []any) (any, error) {
	var total any = int64(0)
	for _, item := range args[0].(*collection).items {
		if kindOf(item)&numberKind == 0 {
			return nil, mismatchf("sum needs numbers, not %s", describe(item))
		}
		var err error
		if total, err = arithmetic(total, "+", item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func least(args []any) (any, error)    { return extreme("min", -1, args) }
func greatest(args []any) (any, error) { return extreme("max", +1, args) }

// extreme returns the first number that none of the others passes in the
// direction of sign, as a float if any of them is one.
func extreme(name string, sign int, numbers []any) (any, error) {
	if list, ok := numbers[0].(*collection); ok && len(numbers) == 1 {
		if numbers = list.items; len(numbers) == 0 {
			return nil, &absence{format: name + " was given %s with nothing in it", what: list}
		}
	}
	best, kinds := numbers[0], kind(0)
	for _, n := range numbers {
		if kinds |= kindOf(n); kinds&^numberKind != 0 {
			return nil, mismatchf("%s needs numbers, not %s", name, describe(n))
		}
		switch c, err := order(n, best); {
		case err != nil:
			return nil, err
		case c == sign:
			best = n
		}
	}
	if kinds == intKind {
		return best, nil
	}
	return exactFloat(best)
}

func clamp(args []any) (any, error) {
	low, high := args[1], args[2]
	if c, err := order(low, high); err != nil {
		return nil, err
	} else if c > 0 {
		return nil, fmt.Errorf("clamp's low bound %s is above its high bound %s", describe(low), describe(high))
	}
	raised, err := greatest(args[:2])
	if err != nil {
		return nil, err
	}
	return least([]any{raised, high})
}

// narrow rounds a number on purpose, so that a float32 can hold it.
func narrow(args []any) (any, error) {
	f, err := exactFloat(args[0])
	if rounded := float64(float32(f)); err != nil || math.IsInf(rounded, 0) == math.IsInf(f, 0) {
		return value.ShortestFloat32(rounded), err
	}
	return nil, fmt.Errorf("%s overflows a float32", describe(f))
}
