package pack

import "math"

func be16(s string) uint16 { _ = s[1]; return uint16(s[0])<<8 | uint16(s[1]) }

func be32(s string) uint32 {
	_ = s[3]
	return uint32(s[0])<<24 | uint32(s[1])<<16 | uint32(s[2])<<8 | uint32(s[3])
}

func be64(s string) uint64 {
	_ = s[7]
	return uint64(s[0])<<56 | uint64(s[1])<<48 | uint64(s[2])<<40 | uint64(s[3])<<32 |
		uint64(s[4])<<24 | uint64(s[5])<<16 | uint64(s[6])<<8 | uint64(s[7])
}

// Int reads a number of either sign, as its 64 bits.
func Int(s string) (bits uint64, rest string) {
	switch s[0] {
	case Uint8:
		return uint64(s[1]), s[2:]
	case Uint8 + 1:
		return uint64(be16(s[1:])), s[3:]
	case Uint8 + 2:
		return uint64(be32(s[1:])), s[5:]
	case Int8:
		return uint64(int8(s[1])), s[2:]
	case Int8 + 1:
		return uint64(int16(be16(s[1:]))), s[3:]
	case Int8 + 2:
		return uint64(int32(be32(s[1:]))), s[5:]
	case Uint64, Int8 + 3:
		return be64(s[1:]), s[9:]
	}
	return uint64(int8(s[0])), s[1:]
}

// Double reads a float 64.
func Double(s string) (f float64, rest string) { return math.Float64frombits(be64(s[1:])), s[9:] }

// Single reads a float 32.
func Single(s string) (f float32, rest string) { return math.Float32frombits(be32(s[1:])), s[5:] }

// Text reads a str or a bin.
func Text(s string) (text, rest string) {
	switch code := s[0]; code {
	case Text8, Bin8:
		return cut(s[2:], int(s[1]))
	case Text8 + 1, Bin8 + 1:
		return cut(s[3:], int(be16(s[1:])))
	case Text8 + 2, Bin8 + 2:
		return cut(s[5:], int(be32(s[1:])))
	default:
		return cut(s[1:], int(code&31))
	}
}

func cut(s string, n int) (string, string) { return s[:n], s[n:] }

// Len reads the start of an array or a map.
func Len(s string) (n int, rest string) {
	if s[0] < FixText {
		return int(s[0] & 15), s[1:]
	}
	return wideLen(s)
}

func wideLen(s string) (n int, rest string) {
	if s[0]&1 == 0 {
		return int(be16(s[1:])), s[3:]
	}
	return int(be32(s[1:])), s[5:]
}

// IsNilMark reports whether s starts with NilList, NilMap or NilBytes.
func IsNilMark(s string) bool {
	return (s[0] == List16 || s[0] == Map16 || s[0] == Bin8+1) && s[1] == 0 && s[2] == 0
}

// fixedSize is the whole size of each value whose first byte tells it, or 0.
var fixedSize = func() (size [256]uint8) {
	for code := range size {
		if code < FixMap || code >= NegInt || code == Nil || code == False || code == True {
			size[code] = 1
		} else if code >= FixText && code < Nil {
			size[code] = uint8(1 + code&31)
		}
	}
	for i := range 4 {
		size[Uint8+i], size[Int8+i] = 1+1<<i, 1+1<<i
	}
	size[Float32], size[Float64], size[linkCode] = 5, 9, LinkSize
	return size
}()

// Skip returns what follows the next n values.
func Skip(s string, n int) string {
	for ; n > 0; n-- {
		if size := fixedSize[s[0]]; size > 0 {
			s = s[size:]
			continue
		}
		var inner int
		switch ClassOf(s[0]) {
		case List:
			inner, s = Len(s)
		case Map:
			inner, s = Len(s)
			inner *= 2
		default:
			_, s = Text(s)
		}
		n += inner
	}
	return s
}

// Cut splits s after its first value.
func Cut(s string) (first, rest string) { return cut(s, len(s)-len(Skip(s, 1))) }

// Split returns the elements of the array that s starts with.
func Split(s string) []string {
	n, s := Len(s)
	parts := make([]string, n)
	for i := range parts {
		parts[i], s = Cut(s)
	}
	return parts
}
