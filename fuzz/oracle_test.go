package fuzz_test

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/carryover-go/carryover/coerce"
)

// The oracle restates the conversion rule over exact rationals, sharing no
// code with package coerce.

var (
	decimalText = regexp.MustCompile(`^([-+]?)(\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?$`)
	notFinite   = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}
)

// exact returns the number that a scalar denotes, or nil.
func exact(v any) *big.Rat {
	switch v := v.(type) {
	case int64:
		return new(big.Rat).SetInt64(v)
	case uint64:
		return new(big.Rat).SetUint64(v)
	case float64:
		return new(big.Rat).SetFloat64(v)
	case string:
		m := decimalText.FindStringSubmatch(strings.TrimSpace(v))
		if m == nil {
			return nil
		}
		// Past this bound every exponent gives the same verdict, and math/big
		// would exhaust memory.
		bound := int64(len(v)) + 400
		exponent, _ := strconv.ParseInt(m[3], 10, 64)
		r, _ := new(big.Rat).SetString(m[1] + m[2] + "e" + strconv.FormatInt(max(-bound, min(exponent, bound)), 10))
		return r
	}
	return nil
}

func oracleInt(v any) (int64, bool) {
	if r := exact(v); r != nil && r.IsInt() && r.Num().IsInt64() {
		return r.Num().Int64(), true
	}
	return 0, false
}

func oracleFloat(v any) (float64, bool) {
	if f, ok := v.(float64); ok {
		return f, true
	}
	text, isText := v.(string)
	text = strings.TrimSpace(text)
	if f, ok := notFinite[text]; ok {
		return f, true
	}
	r := exact(v)
	if r == nil {
		return 0, false
	}
	f, equal := r.Float64()
	switch {
	case r.Sign() == 0 && strings.HasPrefix(text, "-"):
		return math.Copysign(0, -1), true
	case equal, !isText:
		return f, equal
	case f == 0, math.IsInf(f, 0):
		return 0, false
	case r.IsInt() && !strings.ContainsAny(text, "eE"):
		return f, exact(strconv.FormatFloat(f, 'e', -1, 64)).Cmp(r) == 0
	}
	return f, true
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// judge says whether a scalar fits a scalar type, and whether got is what it denotes there.
func judge(t coerce.Type, in, got any) (fits, right bool) {
	switch t {
	case coerce.Int:
		want, ok := oracleInt(in)
		return ok, got == want
	case coerce.Float:
		want, ok := oracleFloat(in)
		f, isFloat := got.(float64)
		return ok, isFloat && sameFloat(f, want)
	case coerce.Bool:
		text, _ := in.(string)
		want, ok := map[any]bool{true: true, false: false}[in]
		if word := strings.TrimSpace(text); word == "true" || word == "false" {
			want, ok = word == "true", true
		}
		return ok, got == want
	}
	text, _ := got.(string)
	switch in := in.(type) {
	case int64:
		return true, got == big.NewInt(in).String()
	case uint64:
		return true, got == new(big.Int).SetUint64(in).String()
	case bool:
		return true, got == map[bool]string{true: "true", false: "false"}[in]
	case float64:
		// The text reads back as that float, and as an int just as the float would.
		back, ok := oracleFloat(text)
		asInt, isInt := oracleInt(text)
		wantInt, wantIsInt := oracleInt(in)
		_, special := notFinite[text]
		return true, ok && sameFloat(back, in) && asInt == wantInt && isInt == wantIsInt && (special || strings.ContainsAny(text, ".e"))
	}
	return utf8.ValidString(in.(string)), got == in
}
