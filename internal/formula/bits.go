package formula

// Bit operations see an int as 64 bits in two's complement. The result is
// unsigned if an operand was a uint64 past the greatest int.

const bitsKind = intKind | bigKind

func (c *call) bits(i int) uint64 {
	if u, ok := c.args[i].(uint64); ok {
		return u
	}
	return uint64(c.int(i))
}

// bitwise is bitAnd, bitOr, bitXor and bitClear.
func bitwise(c *call) (any, error) {
	bits, other := c.bits(0), c.bits(1)
	switch c.op {
	case "bitAnd":
		bits &= other
	case "bitOr":
		bits |= other
	case "bitXor":
		bits ^= other
	default:
		bits &^= other
	}
	if int64(bits) < 0 && kindsOf(c.args[0], c.args[1])&bigKind != 0 {
		return bits, nil
	}
	return int64(bits), nil
}

// shift is bit, shiftLeft and shiftRight, which take a number and a count of bits.
func shift(c *call) (any, error) {
	x, bits, n := c.args[0], c.bits(0), c.int(1)
	signed, isInt := x.(int64)
	switch {
	case n < 0 || n > 63:
		return nil, refuse("bits count from 0 to 63, and there is no bit %s", c.args[1])
	case c.op == "bit":
		return bits>>n&1 == 1, nil
	case c.op == "shiftLeft":
		shifted := bits << n
		if isInt && int64(shifted)>>n == signed {
			return int64(shifted), nil
		}
		if signed >= 0 && shifted>>n == bits {
			return shifted, nil
		}
		return nil, refuse("shiftLeft(%s, %s) overflows 64 bits", x, c.args[1])
	case isInt:
		return signed >> n, nil
	case n == 0:
		return x, nil
	}
	return int64(bits >> n), nil
}
