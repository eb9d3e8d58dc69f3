package pack

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSortMap(t *testing.T) {
	// Each function gives keys that ascend with i.
	for name, key := range map[string]func(i int) []byte{
		"ints":           func(i int) []byte { return AppendInt(nil, int64(i*37-500)) },
		"floats":         func(i int) []byte { return AppendFloat(nil, float64(i)-7.5) },
		"text that ties": func(i int) []byte { return AppendText(nil, fmt.Sprintf("%03d and so on %04d", i/9, i)) },
	} {
		for _, n := range []int{2, 6, 7, 63, 64, 1000} {
			var want strings.Builder
			for i := range n {
				want.Write(AppendNil(key(i)))
			}
			var b []byte
			var entries []Entry
			add := func(i int) {
				from := len(b)
				b = AppendNil(append(b, key(i)...))
				entries = AddEntry(entries, from, len(b))
			}
			order := rand.New(rand.NewPCG(1, uint64(n))).Perm(n)
			for _, i := range order {
				add(i)
			}
			if twice := SortMap(b, entries); twice != "" || string(b) != want.String() {
				t.Errorf("%d %s are out of order, or %q is there twice", n, name, twice)
			}

			b, entries = nil, nil
			for _, i := range append(order, n/2) {
				add(i)
			}
			if twice := SortMap(b, entries); twice != string(key(n/2)) {
				t.Errorf("among %d %s, the key that is there twice is given as %q", n, name, twice)
			}
		}
	}
}
