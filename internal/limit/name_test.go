package limit_test

import (
	"strings"
	"testing"

	"github.com/carryover-go/carryover/internal/limit"
)

// The fast path reads words, so every byte is tried at every place in and after one.
func TestEveryByteAtEveryPlaceOfAName(t *testing.T) {
	for _, filler := range []string{"!", "m", "~"} {
		for place := range 19 {
			for b := range 256 {
				name := []byte(strings.Repeat(filler, 19))
				name[place] = byte(b)
				want := '!' <= b && b <= '~' || b == ' ' && 0 < place && place < 18
				if err := limit.CheckName(string(name)); (err == nil) != want {
					t.Fatalf("%q: %v", name, err)
				}
			}
		}
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]bool{
		"名 前": true, strings.Repeat("n", 1024): true,
		strings.Repeat("n", 1025): false, "": false, "\u00a0": false, "a\u3000": false, "a\u0085b": false,
	} {
		if err := limit.CheckName(name); (err == nil) != want {
			t.Errorf("%.20q: %v", name, err)
		}
	}
}
