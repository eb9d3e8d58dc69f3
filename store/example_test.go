package store_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// play is one run of a game.
func play(path string) {
	decls, err := decl.Parse(cvarsJSON) // .ripple/cvars.json, by go:embed
	check(err)
	game := store.New(decls)                     // every variable at its default
	gold, err := store.Bind[int64](game, "gold") // a typed handle for the game loop
	check(err)

	saves, err := persist.Open(path, nil) // one file, many slots
	check(err)
	defer saves.Close()
	if snap, err := saves.Load("slot1"); !errors.Is(err, persist.ErrNoSlot) {
		check(err)
		report, err := game.Resume(snap) // reconciled with today's declarations
		check(err)
		fmt.Println("resumed with", gold.Get(), "gold; changes:", report.Changes)
	}

	check(gold.Update(func(g int64) int64 { return g + 25 }))
	check(saves.Save("slot1", game.Snapshot())) // on disk when this returns
}

func Example() {
	dir, err := os.MkdirTemp("", "game")
	check(err)
	defer os.RemoveAll(dir)
	for range 3 {
		play(filepath.Join(dir, "saves.db"))
	}
	// Output:
	// resumed with 125 gold; changes: []
	// resumed with 150 gold; changes: []
}

func ExampleStore_Get() {
	game := newGame()
	name, err := game.Get("playerName", "Alex") // creates it
	check(err)
	check(game.Set("playerName", "Sam"))
	now, _ := game.Lookup("playerName")
	fmt.Println(name, now)
	// Output: "Alex" "Sam"
}

func ExampleStore_Register() {
	game := newGame()
	listener := game.Register("gold", func(now, old coerce.Value) {
		fmt.Println("gold went from", old, "to", now)
	})
	check(game.Set("gold", 75))
	game.Unregister(listener)
	check(game.Set("gold", 0))
	// Output: gold went from 100 to 75
}

// Spend gold if there is enough.
func ExampleConsole_Get() {
	game := newGame()
	cvar := game.On(store.ScriptNode)
	v, err := cvar.Get("gold")
	check(err)
	gold, err := coerce.As[int](v)
	check(err)
	if gold >= 25 {
		check(cvar.Set("gold", gold-25))
	}
	fmt.Println(cvar.Get("gold"))
	// Output: 75 <nil>
}

// A list comes out as a copy, so a change has to be written back.
func ExampleConsole_Get_list() {
	cvar := newGame().On(store.ScriptNode)
	v, err := cvar.Get("tags")
	check(err)
	tags, err := coerce.As[[]string](v)
	check(err)
	if !slices.Contains(tags, "wanted") {
		check(cvar.Set("tags", append(tags, "wanted")))
	}
	fmt.Println(cvar.Get("tags"))
	// Output: ["wanted"] <nil>
}

func ExampleConsole_Set() {
	cvar := newGame().On(store.ScriptNode)
	for _, v := range []any{3.0, "42", 3.5} {
		if err := cvar.Set("gold", v); errors.Is(err, store.ErrRefused) {
			fmt.Println(err)
		}
		fmt.Println(cvar.Get("gold"))
	}
	// Output:
	// 3 <nil>
	// 42 <nil>
	// gold holds an int, and 3.5 is not one
	// 42 <nil>
}

func ExampleConsole_Names() {
	cvar := newGame().On(store.Agent)
	for _, name := range cvar.Names() {
		t, err := cvar.Type(name)
		check(err)
		fmt.Println(name, t)
	}
	// Output:
	// gold int
	// tags list<string>
	// luck float
	// lit bool
	// hero string
	// bag map<int>
}

func Example_rollback() {
	game := newGame()
	var history []snapshot.Snapshot
	for _, gold := range []int{90, 40, 0} {
		history = append(history, game.Snapshot()) // before each choice
		check(game.Set("gold", gold))
	}

	_, err := game.Resume(history[len(history)-1]) // go back one
	check(err)
	history = history[:len(history)-1]
	fmt.Println(len(history), "more to undo")

	fmt.Println(game.Lookup("gold"))
	// Output:
	// 2 more to undo
	// 40 true
}

func Example_settings() {
	dir, err := os.MkdirTemp("", "game")
	check(err)
	defer os.RemoveAll(dir)
	game := newGame()
	profileJSON := []byte(`{"game": "lantern-profile", "variables": [{"name": "volume", "type": "float", "default": 0.8}]}`)

	profileDecls, err := decl.Parse(profileJSON)
	check(err)
	profile := store.New(profileDecls)
	profileFile, err := persist.Open(filepath.Join(dir, "profile.db"), nil)
	check(err)
	defer func() { check(profileFile.Close()) }() // reports a failed SaveAsync
	if snap, err := profileFile.Load("profile"); !errors.Is(err, persist.ErrNoSlot) {
		check(err)
		_, err = profile.Resume(snap)
		check(err)
	}
	profile.Register("volume", func(_, _ coerce.Value) {
		profileFile.SaveAsync("profile", profile.Snapshot())
	})

	check(profile.Set("volume", 0.5))
	check(game.Restart())
	saved, err := profileFile.Load("profile")
	check(err)
	fmt.Println(saved.Get("volume"))
	// Output: 0.5 true
}
