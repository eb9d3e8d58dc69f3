package main

import (
	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/store"
)

// work is a game's variables, as a plain map and in a store.
type work struct {
	*games.Variables
	game *store.Store
}

func newWork(n int) *work {
	variables := games.NewVariables(n)
	w := &work{variables, store.New(must(decl.Parse(variables.Declarations(false))))}
	for name, v := range w.Values {
		check(w.game.Set(name, v))
	}
	return w
}

func (w *work) play() { w.Change(func(name string, v any) { check(w.game.Set(name, v)) }) }
