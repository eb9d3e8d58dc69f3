package convert

import (
	"math"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
)

// decimal is number text read exactly: sign × 0.digits × 10^point.
type decimal struct {
	sign        string // "-" or ""
	digits      string // no zero at either end; empty for zero
	point       int64
	hasExponent bool
}

// parseDecimal reads ASCII decimal text with an optional sign, point and
// exponent. strconv alone would also take hex, underscores and "inf".
func parseDecimal(s string) (d decimal, ok bool) {
	d.sign, s = cutSign(s)
	whole, s := cutDigits(s)
	var fraction string
	if rest, found := strings.CutPrefix(s, "."); found {
		fraction, s = cutDigits(rest)
	}
	if whole == "" && fraction == "" {
		return d, false
	}
	if s != "" {
		sign, rest := cutSign(s[1:])
		exponent, rest := cutDigits(rest)
		if s[0] != 'e' && s[0] != 'E' || exponent == "" || rest != "" {
			return d, false
		}
		// An exponent out of range saturates, far past any that could fit.
		d.point, _ = strconv.ParseInt(sign+exponent, 10, 48)
		d.hasExponent = true
	}
	digits := strings.TrimLeft(whole+fraction, "0")
	d.point += int64(len(digits) - len(fraction))
	d.digits = strings.TrimRight(digits, "0")
	return d, true
}

func cutSign(s string) (sign, rest string) {
	if rest, found := strings.CutPrefix(s, "-"); found {
		return "-", rest
	}
	return "", strings.TrimPrefix(s, "+")
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return s[:i], s[i:]
}

func (d *decimal) whole() bool { return d.point >= int64(len(d.digits)) }

// wholeDigits spells out a whole number whose size has been checked.
//
//go:noinline
func (d *decimal) wholeDigits() string {
	zeros := make([]byte, int(d.point)-len(d.digits))
	for i := range zeros {
		zeros[i] = '0'
	}
	return d.sign + d.digits + string(zeros)
}

// parseInt reads a whole number from the least int64 to the greatest uint64.
func parseInt(s string) (bits uint64, negative, ok bool) {
	if i, err := strconv.ParseInt(s, 10, 64); err == nil {
		return uint64(i), i < 0, true
	}
	d, ok := parseDecimal(s)
	if !ok || d.digits == "" {
		return 0, false, ok
	}
	if !d.whole() || d.point > 20 {
		return 0, false, false
	}
	if d.sign == "" {
		bits, err := strconv.ParseUint(d.wholeDigits(), 10, 64)
		return bits, false, err == nil
	}
	i, err := strconv.ParseInt(d.wholeDigits(), 10, 64)
	return uint64(i), true, err == nil
}

// IsNumber reports whether text is a number, of whatever size.
func IsNumber(text string) bool {
	_, ok := parseDecimal(text)
	return ok
}

// InferNumber gives Int or Float by how a number is written, unless only the
// other can hold it.
func InferNumber(text string) shape.Kind {
	bits, negative, isInt := parseInt(text)
	_, isFloat := parseFloat(text)
	writtenAsFloat := strings.ContainsAny(text, ".eE") || text == "-0"
	if isInt && shape.Int.Holds(bits, negative) && (!writtenAsFloat || !isFloat) {
		return shape.Int
	}
	return shape.Float
}

// AnyNumber returns a number's text as the int, uint64 or float that an any holds.
func AnyNumber(text string) (value.Value, bool) {
	k := InferNumber(text)
	if v, ok := Scalar(shape.Uint64.Shape(), value.Number(text)); ok && k == shape.Float && !strings.ContainsAny(text, ".eE-") {
		return v, true
	}
	return Scalar(k.Shape(), value.Number(text))
}

// NotFinite reads the names of the floats that have no digits.
//
//go:noinline
func NotFinite(s string) (float64, bool) {
	switch s {
	case "NaN":
		return math.NaN(), true
	case "Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	return 0, false
}

func parseFloat(s string) (float64, bool) {
	if f, ok := NotFinite(s); ok {
		return f, true
	}
	d, ok := parseDecimal(s)
	if !ok {
		return 0, false
	}
	f, err := strconv.ParseFloat(d.sign+"0."+d.digits+"e"+strconv.FormatInt(d.point, 10), 64)
	switch {
	case d.digits == "":
		return f, true
	case err != nil, f == 0: // overflow or underflow
		return 0, false
	case d.whole() && !d.hasExponent:
		// Every digit of a whole number was written on purpose.
		digits := d.wholeDigits()
		return f, digits == value.FormatFloat(f, 'f', -1) || digits == value.FormatFloat(f, 'f', 0)
	}
	return f, true
}
