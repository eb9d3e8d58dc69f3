package coerce_test

import (
	"fmt"

	"github.com/carryover-go/carryover/coerce"
)

func ExampleTo() {
	fmt.Println(coerce.To(coerce.Int, " 42 "))
	fmt.Println(coerce.To(coerce.FloatList, []any{1, "2.5"}))
	fmt.Println(coerce.To(coerce.Int, 3.5))
	fmt.Println(coerce.To(coerce.IntList, []float64{1, 2.5}))
	// Output:
	// 42 <nil>
	// [1.0, 2.5] <nil>
	// nothing 3.5 is not an int
	// nothing a list is not a list<int>: at [1], 2.5 is not an int
}

func ExampleOf() {
	v, _ := coerce.Of(map[string]any{"oil": 3, "water": 0.5})
	fmt.Println(v.Type(), v)
	// Output: map<float> {"oil": 3.0, "water": 0.5}
}

func ExampleAs() {
	v, _ := coerce.Of(300)
	fmt.Println(coerce.As[int](v))
	fmt.Println(coerce.As[string](v))
	fmt.Println(coerce.As[uint8](v))
	// Output:
	// 300 <nil>
	// 300 <nil>
	// 0 300 is not an int: it does not fit a Go uint8
}
