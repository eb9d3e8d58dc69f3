package boltfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/pages"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Recovery is what [Recover] did. Package persist documents its fields.
type Recovery struct {
	Original     string
	Slots        []RecoveredSlot
	MayLackSlots bool
}

// RecoveredSlot is what became of one slot.
type RecoveredSlot struct {
	Slot       string
	Revisions  []uint64
	Lost       []uint64
	MayBeOlder bool
}

// Recover rebuilds a damaged file, and leaves a sound one alone. It stores marks
// for what was lost if mark is set, or if the file holds a game's saves.
func Recover(path string, mark bool) (Recovery, error) {
	r, err := recoverFile(path, mark)
	return r, explain(err)
}

func recoverFile(path string, mark bool) (Recovery, error) {
	o, sound, err := lockChecked(path)
	if err != nil {
		return Recovery{}, err
	}
	defer o.Release()
	s, err := salvageFrom(o)
	if err != nil {
		return Recovery{}, err
	}

	if err := o.worthRebuilding(s, mark); err != nil {
		return Recovery{}, err
	}
	r := Recovery{MayLackSlots: !s.complete}
	for _, slot := range s.slots {
		if len(slot.list.Entries)+len(slot.lost) > 0 {
			r.Slots = append(r.Slots, slot.report(s.complete))
		}
		sound = sound && len(slot.lost) == 0
		// Package carryover, whose loads tell the player of marks, always sets ByTime.
		mark = mark || slot.list.ByTime != backend.ByTime{} || slot.list.Marks != 0
	}
	if sound {
		return r, nil
	}
	if mark {
		s.mark()
	}
	if r.Original, err = o.Keep(".damaged", ""); err != nil {
		return Recovery{}, writeFailed(err)
	}
	if _, err := o.replace(s.head, s.fill); err != nil {
		return Recovery{}, err
	}
	return r, nil
}

// worthRebuilding refuses a file that a person may yet mend, and that a rebuilt
// one would only hide. A game's repair goes on unless the cause is known.
func (o *original) worthRebuilding(s *salvage, inGame bool) error {
	if o.damage == nil {
		return nil
	}
	const left = "so it was left as it is"
	size := o.state.info.Size()
	if crlf, err := pages.HasCRLF(o.File, size); err != nil {
		return err
	} else if crlf {
		return fmt.Errorf("%w: every LF in it has become CRLF, as when a file is sent as text, %s; copy it again in binary mode", snapshot.ErrDamaged, left)
	}
	if inGame || s.complete || slices.ContainsFunc(s.slots, func(slot salvagedSlot) bool { return len(slot.list.Entries) > 0 }) {
		return nil
	}
	if o.state.metas.IsCut(size) {
		return nil // what is missing is not here to be mended
	}
	remains, err := pages.Sift(o.File, []byte(record.Marker))
	if err != nil || remains.Blank {
		return err
	}
	return fmt.Errorf("%w: it looks like a save file that was recoded or written over, and no save in it is intact, %s; "+
		"look for another copy, or move it away to start afresh", snapshot.ErrDamaged, left)
}

// lockChecked locks the file, and reports whether every revision in it loads. A
// scan cannot tell: it may find an intact copy of a damaged one in an unused page.
func lockChecked(path string) (o *original, sound bool, err error) {
	for range 5 {
		checked, damage := checkRevisions(path, decodes)
		if damage != nil && !errors.Is(damage, snapshot.ErrDamaged) {
			return nil, false, damage
		}
		if o, err = lockOriginal(path); err != nil || o.damage != nil {
			return o, false, err
		}
		// The lock was let go in between, so see that this is the file that was checked.
		if checked != nil {
			if touched, err := checked.check(o.Path, o.File); err == nil && !touched && checked.head == o.state.head {
				return o, damage == nil, nil
			}
		}
		o.Release()
	}
	return nil, false, changed()
}

// mark notes in the slots' records what they have lost, for their next loads to tell.
func (s *salvage) mark() {
	if n := len(s.slots); !s.complete && (n == 0 || s.slots[n-1].list.Slot != unnamed) {
		s.slots = append(s.slots, salvagedSlot{list: record.Slot{Record: backend.Record{Slot: unnamed, Marks: backend.Lost}}})
	}
	for i := range s.slots {
		switch slot := &s.slots[i]; {
		case len(slot.list.Entries) == 0 && len(slot.lost) > 0:
			slot.setMarks(backend.Lost)
		case len(slot.list.Entries) > 0 && slot.report(s.complete).MayBeOlder:
			slot.setMarks(backend.MayBeOlder)
		}
	}
}

func (s *salvagedSlot) setMarks(marks backend.Marks) {
	s.list.Marks = marks
	s.list.Stored = nil
}

func (s salvagedSlot) report(complete bool) RecoveredSlot {
	r := RecoveredSlot{Slot: s.list.Slot, Lost: slices.Clone(s.lost)}
	slices.Reverse(r.Lost)
	for _, e := range slices.Backward(s.list.Entries) {
		r.Revisions = append(r.Revisions, e.Number)
	}
	r.MayBeOlder = !complete || len(r.Revisions) == 0 || len(r.Lost) > 0 && r.Lost[0] > r.Revisions[0]
	return r
}
