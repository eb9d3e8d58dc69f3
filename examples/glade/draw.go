package main

import (
	"image"
	"image/color"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/carryover-go/carryover/examples/glade/words"
	"github.com/carryover-go/carryover/examples/glade/world"
)

// Sizes in pixels.
const (
	tile      = 24
	width     = 16 * tile
	mapHeight = len(world.Map) * tile
	rowHeight = mapHeight / rowsOnPage
	barTop    = mapHeight + 3*lineHeight + 4
	height    = barTop + 52

	letterWidth = 6
	lineHeight  = 16
)

var (
	dusk   = color.RGBA{24, 32, 36, 255}
	slate  = color.RGBA{44, 58, 64, 255}
	moss   = color.RGBA{52, 98, 78, 255}
	grass  = color.RGBA{106, 168, 88, 255}
	leaves = color.RGBA{38, 104, 62, 255}
	water  = color.RGBA{74, 138, 204, 255}
	finds  = map[world.Kind]color.RGBA{world.Coin: {255, 214, 72, 255}, world.Berry: {206, 52, 76, 255}, world.Gem: {168, 96, 240, 255}}
)

func drawWorld(canvas *ebiten.Image, w *world.World, night bool) {
	dot := func(at world.Point, radius float32, c color.Color) {
		vector.DrawFilledCircle(canvas, float32(at.X*tile+tile/2), float32(at.Y*tile+tile/2), radius, c, false)
	}
	vector.DrawFilledRect(canvas, 0, 0, width, float32(mapHeight), grass, false)
	for y, row := range world.Map {
		for x, ground := range row {
			switch ground {
			case 'T':
				dot(world.Point{X: x, Y: y}, 12, leaves)
			case '~':
				vector.DrawFilledRect(canvas, float32(x*tile), float32(y*tile), tile, tile, water, false)
			}
		}
	}
	if night {
		vector.DrawFilledRect(canvas, 0, 0, width, float32(mapHeight), color.RGBA{4, 8, 48, 140}, false)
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

func fill(canvas *ebiten.Image, box image.Rectangle, c color.Color) {
	vector.DrawFilledRect(canvas, float32(box.Min.X), float32(box.Min.Y), float32(box.Dx()), float32(box.Dy()), c, false)
}

func drawPicture(canvas, picture *ebiten.Image, x, y int, scale float64) {
	options := &ebiten.DrawImageOptions{}
	options.GeoM.Scale(scale, scale)
	options.GeoM.Translate(float64(x), float64(y))
	canvas.DrawImage(picture, options)
}

func drawMenu(canvas *ebiten.Image, rows []entry) {
	for i, e := range rows {
		top := i * rowHeight
		fill(canvas, image.Rect(0, top, width, top+rowHeight).Inset(3), slate)
		if e.thumbnail != nil {
			drawPicture(canvas, e.thumbnail, 6, top+9, 1)
		}
		drawText(canvas, "Slot "+e.slot+"\n"+e.text, 106, top+4, 176)
	}
}

// drawSide draws one of the two games of a conflict, in its half of the screen.
func drawSide(canvas *ebiten.Image, left int, thumbnail *ebiten.Image, text string) {
	fill(canvas, image.Rect(left, 0, left+width/2, mapHeight).Inset(3), slate)
	drawPicture(canvas, thumbnail, left+12, 24, 1.75)
	drawText(canvas, text, left+12, 132, width/2-20)
}

// drawNews draws the news above the buttons. Long news covers the foot of the map,
// so that none is cut off.
func drawNews(canvas *ebiten.Image, news string) {
	const margin = 6
	lines := len(words.Wrap(news, (width-2*margin)/letterWidth))
	top := min(mapHeight, barTop-4-lines*lineHeight)
	fill(canvas, image.Rect(0, top, width, barTop), dusk)
	drawText(canvas, news, margin, top+2, width-2*margin)
}

func drawText(canvas *ebiten.Image, text string, x, y, width int) {
	for i, line := range words.Wrap(text, width/letterWidth) {
		ebitenutil.DebugPrintAt(canvas, line, x, y+i*lineHeight)
	}
}
