package carryover_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/carryover-go/carryover"
)

func ExampleSlot_Import() {
	type Game struct{ Gold int }
	schema := carryover.Schema[Game]{Game: "lantern", Version: 1}
	folder := must(os.MkdirTemp("", "saves"))
	defer os.RemoveAll(folder)
	laptop := must(carryover.Open(schema, &carryover.Options{Path: filepath.Join(folder, "laptop.db")}))
	defer laptop.Close()
	phone := must(carryover.Open(schema, &carryover.Options{Path: filepath.Join(folder, "phone.db")}))
	defer phone.Close()
	check(laptop.Slot("slot1").Save(&Game{Gold: 40}))

	code, err := laptop.Slot("slot1").ExportText()
	if err != nil {
		log.Fatal(err)
	}

	slot := phone.Slot("slot1")
	if _, err := slot.Import([]byte(code)); err != nil {
		log.Fatal(err)
	}
	game, _, err := slot.Load()
	fmt.Println(game.Gold, err)
	// Output: 40 <nil>
}
