package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/bench/games"
	"github.com/carryover-go/carryover/persist"
)

// history shows how History and the file's size grow with the pins and the slots.
func (r *run) history() {
	cases := []struct{ slots, pins int }{{1, 20}, {1, 200}, {1, 2000}, {20, 20}, {200, 20}}
	var histories []contender
	var sizes []int64
	for _, c := range cases {
		path := filepath.Join(r.newDir(), "saves.db")
		pins := max(1, c.pins/r.shrink)
		fillWithPins(path, c.slots, pins)
		sizes = append(sizes, must(os.Stat(path)).Size())

		saves := openStruct(path, carryover.Schema[games.Profile]{Version: 1})
		defer saves.Close()
		histories = append(histories, timed(func() {
			for i := range c.slots {
				if n := len(must(saves.Slot(fmt.Sprint(i, "/")).History())); n < pins {
					log.Panicf("%d pins have left %d revisions", pins, n)
				}
			}
		}))
	}
	times := r.race(histories...)
	heading("Pinned profiles", "`History` of every slot", "File")
	for i, c := range cases {
		fmt.Println(line(fmt.Sprintf("%d slots of %d pins", c.slots, c.pins), durations(times)[i], kilobytes(int(sizes[i]))))
	}
	growth := func(measure string, large, small int) {
		r.note("`History` and the file's size, "+measure,
			fmt.Sprintf("%s and %.1f×", ratio(times[large], times[small]), float64(sizes[large])/float64(sizes[small])))
	}
	growth("for 200 pins against 20", 1, 0)
	growth("for 2,000 pins against 200", 2, 1)
	growth("for 200 slots against 20", 4, 3)
}

func fillWithPins(path string, slots, pins int) {
	file := must(persist.Open(path, nil))
	schema, game := carryover.Schema[games.Profile]{Version: 1}, games.NewProfile(1)
	for i := range slots {
		slot := fmt.Sprint(i, "/")
		for range pins {
			game.Tick++
			check(file.Save(slot, must(schema.Encode(game))))
			check(file.Pin(slot, must(file.ListPrefix(slot))[0].Revision, "for a ticket"))
		}
	}
	check(file.Close())
}
