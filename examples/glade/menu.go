package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log"
	"slices"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/carryover-go/carryover/examples/glade/words"
	"github.com/carryover-go/carryover/examples/glade/world"
)

// entry is one slot in the load menu.
type entry struct {
	slot      string
	saved     bool
	text      string
	thumbnail *ebiten.Image
}

const rowsOnPage = 3

// readMenu describes each slot without decoding its game. The three usual slots come
// first, and then any that were kept from a conflict.
func (g *game) readMenu() ([]entry, error) {
	menu := []entry{{slot: "1", text: "New game"}, {slot: "2", text: "New game"}, {slot: "3", text: "New game"}}
	saved, err := g.saves.List()
	if err != nil {
		return menu, err
	}
	for _, info := range saved {
		e := entry{slot: info.Slot, saved: true, text: "This save cannot be read."}
		if info.Err == nil {
			e.text = info.Labels["hero"] + "\n" + info.SavedAt.Local().Format("2 Jan 15:04")
			e.thumbnail = g.readThumbnail(info.Slot)
		}
		if i := slices.IndexFunc(menu, func(usual entry) bool { return usual.slot == e.slot }); i >= 0 {
			menu[i] = e
		} else {
			menu = append(menu, e)
		}
	}
	return menu, nil
}

// readThumbnail returns nil if there is none that can be shown. The slot plays without one.
func (g *game) readThumbnail(slot string) *ebiten.Image {
	data, err := g.saves.Attachment(slot, "thumbnail")
	if err != nil {
		return nil
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	log.Printf("Slot %s has a thumbnail of %v.", slot, picture.Bounds().Size())
	return ebiten.NewImageFromImage(picture)
}

// showMenu shows a page of the slots, with any notice before the usual news.
func (g *game) showMenu(page int, notice string) {
	menu, err := g.readMenu()
	pages := slices.Collect(slices.Chunk(menu, rowsOnPage))
	page %= len(pages)
	rows := pages[page]

	buttons := []button{{label: "Night", key: ebiten.KeyN, press: g.toggleNight}}
	if len(pages) > 1 {
		buttons = append(buttons, button{label: "More saves", key: ebiten.KeyM, press: func() { g.showMenu(page+1, "") }})
	}
	buttons = bar(buttons...)
	optionKeys := [rowsOnPage]ebiten.Key{ebiten.KeyQ, ebiten.KeyW, ebiten.KeyE}
	for i, e := range rows {
		top := i * rowHeight
		buttons = append(buttons,
			button{"Play", ebiten.KeyDigit1 + ebiten.Key(i), func() { g.load(e.slot) }, image.Rect(width-104, top, width-54, top+rowHeight).Inset(3)},
			button{"Manage", optionKeys[i], func() { g.showSlot(e) }, image.Rect(width-54, top, width, top+rowHeight).Inset(3)})
	}
	g.screen = screen{draw: func(canvas *ebiten.Image) { drawMenu(canvas, rows) }, buttons: buttons}

	if err != nil {
		g.fail("Your saves could not be listed.", err)
		return
	}
	night := "off"
	if g.settings.Night {
		night = "on"
	}
	news := fmt.Sprintf("%s Press 1, 2 or 3. Night mode is %s.", notice, night)
	if notice == "" && mayBeEvicted() {
		news += " This browser may erase saves, so make a backup under Manage."
	}
	g.say(strings.TrimSpace(news))
}

// showSlot offers all that a player can do with a slot, besides playing it.
func (g *game) showSlot(e entry) {
	back := func() { g.showSlot(e) }
	buttons := []button{{label: "Back up, move", key: ebiten.KeyB, press: func() { g.offerTransfer(e) }}}
	if e.saved {
		buttons = append(buttons,
			button{label: "Start again", key: ebiten.KeyR, press: func() {
				g.confirm("Start a new game in place of this one?", func() { g.restart(e.slot) }, back)
			}},
			button{label: "Delete", key: ebiten.KeyD, press: func() {
				g.confirm("Delete this save for good?", func() { g.delete(e.slot) }, back)
			}})
	}
	buttons = append(buttons, button{label: "Menu", key: ebiten.KeyEscape, press: func() { g.showMenu(0, "") }})

	g.screen = screen{
		draw:    func(canvas *ebiten.Image) { drawMenu(canvas, []entry{e}) },
		buttons: bar(buttons...),
		update: func() {
			if data, offered := offeredSave(); offered {
				g.offerImport(e, data)
			}
		},
	}
	g.say("What would you like to do with slot " + e.slot + "?")
}

func (g *game) restart(name string) {
	s := &session{name: name, slot: g.saves.Slot(name), world: world.New()}
	g.describe(s)
	if err := s.slot.Overwrite(s.world); err != nil {
		g.fail("The game was not started again.", err)
		return
	}
	g.play(s, "A new game.")
}

func (g *game) delete(name string) {
	if err := g.saves.Slot(name).Delete(); err != nil {
		g.fail("The save was not deleted.", err)
		return
	}
	g.showMenu(0, "The save is deleted.")
}

// backup is a slot's save in the two forms that a player can carry away.
type backup struct {
	fileName string
	file     []byte // nil if the slot has nothing to export
	code     string
}

func (g *game) offerTransfer(e entry) {
	b := backup{fileName: "glade-" + e.slot + ".save"}
	var failure error
	if e.saved {
		slot := g.saves.Slot(e.slot)
		b.file, failure = slot.Export()
		if failure == nil {
			b.code, failure = slot.ExportText()
		}
	}
	// A slot that cannot be exported is the one most in need of an import, so go on.
	news, err := transfer(b)
	switch {
	case failure != nil:
		g.fail("No backup could be made.", failure)
	case err != nil:
		g.fail("No backup could be made.", err)
	default:
		g.say(news)
	}
}

// offerImport puts a file or a code into a slot, and asks first if that has a save.
func (g *game) offerImport(e entry, data []byte) {
	bringIn := func() {
		if _, err := g.saves.Slot(e.slot).Import(data); err != nil {
			log.Print("error: ", err)
			g.showSlot(e)
			g.say("Nothing was changed. " + words.ExplainImport(err))
			return
		}
		g.showMenu(0, "The backup is now in slot "+e.slot+".")
	}
	if !e.saved {
		bringIn()
		return
	}
	g.confirm("Put the backup in place of this save?", bringIn, func() { g.showSlot(e) })
}
