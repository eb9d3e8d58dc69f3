package deep_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/carryover-go/carryover/internal/deep"
)

type link struct {
	n    int
	next *link
	held map[string]any
}

// samples returns new values each time, so that equal ones need not share memory.
func samples() []any {
	ring := &link{n: 1}
	ring.next = ring
	longer := &link{n: 1, next: &link{n: 1}}
	longer.next.next = longer
	inItself := []any{nil}
	inItself[0] = inItself
	numbers := []int{1, 2}
	return []any{
		nil, 0, 1, int64(1), 1.0, math.NaN(), "a", true, 1i, new(1), new(2), (*int)(nil),
		[]int(nil), []int{}, numbers, numbers[:1], [2]int{1, 2}, []float64{math.NaN()}, []byte("a"), []byte("b"),
		[][]int{numbers[:1], numbers}, [][]int{{1}, {1, 3}},
		map[string]any(nil), map[string]any{}, map[string]any{"a": nil}, map[string]any{"b": nil}, map[string]any{"a": []any{1}},
		map[float64]int{math.NaN(): 1}, link{held: map[string]any{"a": 1}}, link{held: map[string]any{"a": 2}},
		ring, longer, &link{n: 1}, inItself, (func())(nil), func() {}, make(chan int), time.Unix(1, 0), time.Unix(1, 0).UTC(),
	}
}

func TestEqualAgreesWithReflect(t *testing.T) {
	all := append(samples(), samples()...)
	for i, a := range all {
		for j, b := range all {
			if got, want := deep.Equal(a, b), reflect.DeepEqual(a, b); got != want {
				t.Errorf("samples %d (%T) and %d (%T): got %v, want %v", i, a, j, b, got, want)
			}
		}
	}
}
