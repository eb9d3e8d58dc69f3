package fuzz_test

import (
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
)

// parts returns a collection's elements by index or key, or a scalar under nil.
func parts(v any) map[any]any {
	r := reflect.ValueOf(v)
	if r.Kind() != reflect.Slice && r.Kind() != reflect.Map {
		return map[any]any{nil: v}
	}
	m := map[any]any{}
	for key, e := range r.Seq2() {
		m[key.Interface()] = e.Interface()
	}
	return m
}

type failer interface {
	Fatalf(format string, args ...any)
}

// checkAgainstOracle holds one conversion of a value of type from to the oracle.
func checkAgainstOracle(t failer, from, to coerce.Type, in any) {
	got, err := coerce.To(to, in)
	fits := from.IsList() == to.IsList() && from.IsMap() == to.IsMap()
	inParts, gotParts := parts(in), parts(got.Any())
	right := got.Type() == to && len(gotParts) == len(inParts)
	for key, e := range inParts {
		elementFits, elementRight := judge(to.Elem(), e, gotParts[key])
		fits, right = fits && elementFits, right && elementRight
	}
	switch _, refused := errors.AsType[*coerce.Error](err); {
	case fits && (err != nil || !right):
		t.Fatalf("To(%v, %#v) = %v, %v; it fits, and must denote the same", to, in, got, err)
	case !fits && (!refused || !got.IsZero()):
		t.Fatalf("To(%v, %#v) = %v, %v; it must be refused", to, in, got, err)
	}
}

func TestCoercionAgreesWithTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for from := coerce.Int; from <= coerce.StringMap; from++ {
			in := drawNative(t, from)
			for to := coerce.Int; to <= coerce.StringMap; to++ {
				checkAgainstOracle(t, from, to, in)
			}
		}
	})
}

func TestUnsignedIntsAgreeWithTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A round number is the shortest digits of a float that it need not equal.
		in := uint64(edgeInts.Draw(t, "bits"))
		in -= in % rapid.SampledFrom([]uint64{1, 2048, 10_000}).Draw(t, "step")
		for to := coerce.Int; to <= coerce.String; to++ {
			checkAgainstOracle(t, coerce.Int, to, in)
		}
	})
}

func TestCoercingTwiceEqualsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawNative(t, anyType.Draw(t, "from"))
		for to := coerce.Int; to <= coerce.StringMap; to++ {
			once, _ := coerce.To(to, in)
			if viaValue, _ := coerce.To(to, must(coerce.Of(in))); viaValue != once {
				t.Fatalf("into %v: %v from the Go value but %v from its Value", to, once, viaValue)
			}
			if !once.IsZero() && (must(coerce.To(to, once)) != once || must(coerce.To(to, once.Any())) != once) {
				t.Fatalf("into %v: %v changes when coerced again", to, once)
			}
		}
	})
}

func TestResultSharesNoMemory(t *testing.T) {
	scribble := func(collection any) {
		r := reflect.ValueOf(collection)
		if r.Kind() == reflect.Slice || r.Kind() == reflect.Map {
			r.Clear()
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		typ := anyType.Draw(t, "type")
		in := drawNative(t, typ)
		v := must(coerce.To(typ, in))
		before := v.String()
		scribble(in)
		scribble(v.Any())
		if v.String() != before {
			t.Fatalf("%s became %v", before, v)
		}
	})
}

func FuzzNumberText(f *testing.F) {
	for _, seed := range []string{"42", " -3.0 ", "1e3", "9007199254740993.0", "1234567890123456800", "1e-999", "0x1p4", ".5", "1e600000000", "NaN"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for to := coerce.Int; to <= coerce.String; to++ {
			checkAgainstOracle(t, coerce.String, to, text)
		}
	})
}
