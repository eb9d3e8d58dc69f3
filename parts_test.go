package carryover_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
)

type spot struct{ X, Y int }

type plot struct {
	Name  string
	Tiles []int16
}

type land struct {
	Gold  int
	Plots carryover.Parts[spot, plot]
}

var lands = carryover.Schema[land]{Game: "lantern", Version: 1}

// watched counts the pieces that pass through a back end, and can fail its commits.
type watched struct {
	backend.Backend
	read, written atomic.Int64
	// failFrom is the number of commits that succeed before the rest fail, if it is not 0.
	commits, failFrom atomic.Int64
}

var errDisk = errors.New("the disk failed")

func (b *watched) ReadPieces(ctx context.Context, slot string, ids []backend.PieceID, use func(int, []byte) error) error {
	b.read.Add(int64(len(ids)))
	return b.Backend.ReadPieces(ctx, slot, ids, use)
}

func (b *watched) Commit(ctx context.Context, writes []backend.Write) error {
	if n, from := b.commits.Add(1), b.failFrom.Load(); from != 0 && n >= from {
		return errDisk
	}
	for _, w := range writes {
		b.written.Add(int64(len(w.AddPieces)))
	}
	return b.Backend.Commit(ctx, writes)
}

// watch returns a back end that is verified when the test ends.
func watch(t *testing.T) *watched {
	b := &watched{Backend: sharedBackend(t)}
	t.Cleanup(func() { wantSound(t, b) })
	return b
}

func wantSound(t *testing.T, b backend.Backend) {
	t.Helper()
	wantEqual(t, must(must(persist.New(b, nil)).Verify()).Damage, nil)
}

// settle saves a land of n plots, in a row, to the slot "s".
func settle(t *testing.T, b backend.Backend, n int) {
	slot := open(t, lands, carryover.Options{Backend: b}).Slot("s")
	game, _ := load(t, slot)
	for x := range n {
		game.Plots.Put(spot{x, 0}, &plot{fmt.Sprint(x), []int16{int16(x), 1, 2}})
	}
	check(slot.Save(game))
}

func reopen(t *testing.T, b backend.Backend, name string) (*carryover.Slot[land], *land) {
	t.Helper()
	slot := open(t, lands, carryover.Options{Backend: b}).Slot(name)
	game, _ := load(t, slot)
	return slot, game
}

func nameAt(game *land, x int) string {
	if part := must(game.Plots.Get(spot{x, 0})); part != nil {
		return part.Name
	}
	return "none"
}

func rename(game *land, x int, name string) { must(game.Plots.Get(spot{x, 0})).Name = name }

func TestPartsAreReadWhenAskedForAndWrittenWhenChanged(t *testing.T) {
	b := watch(t)
	settle(t, b, 2000)
	b.read.Store(0)
	b.written.Store(0)
	slot, game := reopen(t, b, "s")
	wantEqual(t, nameAt(game, 7), "7")
	wantEqual(t, b.read.Load(), 3)

	for x := range 100 {
		nameAt(game, x)
	}
	check(slot.Save(game))
	wantEqual(t, len(must(slot.History())), 1)
	must(game.Plots.Get(spot{7, 0})).Tiles[1] = 99
	check(slot.Save(game))
	wantEqual(t, b.written.Load(), 3)

	_, game = reopen(t, b, "s")
	wantEqual(t, *must(game.Plots.Get(spot{7, 0})), plot{"7", []int16{7, 99, 2}})
	wantEqual(t, nameAt(game, 2000), "none")
}

func TestPartsAgreeWithAMap(t *testing.T) {
	random, b := rand.New(rand.NewPCG(1, 2)), watch(t)
	saves := open(t, lands, carryover.Options{Backend: b, Persist: persist.Options{Keep: 2}})
	slot, game, want := saves.Slot("s"), &land{}, map[spot]string{}
	for i := range 1500 {
		at := spot{random.IntN(150), 0}
		switch action := random.IntN(40); {
		case action < 8:
			want[at] = fmt.Sprint(i)
			game.Plots.Put(at, &plot{Name: want[at]})
		case action < 20:
			part := must(game.Plots.Get(at))
			if name, exists := want[at]; exists != (part != nil) || exists && part.Name != name {
				t.Fatalf("step %d: got %v at %v, want %q", i, part, at, name)
			}
			if part != nil && action < 14 {
				want[at] = fmt.Sprint(i)
				part.Name = want[at]
			}
		case action < 30:
			game.Plots.Release(at)
		case action < 34:
			delete(want, at)
			game.Plots.Delete(at)
		case action == 34:
			keys := must(game.Plots.Keys())
			wantEqual(t, []int{len(keys), must(game.Plots.Len())}, []int{len(want), len(want)})
			wantEqual(t, slices.ContainsFunc(keys, func(key spot) bool { return want[key] == "" }), false)
		case action == 35:
			check(slot.SaveAs(fmt.Sprint("copy", i%2), game))
		case action < 39:
			slot.SaveAsync(game)
		default:
			check(slot.Save(game))
			game, _ = load(t, slot)
		}
	}
	check(saves.Close())
}

func TestAReleasedPointerIsNoLongerPartOfTheGame(t *testing.T) {
	b := watch(t)
	settle(t, b, 3)
	slot, game := reopen(t, b, "s")
	part := must(game.Plots.Get(spot{1, 0}))
	part.Name = "kept"
	game.Plots.Release(spot{1, 0})
	part.Name = "too late"
	wantEqual(t, nameAt(game, 1), "kept")
	check(slot.Save(game))
	_, game = reopen(t, b, "s")
	wantEqual(t, nameAt(game, 1), "kept")
}

func TestAFailedSaveLosesNoPart(t *testing.T) {
	b := watch(t)
	settle(t, b, 3)
	slot, game := reopen(t, b, "s")
	rename(game, 1, "released")
	game.Plots.Release(spot{1, 0})
	rename(game, 2, "held")
	b.failFrom.Store(1)
	wantErr(t, slot.Save(game), errDisk)
	b.failFrom.Store(0)

	rename(game, 0, "\xff")
	game.Plots.Release(spot{0, 0})
	wantText(t, slot.Save(game), "Plots[{0 0}]", "Name")
	rename(game, 0, "mended")
	check(slot.Save(game))
	_, game = reopen(t, b, "s")
	wantEqual(t, []string{nameAt(game, 0), nameAt(game, 1), nameAt(game, 2)}, []string{"mended", "released", "held"})
}

func TestASaveOfSeveralCommitsIsAllOrNothing(t *testing.T) {
	random, b := rand.New(rand.NewPCG(1, 2)), watch(t)
	settle(t, b, 1)
	slot, game := reopen(t, b, "s")
	for x := range 100 {
		tiles := make([]int16, 40_000)
		for i := range tiles {
			tiles[i] = int16(random.Uint32())
		}
		game.Plots.Put(spot{x, 0}, &plot{"large", tiles})
	}
	b.failFrom.Store(b.commits.Load() + 2)
	wantErr(t, slot.Save(game), errDisk)
	b.failFrom.Store(0)
	wantSound(t, b)

	other, small := reopen(t, b, "s")
	wantEqual(t, nameAt(small, 0), "0")
	small.Gold++
	check(other.Save(small))
	pieces := 0
	check(b.ListPieces(t.Context(), "s", func(backend.PieceID, int) error { pieces++; return nil }))
	wantEqual(t, pieces, 3)

	check(slot.Overwrite(game))
	_, game = reopen(t, b, "s")
	wantEqual(t, nameAt(game, 99), "large")
}

func TestALiveGameKeepsItsPartsWhenItsSaveIsGone(t *testing.T) {
	for name, remove := range map[string]func(*carryover.Saves[land]){
		"deleted": func(saves *carryover.Saves[land]) { check(saves.Slot("s").Delete()) },
		"pruned": func(saves *carryover.Saves[land]) {
			slot := saves.Slot("s")
			game, _ := load(t, slot)
			for i := range 8 {
				rename(game, 1, fmt.Sprint("later ", i))
				check(slot.Save(game))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := watch(t)
			settle(t, b, 200)
			saves := open(t, lands, carryover.Options{Backend: b})
			game, _ := load(t, saves.Slot("s"))
			_, elsewhere := reopen(t, b, "s")
			remove(saves)
			wantSound(t, b)

			wantEqual(t, nameAt(game, 1), "1")
			check(saves.Slot("copy").Save(game))
			_, game = reopen(t, b, "copy")
			wantEqual(t, []string{nameAt(game, 1), nameAt(game, 199)}, []string{"1", "199"})

			// Another process cannot know of the game, which gets errors and never nil.
			_, err := elsewhere.Plots.Get(spot{1, 0})
			wantText(t, err, "Plots[{1 0}] cannot be read")
			other := open(t, lands, carryover.Options{Backend: b})
			wantText(t, other.Slot("lost").Save(elsewhere), "another process")
			wantEqual(t, slices.Contains(listed(other), "lost"), false)
			runtime.KeepAlive(elsewhere)
		})
	}
}

func TestHistoryExportUpdateAndMergeSeeTheParts(t *testing.T) {
	here := newPath(t)
	saves := open(t, lands, carryover.Options{Path: here})
	slot, game := saves.Slot("s"), &land{}
	game.Plots.Put(spot{1, 0}, &plot{Name: "first"})
	check(slot.Overwrite(game))
	first := slot.Revision()
	check(saves.Update(t.Context(), []string{"s"}, func(games []*land) error {
		rename(games[0], 1, "second")
		return nil
	}))
	must(saves.Slot("imported").Import(must(slot.Export())))
	check(errors.Join(slot.Restore(first), saves.Close()))

	there := newPath(t)
	saves = open(t, lands, carryover.Options{Path: there})
	must(saves.Merge(here, false))
	for name, want := range (names{"s": "first", "imported": "second"}) {
		game, _ = load(t, saves.Slot(name))
		wantEqual(t, nameAt(game, 1), want)
		decoded, _, err := lands.Decode(must(lands.Encode(game)))
		check(err)
		wantEqual(t, nameAt(decoded, 1), want)
	}
	check(saves.Close())
	wantEqual(t, must(persist.Verify(there)).Damage, nil)
	file := must(persist.Open(there, nil))
	defer file.Close()
	plots, _ := must(file.Load("s")).Get("Plots")
	wantText(t, errors.New(plots.String()), "first")
}

type beast struct {
	Name string
	Prey *beast
}

type den struct{ Beasts []*beast }

type wilds struct {
	Hero *beast
	Home *den
	Dens carryover.Parts[string, den]
}

func TestAPointerMayNotLeaveItsPart(t *testing.T) {
	for name, c := range map[string]struct {
		tangle func(w *wilds, a, b *den)
		paths  []string
	}{
		"inside one":      {func(_ *wilds, a, _ *den) { a.Beasts[0].Prey = a.Beasts[0] }, nil},
		"into another":    {func(_ *wilds, a, b *den) { a.Beasts[0].Prey = b.Beasts[0] }, []string{"Dens.a.Beasts[0].Prey", "Dens.b.Beasts[0]"}},
		"into the game":   {func(w *wilds, a, _ *den) { a.Beasts[0].Prey = w.Hero }, []string{"Dens.a.Beasts[0].Prey", "Hero"}},
		"from the game":   {func(w *wilds, a, _ *den) { w.Home = a }, []string{"Dens.a", "Home"}},
		"under two keys":  {func(w *wilds, a, _ *den) { w.Dens.Put("c", a) }, []string{"Dens[a]", "Dens[c]"}},
		"after a release": {func(w *wilds, a, _ *den) { a.Beasts[0].Prey = w.Hero; w.Dens.Release("a") }, []string{"Dens.a.Beasts[0].Prey", "Hero"}},
	} {
		t.Run(name, func(t *testing.T) {
			slot := openNew(t, carryover.Schema[wilds]{Version: 1}).Slot("s")
			w, _ := load(t, slot)
			a, b := &den{[]*beast{{Name: "wolf"}}}, &den{[]*beast{{Name: "hare"}}}
			w.Hero = &beast{Name: "Wren"}
			w.Dens.Put("a", a)
			w.Dens.Put("b", b)
			c.tangle(w, a, b)
			if c.paths != nil {
				wantText(t, slot.Save(w), c.paths...)
				return
			}
			check(slot.Save(w))
			w, _ = load(t, slot)
			wolf := must(w.Dens.Get("a")).Beasts[0]
			wantEqual(t, wolf.Prey == wolf, true)
		})
	}
}

func TestPartsThatCannotBeKeptAreRefusedAtOpen(t *testing.T) {
	type nested struct{ Lands []land }
	_, err := carryover.Open(carryover.Schema[nested]{Version: 1}, &carryover.Options{Path: newPath(t)})
	wantText(t, err, "Lands", "Parts")

	type pen struct {
		Beasts   [4]beast
		Selected *beast
	}
	type farm struct{ Pens carryover.Parts[int, pen] }
	_, err = carryover.Open(carryover.Schema[farm]{Version: 1}, &carryover.Options{Path: newPath(t)})
	wantText(t, err, "Pens", "slice")

	type pointerKeys struct{ Dens carryover.Parts[*beast, den] }
	_, err = carryover.Open(carryover.Schema[pointerKeys]{Version: 1}, &carryover.Options{Path: newPath(t)})
	wantText(t, err, "Dens", "key")
}

// A game that makes its first world may fill one buffer again and again, before any
// schema has seen that world.
func TestAPartReleasedBeforeTheFirstSaveIsNoLongerPartOfTheGame(t *testing.T) {
	generate := func() *land {
		game := new(land)
		buffer := make([]int16, 1)
		for x := range 3 {
			buffer[0] = int16(x)
			part := &plot{Name: "kept", Tiles: buffer}
			game.Plots.Put(spot{x, 0}, part)
			game.Plots.Release(spot{x, 0})
			part.Name = "too late"
		}
		return game
	}
	schema := lands
	schema.New = generate
	saves := openNew(t, schema)
	fromNew, _ := load(t, saves.Slot("empty"))
	for name, game := range map[string]*land{"from New": fromNew, "made by the game": generate()} {
		check(saves.Slot(name).Save(game))
		loaded, _ := load(t, saves.Slot(name))
		for x := range 3 {
			wantEqual(t, *must(loaded.Plots.Get(spot{x, 0})), plot{"kept", []int16{int16(x)}})
		}
	}
}

func TestAPartReleasedBeforeTheFirstSaveKeepsItsPointers(t *testing.T) {
	type herd struct {
		Members []plot
		Leader  *plot
	}
	type pasture struct{ Herds carryover.Parts[int, herd] }
	game := new(pasture)
	part := &herd{Members: make([]plot, 2)}
	part.Leader = &part.Members[1]
	game.Herds.Put(0, part)
	game.Herds.Release(0)

	slot := openNew(t, carryover.Schema[pasture]{Game: "lantern", Version: 1}).Slot("s")
	check(slot.Save(game))
	game, _ = load(t, slot)
	part = must(game.Herds.Get(0))
	wantEqual(t, part.Leader == &part.Members[1], true)
}
