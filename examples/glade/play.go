package main

import (
	"bytes"
	"image/png"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/glade/world"
)

// session is a slot that is being played.
type session struct {
	slot   *carryover.Slot[world.World]
	world  *world.World
	saving <-chan error // the autosave under way
}

var directions = map[ebiten.Key]world.Point{
	ebiten.KeyLeft: {X: -1}, ebiten.KeyRight: {X: 1}, ebiten.KeyUp: {Y: -1}, ebiten.KeyDown: {Y: 1},
}

func (g *game) load(name string) {
	slot := g.saves.Slot(name)
	w, report, err := slot.LoadOrNew()
	if err != nil {
		g.say(err.Error())
		return
	}
	g.playing = &session{slot: slot, world: w}
	switch {
	case report.New:
		g.say("A new game.")
	case report.MayBeOlder:
		g.say("Repaired, and may be older: " + w.Hero.String())
	case report.FromVersion < report.ToVersion:
		g.say("Updated: " + w.Hero.String())
	default:
		g.say("Loaded: " + w.Hero.String())
	}
}

func (g *game) play() {
	s := g.playing
	for key, by := range directions {
		if inpututil.IsKeyJustPressed(key) {
			s.world.Walk(by)
			g.autosave()
		}
	}
	select {
	case err := <-s.saving:
		if s.saving = nil; err != nil {
			g.say("Not saved: " + err.Error())
		} else {
			g.say("Saved: " + s.world.Hero.String())
		}
	default:
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyEscape) {
		g.playing, g.menu = nil, nil
	}
}

// autosave costs this frame only the encoding.
func (g *game) autosave() {
	s := g.playing
	var picture bytes.Buffer
	if png.Encode(&picture, thumbnail(s.world, g.settings.Night)) == nil {
		s.slot.SetAttachment("thumbnail", picture.Bytes())
	}
	s.slot.SetLabel("hero", s.world.Hero.String())
	s.saving = s.slot.SaveAsync(s.world)
}
