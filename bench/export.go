package main

import (
	"bytes"
	"compress/zlib"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
)

// land is a world in chunks, each of 32 by 32 tiles.
type land[Tile any] struct {
	Chunks map[[2]int]*[1024]Tile
}

type terrain struct {
	Ground, Height uint8
	Object         uint16
}

func newLand[Tile any](chunks int, next func() Tile) *land[Tile] {
	l := &land[Tile]{Chunks: map[[2]int]*[1024]Tile{}}
	for i := range chunks {
		chunk := new([1024]Tile)
		for j := range chunk {
			chunk[j] = next()
		}
		l.Chunks[[2]int{i / 64, i % 64}] = chunk
	}
	return l
}

func (r *run) export() {
	heading("Export", "Carryover", "gob and zlib", "*Ratio*", "*Time*", "*Time of gob and zlib*")
	random := rand.New(rand.NewPCG(1, 2))
	object := func() uint16 {
		if random.IntN(10) > 0 {
			return 0
		}
		return uint16(random.IntN(2000))
	}
	var last terrain
	exportSize(r, "4,096 chunks of terrain", newLand(4096/r.shrink, func() terrain {
		if random.IntN(8) == 0 {
			last.Ground = uint8(random.IntN(24))
		}
		if random.IntN(4) == 0 {
			last.Height += uint8(random.IntN(3)) - 1
		}
		last.Object = object()
		return last
	}))
	exportSize(r, "4,096 chunks of random tiles", newLand(4096/r.shrink, func() games.Tile {
		return games.Tile{Ground: uint8(random.IntN(24)), Object: object()}
	}))
	exportSize(r, "units", games.NewArmy(1))
}

func exportSize[T any](r *run, name string, game *T) {
	saves := must(carryover.Open(carryover.Schema[T]{Version: 1}, &carryover.Options{Path: filepath.Join(r.newDir(), "saves.db")}))
	defer saves.Close()
	slot := saves.Slot("slot")
	check(slot.Save(game))
	var ours []byte
	var theirs bytes.Buffer
	times := durations([]time.Duration{
		timed(func() { ours = must(slot.Export()) })(),
		timed(func() {
			w := zlib.NewWriter(&theirs)
			check(gob.NewEncoder(w).Encode(game))
			check(w.Close())
		})(),
	})
	share := fmt.Sprintf("%.2f", float64(len(ours))/float64(theirs.Len()))
	fmt.Println(line(name, kilobytes(len(ours)), kilobytes(theirs.Len()), share, times[0], times[1]))
}
