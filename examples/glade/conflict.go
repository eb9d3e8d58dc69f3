package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/glade/world"
)

// showConflict lets the player choose between this game and one that another tab or
// device has saved to the same slot. The other goes to a slot of its own.
func (g *game) showConflict(s *session) {
	theirs, _, err := s.slot.Peek(0)
	if errors.Is(err, carryover.ErrNoSlot) {
		g.confirm("This slot was deleted in another tab. Save this game to it again?",
			func() { g.keepOurs(s, "") },
			func() { g.showMenu(0, "") })
		return
	}
	if err != nil {
		g.fail("Another tab has saved to this slot, so your last move is not saved.", err)
		return
	}

	keep := func(other *world.World, then func(notice string)) func() {
		return func() {
			name, err := g.keepAside(s.name, other)
			if err != nil {
				g.fail("Nothing was changed.", err)
				return
			}
			then(fmt.Sprintf("The other game is kept as %q.", name))
		}
	}
	ourPicture, theirPicture := thumbnail(s.world, g.settings.Night), thumbnail(theirs, g.settings.Night)
	g.screen = screen{
		draw: func(canvas *ebiten.Image) {
			drawSide(canvas, 0, ourPicture, "This game\n"+s.world.Hero.String())
			drawSide(canvas, width/2, theirPicture, "The other tab's\n"+theirs.Hero.String())
		},
		buttons: bar(
			button{label: "Play this game", key: ebiten.KeyDigit1, press: keep(theirs, func(notice string) { g.keepOurs(s, notice) })},
			button{label: "Play the other tab's", key: ebiten.KeyDigit2, press: keep(s.world, func(notice string) {
				g.load(s.name)
				g.say(g.news + ". " + notice)
			})},
		),
	}
	log.Printf("This game has %s. The other has %s.", status(s.world), status(theirs))
	g.say("Another tab has saved to this slot. Which game will you go on with? The other will be kept in the menu.")
}

func (g *game) keepOurs(s *session, notice string) {
	if err := s.slot.Overwrite(s.world); !stored(err) {
		g.fail("This game is not saved.", err)
		return
	}
	s.unsaved = false
	g.play(s, "Saved: "+status(s.world)+". "+notice)
}

// keepAside saves a game to the first free slot that is named after the given one.
// Its label and thumbnail follow it there.
func (g *game) keepAside(slot string, w *world.World) (name string, err error) {
	for n := 1; ; n++ {
		name = fmt.Sprintf("%s (other %d)", slot, n)
		aside := g.saves.Slot(name)
		aside.Expect(0) // only if it is empty
		err = aside.Save(w)
		if !errors.Is(err, carryover.ErrConflict) {
			return name, err
		}
	}
}
