package persist_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carryover-go/carryover/persist"
)

// play is one run of a game, which loads and saves each slot once.
func play(t *testing.T, path string, gold int, slots ...string) {
	f := open(t, path, nil)
	for _, slot := range slots {
		handle := f.Slot(slot)
		check(t, handle.Load(func(persist.Found) (bool, error) { return false, nil }), handle.Save(save(1, gold)))
	}
	check(t, f.Close())
}

func merge(t *testing.T, into, from string) (outcomes string) {
	before := read(t, from)
	f, other := open(t, into, nil), open(t, from, &persist.Options{ReadOnly: true})
	for _, m := range must(f.Merge(other, nil))(t) {
		outcomes += fmt.Sprintf("%s %s; ", m.Slot, m.Outcome)
	}
	check(t, f.Close(), other.Close())
	wantBytes(t, from, before)
	return outcomes
}

func TestMerge(t *testing.T) {
	here, there := newPath(t), newPath(t)
	play(t, here, 1, "ahead", "behind", "deleted", "diverged", "revived", "same")
	write(t, there, read(t, here))
	for gold := range 9 { // so that the common revisions are pruned
		play(t, here, 10+gold, "behind", "diverged")
		play(t, there, 20+gold, "ahead", "diverged", "new", "revived")
	}
	f := open(t, here, nil)
	check(t, f.Delete("deleted"), f.Delete("revived"), f.Close(), persist.Compact(here))

	wantEqual(t, merge(t, here, there), "ahead taken; behind unchanged; deleted stay_deleted; diverged kept_both; new taken; revived taken; same unchanged; ")
	merged := read(t, here)
	merge(t, here, there)
	wantBytes(t, here, merged)

	f = sound(t, here)
	for slot, gold := range map[string]int{"ahead": 28, "behind": 18, "diverged": 18, "diverged (conflicted copy)": 28, "new": 28, "revived": 28, "same": 1} {
		wantLoad(t, f, slot, save(1, gold))
	}
	wantEqual(t, len(revisions(t, f, "new")), 5)
}

// However three devices play and merge, a device's latest save is afterwards in
// some slot, unless a later save was made from it.
func TestMergingLosesNoProgress(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range scale(8, 300) {
		devices, parent := []string{newPath(t), newPath(t), newPath(t)}, map[int]int{}
		latest := func(path string) (golds []int) {
			f := open(t, path, nil)
			for _, slot := range must(f.Slots())(t) {
				v, _ := must(f.Load(slot))(t).Get("gold")
				golds = append(golds, int(v.Any().(int64)))
			}
			check(t, f.Close())
			return golds
		}
		for gold := 1; gold < 25; gold++ {
			a, b := devices[random.IntN(3)], devices[random.IntN(3)]
			held := latest(a)
			if a == b || random.IntN(3) == 0 {
				if play(t, a, gold, "a"); len(held) > 0 {
					parent[gold] = held[0]
				}
				continue
			}
			held = append(held, latest(b)...)
			merge(t, a, b)
			var reached []int
			for _, g := range latest(a) {
				for ; g != 0; g = parent[g] {
					reached = append(reached, g)
				}
			}
			for _, g := range held {
				if !slices.Contains(reached, g) {
					t.Fatalf("save %d is gone; the slots hold %v, and the parents are %v", g, latest(a), parent)
				}
			}
		}
	}
}
