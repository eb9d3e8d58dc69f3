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
