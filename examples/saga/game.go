// Package saga is the saves of a game that has had six releases. The first kept a
// JSON file, and the steps below bring a save of any of them up to date.
package saga

import (
	"encoding/json"
	"fmt"

	"github.com/carryover-go/carryover"
)

// Game is all that is saved.
type Game struct {
	Settings Settings
	Wallet   Wallet
	Deaths   int
	Party    []Hero
	Quests   map[string]Quest
	Counters map[string]int
	Switches map[string]bool
	Skills   Skill
}

// Settings were once the variables "ui.volume" and "ui.language".
type Settings struct {
	Volume   float64
	Language string
}

// Wallet is the party's money.
type Wallet struct{ Copper int }

// Hero is a member of the party.
type Hero struct {
	Name             string
	Class            Class
	Health           int
	Poisoned, Asleep bool
	Items            []Item
}

// Item is a stack of things in a hero's bag.
type Item struct {
	ID            string
	Count, Weight int
}

// Quest knows its own key in [Game.Quests].
type Quest struct {
	ID    string
	Stage int
}

// Skill is a tree.
type Skill struct {
	Name     string
	Rank     int
	Children []Skill
}

// Class is saved by name.
type Class int

// The classes. Thieves and bards have become rogues.
const (
	Knight Class = iota
	Mage
	Rogue
)

var weights = map[string]int{"sword": 30, "rope": 8, "herb": 1}

// Schema is that of the sixth release.
var Schema = carryover.Schema[Game]{
	Game: "saga", Version: 6,
	New:   func() *Game { return &Game{Settings: Settings{Volume: 0.8, Language: "en"}} },
	Types: []carryover.Type{carryover.Enum(map[string]Class{"knight": Knight, "mage": Mage, "rogue": Rogue})},
	Legacy: func(data []byte) (old any, version int, err error) {
		return json.RawMessage(data), 1, nil
	},
	Steps: []carryover.Step{
		// Go from dotted flat variables to a struct.
		{Version: 2, Move: map[string]string{`["ui.volume"]`: "Settings.Volume", `["ui.language"]`: "Settings.Language"}},

		// Turn a list of {Type, Key, Value} records into maps.
		{Version: 2, Drop: []string{"Vars"}, Set: map[string]string{
			"Counters": "map(groupBy(filter($Vars, #.Type == 'int'), #.Key), last(#).Value)",
			"Switches": "map(groupBy(filter($Vars, #.Type == 'bool'), #.Key), last(#).Value != 0)",
		}},

		// Rescale a field of every element.
		{Version: 3, In: "Party[]", Set: map[string]string{"Health": "$HP * 10"}, Drop: []string{"HP"}},

		// Drop the records whose id is gone.
		{Version: 3, In: "Party[].Items[]", Keep: "$ID in ['sword', 'rope', 'herb']"},

		// Move a field into a new struct, and another out of an old one.
		{Version: 4, Move: map[string]string{"Gold": "Wallet.Copper", "Stats.Deaths": "Deaths"}},
		{Version: 4, In: "Wallet", Set: map[string]string{"Copper": "$Copper * 100"}},

		// Rename the keys of a map of records, merging two that collide.
		{Version: 4, Set: map[string]string{
			"Quests": "map(groupBy($Quests, rename(#key, {cave: 'mine'})), {Stage: max(map(#, #.Stage))})",
		}},

		// Set a field from its entry's key.
		{Version: 5, In: "Quests[]", Set: map[string]string{"ID": "key()"}},

		// Split bit flags into bools.
		{Version: 5, In: "Party[]", Set: map[string]string{"Poisoned": "bit($Flags, 0)", "Asleep": "bit($Flags, 1)"}, Drop: []string{"Flags"}},

		// Merge two enum members.
		{Version: 5, In: "Party[]", Set: map[string]string{"Class": "rename($Class, {thief: 'rogue', bard: 'rogue'})"}},

		// Rename a field in a recursive tree.
		{Version: 6, In: "Skills.**", Rename: map[string]string{"Level": "Rank"}},

		// Look a value up in the game's own tables.
		{Version: 6, In: "Party[].Items[]", Func: carryover.Func("weigh",
			func(old struct{ ID string }) (now struct{ Weight int }, err error) {
				var known bool
				if now.Weight, known = weights[old.ID]; !known {
					err = fmt.Errorf("there is no item %q", old.ID)
				}
				return now, err
			})},
	},
}
