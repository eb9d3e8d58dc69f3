//go:build !release1

package world

import (
	"fmt"

	"github.com/carryover-go/carryover"
)

// Hero is the player. The second release moved Coins into a purse, as copper.
type Hero struct {
	At    Point
	Purse struct{ Copper int }
	Bag   map[Kind]int
}

// Schema is that of the second release.
var Schema = carryover.Schema[World]{
	Game: "glade", Version: 2, New: New, Types: types,
	Steps: []carryover.Step{
		{Version: 2, In: "Hero", Set: map[string]string{"Purse": "{Copper: $Coins * 10}"}, Drop: []string{"Coins"}},
	},
}

func (h *Hero) pocketCoin() { h.Purse.Copper += 10 }

func (h Hero) String() string {
	return fmt.Sprintf("copper %d, berries %d, gems %d", h.Purse.Copper, h.Bag[Berry], h.Bag[Gem])
}
