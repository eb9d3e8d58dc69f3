// Endless is a world with no edge. Each run walks east from where the last one
// stopped, leaves footprints, and draws the land around the walker.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/carryover-go/carryover"
)

func main() {
	steps := flag.Int("steps", 40, "how far to walk; a negative `number` walks west")
	path := flag.String("saves", "", "the save `file` (default: the system's usual place)")
	flag.Parse()
	if err := run(os.Stdout, *path, *steps); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, path string, steps int) error {
	saves, err := carryover.Open(schema, &carryover.Options{Path: path})
	if err != nil {
		return err
	}
	slot := saves.Slot("walk")
	world, _, err := slot.LoadOrNew()
	if err == nil {
		err = walk(world, slot, steps)
	}
	if err == nil {
		err = draw(out, world)
	}
	// Close waits for the autosaves, and reports one that failed.
	if closeErr := saves.Close(); err == nil {
		return closeErr
	}
	return err
}

func walk(world *World, slot *carryover.Slot[World], steps int) error {
	direction := 1
	if steps < 0 {
		direction = -1
	}
	for range steps * direction {
		if err := world.Step(direction); err != nil {
			return err
		}
		// An autosave at every step costs only the chunk that the step changed.
		slot.SaveAsync(world)
	}
	return nil
}

func draw(out io.Writer, world *World) error {
	for y := range side {
		line := make([]byte, 0, 2*side+1)
		for x := world.X - side; x <= world.X+side; x++ {
			tile, err := world.Tile(x, y)
			if err != nil {
				return err
			}
			line = append(line, *tile)
		}
		if y == road {
			line[side] = '@'
		}
		fmt.Fprintf(out, "%s\n", line)
	}
	chunks, err := world.Chunks.Len()
	if err == nil {
		fmt.Fprintf(out, "You are at %d, in a world of %d chunks.\n", world.X, chunks)
	}
	return err
}
