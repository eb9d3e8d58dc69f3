// Glade is a small Ebitengine game, with one source for the desktop and the web.
// Build it with -tags release1 to get its first release.
package main

import (
	"log"
	"os"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/glade/words"
	"github.com/carryover-go/carryover/examples/glade/world"
)

// game shows one screen at a time, with a line of news above the screen's buttons.
type game struct {
	saves    *carryover.Saves[world.World]
	settings *settings
	screen   screen
	news     string
}

func main() {
	log.SetOutput(os.Stdout)
	log.SetFlags(0)
	ebiten.SetWindowTitle("Glade")
	ebiten.SetWindowSize(2*width, 2*height)

	g := &game{settings: &settings{}}
	g.start()
	if err := ebiten.RunGame(g); err != nil {
		log.Print(err) // the window itself failed
	}
	g.settings.close()
	if g.saves != nil {
		if err := g.saves.Close(); err != nil { // this waits for the last autosave
			log.Fatal(err)
		}
	}
}

// start opens the saves and shows the menu. The game can do without its settings,
// but it does not let anyone play whose progress it could not keep.
func (g *game) start() {
	notice := g.settings.open()
	saves, err := carryover.Open(world.Schema, nil)
	if err != nil {
		g.screen = screen{buttons: bar(button{label: "Try again", key: ebiten.KeyEnter, press: g.start})}
		g.fail("Your saves could not be opened.", err)
		return
	}
	g.saves = saves
	g.showMenu(0, notice)
}

// say tells the player something.
func (g *game) say(news string) {
	g.news = news
	log.Print(news)
}

// fail tells the player what did not happen and why. The error itself is for the
// developer, and goes to the log.
func (g *game) fail(what string, err error) {
	log.Print("error: ", err)
	g.say(what + " " + words.Explain(err))
}

func (g *game) toggleNight() {
	night := !g.settings.Night
	err := g.settings.change(func(s *world.Settings) { s.Night = night })
	if err != nil {
		g.fail("The setting will last only until you quit.", err)
		return
	}
	g.say("Settings saved.")
}

func (g *game) Update() error {
	if g.screen.update != nil {
		g.screen.update()
	}
	for _, b := range g.screen.buttons {
		if b.isPressed() {
			b.press()
			break // the screen may have changed
		}
	}
	return nil
}

func (g *game) Draw(canvas *ebiten.Image) {
	canvas.Fill(dusk)
	if g.screen.draw != nil {
		g.screen.draw(canvas)
	}
	for _, b := range g.screen.buttons {
		b.draw(canvas)
	}
	drawNews(canvas, g.news)
}

func (*game) Layout(_, _ int) (int, int) { return width, height }
