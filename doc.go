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
// [Report] lists all that a load changed, and package savetest fails a test if an
// update would lose a value. [Schema.Legacy] takes over saves from before Carryover.
//
// Shared pointers and cycles load as they were saved. A slot keeps its recent
// revisions, and pins any that a new game, an import or a merge replaces, so no call
// buries a save. A world that is too large to encode at each autosave goes in [Parts].
//
// # Caveats
//
//   - An unexported field is saved only if it has a save tag.
//   - Two slices that share an array load as separate slices.
//   - Nothing may change a game during a call that saves it.
//   - A save without its Parts is at most 256 MiB.
//   - It is tested on Linux, under Wine and in Chromium, and not on macOS, iOS, an
//     Android device or Windows itself.
//   - [Options.Key] deters casual editing. It does not stop a player who has the game.
//
// docs/concepts.md begins the manual.
package carryover
