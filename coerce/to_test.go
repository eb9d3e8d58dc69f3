package coerce_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover-go/carryover/coerce"
)

type (
	mood  string
	shade uint8
)

func value(t *testing.T, v any) coerce.Value {
	t.Helper()
	out, err := coerce.Of(v)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAccepted(t *testing.T) {
	for _, c := range []struct {
		into coerce.Type
		want string
		ins  []any
	}{
		{coerce.Int, "3", []any{3, int8(3), uint64(3), time.Duration(3), 3.0, float32(3), "3", " 3 ", "3.0", "+003", "3.", "0.3e1", "300E-2", json.Number("3.0")}},
		{coerce.Int, "0", []any{math.Copysign(0, -1), "-0", "0e999999999999999999999"}},
		{coerce.Int, "9007199254740993", []any{"9007199254740993.0", json.Number("9007199254740993")}},
		{coerce.Int, "-9223372036854775808", []any{-0x1p63, "-9223372036854775808"}},
		{coerce.Float, "2.0", []any{2, uint(2), 2.0, "2", " 2e0\n"}},
		{coerce.Float, "0.55", []any{"0.55", ".55", json.Number("0.55")}},
		{coerce.Float, "-0.0", []any{"-0.0", "-0"}},
		{coerce.Float, "1.0", []any{"0." + strings.Repeat("0", 20000) + "1e20001", "1" + strings.Repeat("0", 20000) + "e-20000"}},
		{coerce.Float, "1234567890123456768.0", []any{"1234567890123456800", "1234567890123456768"}},
		{coerce.Float, "9223372036854776000.0", []any{uint64(1 << 63)}},
		{coerce.Float, "NaN", []any{"NaN", math.NaN(), math.Float64frombits(0xFFF0_0000_0000_0001)}},
		{coerce.Float, "-Infinity", []any{"-Infinity", math.Inf(-1)}},
		{coerce.Bool, "true", []any{true, "true", " true\t"}},
		{coerce.Bool, "false", []any{false, "false"}},
		{coerce.String, `"42"`, []any{42, "42", mood("42"), json.Number("42")}},
		{coerce.String, `" 42 "`, []any{" 42 "}},
		{coerce.String, `"true"`, []any{true}},
		{coerce.String, `"3.0"`, []any{3.0}},
		{coerce.String, `"0.55"`, []any{0.55}},
		{coerce.String, `"0.000001"`, []any{1e-6}},
		{coerce.String, `"1e-7"`, []any{1e-7}},
		{coerce.String, `"100000000000000000000.0"`, []any{1e20}},
		{coerce.String, `"1e+21"`, []any{1e21}},
		{coerce.String, `"18446744073709551615"`, []any{uint64(math.MaxUint64)}},
		{coerce.IntList, "[1, 2]", []any{[]int{1, 2}, [2]byte{1, 2}, []shade{1, 2}, []any{"1", 2.0}, []coerce.Value{value(t, 1), value(t, "2")}}},
		{coerce.BoolList, "[]", []any{[]string(nil), []any{}, coerce.IntList.Zero()}},
		{coerce.FloatMap, `{"a": 1.0, "b": 2.5}`, []any{map[mood]any{"b": "2.5", "a": 1}, map[any]float32{"a": 1, "b": 2.5}}},
		{coerce.StringMap, "{}", []any{map[string]int(nil), map[int]int{}, coerce.BoolMap.Zero()}},
	} {
		for _, in := range c.ins {
			if got, err := coerce.To(c.into, in); err != nil || got.Type() != c.into || got.String() != c.want {
				t.Errorf("To(%v, %.40v) = %v, %v; want %s", c.into, in, got, err, c.want)
			}
		}
	}
}

func TestRefused(t *testing.T) {
	list, object := []int{1}, map[string]int{"a": 1}
	never := []any{nil, coerce.Value{}, []byte("1"), json.RawMessage("1"), new(1), struct{}{}, 1i, json.Number("x"), "\xff"}
	notNumbers := []any{true, "", "sword", "0,55", "0x10", "1_000", "1/2", "٣", "1e", ".", "--1", "nan", "inf", "+Infinity", list, object}
	for into, ins := range map[coerce.Type][]any{
		coerce.Int: append([]any{3.5, "3.5", math.NaN(), math.Inf(1), "Infinity", 0x1p63, uint64(1 << 63),
			"9223372036854775808", "3.0000000000000000001", "1e600000000", "1e-600000000"}, notNumbers...),
		coerce.Float: append([]any{int64(1<<53 + 1), int64(math.MaxInt64), uint64(math.MaxUint64), uint64(12345678901234567000),
			"9007199254740993", "9007199254740993.0", "1e309", "1e-999"}, notNumbers...),
		coerce.Bool:       {"True", "yes", 1, 0, "", json.Number("1"), list, object},
		coerce.String:     {list, object},
		coerce.IntList:    {1, "[1]", object, map[string]int{}, []any{1, 2.5}, []any{1, nil}, [][]int{{1}}},
		coerce.StringList: {"sword", []string{"\xff"}},
		coerce.IntMap: {1, list, []int{}, map[int]int{1: 1}, map[string]int{"\xff": 1}, map[string]any{"a": "x"},
			map[any]int{"a": 1, mood("a"): 2}},
	} {
		for _, in := range append(ins, never...) {
			got, err := coerce.To(into, in)
			if refusal, ok := errors.AsType[*coerce.Error](err); !ok || refusal.Type != into || !got.IsZero() {
				t.Errorf("To(%v, %#v) = %v, %v; want a refusal", into, in, got, err)
			}
		}
	}
	if got, err := coerce.To(0, 1); err == nil {
		t.Errorf("the zero Type took %v", got)
	}
}

func TestCollectionThatHoldsItselfIsRefused(t *testing.T) {
	loop := []any{nil}
	loop[0] = loop
	if _, err := coerce.To(coerce.IntList, loop); err == nil {
		t.Error("To accepted it")
	}
	if _, err := coerce.Of(loop); err == nil {
		t.Error("Of accepted it")
	}
}

func TestOf(t *testing.T) {
	for want, ins := range map[coerce.Type][]any{
		coerce.Int:        {1, shade(1), json.Number("1"), json.Number("9007199254740993.0")},
		coerce.Float:      {1.0, json.Number("1.0"), json.Number("1e3"), json.Number("-0"), uint64(1 << 63)},
		coerce.String:     {"1", mood("calm")},
		coerce.IntList:    {[]int(nil), []any{1, uint8(2)}},
		coerce.FloatList:  {[]any{1, 2.5}, []float32{}},
		coerce.StringList: {[]any{}, []any{"a"}},
		coerce.BoolMap:    {map[string]bool{}, map[string]any{"a": true}},
		0: {nil, []any{1, "a"}, []any{true, 1}, []any{int64(1<<53 + 1), 0.5}, []any{[]int{1}}, []any{nil},
			map[int]int{1: 1}, json.Number("1e999"), uint64(math.MaxUint64), []uint64{12345678901234567000}, "\xff", []byte{}},
	} {
		for _, in := range ins {
			if got, err := coerce.Of(in); got.Type() != want || (err != nil) != (want == 0) {
				t.Errorf("Of(%#v) = %v %v, %v; want %v", in, got.Type(), got, err, want)
			}
		}
	}
}

func readAs[T any](t *testing.T, in any, want T, fits bool) {
	t.Helper()
	if got, err := coerce.As[T](value(t, in)); (err == nil) != fits || !reflect.DeepEqual(got, want) {
		t.Errorf("As[%T](%v) = %v, %v; want %v", want, in, got, err, want)
	}
}

func TestAs(t *testing.T) {
	readAs(t, "42", 42, true)
	readAs(t, 42, mood("42"), true)
	readAs(t, 0.5, float32(0.5), true)
	readAs(t, "true", true, true)
	readAs(t, []float64{1, 2}, []shade{1, 2}, true)
	readAs(t, map[string]string{"a": "true"}, map[mood]bool{"a": true}, true)
	readAs(t, []int{}, []int{}, true)

	readAs(t, 3.5, int64(0), false)
	readAs(t, 128, int8(0), false)
	readAs(t, -1, uint64(0), false)
	readAs(t, 0.1, float32(0), false)
	readAs(t, []int{1, 256}, []shade(nil), false)
	readAs(t, []int{1}, []byte(nil), false)
	readAs(t, 1, struct{}{}, false)
	if got, err := coerce.As[int64](coerce.Value{}); err == nil {
		t.Errorf("an absent value read as %v", got)
	}
}

func TestJSON(t *testing.T) {
	for want, in := range map[string]any{
		"2.0": 2.0, "1461819000922140955": int64(1461819000922140955), `["NaN","-Infinity",-0.0]`: []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1)},
		`{"<\n>":"\u0000"}`: map[string]string{"<\n>": "\x00"},
	} {
		if got, _ := value(t, in).MarshalJSON(); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParseType(t *testing.T) {
	for want := coerce.Int; want <= coerce.StringMap; want++ {
		if got, err := coerce.ParseType(" " + strings.ToUpper(strings.ReplaceAll(want.String(), "<", " < "))); got != want {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	for _, name := range []string{"", "nothing", "integer", "list", "list<list<int>>", "map<string,int>"} {
		if got, err := coerce.ParseType(name); err == nil {
			t.Errorf("%q parsed as %v", name, got)
		}
	}
}

func TestJSONLosesNothingQuietly(t *testing.T) {
	var types []coerce.Type
	data, err := json.Marshal([]coerce.Type{coerce.Bool.List(), coerce.FloatList.Map()})
	if err != nil || json.Unmarshal(data, &types) != nil || !slices.Equal(types, []coerce.Type{coerce.BoolList, coerce.FloatMap}) || data[1] != '"' {
		t.Errorf("%s came back as %v, %v", data, types, err)
	}
	if json.Unmarshal([]byte(`{"a": 1}`), new(coerce.Value)) == nil {
		t.Error("an object became an absent value")
	}
}

func TestARefusalNamesTheRealCause(t *testing.T) {
	_, narrow := coerce.As[float32](value(t, 0.123456789012))
	_, keys := coerce.To(coerce.BoolMap, map[int]bool{1: true})
	if !strings.Contains(fmt.Sprint(narrow), "not a float32: that would round it") || !strings.Contains(fmt.Sprint(keys), "its keys must be text") {
		t.Errorf("got %v, and %v", narrow, keys)
	}
}
