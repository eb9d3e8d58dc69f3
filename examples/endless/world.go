package main

import (
	"math/rand/v2"

	"github.com/carryover-go/carryover"
)

const (
	side = 16 // of a chunk, in tiles
	road = side / 2
)

// World is the whole game. Only the chunks near the walker are in memory.
type World struct {
	X      int
	Chunks carryover.Parts[int, Chunk]
}

// Chunk is a square of the land.
type Chunk struct{ Tiles [side][side]byte }

var schema = carryover.Schema[World]{Game: "endless", Version: 1}

// Tile returns a tile that may be changed. Land that nobody has seen is made up now.
func (w *World) Tile(x, y int) (*byte, error) {
	key := x >> 4
	chunk, err := w.Chunks.Get(key)
	if err != nil {
		return nil, err // The chunk exists, so it must not be made up again.
	}
	if chunk == nil {
		chunk = generate()
		w.Chunks.Put(key, chunk)
	}
	return &chunk.Tiles[y][x&(side-1)], nil
}

// Step leaves a footprint, moves one tile, and lets go of the chunk that is out of sight.
func (w *World) Step(direction int) error {
	tile, err := w.Tile(w.X, road)
	if err != nil {
		return err
	}
	*tile = ':'
	w.X += direction
	w.Chunks.Release(w.X>>4 - 2*direction)
	return nil
}

func generate() *Chunk {
	const ground = "      ..T"
	chunk := new(Chunk)
	for y := range side {
		for x := range side {
			chunk.Tiles[y][x] = ground[rand.IntN(len(ground))]
		}
	}
	return chunk
}
