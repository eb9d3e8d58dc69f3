// Package persist keeps a game's saves in one file: any number of named slots,
// each with its recent revisions.
//
//	saves, err := persist.Open(path, nil)
//	...
//	defer saves.Close()
//	err = saves.Save("slot1", game.Snapshot())
//	...
//	snap, err := saves.Load("slot1")
//
// A save that has returned survives a crash or a power cut. A slot loads exactly
// as it was last saved or answers [ErrDamaged], and then [Recover] keeps all
// that is intact. If cloud sync replaces the file under a running game, the game's
// saves are merged into the new file.
//
// The file is a bbolt database. docs/save-file.md gives the guarantees, and
// docs/file-format.md the bytes.
package persist
