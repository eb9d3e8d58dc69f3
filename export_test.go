package carryover_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
)

type traveller struct {
	Name string
	Gold int
}

var travels = carryover.Schema[traveller]{Game: "travels", Version: 1}

// exportOf saves a game on another device, and exports it there.
func exportOf[T any](t *testing.T, schema carryover.Schema[T], game *T) string {
	t.Helper()
	slot := openNew(t, schema).Slot("elsewhere")
	check(slot.Save(game))
	return must(slot.ExportText())
}

func TestAnExportCarriesTheStoreLabelsAndAttachments(t *testing.T) {
	from := openNew(t, travels).Slot("a")
	_, err := from.Export()
	wantErr(t, err, carryover.ErrNoSlot)
	check(from.Store().Set("met_owl", true))
	from.SetLabel("place", "the ford")
	from.SetAttachment("thumbnail", []byte{0, 1, 2})
	from.SaveAsync(&traveller{"Ada", 7})

	for _, data := range [][]byte{must(from.Export()), []byte(must(from.ExportText()))} {
		to := openNew(t, travels).Slot("b")
		must(to.Import(data))
		wantEqual(t, to.Revision(), 1)
		game, _ := load(t, to)
		wantEqual(t, *game, traveller{"Ada", 7})
		wantEqual(t, to.Label("place"), "the ford")
		wantEqual(t, to.Attachment("thumbnail"), []byte{0, 1, 2})
		wantEqual(t, to.Store().Snapshot().Equal(from.Store().Snapshot()), true)
		check(to.Save(game))
	}
}

func TestAnImportIsMigratedAndLosesNothing(t *testing.T) {
	type later struct{ Coins int }
	schema := carryover.Schema[later]{Game: "travels", Version: 2,
		Steps: []carryover.Step{{Version: 2, Rename: map[string]string{"Gold": "Coins"}}}}
	path := newPath(t)
	saves := open(t, schema, carryover.Options{Path: path})
	slot := saves.Slot("a")
	check(slot.Save(&later{1}))

	report := must(slot.Import([]byte(exportOf(t, travels, &traveller{"Ada", 7}))))
	wantEqual(t, []any{report.FromVersion, report.ToVersion, report.Lossy()}, []any{1, 2, true})
	game, _ := load(t, slot)
	wantEqual(t, game.Coins, 7)
	for range 40 {
		game.Coins++
		check(slot.Save(game))
	}
	replaced, _, err := slot.Peek(1)
	check(err)
	wantEqual(t, replaced.Coins, 1)
	check(saves.Close())
	file := must(persist.Open(path, nil))
	defer file.Close()
	wantEqual(t, strings.Contains(string(must(foreign.Export(must(file.LoadRevision("a", 2))))), "Ada"), true)
}

func TestAGameFromBeforeAnImportCannotAutosaveOverIt(t *testing.T) {
	for name, gold := range map[string]int{"another save": 7, "the save that the slot holds": 1} {
		t.Run(name, func(t *testing.T) {
			saves := openNew(t, travels)
			slot, other := saves.Slot("a"), saves.Slot("a")
			old, _ := load(t, slot)
			old.Gold = 1
			check(slot.Save(old))
			othersGame, _ := load(t, other)
			must(slot.Import([]byte(exportOf(t, travels, &traveller{Gold: gold}))))

			old.Gold = 2
			wantErr(t, slot.Save(old), carryover.ErrConflict)
			wantErr(t, <-slot.SaveAsync(old), carryover.ErrConflict)
			wantErr(t, saves.Slot("a").Save(old), carryover.ErrConflict)
			wantErr(t, other.Save(othersGame), carryover.ErrConflict)
			imported, _ := load(t, slot)
			wantEqual(t, imported.Gold, gold)
			wantErr(t, slot.Save(old), carryover.ErrConflict)
			check(saves.Slot("b").Save(old))
			check(slot.Save(imported))

			// The player may still choose the earlier game.
			check(slot.Overwrite(old))
			check(slot.Save(old))
			check(other.Overwrite(othersGame))
			check(other.Save(othersGame))
		})
	}
}

func TestARefusedImportLeavesTheSlotUntouched(t *testing.T) {
	type settings struct{ Volume int }
	settingsSchema := carryover.Schema[settings]{Game: "travels", Name: "settings", Version: 1}
	code := exportOf(t, travels, &traveller{"Ada", 7})
	slot := openNew(t, travels).Slot("a")
	game, _ := load(t, slot)
	check(slot.Save(game))

	for _, c := range []struct {
		data  string
		want  error
		words string
	}{
		{code[:len(code)/2], carryover.ErrCutShort, "cut short"},
		{code[20:], carryover.ErrNotExport, "beginning is missing"},
		{" \n", carryover.ErrNotExport, "empty"},
		{exportOf(t, carryover.Schema[traveller]{Game: "moth", Version: 1}, game), carryover.ErrOtherGame, `another game: it is of "moth"`},
		{exportOf(t, carryover.Schema[traveller]{Game: "travels", Version: 2}, game), carryover.ErrNewer, "newer version"},
		{exportOf(t, settingsSchema, &settings{3}), carryover.ErrOtherGame, `"settings", not "saves"`},
		{string(must(must(settingsSchema.Encode(&settings{3})).MarshalText())), carryover.ErrOtherGame, "other fields"},
	} {
		_, err := slot.Import([]byte(c.data))
		wantErr(t, err, c.want)
		wantText(t, err, c.words)
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := slot.WithContext(ended).Import([]byte(code))
	wantErr(t, err, context.Canceled)
	slot.Expect(9)
	_, err = slot.Import([]byte(code))
	wantErr(t, err, carryover.ErrConflict)

	wantEqual(t, len(must(slot.History())), 1)
	slot.Expect(1)
	game.Gold++
	check(slot.Save(game))
}

func TestAnImportReplacesASaveThatCannotBeLoaded(t *testing.T) {
	path := newPath(t)
	newer := open(t, carryover.Schema[traveller]{Game: "travels", Version: 2}, carryover.Options{Path: path})
	check(newer.Slot("a").Save(&traveller{Gold: 9}))
	check(newer.Close())

	slot := open(t, travels, carryover.Options{Path: path}).Slot("a")
	_, _, err := slot.Load()
	wantEqual(t, errors.Is(err, carryover.ErrNewer), true)
	must(slot.Export())
	must(slot.Import([]byte(exportOf(t, travels, &traveller{Gold: 7}))))
	game, _ := load(t, slot)
	wantEqual(t, game.Gold, 7)
	wantEqual(t, must(slot.History())[1].Version, 2)
}

func TestAKeySealsAnExport(t *testing.T) {
	key, other := []byte(strings.Repeat("k", 32)), []byte(strings.Repeat("o", 32))
	slotWith := func(key []byte, old ...[]byte) *carryover.Slot[traveller] {
		return open(t, travels, carryover.Options{Path: newPath(t), Key: key, OldKeys: old}).Slot("a")
	}
	game := &traveller{"Rumpelstiltskin", 7}
	from := slotWith(key)
	check(from.Save(game))
	sealed := must(from.Export())
	unsealed := []byte(exportOf(t, travels, game))
	bare := must(must(travels.Encode(game)).MarshalBinary())

	for _, c := range []struct {
		slot *carryover.Slot[traveller]
		data []byte
		want error
	}{
		{slotWith(key), sealed, nil},
		{slotWith(other, key), sealed, nil},
		{slotWith(key, nil), unsealed, nil},
		{slotWith(nil), sealed, persist.ErrWrongKey},
		{slotWith(other), sealed, persist.ErrWrongKey},
		{slotWith(key), unsealed, persist.ErrWrongKey},
		{slotWith(key), bare, persist.ErrWrongKey},
	} {
		_, err := c.slot.Import(c.data)
		wantErr(t, err, c.want)
		got, _ := load(t, c.slot)
		wantEqual(t, *got == *game, c.want == nil)
	}
}
