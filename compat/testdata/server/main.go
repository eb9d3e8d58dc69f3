// Server stands for a game server in the test of a rolling deploy, which builds it
// against the last release and against today's code. It takes a database's URL,
// and replies to each line "VERB SLOT" with the slot's gold or with an error.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/postgres"
)

type player struct{ Gold int }

func main() {
	db, err := postgres.Open(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	saves, err := carryover.Open(carryover.Schema[player]{Game: "deploy", Version: 1}, &carryover.Options{Backend: db})
	if err != nil {
		log.Fatal(err)
	}
	for {
		var verb, slot string
		if _, err := fmt.Scan(&verb, &slot); err != nil {
			return
		}
		switch gold, err := serve(verb, saves.Slot(slot)); {
		case err == nil:
			fmt.Println(gold)
		case errors.Is(err, carryover.ErrConflict):
			fmt.Println("conflict")
		case errors.Is(err, persist.ErrNewerFormat):
			fmt.Println("newer")
		default:
			fmt.Printf("%q\n", err)
		}
	}
}

func serve(verb string, slot *carryover.Slot[player]) (gold int, err error) {
	switch verb {
	case "blind":
		return 0, slot.Save(&player{})
	case "overwrite":
		return 0, slot.Overwrite(&player{})
	case "delete":
		return 0, slot.Delete()
	}
	p, _, err := slot.LoadOrNew()
	if err != nil {
		return 0, err
	}
	if verb == "grant" {
		p.Gold++
		err = slot.Save(p)
	}
	return p.Gold, err
}
