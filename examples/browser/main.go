//go:build js && wasm

// Browser is a game that keeps its portable snapshot in localStorage.
// docs/store.md says how to build it.
package main

import (
	_ "embed"
	"fmt"
	"syscall/js"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

//go:embed cvars.json
var cvarsJSON []byte

func element(id string) js.Value { return js.Global().Get("document").Call("getElementById", id) }

func show(v any) { element("log").Call("append", fmt.Sprintln(v)) }

// check stops the game, so that a save it could not open is never written over.
func check(err error) {
	if err != nil {
		show(err)
		panic(err)
	}
}

func main() {
	decls, err := decl.Parse(cvarsJSON)
	check(err)
	game := store.New(decls)
	gold, err := store.Bind[int64](game, "gold")
	check(err)

	if saved := js.Global().Get("localStorage").Call("getItem", "save"); !saved.IsNull() {
		var snap snapshot.Snapshot
		check(snap.UnmarshalText([]byte(saved.String())))
		report, err := game.Resume(snap)
		check(err)
		for _, change := range report.Changes {
			show(change)
		}
	}

	element("dig").Set("onclick", js.FuncOf(func(js.Value, []js.Value) any {
		check(gold.Update(func(g int64) int64 { return g + 1 }))
		element("gold").Set("value", gold.Get())
		text, err := game.Snapshot().MarshalText()
		check(err)
		if failure := js.Global().Call("store", "save", string(text)).String(); failure != "" {
			show("Could not save: " + failure)
		}
		return nil
	}))
	element("gold").Set("value", gold.Get())
	element("dig").Set("disabled", false)
	select {}
}
