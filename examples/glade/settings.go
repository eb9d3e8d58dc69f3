package main

import (
	"errors"
	"log"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/examples/glade/words"
	"github.com/carryover-go/carryover/examples/glade/world"
	"github.com/carryover-go/carryover/persist"
)

// settings are those in force, and the place where they are kept.
type settings struct {
	world.Settings
	saves *carryover.Saves[world.Settings] // nil if they could not be opened
}

func (s *settings) slot() (*carryover.Slot[world.Settings], error) {
	if s.saves == nil {
		saves, err := carryover.Open(world.SettingsSchema, nil)
		if err != nil {
			return nil, err
		}
		s.saves = saves
	}
	return s.saves.Slot("settings"), nil
}

// open loads the settings, or leaves the defaults. It returns what the player should be told.
func (s *settings) open() (notice string) {
	slot, err := s.slot()
	var loaded *world.Settings
	var report carryover.Report
	if err == nil {
		loaded, report, err = slot.LoadOrNew()
	}
	if err != nil {
		log.Print("error: ", err)
		return "Your settings could not be loaded, so the usual ones are in use. " + words.Explain(err)
	}
	s.Settings = *loaded
	if report.MayBeOlder {
		return "Your settings were damaged, so earlier ones are in use."
	}
	return ""
}

// change edits the settings and saves them. It edits the stored ones afresh, so that
// it keeps whatever another tab has changed meanwhile.
func (s *settings) change(edit func(*world.Settings)) error {
	edit(&s.Settings)
	slot, err := s.slot()
	if err != nil {
		return err
	}
	for {
		stored, _, err := slot.LoadOrNew()
		if errors.Is(err, persist.ErrDamaged) || errors.Is(err, carryover.ErrLost) {
			return slot.Overwrite(&s.Settings)
		}
		if err != nil {
			return err
		}
		edit(stored)
		s.Settings = *stored
		err = slot.Save(stored)
		if !errors.Is(err, carryover.ErrConflict) {
			return err
		}
	}
}

func (s *settings) close() {
	if s.saves != nil {
		_ = s.saves.Close() // each save has already returned its error
	}
}
