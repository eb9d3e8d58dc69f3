//go:build release1

package world

import (
	"fmt"

	"github.com/carryover-go/carryover"
)

// Hero is the player, in the first release.
type Hero struct {
	At    Point
	Coins int
	Bag   map[Kind]int
}

// Schema is that of the first release.
var Schema = carryover.Schema[World]{Game: "glade", Version: 1, New: New, Types: types}

func (h *Hero) pocketCoin() { h.Coins++ }

func (h Hero) String() string {
	return fmt.Sprintf("coins %d, berries %d, gems %d", h.Coins, h.Bag[Berry], h.Bag[Gem])
}
