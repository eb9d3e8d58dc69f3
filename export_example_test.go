package carryover_test

import (
	"errors"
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

func ExampleSlot_Export() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	slot := saves.Slot("slot1")
	check(slot.Save(&Hero{Gold: 40}))

	backup, err := slot.Export() // bytes for a file that the player keeps
	check(err)

	_, err = saves.Slot("slot2").Import(backup[:len(backup)/2])
	fmt.Println("cut short:", errors.Is(err, carryover.ErrCutShort))
	// Output: cut short: true
}

func ExampleSlot_Import_refusals() {
	other, closeOther := openTemp(carryover.Schema[Hero]{Game: "glade", Version: 1}, carryover.Options{})
	defer closeOther()
	check(other.Slot("slot1").Save(&Hero{Gold: 40}))
	code := must(other.Slot("slot1").ExportText())

	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	for _, pasted := range []string{"hello", code[:len(code)/2], code} {
		switch _, err := saves.Slot("slot1").Import([]byte(pasted)); {
		case errors.Is(err, carryover.ErrNotExport):
			fmt.Println("That is not a save.")
		case errors.Is(err, carryover.ErrCutShort):
			fmt.Println("Copy all of the code.")
		case errors.Is(err, carryover.ErrOtherGame):
			fmt.Println("That save is not for this game.")
		}
	}
	// Output:
	// That is not a save.
	// Copy all of the code.
	// That save is not for this game.
}

func ExampleSlot_ExportText() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	check(saves.Slot("slot1").Save(&Hero{Gold: 40}))
	code, err := saves.Slot("slot1").ExportText()
	check(err)

	slot := saves.Slot("slot2")
	_, err = slot.Import([]byte("here is my save: `" + code + "`"))
	check(err)
	game, _, err := slot.Load()
	check(err)
	fmt.Println(game.Gold)
	// Output: 40
}
