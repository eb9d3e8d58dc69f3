package carryover_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/carryover-go/carryover"
)

// tempPath keeps the examples out of the real folder of saves.
func tempPath() (path string, remove func()) {
	dir := must(os.MkdirTemp("", "example"))
	return filepath.Join(dir, "saves.db"), func() { check(os.RemoveAll(dir)) }
}

func Example() {
	type Game struct {
		Gold int
		Bag  map[string]int
	}
	schema := carryover.Schema[Game]{Game: "lantern", Version: 1, New: func() *Game { return &Game{Gold: 100} }}
	path, remove := tempPath()
	defer remove()

	for range 2 {
		saves, err := carryover.Open(schema, &carryover.Options{Path: path}) // nil for the usual place
		check(err)
		slot := saves.Slot("slot1")
		game, report, err := slot.LoadOrNew()
		check(err)
		fmt.Println(game.Gold, report.New)
		game.Gold += 25
		check(slot.Save(game))
		check(saves.Close())
	}
	// Output:
	// 100 true
	// 125 false
}

func ExampleStep() {
	type OldGame struct{ Party []struct{ HP int } }
	old := must(carryover.Schema[OldGame]{Version: 1}.Encode(&OldGame{Party: []struct{ HP int }{{7}, {4}}}))

	type Hero struct{ Health, Level int }
	type Game struct{ Party []Hero }
	schema := carryover.Schema[Game]{
		Version: 2,
		Steps: []carryover.Step{
			{Version: 2, In: "Party[]", Rename: map[string]string{"HP": "Health"}},
		},
	}
	game, report, err := schema.Decode(old)
	check(err)
	fmt.Println(game.Party)
	for _, change := range report.Changes {
		fmt.Println(change.Kind, change.Path, change.Count)
	}
	// Output:
	// [{7 0} {4 0}]
	// renamed Party[].Health 2
	// added Party[].Level 2
}

func ExampleUnion() {
	type Kind int
	const (
		Sword Kind = iota
		Shield
	)
	type Effect any
	type Poison struct{ Turns int }
	type Haste struct{ Factor float64 }
	type Game struct {
		Held    Kind
		Effects []Effect
	}
	schema := carryover.Schema[Game]{
		Version: 1,
		Types: []carryover.Type{
			carryover.Enum(map[string]Kind{"sword": Sword, "shield": Shield}),
			carryover.Union(map[string]Effect{"poison": Poison{}, "haste": &Haste{}}),
		},
	}
	for name, value := range must(schema.Encode(&Game{Shield, []Effect{Poison{3}, &Haste{1.5}}})).All() {
		fmt.Println(name, value)
	}
	// Output:
	// Effects [{"poison": {"Turns": 3}}, {"haste": {"Factor": 1.5}}]
	// Held "shield"
}

func ExampleSchema_legacy() {
	type Game struct{ Gold, Lives int }
	NewGame := func() *Game { return &Game{Lives: 3} }
	path, remove := tempPath()
	defer remove()
	oldFolder := filepath.Dir(path)
	check(os.WriteFile(filepath.Join(oldFolder, "slot1.json"), []byte(`{"Gold": 40}`), 0o600))

	// A copy of Game, and of every struct in it, as the last JSON release had them. Never edit it.
	type jsonGame struct{ Gold, Lives int }

	schema := carryover.Schema[Game]{
		Game: "lantern", Version: 1, New: NewGame,
		Legacy: func(data []byte) (any, int, error) {
			old := &jsonGame{Lives: 3} // Decode just as that release did.
			err := json.Unmarshal(data, old)
			return old, 1, err
		},
	}
	saves, err := carryover.Open(schema, &carryover.Options{
		Path: path,
		LegacyData: func(slot string) ([]byte, error) {
			return os.ReadFile(filepath.Join(oldFolder, slot+".json"))
		},
		LegacySlots: func() (map[string]time.Time, error) {
			files, err := os.ReadDir(oldFolder)
			slots := map[string]time.Time{}
			for _, file := range files {
				slot, isSave := strings.CutSuffix(file.Name(), ".json")
				if info, err := file.Info(); isSave && err == nil {
					slots[slot] = info.ModTime()
				}
			}
			return slots, err
		},
	})
	check(err)
	defer saves.Close()
	menu, err := saves.List()
	check(err)
	game, report, err := saves.Slot(menu[0].Slot).Load()
	fmt.Println(game.Gold, game.Lives, report.TakenOver, err)
	// Output: 40 3 true <nil>
}
