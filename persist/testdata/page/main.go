// Page lets the browser tests call a slot from JavaScript. They also build it
// against the last release, so it uses only what that has.
package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"syscall/js"

	"github.com/carryover-go/carryover"
)

type game struct {
	Gold  int
	World []byte
}

// newGame takes the gold and the size of the world from a call's arguments.
func newGame(args []js.Value) *game {
	g := &game{args[0].Int(), make([]byte, args[1].Int())}
	for i := range g.World {
		g.World[i] = byte(rand.Uint32()) // so that the browser cannot compress it
	}
	return g
}

// export makes a JavaScript function that runs f in a goroutine, and returns a promise of its text.
func export(name string, f func(args []js.Value) any) {
	js.Global().Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any {
		return js.Global().Get("Promise").New(js.FuncOf(func(_ js.Value, settle []js.Value) any {
			go func() { settle[0].Invoke(fmt.Sprint(f(args))) }()
			return nil
		}))
	}))
}

func outcome(err error, success string) any {
	if errors.Is(err, carryover.ErrConflict) {
		return "conflict"
	}
	if err != nil {
		return err
	}
	return success
}

func gold(slot *carryover.Slot[game]) any {
	g, _, err := slot.LoadOrNew()
	if err != nil {
		return err
	}
	return g.Gold
}

func main() {
	saves, err := carryover.Open(carryover.Schema[game]{Game: "page", Version: 1}, nil)
	js.Global().Get("parent").Call("postMessage", fmt.Sprint(err), "*")
	if err != nil {
		return
	}
	slot := saves.Slot("slot1")
	export("load", func([]js.Value) any { return gold(slot) })
	export("remove", func([]js.Value) any { return outcome(slot.Delete(), "deleted") })
	export("overwrite", func(args []js.Value) any { return outcome(slot.Overwrite(newGame(args)), "saved") })
	export("saveAsync", func(args []js.Value) any { return outcome(<-slot.SaveAsync(newGame(args)), "saved") })
	export("saveTo", func(args []js.Value) any {
		return outcome(saves.Slot(args[0].String()).Save(newGame(args[1:])), "saved")
	})
	export("list", func([]js.Value) any {
		infos, err := saves.List()
		if err != nil {
			return err
		}
		var slots []string
		for _, info := range infos {
			slots = append(slots, fmt.Sprint(info.Slot, "=", gold(saves.Slot(info.Slot))))
		}
		return slots
	})
	export("save", func(args []js.Value) any { return outcome(slot.Save(newGame(args)), "saved") })
	select {}
}
