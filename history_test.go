package carryover_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

type hoard struct{ Gold, Gems int }

func hoardAt(version int, all ...carryover.Step) carryover.Schema[hoard] {
	return carryover.Schema[hoard]{Version: version, Steps: all, New: func() *hoard { return &hoard{5, 7} }}
}

func times(version int, field string, factor int) carryover.Step {
	return carryover.Step{Version: version, Set: names{field: fmt.Sprintf("$%s * %d", field, factor)}}
}

// playThrough loads and saves one slot in each release, and returns the last load.
func playThrough(t *testing.T, path string, releases ...carryover.Schema[hoard]) (game *hoard, report carryover.Report, err error) {
	t.Helper()
	for _, schema := range releases {
		saves := must(carryover.Open(schema, &carryover.Options{Path: path}))
		slot := saves.Slot("slot")
		if game, report, err = slot.LoadOrNew(); err == nil {
			err = slot.Save(game)
		}
		if err = errors.Join(err, saves.Close()); err != nil {
			break
		}
	}
	return game, report, err
}

func TestASaveFromAnotherBranchIsRefused(t *testing.T) {
	beta, merged := hoardAt(3, times(3, "Gems", 10)), hoardAt(4, times(3, "Gold", 100), times(4, "Gems", 10))
	for name, route := range map[string][]carryover.Schema[hoard]{
		"it ran the beta's step":     {hoardAt(2), beta},
		"it began in the beta":       {beta},
		"the beta had no step at it": {hoardAt(2), hoardAt(3)},
	} {
		path := newPath(t)
		played, _, _ := playThrough(t, path, route...)
		if _, _, err := playThrough(t, path, merged); !errors.Is(err, carryover.ErrOtherHistory) || !strings.Contains(err.Error(), "version 3") {
			t.Errorf("%s: %v", name, err)
		}
		again, _, _ := playThrough(t, path, route[len(route)-1])
		wantEqual(t, again, played)
	}
	game, _, _ := playThrough(t, newPath(t), hoardAt(2), hoardAt(3, times(3, "Gold", 100)), merged)
	wantEqual(t, game, &hoard{500, 70})

	// A game that began in the beta has run nothing, so it loads if the beta's step is gone.
	if _, _, err := playThrough(t, newPath(t), beta, hoardAt(4, times(3, "Gold", 100))); err != nil {
		t.Error(err)
	}
}

func TestRepairsGivesEveryoneTheSame(t *testing.T) {
	inGo := func(factor int) carryover.Step {
		type gold struct{ Gold int }
		return carryover.Step{Version: 2, Func: carryover.Func("scale", func(in gold) (gold, error) { return gold{in.Gold * factor}, nil })}
	}
	for _, pair := range [][2]carryover.Step{{times(2, "Gold", 10), times(2, "Gold", 100)}, {inGo(10), inGo(100)}} {
		pair[1].Amended = "it multiplied by 10"
		repair := times(3, "Gold", 10)
		repair.Repairs = 2
		first, faulty, amended, repaired := hoardAt(1), hoardAt(2, pair[0]), hoardAt(2, pair[1]), hoardAt(3, pair[1], repair)
		for _, route := range [][]carryover.Schema[hoard]{{first, repaired}, {first, faulty, repaired}, {first, amended, repaired}} {
			game, _, _ := playThrough(t, newPath(t), route...)
			wantEqual(t, game, &hoard{500, 7})
		}
		game, report, _ := playThrough(t, newPath(t), faulty, repaired) // it never ran the step
		wantEqual(t, *game, hoard{5, 7})
		wantEqual(t, len(report.Changes), 0)

		game, changes, _ := repaired.Decode(must(faulty.Encode(&hoard{50, 7}))) // which cannot say
		wantEqual(t, *game, hoard{50, 7})
		wantEqual(t, changes.Changes, []migrate.Change{
			{Kind: migrate.Skipped, Name: "Gold", Reason: "step 3 repairs version 2, and the save does not say whether it ran that"},
		})
	}
}

func TestAQuicksaveKeepsTheHistory(t *testing.T) {
	path, beta := newPath(t), hoardAt(3, times(3, "Gems", 10))
	playThrough(t, path, hoardAt(2)) //nolint:errcheck // the load below shows it
	saves := must(carryover.Open(beta, &carryover.Options{Path: path}))
	slot := saves.Slot("slot")
	game, _, err := slot.Load()
	wantEqual(t, errors.Join(err, saves.Slot("quick").Save(game), slot.SaveAs("copy", game), saves.Close()), nil)
	saves = open(t, hoardAt(3), carryover.Options{Path: path})
	for _, name := range []string{"quick", "copy"} {
		if _, _, err := saves.Slot(name).Load(); !errors.Is(err, carryover.ErrOtherHistory) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOldest(t *testing.T) {
	tidied := hoardAt(3, times(3, "Gems", 10))
	tidied.Oldest = 2
	if _, _, err := playThrough(t, newPath(t), hoardAt(1), tidied); !errors.Is(err, carryover.ErrTooOld) {
		t.Errorf("got %v", err)
	}
	game, _, _ := playThrough(t, newPath(t), hoardAt(1), hoardAt(2, times(2, "Gold", 100)), tidied)
	wantEqual(t, game, &hoard{500, 70})
}

// A game ships eight releases as the docs allow: it adds, respells and amends steps,
// repeats earlier ones, and deletes those up to Oldest. A player begins in any release
// and skips any others.
func TestAnOrdinaryPlayerNeverMeetsErrOtherHistory(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all []carryover.Step
		var save *snapshot.Snapshot
		oldest := 1
		for version := 1; version <= 8; version++ {
			all = slices.Clone(all)
			if i := random.IntN(len(all) + 1); i < len(all) && random.IntN(2) == 0 {
				all[i].Set, all[i].Amended = times(0, "Gold", 1+random.IntN(3)).Set, fmt.Sprint("mended in ", version)
			} else if i < len(all) {
				all[i].Set = names{"Gold": "( " + all[i].Set["Gold"] + " )"}
			}
			if version > 1 && random.IntN(3) > 0 {
				all = append(all, times(version, "Gold", 1+random.IntN(2)))
			} else if version > 2 && random.IntN(2) == 0 {
				oldest = max(oldest, version-1-random.IntN(3))
				all = slices.DeleteFunc(all, func(step carryover.Step) bool { return step.Version <= oldest })
			}
			schema := hoardAt(version, all...)
			schema.Oldest = oldest
			decls := must(schema.Declarations())
			if random.IntN(2) == 0 {
				continue
			}
			game := store.New(decls)
			if save != nil {
				var read snapshot.Snapshot
				wantEqual(t, read.UnmarshalBinary(must(save.MarshalBinary())), nil)
				if _, err := game.Resume(read); (read.Version() < oldest) != errors.Is(err, carryover.ErrTooOld) || errors.Is(err, carryover.ErrOtherHistory) {
					t.Fatalf("seed %d, from version %d to %d: %v", seed, read.Version(), version, err)
				}
			}
			save = new(game.Snapshot())
		}
	}
}
