package main

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/glade/world"
	"github.com/carryover-go/carryover/persist"
)

// session is a slot that is being played.
type session struct {
	name  string
	slot  *carryover.Slot[world.World]
	world *world.World

	saving   <-chan error // the latest autosave, until its result has been read
	unsaved  bool         // the world has changed since the last save that succeeded
	revision uint64       // of that save
}

// status is how the news describes a game.
func status(w *world.World) string {
	return fmt.Sprintf("%v, at %d,%d", w.Hero, w.Hero.At.X, w.Hero.At.Y)
}

func (g *game) load(name string) {
	slot := g.saves.Slot(name)
	w, report, err := slot.LoadOrNew()
	if err != nil {
		g.fail("That game could not be loaded.", err)
		return
	}
	news := "Loaded: " + status(w)
	switch {
	case report.New:
		news = "A new game."
	case report.MayBeOlder:
		news = "This save was damaged, and may lack your last moves: " + status(w)
	case report.FromVersion < report.ToVersion:
		news = "Updated: " + status(w)
	}
	g.play(&session{name: name, slot: slot, world: w}, news)
}

func (g *game) play(s *session, news string) {
	s.revision = s.slot.Revision()
	walk := func(label string, key ebiten.Key, by world.Point) button {
		return button{label: label, key: key, press: func() {
			if s.world.Walk(by) {
				g.autosave(s)
			}
		}}
	}
	g.screen = screen{
		draw: func(canvas *ebiten.Image) { drawWorld(canvas, s.world, g.settings.Night) },
		update: func() {
			select {
			case err := <-s.saving:
				g.saved(s, err)
			default:
			}
		},
		buttons: bar(
			walk("Left", ebiten.KeyLeft, world.Point{X: -1}),
			walk("Up", ebiten.KeyUp, world.Point{Y: -1}),
			walk("Down", ebiten.KeyDown, world.Point{Y: 1}),
			walk("Right", ebiten.KeyRight, world.Point{X: 1}),
			button{label: "Night", key: ebiten.KeyN, press: g.toggleNight},
			button{label: "Menu", key: ebiten.KeyEscape, press: func() { g.leave(s) }},
		),
	}
	g.say(news)
}

// describe sets what the menu will show of a session's next save.
func (g *game) describe(s *session) {
	var picture bytes.Buffer
	if png.Encode(&picture, thumbnail(s.world, g.settings.Night)) == nil {
		s.slot.SetAttachment("thumbnail", picture.Bytes())
	}
	s.slot.SetLabel("hero", s.world.Hero.String())
}

// autosave costs this frame only the encoding. The news says "Saved" only when the
// latest autosave has succeeded, and so never of a move that could still be lost.
func (g *game) autosave(s *session) {
	g.describe(s)
	s.saving = s.slot.SaveAsync(s.world)
	s.unsaved = true
	g.say("Saving: " + status(s.world))
}

// stored reports whether a save succeeded. ErrEarlierSave means that it did, and that
// one before it did not.
func stored(err error) bool { return err == nil || errors.Is(err, persist.ErrEarlierSave) }

// saved acts on the result of the latest autosave.
func (g *game) saved(s *session, err error) {
	s.saving = nil
	switch {
	case stored(err):
	case errors.Is(err, carryover.ErrConflict):
		g.showConflict(s)
		return
	default:
		g.fail("Your last move is not saved.", err)
		return
	}

	news := "Saved: " + status(s.world)
	// A slot's numbers only rise, unless it has vanished and begun again.
	revision := s.slot.Revision()
	if revision <= s.revision {
		news = "The browser's data was cleared, with your other saves. This game is safe again. " + news
	}
	s.revision = revision
	s.unsaved = false
	g.say(news)
}

// leave goes to the menu once the game is saved, or the player has agreed to lose it.
func (g *game) leave(s *session) {
	var err error
	if s.saving != nil {
		err = <-s.saving
		s.saving = nil
	} else if s.unsaved {
		err = s.slot.Save(s.world)
	}
	switch {
	case stored(err):
		g.showMenu(0, "")
	case errors.Is(err, carryover.ErrConflict):
		g.showConflict(s)
	default:
		g.confirm("Your last moves are not saved. Leave anyway?",
			func() { g.showMenu(0, "") },
			func() { g.play(s, "Your next move will try to save again.") })
	}
}
