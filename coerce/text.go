package coerce

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
)

// String shows the value as a literal: 3, 3.0, true, "text", [1, 2] or
// {"a": 1}, and "nothing" if it is absent. Text is quoted and escaped, so the
// result is safe on a terminal. For a scalar's bare text use As[string].
func (v Value) String() string {
	switch {
	case v.IsZero():
		return "nothing"
	case v.typ == String:
		return strconv.Quote(v.text)
	case v.typ.scalar():
		return v.scalarText()
	}
	return v.literal(Value.String, " ")
}

// MarshalJSON writes the value exactly. A float always has a point or an
// exponent; NaN, Infinity and -Infinity are strings; an absent value is null.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.json()), nil }

// UnmarshalJSON always refuses. JSON does not tell NaN from "NaN", or what an
// empty list holds, so decode with json.Decoder.UseNumber and call [To].
func (v *Value) UnmarshalJSON([]byte) error {
	return errors.New("JSON does not give a coerce.Value its type; decode into an any, with UseNumber, and call coerce.To")
}

func (v Value) json() string {
	switch {
	case v.IsZero():
		return "null"
	case v.typ == String, v.typ == Float && !finite(v.asFloat()):
		var b bytes.Buffer
		enc := json.NewEncoder(&b)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(v.scalarText()) // a string into a buffer cannot fail
		return strings.TrimSuffix(b.String(), "\n")
	case v.typ.scalar():
		return v.scalarText()
	}
	return v.literal(Value.json, "")
}

// literal writes a collection in brackets, with its keys and elements by show.
func (v Value) literal(show func(Value) string, space string) string {
	parts := make([]string, 0, v.Len())
	for key, e := range v.Elements() {
		part := show(e)
		if v.typ.IsMap() {
			part = show(stringValue(key)) + ":" + space + part
		}
		parts = append(parts, part)
	}
	if v.typ.IsMap() {
		return "{" + strings.Join(parts, ","+space) + "}"
	}
	return "[" + strings.Join(parts, ","+space) + "]"
}

// scalarText is what a scalar becomes in a string variable.
func (v Value) scalarText() string {
	switch v.typ {
	case Int:
		return strconv.FormatInt(v.asInt(), 10)
	case Float:
		return floatText(v.asFloat())
	case Bool:
		return strconv.FormatBool(v.asBool())
	}
	return v.text
}

func floatText(f float64) string {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case fitsInt(f):
		// Exact digits, so that the text is the same int as the float.
		return strconv.FormatFloat(f, 'f', 1, 64)
	case abs < 1e-6 || abs >= 1e21:
		return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e-0", "e-", 1)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
