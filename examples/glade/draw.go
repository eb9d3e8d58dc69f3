package main

import (
	"image/color"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/carryover-go/carryover/examples/glade/world"
)

// Sizes in pixels.
const (
	tile      = 24
	width     = 16 * tile
	mapHeight = len(world.Map) * tile
	height    = mapHeight + 52
)

var (
	grass  = color.RGBA{106, 168, 88, 255}
	leaves = color.RGBA{38, 104, 62, 255}
	water  = color.RGBA{74, 138, 204, 255}
	finds  = map[world.Kind]color.RGBA{world.Coin: {255, 214, 72, 255}, world.Berry: {206, 52, 76, 255}, world.Gem: {168, 96, 240, 255}}
)

func drawWorld(screen *ebiten.Image, w *world.World, night bool) {
	dot := func(at world.Point, radius float32, c color.Color) {
		vector.DrawFilledCircle(screen, float32(at.X*tile+tile/2), float32(at.Y*tile+tile/2), radius, c, false)
	}
	vector.DrawFilledRect(screen, 0, 0, width, float32(mapHeight), grass, false)
	for y, row := range world.Map {
		for x, ground := range row {
			switch ground {
			case 'T':
				dot(world.Point{X: x, Y: y}, 12, leaves)
			case '~':
				vector.DrawFilledRect(screen, float32(x*tile), float32(y*tile), tile, tile, water, false)
			}
		}
	}
	if night {
		vector.DrawFilledRect(screen, 0, 0, width, float32(mapHeight), color.RGBA{4, 8, 48, 140}, false)
	}
	for _, at := range w.Trail {
		dot(at, 2, color.RGBA{214, 196, 150, 255})
	}
	for at, kind := range w.Finds {
		dot(at, 5, finds[kind])
	}
	dot(w.Hero.At, 9, color.RGBA{40, 36, 48, 255})
	dot(w.Hero.At, 7, color.White)
}

// thumbnail is the map at a quarter of its size.
func thumbnail(w *world.World, night bool) *ebiten.Image {
	full, small := ebiten.NewImage(width, mapHeight), ebiten.NewImage(width/4, mapHeight/4)
	defer full.Deallocate()
	drawWorld(full, w, night)
	options := &ebiten.DrawImageOptions{Filter: ebiten.FilterLinear}
	options.GeoM.Scale(0.25, 0.25)
	small.DrawImage(full, options)
	return small
}

func drawMenu(screen *ebiten.Image, menu []entry) {
	screen.Fill(color.RGBA{24, 32, 36, 255})
	ebitenutil.DebugPrintAt(screen, "G L A D E", 164, 8)
	for i, slot := range menu {
		top := 32 + 64*i
		vector.DrawFilledRect(screen, 8, float32(top), width-16, 60, color.RGBA{44, 58, 64, 255}, false)
		ebitenutil.DebugPrintAt(screen, slots[i], 18, top+22)
		drawText(screen, slot.text, 142, top+14, width-150)
		if slot.thumbnail != nil {
			options := &ebiten.DrawImageOptions{}
			options.GeoM.Translate(36, float64(top+3))
			screen.DrawImage(slot.thumbnail, options)
		}
	}
}

// drawText breaks lines to fit a width. A letter is 6 by 16 pixels.
func drawText(screen *ebiten.Image, text string, x, y, width int) {
	for line := range strings.Lines(text) {
		for rest := []rune(strings.TrimSpace(line)); len(rest) > 0; y += 16 {
			n := min(len(rest), width/6)
			ebitenutil.DebugPrintAt(screen, string(rest[:n]), x, y)
			rest = rest[n:]
		}
	}
}
