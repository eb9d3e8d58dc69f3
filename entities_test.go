package carryover_test

import (
	"testing"

	"github.com/carryover-go/carryover"
)

// A small entity system, whose state is all private.
type (
	// ID names an entity. Its generation tells it from earlier ones that had its index.
	ID struct {
		index      uint32 `save:"index"`
		generation uint32 `save:"generation"`
	}
	// Pool holds one kind of component, packed for speed.
	Pool[C any] struct {
		owners []ID       `save:"owners"`
		values []C        `save:"values"`
		where  map[ID]int // rebuilt by Schema.Loaded
	}
	// Registry hands out IDs.
	Registry struct {
		generations []uint32 `save:"generations"`
		free        []uint32 `save:"free"`
	}
)

func (r *Registry) spawn() ID {
	if len(r.free) == 0 {
		r.generations = append(r.generations, 0)
		return ID{index: uint32(len(r.generations) - 1)}
	}
	index := r.free[0]
	r.free = r.free[1:]
	return ID{index, r.generations[index]}
}

func (r *Registry) kill(id ID) {
	r.generations[id.index]++
	r.free = append(r.free, id.index)
}

func (r *Registry) isAlive(id ID) bool { return r.generations[id.index] == id.generation }

func (p *Pool[C]) add(id ID, component C) {
	p.owners, p.values = append(p.owners, id), append(p.values, component)
	p.index()
}

func (p *Pool[C]) index() {
	p.where = map[ID]int{}
	for i, id := range p.owners {
		p.where[id] = i
	}
}

func (p *Pool[C]) of(id ID) *C { return &p.values[p.where[id]] }

type (
	hunter struct{ Prey, Grudge ID }

	world[Health any] struct {
		Entities Registry
		Health   Pool[Health]
		Hunters  Pool[hunter]
		Shown    *Health // in the health bar
	}
)

func worldSchema[Health any](version int, with ...carryover.Step) carryover.Schema[world[Health]] {
	return carryover.Schema[world[Health]]{Version: version, Steps: with, Loaded: func(w *world[Health]) error {
		w.Health.index()
		w.Hunters.index()
		return nil
	}}
}

func TestEntitiesSurviveARenamedComponentField(t *testing.T) {
	type oldHealth struct{ HP int }
	type health struct{ Points int }
	w := new(world[oldHealth])
	slain := w.Entities.spawn()
	w.Entities.kill(slain)
	wolf, deer := w.Entities.spawn(), w.Entities.spawn() // The wolf has the index of the slain one.
	w.Health.add(wolf, oldHealth{30})
	w.Health.add(deer, oldHealth{12})
	w.Hunters.add(wolf, hunter{deer, slain})
	w.Hunters.add(deer, hunter{wolf, wolf})
	w.Shown = w.Health.of(deer)

	rename := carryover.Step{Version: 2, In: "Health.values[] | Shown", Rename: names{"HP": "Points"}}
	got := carry(t, worldSchema[oldHealth](1), worldSchema[health](2, rename), w, "renamed Health.values[].Points")
	prey := got.Hunters.of(wolf).Prey
	wantEqual(t, []int{got.Health.of(prey).Points, got.Health.of(got.Hunters.of(prey).Prey).Points}, []int{12, 30})
	wantEqual(t, []bool{got.Entities.isAlive(wolf), got.Entities.isAlive(got.Hunters.of(wolf).Grudge)}, []bool{true, false})
	wantSame(t, got.Shown, got.Health.of(deer))
	wantEqual(t, got.Entities.spawn(), w.Entities.spawn())
}
