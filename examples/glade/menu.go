package main

import (
	"bytes"
	"fmt"
	"image/png"
	"log"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
)

// entry is one slot in the load menu.
type entry struct {
	text      string
	thumbnail *ebiten.Image
}

var slots = []string{"1", "2", "3"}

// readMenu describes each slot without decoding its game.
func (g *game) readMenu() error {
	g.menu = []entry{{text: "New game"}, {text: "New game"}, {text: "New game"}}
	saved, err := g.saves.List()
	if err != nil {
		return err
	}
	for _, info := range saved {
		for i, name := range slots {
			if info.Slot != name {
				continue
			} else if info.Err != nil {
				g.menu[i].text = info.Err.Error()
				continue
			}
			g.menu[i].text = info.Labels["hero"] + "\n" + info.SavedAt.Local().Format("2 Jan 15:04")
			data, err := g.saves.Attachment(name, "thumbnail")
			if err != nil {
				return err
			}
			if picture, err := png.Decode(bytes.NewReader(data)); err == nil { // it plays without one
				g.menu[i].thumbnail = ebiten.NewImageFromImage(picture)
				log.Printf("Slot %s has a thumbnail of %v.", name, picture.Bounds().Size())
			}
		}
	}
	return nil
}

func (g *game) choose() {
	if g.menu == nil {
		if err := g.readMenu(); err != nil {
			g.say(err.Error())
		} else {
			g.say(fmt.Sprintf("Press 1, 2 or 3. Night mode: %v.", g.settings.Night))
		}
	}
	for i, name := range slots {
		if inpututil.IsKeyJustPressed(ebiten.KeyDigit1 + ebiten.Key(i)) {
			g.load(name)
		}
	}
}
