package carryover_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
)

type purse struct {
	Gold int
	Note string
}

var purses = carryover.Schema[purse]{Game: "lantern", Version: 1, New: func() *purse { return &purse{Gold: 100} }}

func TestEmptySlot(t *testing.T) {
	slot := openNew(t, purses).Slot("a")
	_, _, err := slot.Load()
	wantErr(t, err, carryover.ErrNoSlot)
	game, report := load(t, slot)
	wantEqual(t, *game, purse{Gold: 100})
	wantEqual(t, report.New, true)
}

func TestTwoHoldsConflict(t *testing.T) {
	saves := openNew(t, purses)
	a, b := saves.Slot("s"), saves.Slot("s")
	mine, _ := load(t, a)
	theirs, _ := load(t, b)
	theirs.Gold = 7
	check(b.Save(theirs))
	wantErr(t, a.Save(mine), carryover.ErrConflict)
	check(a.Overwrite(mine))
	wantErr(t, b.Save(theirs), carryover.ErrConflict)
	theirs, _ = load(t, b)
	wantEqual(t, theirs.Gold, 100)
	check(b.Delete())
	wantErr(t, a.Save(mine), carryover.ErrConflict)
}

func TestSaveAsync(t *testing.T) {
	saves := openNew(t, purses)
	slot := saves.Slot("s")
	game, _ := load(t, slot)
	for _, gold := range []int{1, 1, 2, 2, 1} {
		game.Gold = gold
		done := slot.SaveAsync(game)
		game.Gold = -1
		check(<-done)
	}
	wantEqual(t, len(must(slot.History())), 3)
	game, _ = load(t, slot)
	wantEqual(t, game.Gold, 1)

	slot.SaveAsync(&purse{Note: "\xff"})
	wantErr(t, slot.Save(game), persist.ErrEarlierSave)
	check(slot.Save(game))
}

func TestANewerSaveIsProtected(t *testing.T) {
	path, newer := newPath(t), purses
	newer.Version = 2
	saves := open(t, newer, carryover.Options{Path: path})
	check(saves.Slot("s").Save(&purse{Gold: 5}))
	check(saves.Close())

	slot := open(t, purses, carryover.Options{Path: path}).Slot("s")
	_, _, err := slot.LoadOrNew()
	wantErr(t, err, carryover.ErrNewer)
	wantErr(t, slot.Save(&purse{}), carryover.ErrProtected)
	check(slot.Overwrite(&purse{}))
	wantEqual(t, must(slot.History())[1].Pinned, true)
}

func TestADemosSaveIsTakenOnlyUnderFormerly(t *testing.T) {
	demo, full := purses, purses
	demo.Game = "lantern-demo"
	snap := must(demo.Encode(&purse{Gold: 5}))
	_, _, err := full.Decode(snap)
	wantText(t, err, "another game")
	full.Formerly = []string{"lantern-demo"}
	game, _, err := full.Decode(snap)
	check(err)
	wantEqual(t, game.Gold, 5)
}

func TestStoreLabelsAndAttachmentsGoWithTheGame(t *testing.T) {
	schema := purses
	schema.Also = must(decl.Parse([]byte(`{"variables": [{"name": "volume", "type": "float", "default": 1}]}`)))
	saves := openNew(t, schema)
	slot := saves.Slot("s")
	game, _ := load(t, slot)
	check(slot.Store().Set("volume", 0.5))
	check(slot.Store().Set("met_ferryman", true))
	slot.SetLabel("place", "Marsh")
	slot.SetAttachment("thumbnail", []byte{1})
	check(slot.Save(game))

	slot = saves.Slot("s")
	game, _ = load(t, slot)
	game.Gold++
	check(slot.Save(game))
	wantEqual(t, must(saves.List())[0].Labels, map[string]string{"place": "Marsh"})
	wantEqual(t, must(saves.Attachment("s", "thumbnail")), []byte{1})
	wantEqual(t, must(slot.Store().Get("met_ferryman", false)).String(), "true")
	wantEqual(t, must(slot.Store().Get("volume", 0)).String(), "0.5")

	check(slot.Overwrite(&purse{}))
	wantEqual(t, len(must(saves.List())[0].Labels), 0)
	wantEqual(t, must(slot.Store().Get("volume", 0)).String(), "1.0")
}

func TestALossyLoadPinsItsSource(t *testing.T) {
	path := newPath(t)
	saves := open(t, purses, carryover.Options{Path: path})
	check(saves.Slot("s").Save(&purse{Note: "keep me"}))
	check(saves.Close())

	slot := open(t, carryover.Schema[struct{ Gold int }]{Game: "lantern", Version: 2}, carryover.Options{Path: path}).Slot("s")
	game, report := load(t, slot)
	wantEqual(t, rows(report.Changes), "dropped Note!")
	for game.Gold = range 20 {
		check(slot.Save(game))
	}
	history := must(slot.History())
	wantEqual(t, history[len(history)-1].Version, 1)
	check(slot.Restore(history[len(history)-1].Revision))
	wantErr(t, slot.Save(game), carryover.ErrProtected)
	_, report = load(t, slot)
	wantEqual(t, report.FromVersion, 1)
}

func TestDamageIsRepairedAndRemembered(t *testing.T) {
	path := newPath(t)
	saves := open(t, purses, carryover.Options{Path: path})
	check(saves.Slot("older").Save(&purse{1, "first"}))
	check(saves.Slot("older").Save(&purse{2, "fragile"}))
	check(saves.Slot("lost").Save(&purse{3, "fragile"}))
	check(saves.Slot("sound").Save(&purse{4, "sound"}))
	check(saves.Close())
	damaged := bytes.ReplaceAll(must(os.ReadFile(path)), []byte("fragile"), []byte("broken!"))
	check(os.WriteFile(path, damaged, 0o600))

	for range 2 { // the second time after a restart
		saves = open(t, purses, carryover.Options{Path: path})
		game, report := load(t, saves.Slot("older"))
		wantEqual(t, []any{game.Gold, report.Repaired, report.MayBeOlder}, []any{1, true, true})
		game, report = load(t, saves.Slot("sound"))
		wantEqual(t, []any{game.Gold, report.MayBeOlder}, []any{4, false})
		lost := saves.Slot("lost")
		_, _, err := lost.LoadOrNew()
		wantErr(t, err, carryover.ErrLost)
		wantErr(t, lost.Save(game), carryover.ErrProtected)
		check(saves.Close())
	}
	if !slices.Equal(must(os.ReadFile(path+".damaged")), damaged) {
		t.Error("the original was not kept")
	}
	saves = open(t, purses, carryover.Options{Path: path})
	for _, name := range []string{"older", "lost"} {
		check(saves.Slot(name).Overwrite(&purse{Gold: 9}))
		_, report := load(t, saves.Slot(name))
		wantEqual(t, report.MayBeOlder, false)
	}
}

func TestWithContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	slot := openNew(t, purses).Slot("s")
	wantErr(t, slot.WithContext(ctx).Save(&purse{}), context.Canceled)
	check(slot.Save(&purse{}))
}

func TestMergeValues(t *testing.T) {
	type profile struct {
		Best     int      `merge:"max"`
		Unlocked []string `merge:"union"`
		Name     string
		Volume   int
	}
	schema, here, there := carryover.Schema[profile]{Version: 1}, newPath(t), newPath(t)
	play := func(path string, change func(*profile)) {
		saves := open(t, schema, carryover.Options{Path: path})
		slot := saves.Slot("me")
		game, _ := load(t, slot)
		change(game)
		check(slot.Save(game))
		check(saves.Close())
	}
	play(here, func(p *profile) { p.Name = "Wren" })
	check(os.WriteFile(there, must(os.ReadFile(here)), 0o600))
	play(here, func(p *profile) { p.Best, p.Unlocked, p.Volume = 5, []string{"fox"}, 3 })
	play(there, func(p *profile) { p.Best, p.Unlocked, p.Name = 9, []string{"owl"}, "Ash" })
	original := must(os.ReadFile(there))

	saves := open(t, schema, carryover.Options{Path: here})
	for _, want := range []persist.Outcome{persist.Combined, persist.Unchanged} {
		wantEqual(t, must(saves.Merge(there, true))[0].Outcome, want)
	}
	game, _ := load(t, saves.Slot("me"))
	slices.Sort(game.Unlocked)
	wantEqual(t, *game, profile{9, []string{"fox", "owl"}, "Ash", 3})
	wantEqual(t, bytes.Equal(must(os.ReadFile(there)), original), true)

	play(there, func(p *profile) { p.Volume = 8 })
	result := must(saves.Merge(there, true))[0]
	wantEqual(t, []any{result.Outcome, result.Copy, string(result.Conflicts[0].Path)}, []any{persist.KeptBoth, "me (conflicted copy)", "Volume"})
}

func TestOverwriteAfterAFailedSaveKeepsTheStore(t *testing.T) {
	type game struct{ Gold int }
	path := newPath(t)
	newer := must(carryover.Open(carryover.Schema[game]{Version: 2}, &carryover.Options{Path: path}))
	check(errors.Join(newer.Slot("a").Save(&game{1}), newer.Close()))

	saves := open(t, carryover.Schema[game]{Version: 1}, carryover.Options{Path: path})
	slot, g := saves.Slot("a"), &game{7}
	_, _, err := slot.Load()
	wantErr(t, err, carryover.ErrNewer)
	check(slot.Store().Set("met", true))
	slot.SetLabel("place", "cave")
	wantErr(t, slot.Save(g), carryover.ErrProtected)
	ended, end := context.WithCancel(t.Context())
	end()
	wantErr(t, slot.WithContext(ended).Overwrite(g), context.Canceled)
	check(slot.Overwrite(g))

	slot = saves.Slot("a")
	load(t, slot)
	met, _ := slot.Store().Snapshot().Get("met")
	wantEqual(t, met.String()+slot.Label("place"), "truecave")
}
