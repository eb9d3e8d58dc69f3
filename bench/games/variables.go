package games

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

const changedPerSave = 20

// Variables is a game of declared variables, as a plain map.
type Variables struct {
	Names  []string
	Types  []string // as they are declared
	Values map[string]any
	rand   *rand.Rand
}

// NewVariables has 45% bools, 30% ints, 8% floats, 12% strings and 5% lists of eight strings.
func NewVariables(n int) *Variables {
	v := &Variables{rand: seeded(), Values: map[string]any{}}
	areas := []string{"quest", "npc", "inventory", "map", "dialogue", "stats"}
	topics := []string{"seen", "count", "state", "unlocked", "progress"}
	for i := range n {
		v.Names = append(v.Names, fmt.Sprintf("%s_%s_%06d", areas[v.rand.IntN(len(areas))], topics[v.rand.IntN(len(topics))], i))
		v.Types = append(v.Types, typeAt(i*37%100))
		v.Values[v.Names[i]] = v.draw(i)
	}
	return v
}

func typeAt(percentile int) string {
	switch {
	case percentile < 45:
		return "bool"
	case percentile < 75:
		return "int"
	case percentile < 83:
		return "float"
	case percentile < 95:
		return "string"
	}
	return "list<string>"
}

func (v *Variables) draw(i int) any {
	word := func() string { return fmt.Sprintf("item_%d", v.rand.IntN(100_000)) }
	switch v.Types[i] {
	case "bool":
		return v.rand.IntN(2) == 0
	case "int":
		return v.rand.Int64N(10_000)
	case "float":
		return v.rand.Float64() * 100
	case "string":
		return word()
	}
	return []string{word(), word(), word(), word(), word(), word(), word(), word()}
}

// Change gives new values to some variables, through set.
func (v *Variables) Change(set func(name string, value any)) {
	for range changedPerSave {
		i := v.rand.IntN(len(v.Names))
		set(v.Names[i], v.draw(i))
	}
}

// Update is what the next version does to a variable: to one in twenty, it
// adds another beside it, removes it, or makes it a string.
func Update(i int) (add, remove, retype bool) { return i%60 == 0, i%60 == 20, i%60 == 40 }

// Declarations returns the declarations file of version 1, or else of version 2.
func (v *Variables) Declarations(updated bool) []byte {
	var vars []map[string]string
	for i, name := range v.Names {
		add, remove, retype := Update(i)
		t := v.Types[i]
		if updated && add {
			vars = append(vars, map[string]string{"name": name + "_new", "type": "int"})
		}
		if updated && retype {
			t = map[bool]string{true: "int", false: "string"}[t == "string"] // text falls back
		}
		if !updated || !remove {
			vars = append(vars, map[string]string{"name": name, "type": t})
		}
	}
	file, _ := json.Marshal(map[string]any{"version": map[bool]int{false: 1, true: 2}[updated], "variables": vars}) // which cannot fail
	return file
}
