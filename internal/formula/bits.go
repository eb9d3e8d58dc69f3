package formula

import "fmt"

// Bit operations see an int as 64 bits in two's complement. The result is
// unsigned if an operand was a uint64 past the greatest int.

const bitsKind = intKind | bigKind

func bitsOf(v any) uint64 {
	if u, ok := v.(uint64); ok {
		return u
	}
	return uint64(v.(int64))
}

func bitwise(op func(a, b uint64) uint64) function {
	return takes(func(args []any) (any, error) {
		bits := op(bitsOf(args[0]), bitsOf(args[1]))
		if int64(bits) < 0 && (kindOf(args[0])|kindOf(args[1]))&bigKind != 0 {
			return bits, nil
		}
		return int64(bits), nil
	}, bitsKind, bitsKind)
}

// shifting makes a function of a number and a count of bits.
func shifting(op func(x any, n int64) (any, error)) function {
	return takes(func(args []any) (any, error) {
		if n := args[1].(int64); n < 0 || n > 63 {
			return nil, fmt.Errorf("bits count from 0 to 63, and there is no bit %d", n)
		}
		return op(args[0], args[1].(int64))
	}, bitsKind, intKind)
}

func bit(x any, n int64) (any, error) { return bitsOf(x)>>n&1 == 1, nil }

func shiftRight(x any, n int64) (any, error) {
	if i, ok := x.(int64); ok {
		return i >> n, nil
	} else if n == 0 {
		return x, nil
	}
	return int64(bitsOf(x) >> n), nil
}

func shiftLeft(x any, n int64) (any, error) {
	i, isInt := x.(int64)
	switch shifted := bitsOf(x) << n; {
	case isInt && int64(shifted)>>n == i:
		return int64(shifted), nil
	case i >= 0 && shifted>>n == bitsOf(x):
		return shifted, nil
	}
	return nil, fmt.Errorf("shiftLeft(%s, %d) overflows 64 bits", describe(x), n)
}
