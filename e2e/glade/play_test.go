//go:build integration && linux

// Package glade plays the built game with real key presses.
package glade

const source = "../../examples/glade"

// player is at the keyboard of one platform.
type player interface {
	// start ends the running game without warning, and starts a release.
	start(release string)
	key(name string, down bool)
	// await returns once the game has printed a line, after the last one awaited.
	await(line string)
}

// press holds a key until the game has answered.
func press(p player, key, answer string) {
	p.key(key, true)
	p.await(answer)
	p.key(key, false)
}

func playAcrossTheUpdate(p player) {
	p.start("release1")
	p.await("Press 1, 2 or 3. Night mode is off.")
	press(p, "1", "A new game.")
	press(p, "Right", "Saved: coins 1, berries 0, gems 0")
	press(p, "Down", "Saved: coins 1, berries 1, gems 0")
	press(p, "n", "Settings saved.")
	press(p, "Right", "Saved: coins 2, berries 1, gems 0")

	p.start("release2")
	p.await("Slot 1 has a thumbnail of (96,54).")
	p.await("Press 1, 2 or 3. Night mode is on.")
	press(p, "1", "Updated: copper 20, berries 1, gems 0")
	press(p, "Down", "Saved: copper 20, berries 1, gems 1")
	press(p, "Right", "Saved: copper 30, berries 1, gems 1")

	p.start("release1")
	p.await("Press 1")
	press(p, "1", "newer version")

	p.start("release2")
	p.await("Press 1")
	press(p, "1", "Loaded: copper 30, berries 1, gems 1")
}
