package decl_test

import (
	"fmt"
	"log"

	"github.com/carryover-go/carryover/decl"
)

func ExampleParse() {
	decls, err := decl.Parse([]byte(`{"variables": [
		{"name": "hero", "type": "string", "default": "Wren"}, // comments are fine
		{"name": "tags", "type": "list<string>"},
	]}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range decls.Variables() {
		fmt.Println(v.Name, v.Type, v.Default)
	}
	// Output:
	// hero string "Wren"
	// tags list<string> []
}

func ExampleError() {
	_, err := decl.Parse([]byte(`{"variables": [
  {"name": "gold", "type": "int", "default": 3.5},
  {"name": "hero"}
]}`))
	fmt.Println(err)
	// Output:
	// 2:46: bad default: gold holds an int, and 3.5 is not one
	// 3:3: a variable needs "type"
}
