package store_test

import (
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/store"
)

var cvarsJSON = []byte(`{"variables": [
	{"name": "gold", "type": "int", "default": 100},
	{"name": "tags", "type": "list<string>"},
	{"name": "luck", "type": "float"},
	{"name": "lit", "type": "bool"},
	{"name": "hero", "type": "string", "default": "Wren"},
	{"name": "bag", "type": "Map< INT >"}
]}`)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newGame() *store.Store { return store.New(must(decl.Parse(cvarsJSON))) }
