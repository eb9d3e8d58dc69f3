package main

import (
	"bytes"
	"compress/zlib"
	"encoding/gob"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
)

type place struct{ X, Y int }

func placeOf(i int) place { return place{i % 320, i / 320} }

type chunk struct{ Tiles [1024]terrain }

// newChunk returns the same chunk for the same number: patches of ground, rolling
// heights, and an object on one tile in ten.
func newChunk(i int) *chunk {
	random := rand.New(rand.NewPCG(1, uint64(i)))
	c, last := new(chunk), terrain{Height: uint8(random.IntN(100))}
	for j := range c.Tiles {
		if random.IntN(8) == 0 {
			last.Ground = uint8(random.IntN(24))
		}
		if random.IntN(4) == 0 {
			last.Height += uint8(random.IntN(3)) - 1
		}
		last.Object = 0
		if random.IntN(10) == 0 {
			last.Object = uint16(random.IntN(2000))
		}
		c.Tiles[j] = last
	}
	return c
}

type plainWorld struct {
	Tick   int
	Chunks map[place]*chunk
}

type partedWorld struct {
	Tick   int
	Chunks carryover.Parts[place, chunk]
}

var partedSchema = carryover.Schema[partedWorld]{Version: 1}

func zipped(v any) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	check(gob.NewEncoder(w).Encode(v))
	check(w.Close())
	return out.Bytes()
}

func fileSize(path string) string {
	return fmt.Sprintf("%.1f MB", float64(must(os.Stat(path)).Size())/1e6)
}

// world measures large saves: as one struct, in parts, and with a key.
func (r *run) world() {
	heading("Large worlds", "Carryover", "Against")
	plain := &plainWorld{Chunks: map[place]*chunk{}}
	for i := range 4096 / r.shrink {
		plain.Chunks[placeOf(i)] = newChunk(i)
	}
	r.plainWorld(plain)
	r.partedWorld(plain)
	r.sealed("units", sealedRace(r, games.NewArmy(1), func(g *games.Army) { g.Tick++ }))
	r.sealed("world", sealedRace(r, plain, func(g *plainWorld) { g.Tick++ }))
}

func (r *run) plainWorld(game *plainWorld) {
	path, peer := filepath.Join(r.newDir(), "saves.db"), filepath.Join(r.newDir(), "world.gob")
	saves := openStruct(path, carryover.Schema[plainWorld]{Version: 1})
	defer saves.Close()
	slot := saves.Slot("slot")
	save := func() {
		game.Tick++
		game.Chunks[placeOf(game.Tick*37%len(game.Chunks))].Tiles[0].Object++
		check(slot.Save(game))
	}
	for range 5 {
		save()
	}
	r.note("The world as a plain struct, five revisions: the file", fileSize(path))

	times := r.race(timed(save), timed(func() { writeDurably(peer, zipped(game)) }))
	row("save the world, against gob and zlib", times...)
	r.faster("its save, against gob and zlib", times[1], times[0])
	times = r.race(timed(func() { mustLoad(saves.Slot("slot")) }), timed(func() {
		check(gob.NewDecoder(must(zlib.NewReader(bytes.NewReader(must(os.ReadFile(peer)))))).Decode(new(plainWorld)))
	}))
	row("load it", times...)
	r.faster("its load", times[1], times[0])
}

// explore makes a world in parts as a player would, with 441 chunks held at a time.
func explore(path string, chunks int) {
	saves := openStruct(path, partedSchema)
	slot, game := saves.Slot("slot"), new(partedWorld)
	check(slot.Overwrite(game))
	for i := range chunks {
		game.Chunks.Put(placeOf(i), newChunk(i))
		game.Chunks.Release(placeOf(i - 441))
		if i%1000 == 999 || i == chunks-1 {
			check(slot.Save(game))
		}
	}
	check(saves.Close())
}

func (r *run) partedWorld(plain *plainWorld) {
	sizes := []int{100_000 / r.shrink, 1000 / r.shrink}
	var paths []string
	var saving, loading []contender
	var all []*carryover.Saves[partedWorld]
	for _, chunks := range sizes {
		path := filepath.Join(r.newDir(), "saves.db")
		peak := peakHeap(func() { explore(path, chunks) })
		if len(paths) == 0 {
			r.note("Heap while exploring 100,000 chunks, and the file", share(peak, chunks)+"; "+fileSize(path))
		}
		saves := openStruct(path, partedSchema)
		slot := saves.Slot("slot")
		game, random := mustLoad(slot), rand.New(rand.NewPCG(1, 2))
		var changed []place
		saving = append(saving, after(func() {
			for _, at := range changed {
				game.Chunks.Release(at)
			}
			changed = nil
			for range 10 {
				changed = append(changed, placeOf(random.IntN(chunks)))
				must(game.Chunks.Get(changed[len(changed)-1])).Tiles[0].Object++
			}
		}, timed(func() { check(slot.Save(game)) })))
		loading = append(loading, timed(func() { must(mustLoad(saves.Slot("slot")).Chunks.Get(placeOf(random.IntN(chunks)))) }))
		paths, all = append(paths, path), append(all, saves)
	}
	dir, one := r.newDir(), newChunk(0)
	times := r.race(saving[0], saving[1], timed(func() {
		for i := range 10 {
			writeDurably(filepath.Join(dir, fmt.Sprint(i)), zipped(one))
		}
	}))
	row("save ten of 100,000 chunks, against ten of 1,000", times[0], times[1])
	row("the same, against ten gob and zlib files", times[0], times[2])
	r.scales("`Parts`: a save of ten chunks among 100,000, against among 1,000", times[0], times[1])
	r.faster("the same, against ten gob and zlib files", times[2], times[0])
	times = r.race(loading...)
	row("load and get a chunk, at 100,000 against 1,000", times...)
	r.scales("Load and the first chunk, at 100,000 against 1,000", times[0], times[1])

	r.stall(all[0], sizes[0], plain)
	for _, saves := range all {
		check(saves.Close())
	}
	times = r.race(timed(func() { check(openStruct(paths[0], partedSchema).Close()) }), timed(func() { check(openStruct(paths[1], partedSchema).Close()) }))
	row("`Open`, at 100,000 against 1,000", times...)
	r.migrateParts(paths[0], sizes[0])
}

func (r *run) stall(saves *carryover.Saves[partedWorld], chunks int, plain *plainWorld) {
	slot := saves.Slot("slot")
	game := mustLoad(slot)
	for i := range min(441, chunks) {
		must(game.Chunks.Get(placeOf(i)))
	}
	times := r.race(func() time.Duration {
		game.Tick++
		must(game.Chunks.Get(placeOf(0))).Tiles[0].Object++
		var done <-chan error
		stalled := timed(func() { done = slot.SaveAsync(game) })()
		check(<-done)
		return stalled
	}, timed(func() { must(carryover.Schema[plainWorld]{Version: 1}.Encode(plain)) }))
	row("stall with 441 chunks held, against encoding 4,096", times...)
	r.faster("Stall with 441 chunks held, against encoding the world", times[1], times[0])
}

func (r *run) migrateParts(path string, chunks int) {
	type litChunk struct {
		Ground [1024]terrain
		Lit    bool
	}
	type litWorld struct {
		Tick   int
		Chunks carryover.Parts[place, litChunk]
	}
	schema := carryover.Schema[litWorld]{Version: 2, Steps: []carryover.Step{{Version: 2, In: "Chunks[]", Rename: map[string]string{"Tiles": "Ground"}}}}
	var took time.Duration
	peak := peakHeap(func() {
		took = timed(func() {
			saves := openStruct(path, schema)
			slot := saves.Slot("slot")
			game := mustLoad(slot)
			check(slot.Save(game))
			if must(game.Chunks.Get(placeOf(1))).Ground[1] != newChunk(1).Tiles[1] {
				log.Panic("the migration changed a tile")
			}
			check(saves.Close())
		})()
	})
	r.note("Heap while migrating and saving 100,000 chunks, and the time", share(peak, chunks)+"; "+durations([]time.Duration{took})[0])
}

// share gives a heap's size beside that of the whole world in memory.
func share(heap uint64, chunks int) string {
	return fmt.Sprintf("%.0f MB, %.0f%% of the world's", float64(heap)/1e6, 100*float64(heap)/float64(chunks*4096))
}

// peakHeap returns the most that the live heap grew by while do ran.
func peakHeap(do func()) (peak uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	live := func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done := live(), make(chan struct{})
	go func() {
		do()
		close(done)
	}()
	for {
		select {
		case <-done:
			return max(peak, before) - before
		case <-time.After(5 * time.Millisecond):
			peak = max(peak, live())
		}
	}
}

// sealedRace returns the times of a save with a key and without, and then of the loads.
func sealedRace[T any](r *run, game *T, change func(*T)) []time.Duration {
	var saving, loading []contender
	for _, key := range [][]byte{make([]byte, 32), nil} {
		saves := must(carryover.Open(carryover.Schema[T]{Version: 1}, &carryover.Options{Path: filepath.Join(r.newDir(), "saves.db"), Key: key}))
		defer saves.Close()
		slot := saves.Slot("slot")
		saving = append(saving, timed(func() {
			change(game)
			check(slot.Save(game))
		}))
		loading = append(loading, timed(func() { mustLoad(saves.Slot("slot")) }))
	}
	return append(r.race(saving...), r.race(loading...)...)
}

func (r *run) sealed(name string, times []time.Duration) {
	slower := func(with, without time.Duration) float64 { return 100 * (float64(with)/float64(without) - 1) }
	r.note("A key, on the "+name+": save and load", fmt.Sprintf("%+.0f%% and %+.0f%%", slower(times[0], times[1]), slower(times[2], times[3])))
}
