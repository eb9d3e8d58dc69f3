package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// scratch returns a path in a new folder, and what removes that folder.
func scratch() (path string, remove func()) {
	folder, err := os.MkdirTemp("", "saves")
	if err != nil {
		log.Fatal(err)
	}
	return filepath.Join(folder, "saves.db"), func() { os.RemoveAll(folder) }
}

// withGold stands in for a store's Snapshot.
func withGold(n int) snapshot.Snapshot {
	gold, err := coerce.Of(n)
	if err != nil {
		log.Fatal(err)
	}
	snap, err := snapshot.New("lantern", 1, map[string]coerce.Value{"gold": gold})
	if err != nil {
		log.Fatal(err)
	}
	return snap
}

func Example() {
	path, remove := scratch()
	defer remove()
	snap := withGold(25)

	saves, err := persist.Open(path, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer saves.Close()

	if err := saves.Save("slot1", snap.WithLabel("place", "The Mill")); err != nil {
		log.Fatal(err)
	}

	menu, err := saves.List()
	if err != nil {
		log.Fatal(err)
	}
	for _, slot := range menu {
		fmt.Println(slot.Slot, slot.Labels["place"])
	}

	snap, err = saves.Load("slot1")
	if err != nil {
		log.Fatal(err)
	}
	gold, _ := snap.Get("gold")
	fmt.Println(gold.Any())
	// Output:
	// slot1 The Mill
	// 25
}

func ExampleFile_SaveAsync() {
	path, remove := scratch()
	defer remove()
	saves, err := persist.Open(path, nil)
	if err != nil {
		log.Fatal(err)
	}

	for gold := range 3 {
		saves.SaveAsync("autosave", withGold(gold)) // the frame goes on
	}
	fmt.Println(saves.Close()) // waits, and reports a failure that was not made good
	// Output: <nil>
}

// resume opens the file and loads a slot. If it fails, the file is closed.
func resume(path, slot string) (*persist.File, snapshot.Snapshot, error) {
	saves, err := persist.Open(path, nil)
	if err != nil {
		return nil, snapshot.Snapshot{}, err
	}
	snap, err := saves.Load(slot)
	if err != nil {
		return nil, snap, errors.Join(err, saves.Close())
	}
	return saves, snap, nil
}

// A game gets from ErrDamaged to the newest intact save.
func ExampleRecover() {
	path, remove := scratch()
	defer remove()
	saveThenDamage(path)

	saves, snap, err := resume(path, "slot1")
	if errors.Is(err, persist.ErrDamaged) {
		var report persist.Recovery
		if report, err = persist.Recover(path); err == nil {
			fmt.Println("Your saves were damaged. The old file is kept as", filepath.Base(report.Original))
			for _, slot := range report.Slots {
				if slot.MayBeOlder {
					fmt.Println(slot.Slot, "may have lost its latest progress.")
				}
			}
			saves, snap, err = resume(path, "slot1")
		}
	}
	if err != nil {
		log.Fatal(err) // ErrNoSlot, if nothing of the slot was intact
	}
	defer saves.Close()

	gold, _ := snap.Get("gold")
	fmt.Println("gold:", gold.Any())
	// Output:
	// Your saves were damaged. The old file is kept as saves.db.damaged
	// slot1 may have lost its latest progress.
	// gold: 10
}

// saveThenDamage saves 10 gold, then 20, and spoils the second save.
func saveThenDamage(path string) {
	saves, err := persist.Open(path, nil)
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(
		saves.Save("slot1", withGold(10)),
		saves.Save("slot1", withGold(20).WithLabel("place", "The Mill")),
		saves.Close(),
	)
	data, readErr := os.ReadFile(path)
	data = bytes.ReplaceAll(data, []byte("The Mill"), []byte("The Hill"))
	if err := errors.Join(err, readErr, os.WriteFile(path, data, 0o666)); err != nil {
		log.Fatal(err)
	}
}
