package fuzz_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/combine"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type profile struct {
	Best     int            `merge:"max"`
	Fastest  float64        `merge:"min"`
	Won      bool           `merge:"any"`
	Unlocked []int          `merge:"union"`
	Stars    map[string]int `merge:"max"`
	Name     string
	Keys     map[string]cell
	Pet      *cell
}

var profiles = carryover.Schema[profile]{Version: 1}

func drawPlay(t *rapid.T, p profile) profile {
	p.Stars, p.Keys = maps.Collect(maps.All(p.Stars)), maps.Collect(maps.All(p.Keys))
	for range pick(t, 1, 2, 3, 0) {
		n, name := pick(t, 1, 2, 3), pick(t, "a", "b")
		pick(t,
			func() { p.Best = n }, func() { p.Fastest = float64(n) }, func() { p.Won = !p.Won }, func() { p.Name = name },
			func() { p.Unlocked = append(slices.Clip(p.Unlocked), n) }, func() { p.Stars[name] = n },
			func() { p.Keys[name] = cell{n, p.Keys[name].Y} }, func() { p.Keys[name] = cell{p.Keys[name].X, n} }, func() { delete(p.Keys, name) },
			func() { p.Pet = &cell{n, n} }, func() { p.Pet = nil },
		)()
	}
	return p
}

func TestMergingValues(t *testing.T) {
	decls := must(profiles.Declarations())
	rapid.Check(t, func(t *rapid.T) {
		base := drawPlay(t, profile{})
		a, b := drawPlay(t, base), drawPlay(t, base)
		ours, theirs := must(profiles.Encode(&a)), must(profiles.Encode(&b))
		common := pick(t, must(profiles.Encode(&base)), snapshot.Snapshot{})
		run := func(x, y snapshot.Snapshot) (snapshot.Snapshot, []change.Change) {
			merged, conflicts, err := combine.Snapshots(decls, x, y, common)
			if err != nil {
				t.Fatal(err)
			}
			return merged, conflicts
		}
		if same, conflicts := run(ours, ours); len(conflicts) > 0 || !same.Equal(ours) {
			t.Fatalf("merged with itself it is %s with %v", contents(same), conflicts)
		}
		merged, conflicts := run(ours, theirs)
		swapped, swappedConflicts := run(theirs, ours)
		if len(conflicts) != len(swappedConflicts) || len(conflicts) == 0 && !merged.Equal(swapped) {
			t.Fatalf("the order matters: %s%v\n%s%v", contents(merged), conflicts, contents(swapped), swappedConflicts)
		}
		got, _, _ := profiles.Decode(merged)
		for _, side := range []profile{a, b} {
			kept := got.Best >= side.Best && got.Fastest <= side.Fastest && (got.Won || !side.Won) && (got.Name == side.Name || side.Name == base.Name)
			for _, n := range side.Unlocked {
				kept = kept && slices.Contains(got.Unlocked, n)
			}
			for name, n := range side.Stars {
				kept = kept && got.Stars[name] >= n
			}
			for name, c := range side.Keys {
				was := base.Keys[name]
				kept = kept && (c.X == was.X || got.Keys[name].X == c.X) && (c.Y == was.Y || got.Keys[name].Y == c.Y)
			}
			if !kept && len(conflicts) == 0 {
				t.Fatalf("progress of %+v is not in %+v", side, got)
			}
		}
	})
}
