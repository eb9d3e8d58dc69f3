package formula_test

import (
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/formula"
)

func Example() {
	f, err := formula.Parse(`$gold * 100 + ($copper ?? 0)`)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(f.Inputs())
	fmt.Println(f.Eval(func(name string) (coerce.Value, bool) {
		gold, _ := coerce.Of(5)
		return gold, name == "gold"
	}))
	// Output:
	// [gold] [copper]
	// 500 <nil>
}

func ExampleParseWith() {
	f, err := formula.ParseWith(`tags([1, "a"])`, map[string]formula.Func{
		"tags": {Arity: 1, Call: func(args []any) (coerce.Value, error) {
			return coerce.To(coerce.StringList, args[0])
		}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(f.Eval(func(string) (coerce.Value, bool) { return coerce.Value{}, false }))
	// Output: ["1", "a"] <nil>
}
