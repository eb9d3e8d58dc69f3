package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist"
)

// openSaves repairs a damaged file first, and tells the player what that cost.
func openSaves(path string, out io.Writer) (*persist.File, error) {
	if found, err := persist.Verify(path); err == nil && len(found.Damage) > 0 {
		recovery, err := persist.Recover(path)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(out, "The save file was damaged and has been repaired. The original is %s.\n", recovery.Original)
		for _, slot := range recovery.Slots {
			if len(slot.Revisions) == 0 {
				fmt.Fprintf(out, "%q could not be recovered.\n", slot.Slot)
			} else if slot.MayBeOlder {
				fmt.Fprintf(out, "%q may have lost its latest progress.\n", slot.Slot)
			}
		}
		if recovery.MayLackSlots {
			fmt.Fprintln(out, "Some journeys may be missing.")
		}
	}
	// If Verify could not look, Open creates the missing file or gives the reason.
	return persist.Open(path, nil)
}

// loadMenu resumes or begins a journey, and returns its slot, or "" to quit.
func (g *game) loadMenu() (string, error) {
	infos, err := g.saves.List()
	if err != nil {
		return "", err
	}
	var labels []string
	for _, info := range infos {
		labels = append(labels, fmt.Sprintf("%q", info.Slot+", at the "+info.Labels["place"]+" "+info.Labels["status"]))
	}
	for {
		switch i, ok := g.choose(append(labels, "New journey")); {
		case !ok:
			return "", nil
		case i == len(infos):
			return g.begin(infos)
		case g.resume(infos[i].Slot):
			return infos[i].Slot, nil
		}
	}
}

func (g *game) begin(taken []persist.Info) (string, error) {
	if name, _ := g.ask("Your name: "); name != "" {
		if err := g.vars.Set(g.Hero, name); err != nil {
			return "", err
		}
	}
	for n := 1; ; n++ {
		slot := fmt.Sprint("Journey ", n)
		if !slices.ContainsFunc(taken, func(info persist.Info) bool { return info.Slot == slot }) {
			return slot, nil
		}
	}
}

// resume leaves a save that it cannot open as it is.
func (g *game) resume(slot string) bool {
	var report migrate.Report
	snap, err := g.saves.Load(slot)
	if err == nil {
		report, err = g.vars.Resume(snap)
	}
	switch {
	case errors.Is(err, migrate.ErrNewer), errors.Is(err, persist.ErrNewerFormat):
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
