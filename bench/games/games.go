// Package games has the kinds of save that the benchmarks use. Each is made
// at a scale, where 1 is its usual size, from a fixed seed.
package games

import (
	"fmt"
	"math"
	"math/rand/v2"
)

//go:generate go tool msgp -io=false -tests=false -o msgp_gen.go
//msgp:maps binkeys

// Profile is a small save. Tick, here and below, is what changes between saves.
type Profile struct {
	Tick     int
	Name     string
	Volume   float64
	Unlocked []string
	Scores   []Score
}

// Score is a profile's best result in one level.
type Score struct {
	Level         string
	Points, Stars int
	Seconds       float64
}

// Army is a list of nested records.
type Army struct {
	Tick  int
	Units []Unit
}

// Unit has a position and four items.
type Unit struct {
	ID       int
	Name     string
	HP       int
	Alive    bool
	Position Position
	Items    []Item
}

// Position is a place in the world.
type Position struct{ X, Y float64 }

// Item is a stack in a unit's bag.
type Item struct {
	ID          string
	Count, Wear int
}

// Named is records in a map with string keys.
type Named struct {
	Tick    int
	Records map[string]Record
}

// Numbered is records in a map with int keys.
type Numbered struct {
	Tick    int
	Records map[int]Record
}

// Record is the state of a quest or a thing.
type Record struct {
	Owner        string
	Stage, Count int
	Done         bool
}

// World is a square of tiles.
type World struct {
	Tick  int
	Tiles [][]Tile
}

// Tile is one cell of a world.
type Tile struct {
	Ground uint8
	Object uint16
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func word(r *rand.Rand, kind string) string { return fmt.Sprint(kind, "_", r.IntN(1000)) }

// NewProfile is about 2 KB as JSON.
func NewProfile(scale float64) *Profile {
	r, p := seeded(), &Profile{Name: "Wren", Volume: 0.8}
	for range int(math.Ceil(22 * scale)) {
		p.Unlocked = append(p.Unlocked, word(r, "badge"))
		p.Scores = append(p.Scores, Score{word(r, "level"), r.IntN(100_000), r.IntN(4), r.Float64() * 600})
	}
	return p
}

// NewArmy has 2,000 units.
func NewArmy(scale float64) *Army {
	r, a := seeded(), new(Army)
	for i := range int(2000 * scale) {
		u := Unit{i, word(r, "unit"), r.IntN(500), r.IntN(10) > 0, Position{r.Float64() * 1000, r.Float64() * 1000}, nil}
		for range 4 {
			u.Items = append(u.Items, Item{word(r, "item"), r.IntN(99), r.IntN(100)})
		}
		a.Units = append(a.Units, u)
	}
	return a
}

// NewNumbered has 10,000 records.
func NewNumbered(scale float64) *Numbered {
	r, n := seeded(), &Numbered{Records: map[int]Record{}}
	for i := range int(10_000 * scale) {
		n.Records[7*i] = Record{word(r, "npc"), r.IntN(10), r.IntN(1000), r.IntN(2) == 0}
	}
	return n
}

// NewNamed has the same records.
func NewNamed(scale float64) *Named {
	n := &Named{Records: map[string]Record{}}
	for id, record := range NewNumbered(scale).Records {
		n.Records[fmt.Sprint("quest_", id)] = record
	}
	return n
}

// NewWorld has 512 by 512 tiles, a tenth of them with an object.
func NewWorld(scale float64) *World {
	r, w := seeded(), &World{Tiles: make([][]Tile, int(512*math.Sqrt(scale)))}
	for y := range w.Tiles {
		w.Tiles[y] = make([]Tile, len(w.Tiles))
		for x := range w.Tiles[y] {
			if w.Tiles[y][x].Ground = uint8(r.IntN(24)); r.IntN(10) == 0 {
				w.Tiles[y][x].Object = uint16(r.IntN(2000))
			}
		}
	}
	return w
}
