package markup_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

func newGame() *store.Store {
	decls, err := decl.Parse([]byte(`{"variables": [
		{"name": "hero", "type": "string", "default": "Wren"},
		{"name": "gold", "type": "int", "default": 30},
		{"name": "speed", "type": "float", "default": 2},
		{"name": "tags", "type": "list<string>", "default": ["sword", "map"]}
	]}`))
	if err != nil {
		log.Fatal(err)
	}
	return store.New(decls)
}

func Example() {
	game := newGame()

	line, err := markup.Parse(`{$hero} pays.{set($gold, $gold - 25)} {$gold} {print($gold == 1 ? "coin" : "coins")} left.`)
	if err != nil {
		log.Fatal(err)
	}
	text, err := line.Dialogue(game).Render()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text) // Wren pays. 5 coins left.
	// Output: Wren pays. 5 coins left.
}

// A typewriter effect.
func ExampleReveal_Next() {
	game := newGame()
	line, err := markup.Parse("Hello, {$hero}.")
	if err != nil {
		log.Fatal(err)
	}

	reveal := line.Dialogue(game)
	for reveal.Next() {
		fmt.Print(reveal.Piece())
		time.Sleep(20 * time.Millisecond)
	}
	if err := reveal.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: Hello, Wren.
}

// A game loop shows one character a frame, until the player skips ahead.
func ExampleReveal_Render() {
	line, err := markup.Parse("Take it.{set($gold, $gold + 5)} Now {$gold}.")
	if err != nil {
		log.Fatal(err)
	}
	reveal := line.Dialogue(newGame())
	draw := func(text string) { fmt.Println(text) }

	frame := func(skip bool) error {
		if skip {
			_, _ = reveal.Render() // Shown and Err give the same
		} else {
			reveal.Next()
		}
		draw(reveal.Shown())
		return reveal.Err()
	}

	for _, skip := range []bool{false, false, true, true} {
		if err := frame(skip); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// T
	// Ta
	// Take it. Now 35.
	// Take it. Now 35.
}

func ExampleText_Passage() {
	game := newGame()
	room, err := markup.Parse("A chest.{set($gold, 999)}")
	if err != nil {
		log.Fatal(err)
	}

	_, err = room.Passage(game).Render()
	fmt.Println(errors.Is(err, store.ErrPassage))
	fmt.Println(err)
	// Output:
	// true
	// line 1, column 9: a passage describes the world; only a Script node changes it
}
