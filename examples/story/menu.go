package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
)

// loadMenu resumes or begins a journey, and returns its slot, or nil to quit.
func (g *game) loadMenu() (*carryover.Slot[noStruct], error) {
	infos, err := g.saves.List()
	if err != nil {
		return nil, err
	}
	if repair := g.saves.Repaired(); repair.Original != "" {
		fmt.Fprintf(g.out, "The save file has been repaired. The original is %s.\n", repair.Original)
		if repair.MayLackSlots {
			fmt.Fprintln(g.out, "Some journeys may be missing.")
		}
	}
	var labels []string
	for _, info := range infos {
		if info.MayBeOlder {
			fmt.Fprintf(g.out, "%q may have lost its latest progress.\n", info.Slot)
		}
		labels = append(labels, fmt.Sprintf("%q", info.Slot+", at the "+info.Labels["place"]+" "+info.Labels["status"]))
	}
	for {
		i, ok := g.choose(append(labels, "New journey"))
		if !ok {
			return nil, nil
		} else if i == len(infos) {
			return g.begin(infos)
		} else if slot := g.saves.Slot(infos[i].Slot); g.resume(slot) {
			return slot, nil
		}
	}
}

func (g *game) begin(taken []persist.Info) (*carryover.Slot[noStruct], error) {
	n := 1
	for slices.ContainsFunc(taken, func(info persist.Info) bool { return info.Slot == fmt.Sprint("Journey ", n) }) {
		n++
	}
	slot := g.saves.Slot(fmt.Sprint("Journey ", n))
	if name, _ := g.ask("Your name: "); name != "" {
		return slot, slot.Store().Set(g.Hero, name)
	}
	return slot, nil
}

// resume leaves a save that it cannot open as it is.
func (g *game) resume(slot *carryover.Slot[noStruct]) bool {
	_, report, err := slot.Load()
	switch {
	case errors.Is(err, carryover.ErrNewer), errors.Is(err, persist.ErrNewerFormat):
		fmt.Fprintln(g.out, "A newer release made that save. Update the game to play it.")
	case err != nil:
		fmt.Fprintln(g.out, "That save cannot be opened:", err)
	case len(report.Changes) > 0:
		fmt.Fprintln(g.out, "The game has been updated since that save:")
		for _, change := range report.Changes {
			fmt.Fprintln(g.out, " ", change)
		}
	}
	return err == nil
}
