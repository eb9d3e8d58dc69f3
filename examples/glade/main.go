// Glade is a small Ebitengine game, with one source for the desktop and the web.
// Build it with -tags release1 to get its first release.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/glade/world"
)

// game shows the load menu until a slot is being played.
type game struct {
	saves        *carryover.Saves[world.World]
	settings     *world.Settings
	settingsSlot *carryover.Slot[world.Settings]
	menu         []entry
	playing      *session
	news         string
}

func main() {
	log.SetOutput(os.Stdout)
	log.SetFlags(0)
	ebiten.SetWindowTitle("Glade")
	ebiten.SetWindowSize(2*width, 2*height)
	if err := run(); err != nil {
		log.Print(err)
		// A web page has no terminal, so say it on the screen too.
		log.Fatal(ebiten.RunGame(failure{err}))
	}
}

func run() (err error) {
	saves, err := carryover.Open(world.Schema, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, saves.Close()) }() // waits for the last autosave
	settings, err := carryover.Open(world.SettingsSchema, nil)
	if err != nil {
		return err
	}
	defer settings.Close()

	g := &game{saves: saves, settingsSlot: settings.Slot("settings")}
	if g.settings, _, err = g.settingsSlot.LoadOrNew(); err != nil {
		return err
	}
	if err := ebiten.RunGame(g); err != nil {
		log.Print(err) // the window itself failed
	}
	return nil
}

// say shows a line under the map.
func (g *game) say(news string) {
	g.news = news
	log.Print(news)
}

func (g *game) Update() error {
	if inpututil.IsKeyJustPressed(ebiten.KeyN) {
		g.settings.Night = !g.settings.Night
		if err := g.settingsSlot.Save(g.settings); err != nil {
			g.say(err.Error())
		} else {
			g.say("Settings saved.")
		}
	}
	if g.playing != nil {
		g.play()
	} else {
		g.choose()
	}
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	if g.playing != nil {
		drawWorld(screen, g.playing.world, g.settings.Night)
		ebitenutil.DebugPrintAt(screen, "Arrows walk. N is night. Esc is the menu.", 8, mapHeight+2)
	} else {
		drawMenu(screen, g.menu)
	}
	drawText(screen, g.news, 8, mapHeight+18, width-16)
}

func (*game) Layout(_, _ int) (int, int) { return width, height }

// failure is the screen of a game that could not open its saves.
type failure struct{ err error }

func (failure) Update() error               { return nil }
func (f failure) Draw(screen *ebiten.Image) { drawText(screen, f.err.Error(), 8, 8, width-16) }
func (failure) Layout(_, _ int) (int, int)  { return width, height }
