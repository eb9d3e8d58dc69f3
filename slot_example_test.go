package carryover_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/carryover-go/carryover"
)

type Hero struct{ Gold int }

var heroes = carryover.Schema[Hero]{Game: "lantern", Version: 1}

// openTemp opens saves that last as long as one example.
func openTemp[T any](schema carryover.Schema[T], options carryover.Options) (saves *carryover.Saves[T], done func()) {
	path, remove := tempPath()
	options.Path = path
	saves = must(carryover.Open(schema, &options))
	return saves, func() {
		_ = saves.Close() // An example may have closed them.
		remove()
	}
}

func ExampleSlot_SaveAs() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()

	slot := saves.Slot("slot1")
	slot.SetLabel("place", "The Mill")
	check(slot.SaveAs("before the boss", &Hero{Gold: 100}))

	for _, info := range must(saves.List()) {
		fmt.Println(info.Slot, "in", info.Labels["place"])
	}
	// Output: before the boss in The Mill
}

func ExampleSlot_Peek() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	slot := saves.Slot("slot1")
	ours, _, err := slot.LoadOrNew()
	check(err)
	check(saves.Slot("slot1").Save(&Hero{Gold: 900})) // as another tab would

	ours.Gold = 25
	if errors.Is(slot.Save(ours), carryover.ErrConflict) {
		theirs, _, err := slot.Peek(0)
		check(err)
		fmt.Println("Keep", ours.Gold, "gold, or", theirs.Gold, "from the other tab?")
		check(slot.Overwrite(ours)) // Theirs stays in the history, pinned.
	}
	// Output: Keep 25 gold, or 900 from the other tab?
}

func ExampleOptions_onError() {
	saves, done := openTemp(heroes, carryover.Options{OnError: func(slot string, err error) {
		fmt.Println(slot, "was not saved; conflict:", errors.Is(err, carryover.ErrConflict))
	}})
	defer done()
	slot := saves.Slot("slot1")
	game, _, err := slot.LoadOrNew()
	check(err)
	check(saves.Slot("slot1").Save(&Hero{Gold: 900})) // as another tab would

	slot.SaveAsync(game)
	// Output: slot1 was not saved; conflict: true
}

func ExampleOptions_key() {
	path, remove := tempPath()
	defer remove()
	key := bytes.Repeat([]byte{7}, 32) // A real key is random.
	saves := must(carryover.Open(heroes, &carryover.Options{Path: path, Key: key}))
	check(saves.Slot("slot1").Save(&Hero{Gold: 100}))
	check(saves.Close())

	saves = must(carryover.Open(heroes, &carryover.Options{Path: path}))
	defer saves.Close()
	_, _, err := saves.Slot("slot1").Load()
	fmt.Println(errors.Is(err, carryover.ErrWrongKey))
	// Output: true
}

// A game that shipped without a key gains one, and its players' saves still load.
func ExampleOptions_oldKeys() {
	path, remove := tempPath()
	defer remove()
	saves := must(carryover.Open(heroes, &carryover.Options{Path: path}))
	check(saves.Slot("slot1").Save(&Hero{Gold: 100}))
	check(saves.Close())

	key := bytes.Repeat([]byte{7}, 32) // A real key is random.
	saves = must(carryover.Open(heroes, &carryover.Options{Path: path, Key: key, OldKeys: [][]byte{nil}}))
	defer saves.Close()
	hero, _, err := saves.Slot("slot1").Load()
	fmt.Println(hero.Gold, err)
	// Output: 100 <nil>
}

// A database can fail during a save in a way that hides whether it was stored. Saving
// the same game again is safe, because that adds no revision if the slot already has it.
func ExampleSlot_Save_uncertain() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	slot, hero := saves.Slot("wren"), &Hero{Gold: 100}

	err := slot.Save(hero)
	if errors.Is(err, carryover.ErrUncertain) {
		err = slot.Save(hero)
	}
	fmt.Println(len(must(slot.History())), "revision;", err)
	// Output: 1 revision; <nil>
}

func ExampleSlot_Revision() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	slot := saves.Slot("wren")
	for _, gold := range []int{100, 125, 125} { // The last save changes nothing.
		check(slot.Save(&Hero{Gold: gold}))
		fmt.Println(slot.Revision())
	}
	// Output:
	// 1
	// 2
	// 2
}

// A beta and the main release each shipped a version 2 of their own.
func ExampleSlot_Load_otherHistory() {
	path, remove := tempPath()
	defer remove()
	withStep := func(formula string) carryover.Schema[Hero] {
		return carryover.Schema[Hero]{Game: "lantern", Version: 2, Steps: []carryover.Step{{Version: 2, Set: map[string]string{"Gold": formula}}}}
	}
	for _, schema := range []carryover.Schema[Hero]{heroes, withStep("$Gold * 10"), withStep("$Gold + 50")} {
		saves := must(carryover.Open(schema, &carryover.Options{Path: path}))
		slot := saves.Slot("slot1")
		if hero, _, err := slot.LoadOrNew(); errors.Is(err, carryover.ErrOtherHistory) {
			fmt.Println("Open this save in the beta.")
		} else {
			check(err)
			check(slot.Save(hero))
		}
		check(saves.Close())
	}
	// Output: Open this save in the beta.
}

func ExampleSaves_Update() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	check(saves.Slot("wren").Save(&Hero{Gold: 100}))
	check(saves.Slot("ash").Save(&Hero{Gold: 5}))

	err := saves.Update(context.Background(), []string{"wren", "ash"}, func(games []*Hero) error {
		if games[0].Gold < 25 {
			return errors.New("not enough gold")
		}
		games[0].Gold -= 25
		games[1].Gold += 25
		return nil
	})
	check(err)

	ash, _, err := saves.Slot("ash").Load()
	fmt.Println(ash.Gold, err)
	// Output: 30 <nil>
}

func ExampleSlot_Expect() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	first := saves.Slot("wren")
	check(first.Save(&Hero{Gold: 100}))
	etag := first.Revision() // A server sends this to its client.

	for range 2 {
		request := saves.Slot("wren")
		request.Expect(etag)
		err := request.Save(&Hero{Gold: 125})
		fmt.Println("stale:", errors.Is(err, carryover.ErrConflict))
	}
	// Output:
	// stale: false
	// stale: true
}

func ExampleSaves_ListPrefix() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	for _, name := range []string{"ash/knight", "wren/mage", "wren/thief"} {
		check(saves.Slot(name).Save(&Hero{}))
	}

	for _, info := range must(saves.ListPrefix("wren/")) {
		fmt.Println(info.Slot)
	}
	// Output:
	// wren/mage
	// wren/thief
}

func ExampleSlot_Erase() {
	saves, done := openTemp(heroes, carryover.Options{})
	defer done()
	check(saves.Slot("wren@example.com").Save(&Hero{}))

	check(saves.Slot("wren@example.com").Erase())
	fmt.Println(len(must(saves.List())))
	// Output: 0
}

func ExampleParts() {
	type Chunk struct{ Trees int }
	type World struct {
		Chunks carryover.Parts[[2]int, Chunk]
	}
	saves, done := openTemp(carryover.Schema[World]{Version: 1}, carryover.Options{})
	defer done()
	slot := saves.Slot("slot1")
	world, _, err := slot.LoadOrNew()
	check(err)
	for x := range 1000 {
		world.Chunks.Put([2]int{x, 0}, &Chunk{Trees: x})
		world.Chunks.Release([2]int{x, 0})
	}
	check(slot.Save(world))

	world, _, err = slot.Load() // It reads no chunk.
	check(err)
	chunk, err := world.Chunks.Get([2]int{40, 0})
	check(err)
	chunk.Trees--
	world.Chunks.Delete([2]int{41, 0})
	check(slot.Save(world)) // It writes only those two changes.
	fmt.Println(chunk.Trees, must(world.Chunks.Len()), len(must(world.Chunks.Keys())))
	// Output: 39 999 999
}
