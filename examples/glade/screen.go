package main

import (
	"image"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
)

// screen is what the player sees and can do. Its functions may be nil.
type screen struct {
	draw    func(canvas *ebiten.Image)
	update  func() // runs at each tick
	buttons []button
}

// button is one action, for a key, a click or a touch.
type button struct {
	label string
	key   ebiten.Key
	press func()
	box   image.Rectangle
}

// bar lays buttons out side by side, at the foot of the screen.
func bar(buttons ...button) []button {
	for i := range buttons {
		left, right := i*width/len(buttons), (i+1)*width/len(buttons)
		buttons[i].box = image.Rect(left, barTop, right, height).Inset(2)
	}
	return buttons
}

func (b button) isPressed() bool {
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) && image.Pt(ebiten.CursorPosition()).In(b.box) {
		return true
	}
	for _, touch := range inpututil.AppendJustPressedTouchIDs(nil) {
		if image.Pt(ebiten.TouchPosition(touch)).In(b.box) {
			return true
		}
	}
	return inpututil.IsKeyJustPressed(b.key)
}

func (b button) draw(canvas *ebiten.Image) {
	fill(canvas, b.box, moss)
	lines := []string{b.label}
	if key := strings.TrimPrefix(b.key.String(), "Digit"); !strings.HasPrefix(key, "Arrow") {
		lines = append(lines, "("+key+")")
	}
	top := b.box.Min.Y + (b.box.Dy()-len(lines)*lineHeight)/2
	for i, line := range lines {
		drawText(canvas, line, b.box.Min.X+(b.box.Dx()-len(line)*letterWidth)/2, top+i*lineHeight, width)
	}
}

// confirm asks before an action that the player cannot undo.
func (g *game) confirm(question string, yes, no func()) {
	g.screen.update = nil
	g.screen.buttons = bar(
		button{label: "Yes", key: ebiten.KeyY, press: yes},
		button{label: "No", key: ebiten.KeyEscape, press: no},
	)
	g.say(question)
}
