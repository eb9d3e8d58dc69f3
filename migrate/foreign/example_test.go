package foreign_test

import (
	"fmt"
	"log"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/store"
)

func ExampleImport() {
	decls, _ := decl.Parse([]byte(`{"variables": [{"name": "hero.hp", "type": "int"}]}`))
	game := store.New(decls)
	oldSave := []byte(`{"hero": {"hp": 7, "mount": null}, "debug": true}`)

	snap, notes, err := foreign.Import(oldSave, decls, &foreign.Options{Version: 1})
	if err != nil {
		log.Fatal(err)
	}
	report, err := game.Resume(snap)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(game.Lookup("hero.hp"))
	fmt.Println(notes[0].Name+":", notes[0].Reason)
	fmt.Println(report.Changes[0])
	// Output:
	// 7 true
	// hero.mount: null holds no value
	// dropped debug: true -> nothing (not declared)
}

func ExampleInfer() {
	text, err := foreign.Infer(map[string][]byte{"save.json": []byte(`{"hero": {"hp": 7}, "tags": ["wanted"]}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", text)
	// Output:
	// {
	//   "version": 1,
	//   "variables": [
	//     {"name": "hero.hp", "type": "int"},
	//     {"name": "tags", "type": "list<string>"}
	//   ],
	//   "migrations": []
	// }
}
