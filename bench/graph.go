package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// linkedArmy is the units as a game holds them: by pointer, each with a target, and
// with items that point to their definitions.
type linkedArmy struct {
	Tick  int
	Units []*linkedUnit
}

type linkedUnit struct {
	Name     string
	HP       int
	Alive    bool
	Position games.Position
	Target   *linkedUnit
	Items    []linkedItem
}

type linkedItem struct {
	Def         *itemDef
	Count, Wear int
}

type itemDef struct {
	ID    string
	Price int
}

// flatArmy is the same state as a game must write it for encoding/json, with ids.
type flatArmy struct {
	Tick  int
	Units []flatUnit
}

type flatUnit struct {
	Name     string
	HP       int
	Alive    bool
	Position games.Position
	Target   int
	Items    []games.Item
}

func flatten(army *linkedArmy) *flatArmy {
	ids := make(map[*linkedUnit]int, len(army.Units))
	for i, u := range army.Units {
		ids[u] = i
	}
	flat := &flatArmy{army.Tick, make([]flatUnit, len(army.Units))}
	for i, u := range army.Units {
		flat.Units[i] = flatUnit{u.Name, u.HP, u.Alive, u.Position, ids[u.Target], make([]games.Item, len(u.Items))}
		for j, item := range u.Items {
			flat.Units[i].Items[j] = games.Item{ID: item.Def.ID, Count: item.Count, Wear: item.Wear}
		}
	}
	return flat
}

func relink(flat *flatArmy, defs map[string]*itemDef) *linkedArmy {
	army := &linkedArmy{flat.Tick, make([]*linkedUnit, len(flat.Units))}
	for i := range army.Units {
		army.Units[i] = new(linkedUnit)
	}
	for i, u := range flat.Units {
		*army.Units[i] = linkedUnit{u.Name, u.HP, u.Alive, u.Position, army.Units[u.Target], make([]linkedItem, len(u.Items))}
		for j, item := range u.Items {
			army.Units[i].Items[j] = linkedItem{defs[item.ID], item.Count, item.Wear}
		}
	}
	return army
}

func newLinkedArmy(scale float64) (*linkedArmy, map[string]*itemDef) {
	units, random := games.NewArmy(scale).Units, rand.New(rand.NewPCG(3, 4))
	flat, defs := new(flatArmy), map[string]*itemDef{}
	for _, u := range units {
		flat.Units = append(flat.Units, flatUnit{u.Name, u.HP, u.Alive, u.Position, random.IntN(len(units)), u.Items})
		for _, item := range u.Items {
			defs[item.ID] = &itemDef{item.ID, 10}
		}
	}
	return relink(flat, defs), defs
}

// graph measures saves that share objects.
func (r *run) graph() {
	r.linkedUnits()
	heading("Graph", "Encode", "Decode", "Size", "Allocated")
	for _, kind := range []struct {
		name  string
		size  int
		build func(size int) *link
	}{{"a ring of %d nodes", 1_000_000 / r.shrink, newRing}, {"%d nodes, each pointing to the two before", 40, newLadder}} {
		small, large := r.measureGraph(kind.name, kind.size/10, kind.build), r.measureGraph(kind.name, kind.size, kind.build)
		r.note(fmt.Sprintf(kind.name, kind.size)+", against a tenth: encode, decode, size, allocated",
			fmt.Sprintf("%.1f×, %.1f×, %.1f×, %.1f×", large[0]/small[0], large[1]/small[1], large[2]/small[2], large[3]/small[3]))
	}
}

func (r *run) linkedUnits() {
	army, defs := newLinkedArmy(1 / float64(r.shrink))
	dir := r.newDir()
	file := openStruct(filepath.Join(dir, "saves.db"), carryover.Schema[linkedArmy]{Version: 1, Types: []carryover.Type{carryover.Table("items", defs)}})
	defer file.Close()
	slot, path := file.Slot("slot"), filepath.Join(dir, "save.json")
	tick := func() { army.Tick++ }

	saves := r.race(
		after(tick, timed(func() { check(slot.Save(army)) })),
		after(tick, timed(func() { saveWith(codecs[0], path, flatten(army)) })))
	loads := r.race(
		timed(func() { mustLoad(slot) }),
		timed(func() { relink(loadWith[flatArmy](codecs[0], path), defs) }))
	if !reflect.DeepEqual(flatten(mustLoad(slot)).Units, flatten(army).Units) {
		log.Panic("the units did not load as they were saved")
	}
	heading("Units with pointers", "Carryover", "encoding/json, with ids by hand")
	row("save", saves...)
	row("load", loads...)
	r.faster("Save of the units with pointers, against JSON", saves[atJSON], saves[ours])
	r.faster("Load of the same", loads[atJSON], loads[ours])
}

type link struct {
	Value      int
	Next, Also *link
}

func newRing(size int) *link {
	first := new(link)
	first.Next = first
	for range size - 1 {
		first.Next = &link{Value: 1, Next: first.Next}
	}
	return first
}

func newLadder(size int) (top *link) {
	var below *link
	for range size {
		top, below = &link{1, top, below}, top
	}
	return top
}

// measureGraph prints a row, and returns its four numbers. It goes to bytes and back, with no disk.
func (r *run) measureGraph(name string, size int, build func(int) *link) [4]float64 {
	type game struct{ First *link }
	schema, g := carryover.Schema[game]{Version: 1}, &game{build(size)}
	var data []byte
	encode := func() { data = must(must(schema.Encode(g)).MarshalBinary()) }
	decode := func() {
		var snap snapshot.Snapshot
		check(snap.UnmarshalBinary(data))
		_, _, err := schema.Decode(snap)
		check(err)
	}
	var before, now runtime.MemStats
	runtime.ReadMemStats(&before)
	encode()
	decode()
	runtime.ReadMemStats(&now)
	allocated := int(now.TotalAlloc - before.TotalAlloc)
	times := r.race(timed(encode), timed(decode))
	cells := append([]string{fmt.Sprintf(name, size)}, durations(times)...)
	fmt.Println(line(append(cells, kilobytes(len(data)), kilobytes(allocated))...))
	return [4]float64{times[0].Seconds(), times[1].Seconds(), float64(len(data)), float64(allocated)}
}
