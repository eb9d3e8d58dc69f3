// Page lets the browser test call a slot from JavaScript.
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

func main() {
	saves, err := carryover.Open(carryover.Schema[game]{Game: "page", Version: 1}, nil)
	js.Global().Get("parent").Call("postMessage", fmt.Sprint(err), "*")
	if err != nil {
		return
	}
	slot := saves.Slot("slot1")
	export := func(name string, f func(args []js.Value) any) {
		js.Global().Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any {
			return js.Global().Get("Promise").New(js.FuncOf(func(_ js.Value, settle []js.Value) any {
				go func() { settle[0].Invoke(fmt.Sprint(f(args))) }()
				return nil
			}))
		}))
	}
	export("load", func([]js.Value) any {
		g, _, err := slot.LoadOrNew()
		if err != nil {
			return err
		}
		return g.Gold
	})
	export("save", func(args []js.Value) any {
		g := &game{args[0].Int(), make([]byte, args[1].Int())}
		for i := range g.World {
			g.World[i] = byte(rand.Uint32()) // so that the browser cannot compress it
		}
		if err := slot.Save(g); errors.Is(err, carryover.ErrConflict) {
			return "conflict"
		} else if err != nil {
			return err
		}
		return "saved"
	})
	select {}
}
