package carryover_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/persist"
)

func TestAMapBecomesPartsAndBackWithNoStep(t *testing.T) {
	type byValue struct{ Plots map[spot]plot }
	type byPointer struct{ Plots map[spot]*plot }
	b := watch(t)
	options := carryover.Options{Backend: b}
	check(open(t, carryover.Schema[byValue]{Version: 1}, options).Slot("value").Save(&byValue{map[spot]plot{{1, 0}: {Name: "mill"}}}))
	check(open(t, carryover.Schema[byPointer]{Version: 1}, options).Slot("pointer").Save(&byPointer{map[spot]*plot{{1, 0}: {Name: "mill"}}}))
	for _, name := range []string{"value", "pointer"} {
		slot := open(t, lands, options).Slot(name)
		game, report := load(t, slot)
		wantEqual(t, report.Lossy(), false)
		check(slot.Save(game))
		_, game = reopen(t, b, name)
		wantEqual(t, nameAt(game, 1), "mill")

		back, _ := load(t, open(t, carryover.Schema[byValue]{Version: 1}, options).Slot(name))
		wantEqual(t, back.Plots[spot{1, 0}].Name, "mill")
	}
}

func TestAnUpdateThatDoesNotReachThePartsDoesNotReadThem(t *testing.T) {
	type renamed struct {
		Coins  int
		Fields carryover.Parts[spot, plot]
	}
	b := watch(t)
	settle(t, b, 500)
	b.read.Store(0)
	b.written.Store(0)
	schema := carryover.Schema[renamed]{Version: 2, Steps: steps{{Version: 2, Rename: names{"Gold": "Coins", "Plots": "Fields"}}}}
	slot := open(t, schema, carryover.Options{Backend: b}).Slot("s")
	game, _ := load(t, slot)
	check(slot.Save(game))
	wantEqual(t, []int64{b.read.Load(), b.written.Load()}, []int64{0, 0})
	game, _ = load(t, slot)
	wantEqual(t, must(game.Fields.Get(spot{499, 0})).Name, "499")
}

type titledPlot struct {
	Title string
	Price int
}

type titledLand struct {
	Gold  int
	Plots carryover.Parts[spot, titledPlot]
}

var titledLands = carryover.Schema[titledLand]{Version: 2, Steps: steps{
	{Version: 2, Set: names{"Gold": "$Gold + 10"}},
	{Version: 2, In: "Plots[]", Rename: names{"Name": "Title"}, Set: names{"Price": "root('Gold') + $Tiles[0]"}, Keep: "$Title != '3'"},
}}

func wantTitled(t *testing.T, game *titledLand) {
	t.Helper()
	wantEqual(t, *must(game.Plots.Get(spot{499, 0})), titledPlot{"499", 509})
	wantEqual(t, must(game.Plots.Get(spot{3, 0})), nil)
	wantEqual(t, []int{must(game.Plots.Len()), len(must(game.Plots.Keys()))}, []int{499, 499})
}

func TestAnUpdateStreamsThroughThePartsThatItReaches(t *testing.T) {
	b := watch(t)
	settle(t, b, 500)
	_, old := reopen(t, b, "s")
	_, asMap, err := titledLands.Decode(must(lands.Encode(old)).WithGame(""))
	check(err)

	commits := b.commits.Load()
	slot := open(t, titledLands, carryover.Options{Backend: b}).Slot("s")
	game, report := load(t, slot)
	wantEqual(t, b.commits.Load(), commits)
	counts := func(r carryover.Report) map[string]int {
		all := map[string]int{}
		for _, c := range r.Changes {
			all[string(c.Kind)+" "+c.Pattern()] += max(c.Count, 1)
		}
		return all
	}
	wantEqual(t, counts(report), counts(carryover.Report{Report: asMap}))
	wantEqual(t, report.Lossy(), true) // The tiles are gone.
	wantTitled(t, game)

	check(slot.Save(game))
	game, report = load(t, slot)
	wantEqual(t, len(report.Changes), 0)
	wantTitled(t, game)
}

func TestAnOfflineMigrationKeepsPartsInParts(t *testing.T) {
	b := watch(t)
	settle(t, b, 500)
	sum := must(bulk.Migrate(t.Context(), must(persist.New(b, nil)), must(titledLands.Declarations()), nil))
	wantEqual(t, []int{sum.Written, sum.Lossy}, []int{1, 1})

	b.read.Store(0)
	game, report := load(t, open(t, titledLands, carryover.Options{Backend: b}).Slot("s"))
	wantEqual(t, []int{len(report.Changes), int(b.read.Load())}, []int{0, 0})
	wantTitled(t, game)
}

func TestAnOfflineMigrationWritesNoWorldThatIsTooLargeToCheck(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a gigabyte of memory")
	}
	type chunk struct{ Tiles string }
	type before struct {
		Gold        int
		Land, Caves carryover.Parts[int, chunk]
	}
	type after struct{ Land, Caves carryover.Parts[int, chunk] }
	path := newPath(t)
	saves := open(t, carryover.Schema[before]{Version: 1}, carryover.Options{Path: path})
	game, tiles := &before{Gold: 5000}, strings.Repeat(".", 1<<20)
	for i := range 129 { // Either map fits in a snapshot, and the two together do not.
		game.Land.Put(i, &chunk{tiles})
		game.Caves.Put(i, &chunk{tiles})
	}
	check(saves.Slot("s").Save(game))
	check(saves.Close())

	file := must(persist.Open(path, nil))
	defer file.Close()
	decls := must(carryover.Schema[after]{Version: 2}.Declarations())
	sum := must(bulk.Migrate(t.Context(), file, decls, &bulk.Options{Check: bulk.NoLoss, SkipSurvey: true}))
	wantEqual(t, sum, bulk.Summary{Failed: 1})
}

func TestAnUpdateThatNeedsTheWholeMapGetsIt(t *testing.T) {
	type counted struct {
		Gold  int
		Plots carryover.Parts[spot, plot]
	}
	b := watch(t)
	settle(t, b, 50)
	schema := carryover.Schema[counted]{Version: 2, Steps: steps{{Version: 2, Set: names{"Gold": "len($Plots)"}}}}
	slot := open(t, schema, carryover.Options{Backend: b}).Slot("s")
	game, _ := load(t, slot)
	wantEqual(t, []int{game.Gold, must(game.Plots.Len())}, []int{50, 50})

	type renamedKeys struct {
		Gold  int
		Plots carryover.Parts[struct{ East, Y int }, plot]
	}
	keyed := carryover.Schema[renamedKeys]{Version: 2}
	_, report := load(t, open(t, keyed, carryover.Options{Backend: b}).Slot("s"))
	wantEqual(t, report.Lossy(), true)
}

func TestAWorldIsNotInMemoryAfterItsUpdateIsSaved(t *testing.T) {
	const plots, nameSize = 1000, 16 << 10
	path := newPath(t)
	old := open(t, lands, carryover.Options{Path: path})
	game := new(land)
	for x := range plots {
		game.Plots.Put(spot{x, 0}, &plot{Name: strings.Repeat("a", nameSize)})
		game.Plots.Release(spot{x, 0})
	}
	check(old.Slot("s").Save(game))
	check(old.Close())

	type titledPlot struct {
		Title string
		Tiles []int16
	}
	type titledLand struct {
		Gold  int
		Plots carryover.Parts[spot, titledPlot]
	}
	schema := carryover.Schema[titledLand]{Game: "lantern", Version: 2,
		Steps: []carryover.Step{{Version: 2, In: "Plots[]", Rename: map[string]string{"Name": "Title"}}}}
	slot := open(t, schema, carryover.Options{Path: path}).Slot("s")
	before := liveHeap()
	updated, _ := load(t, slot)
	check(slot.Save(updated))
	if grown := liveHeap() - before; grown > plots*nameSize/10 {
		t.Errorf("a world of %d bytes has left %d in memory", plots*nameSize, grown)
	}
	wantEqual(t, len(must(updated.Plots.Get(spot{7, 0})).Title), nameSize)
}

// liveHeap returns the bytes in use. The second collection empties the pools.
func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
