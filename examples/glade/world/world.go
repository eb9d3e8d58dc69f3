// Package world is the state and rules of Glade: all that it saves.
package world

import (
	"maps"

	"github.com/carryover-go/carryover"
)

// World is one playthrough.
type World struct {
	Hero  Hero
	Finds map[Point]Kind // what still lies on the ground
	Trail []Point        // the hero's last few steps
}

// Point is a tile.
type Point struct{ X, Y int }

// Kind is a thing to find.
type Kind int

// The things to find.
const (
	Coin Kind = iota
	Berry
	Gem
)

// Settings are shared by all slots, so they have a schema and a file of their own.
type Settings struct{ Night bool }

// SettingsSchema is the same in both releases.
var SettingsSchema = carryover.Schema[Settings]{Game: "glade", Name: "settings", Version: 1}

var types = []carryover.Type{carryover.Enum(map[string]Kind{"coin": Coin, "berry": Berry, "gem": Gem})}

// Map has trees (T), water (~), and each find where it lies in a new game.
var Map = [...]string{
	"TTTTTTTTTTTTTTTT",
	"T.c...T...b..~~T",
	"T.bc....c...~~~T",
	"T..gc..TT....~~T",
	"TT......T..c...T",
	"T..~~......TT.gT",
	"T.~~~~.b.c.....T",
	"Tc.~~.....T..b.T",
	"TTTTTTTTTTTTTTTT",
}

// New returns a new game.
func New() *World {
	w := &World{Hero: Hero{At: Point{1, 1}, Bag: map[Kind]int{}}, Finds: map[Point]Kind{}}
	for y, row := range Map {
		for x, tile := range row {
			if kind, ok := map[rune]Kind{'c': Coin, 'b': Berry, 'g': Gem}[tile]; ok {
				w.Finds[Point{x, y}] = kind
			}
		}
	}
	return w
}

// Walk takes one step, if nothing is in the way, and picks up what lies there.
// It reports whether the hero moved.
func (w *World) Walk(by Point) bool {
	to := Point{w.Hero.At.X + by.X, w.Hero.At.Y + by.Y}
	if to.Y < 0 || to.Y >= len(Map) || to.X < 0 || to.X >= len(Map[0]) || Map[to.Y][to.X] == 'T' || Map[to.Y][to.X] == '~' {
		return false
	}
	w.Trail = append(w.Trail[max(0, len(w.Trail)-7):], w.Hero.At)
	w.Hero.At = to
	switch kind, found := w.Finds[to]; {
	case !found:
	case kind == Coin:
		w.Hero.pocketCoin()
	default:
		w.Hero.Bag[kind]++
	}
	delete(w.Finds, to)
	if len(w.Finds) == 0 { // it all grows back
		maps.Copy(w.Finds, New().Finds)
	}
	return true
}
