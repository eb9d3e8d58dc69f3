package persist_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Long names make deep trees that split and merge often. However bbolt shapes
// them, the check at Open must never call a sound file damaged.
func TestRandomUseAgainstAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	path := newPath(t)
	model := map[string]snapshot.Snapshot{}
	name := func() string {
		n := random.IntN(300)
		return fmt.Sprint(n) + strings.Repeat("x", n%4*330)
	}
	for round := range scale(3, 1000) {
		f := open(t, path, &persist.Options{Keep: 1 + random.IntN(3)})
		for range 4 {
			batch := map[string]snapshot.Snapshot{}
			for range random.IntN(100) {
				slot := name()
				batch[slot] = save(1+round/10, random.IntN(1000))
				model[slot] = batch[slot]
			}
			check(t, f.SaveAll(batch))
		}
		for range round % 3 * 100 {
			slot := name()
			if _, ok := model[slot]; ok {
				check(t, f.Delete(slot))
				delete(model, slot)
			}
		}
		check(t, f.Close())
		if round%7 == 6 {
			check(t, persist.Compact(path))
		}

		f = sound(t, path)
		wantEqual(t, len(must(f.List())(t)), len(model))
		for slot, snap := range model {
			wantLoad(t, f, slot, snap)
		}
		check(t, f.Close())
	}
}
