package slots_test

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
)

// The other actions give each Slot one game at a time, and forget the one before. A
// real program may still hold that one, and save it late. These actions keep them all.

// juggleGames saves several games to one slot in any order. No game includes another's
// later moves, so each change of game must pin what it replaces, or be refused.
func (m *model) juggleGames(t *rapid.T, d *device) {
	m.settle(t, d)
	h := m.newHandle(d, m.drawSlot(t, d))
	var games []*game
	keep := func(from *handle) {
		// A Slot takes a game that was never loaded or saved for a copy of its own.
		if from.state == loaded && !slices.Contains(games, from.game) {
			games = append(games, from.game)
		}
	}
	switch rapid.SampledFrom([]string{"load", "load", "save blindly", "do nothing"}).Draw(t, "first") {
	case "load":
		m.load(t, d, h)
	case "save blindly":
		m.save(t, d, h)
	}
	keep(h)

	other := m.newHandle(d, m.drawSlot(t, d))
	m.load(t, d, other)
	keep(other)
	if len(games) == 0 {
		return
	}

	steps := []string{"save", "save", "save", "fail to save", "load", "overwrite", "new game"}
	for range rapid.IntRange(3, 8).Draw(t, "steps") {
		through := h
		g := games[rapid.IntRange(0, len(games)-1).Draw(t, "game")]
		switch rapid.IntRange(0, 5).Draw(t, "through") {
		case 3, 4:
			through = &handle{Slot: d.saves.Slot(h.name), name: h.name}
		case 5:
			through = other
		}
		switch rapid.SampledFrom(steps).Draw(t, "step") {
		case "save":
			m.saveAnyGame(t, d, through, g)
		case "fail to save":
			m.failToSave(t, d, through, g)
		case "load":
			m.load(t, d, through)
			keep(through)
		case "overwrite":
			through.game = g
			m.overwriteWith(t, d, through)
		case "new game":
			through.game = &game{}
			m.overwriteWith(t, d, through)
			keep(through)
		}
	}
	// The other actions could not tell what these two would do next.
	d.handles = slices.DeleteFunc(d.handles, func(old *handle) bool { return old == h || old == other })
}

// saveAnyGame leaves open whether the save is refused, and which kind of pin it makes.
func (m *model) saveAnyGame(t *rapid.T, d *device, h *handle, g *game) {
	m.play(g)
	w := write{slot: h.name, moves: slices.Clone(g.Moves), version: d.version}
	if h.state == fresh {
		w, _ = m.planBlindly(d, w)
	}
	w.unsure = true
	m.saved(t, d, "save any game", w, h.Save(g), []error{nil, carryover.ErrConflict, carryover.ErrProtected})
}

// failToSave tries a save that cannot be encoded.
func (m *model) failToSave(t *rapid.T, d *device, h *handle, g *game) {
	modIsBroken.Store(true)
	err := h.Save(g)
	modIsBroken.Store(false)
	m.saved(t, d, "fail to save", write{slot: h.name, moves: g.Moves}, err, []error{errBrokenMod})
}
