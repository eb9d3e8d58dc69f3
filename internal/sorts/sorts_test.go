package sorts

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestByIndexAgreesWithAStableSort(t *testing.T) {
	type item struct{ key, position int }
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		got := make([]item, n)
		for i := range got {
			got[i] = item{random.IntN(10), i}
		}
		want := slices.Clone(got)
		slices.SortStableFunc(want, func(a, b item) int { return a.key - b.key })
		ByIndex(got, func(i, j int) int { return got[i].key - got[j].key })
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
