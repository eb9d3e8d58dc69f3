// Package carryover saves a Go struct, and keeps a player's saves working across
// every update of the game.
//
//	var schema = carryover.Schema[Game]{Game: "lantern", Version: 1}
//
//	saves, err := carryover.Open(schema, nil)
//	defer saves.Close()
//	slot := saves.Slot("slot1")
//	game, report, err := slot.LoadOrNew()
//	game.Gold += 25
//	err = slot.Save(game)
//
// A field that an update adds gets its default, and one that changes type is
// converted if that loses nothing. A [Step] says the rest, such as a rename. The
// [Report] lists all that a load changed, and package savetest proves in CI that an
// update loses nothing.
//
// docs/structs.md is the manual.
package carryover
