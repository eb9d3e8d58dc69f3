package persist_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
)

// These stage faults on a sealed save that has both chunks and parts.

type faultWorld struct {
	Round  int
	Map    []byte // large enough to be cut into chunks
	Fields carryover.Parts[int, faultField]
}

type faultField struct {
	Round int // in which it last changed
	Soil  []byte
}

const faultFields = 40

var faultKey = bytes.Repeat([]byte{9}, 32)

// soil returns bytes that depend on the seed, and compress to about the given size.
func soil(seed, size, padding int) []byte {
	data := make([]byte, size+padding)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data[:size])
	return data
}

func openWorld(t *testing.T, path string) *carryover.Saves[faultWorld] {
	options := &carryover.Options{Path: path, Key: faultKey, Persist: persist.Options{Keep: 3, ByTime: &persist.ByTime{}}}
	saves := must(carryover.Open(carryover.Schema[faultWorld]{Version: 1}, options))(t)
	t.Cleanup(func() { saves.Close() })
	return saves
}

// playRound changes the map and one field, or in round 0 makes them all.
func (w *faultWorld) playRound(round int) {
	w.Round, w.Map = round, slices.Concat(soil(0, 20_000, 1<<20), soil(round, 5000, 0))
	for key := range faultFields {
		if round == 0 || key == round%faultFields {
			w.Fields.Put(key, &faultField{round, soil(round+key, 1000, 0)})
			w.Fields.Release(key)
		}
	}
}

// wantRound checks that all of w is as it was in one round, and returns that round.
func (w *faultWorld) wantRound(t *testing.T) int {
	t.Helper()
	if !bytes.Equal(w.Map, slices.Concat(soil(0, 20_000, 1<<20), soil(w.Round, 5000, 0))) || must(w.Fields.Len())(t) != faultFields {
		t.Fatalf("the world of round %d has another map, or other fields", w.Round)
	}
	for key := range faultFields {
		round := max(0, w.Round-(w.Round+faultFields-key)%faultFields)
		if field := must(w.Fields.Get(key))(t); field.Round != round || !bytes.Equal(field.Soil, soil(round+key, 1000, 0)) {
			t.Fatalf("in the world of round %d, field %d is from round %d", w.Round, key, field.Round)
		}
	}
	return w.Round
}

func loadWorld(t *testing.T, slot *carryover.Slot[faultWorld]) *faultWorld {
	t.Helper()
	w, _, err := slot.Load()
	check(t, err)
	return w
}

func wantNoDamage(t *testing.T, path string) {
	t.Helper()
	f := open(t, path, &persist.Options{ReadOnly: true, Key: faultKey})
	if damage := must(f.Verify())(t).Damage; len(damage) > 0 {
		t.Fatal(damage)
	}
	check(t, f.Close())
}

var worldJob = job{"world", func(t *testing.T, path string) func(int) {
	saves := openWorld(t, path)
	slot, w := saves.Slot("world"), &faultWorld{}
	w.playRound(0)
	check(t, slot.Save(w))
	return func(n int) {
		w.playRound(n)
		check(t, slot.Save(w))
		if n%2 == 0 {
			check(t, slot.SaveAs("brief", w), saves.Slot("brief").Delete())
		}
	}
}, func(t *testing.T, path string, n int) {
	wantNoDamage(t, path)
	saves := openWorld(t, path)
	slot := saves.Slot("world")
	w := loadWorld(t, slot)
	if round := w.wantRound(t); round != n && round != n+1 {
		t.Fatalf("round %d was acknowledged, and round %d loads", n, round)
	}
	w.playRound(w.Round + 1)
	check(t, slot.Save(w), saves.Close())
	wantNoDamage(t, path)
}}

func TestOneDamagedPageCostsAtMostOneRevisionOfAWorld(t *testing.T) {
	const rounds = 5
	path := newPath(t)
	saves := openWorld(t, path)
	slot, w := saves.Slot("world"), &faultWorld{}
	for round := range rounds {
		w.playRound(round)
		check(t, slot.Save(w))
	}
	kept := len(must(slot.History())(t))
	check(t, saves.Close())
	intact := read(t, path)

	used := len(bytes.TrimRight(intact, "\x00"))/pageSize + 1
	lost := map[int]int{}
	for _, page := range rand.New(rand.NewPCG(7, 8)).Perm(used)[:min(used, scale(12, used))] {
		t.Run(fmt.Sprint("page ", page), func(t *testing.T) {
			path, data := newPath(t), bytes.Clone(intact)
			clear(data[page*pageSize:][:pageSize])
			write(t, path, data)
			saves := openWorld(t, path)
			slot := saves.Slot("world")
			w, report, err := slot.Load()
			check(t, err)
			if round := w.wantRound(t); round < rounds-2 || round < rounds-1 && !report.MayBeOlder {
				t.Fatalf("round %d loads, with %+v", round, report)
			}
			check(t, saves.Close())

			must(persist.Recover(path))(t)
			wantNoDamage(t, path)
			slot = openWorld(t, path).Slot("world")
			history := must(slot.History())(t)
			for _, info := range history {
				w, _, err := slot.Peek(info.Revision)
				check(t, err)
				w.wantRound(t)
			}
			lost[kept-len(history)]++
			if len(history) < kept-1 {
				t.Fatalf("%d of %d revisions are left", len(history), kept)
			}
		})
	}
	t.Logf("pages by the revisions that they cost: %v", lost)
}
