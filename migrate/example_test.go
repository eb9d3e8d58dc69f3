package migrate_test

import (
	"fmt"
	"log"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func ExampleReconcile() {
	gold, _ := coerce.Of(5)
	luck, _ := coerce.Of(3.5)
	old, _ := snapshot.New("", 1, map[string]coerce.Value{"gold": gold, "luck": luck})
	decls, _ := decl.Parse([]byte(`{
		"version": 2,
		"variables": [{"name": "copper", "type": "int"}, {"name": "luck", "type": "int", "default": 1}],
		"migrations": [{"version": 2, "set": {"copper": "$gold * 100"}, "drop": ["gold"]}]
	}`))

	_, report, err := migrate.Reconcile(old, decls)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range report.Changes {
		fmt.Println(change)
	}
	fmt.Println("lossy:", report.Lossy())
	// Output:
	// computed copper: nothing -> 500 (step 2: $gold * 100)
	// dropped gold: 5 -> nothing (step 2 drops it)
	// fell_back luck: 3.5 -> 1 (luck holds an int, and 3.5 is not one)
	// lossy: true
}

func ExampleCheck() {
	released, _ := decl.Parse([]byte(`{"variables": [{"name": "atempts", "type": "int"}]}`))
	current, _ := decl.Parse([]byte(`{"version": 2, "variables": [{"name": "attempts", "type": "int"}]}`))
	for _, f := range migrate.Check(current, released) {
		fmt.Println(f.Position, f.Level, f.Rule, f.Fix)
	}
	// Output: 1:30 error removed {"version": 2, "rename": {"atempts": "attempts"}}
}
