package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/store"
)

const changedPerSave = 20

// work is a game's variables, as a plain map and in a store.
type work struct {
	rand   *rand.Rand
	names  []string
	kinds  []int
	values map[string]any
	game   *store.Store
}

// newWork has 45% bools, 30% ints, 8% floats, 12% strings and 5% lists of eight strings.
func newWork(n int) *work {
	w := &work{rand: rand.New(rand.NewPCG(1, 2)), values: map[string]any{}}
	areas := []string{"quest", "npc", "inventory", "map", "dialogue", "stats"}
	topics := []string{"seen", "count", "state", "unlocked", "progress"}
	for i := range n {
		w.names = append(w.names, fmt.Sprintf("%s_%s_%06d", areas[w.rand.IntN(len(areas))], topics[w.rand.IntN(len(topics))], i))
		w.kinds = append(w.kinds, i*37%100)
		w.values[w.names[i]] = w.draw(i)
	}
	w.game = store.New(must(decl.Parse(w.declarations(false))))
	for name, v := range w.values {
		check(w.game.Set(name, v))
	}
	return w
}

func (w *work) draw(i int) any {
	word := func() string { return fmt.Sprintf("item_%d", w.rand.IntN(100_000)) }
	switch kind := w.kinds[i]; {
	case kind < 45:
		return w.rand.IntN(2) == 0
	case kind < 75:
		return w.rand.Int64N(10_000)
	case kind < 83:
		return w.rand.Float64() * 100
	case kind < 95:
		return word()
	}
	return []string{word(), word(), word(), word(), word(), word(), word(), word()}
}

// change gives new values to some variables, through set.
func (w *work) change(set func(name string, v any)) {
	for range changedPerSave {
		i := w.rand.IntN(len(w.names))
		set(w.names[i], w.draw(i))
	}
}

func (w *work) play() { w.change(func(name string, v any) { check(w.game.Set(name, v)) }) }

// update is what the next version does to a variable: to one in twenty, it
// adds another beside it, removes it, or makes it a string.
func update(i int) (add, remove, retype bool) { return i%60 == 0, i%60 == 20, i%60 == 40 }

func (w *work) declarations(updated bool) []byte {
	var vars []map[string]string
	for i, name := range w.names {
		add, remove, retype := update(i)
		t := must(coerce.Of(w.values[name])).Type()
		if updated && add {
			vars = append(vars, map[string]string{"name": name + "_new", "type": "int"})
		}
		if updated && retype {
			t = map[bool]coerce.Type{true: coerce.Int, false: coerce.String}[t == coerce.String] // text falls back
		}
		if !updated || !remove {
			vars = append(vars, map[string]string{"name": name, "type": t.String()})
		}
	}
	return must(json.Marshal(map[string]any{"version": map[bool]int{false: 1, true: 2}[updated], "variables": vars}))
}
