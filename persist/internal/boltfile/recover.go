package boltfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/carryover-go/carryover/internal/disk"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/fault"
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
// for what was lost if mark is set, or if the file already has format 2.
func Recover(path string, mark bool) (Recovery, error) {
	r, err := recoverFile(path, mark)
	return r, explain(err)
}

func recoverFile(path string, mark bool) (Recovery, error) {
	o, sound, err := lockChecked(path)
	if err != nil {
		return Recovery{}, err
	}
	defer disk.Release(o.file)
	s, err := salvageFrom(o, decodes)
	if err != nil {
		return Recovery{}, err
	}

	r := Recovery{MayLackSlots: !s.complete}
	for _, slot := range s.slots {
		if len(slot.list.Entries)+len(slot.lost) > 0 {
			r.Slots = append(r.Slots, slot.report(s.complete))
		}
		sound = sound && len(slot.lost) == 0
		mark = mark || !slot.list.Plain()
	}
	if sound {
		return r, nil
	}
	if mark {
		s.mark()
	}
	if r.Original, err = o.keep(); err != nil {
		return Recovery{}, writeFailed(err)
	}
	if err := o.replace(s.head, s.fill); err != nil {
		// While the original is in its place, a copy only takes up room.
		if _, changed := o.state.check(o.path, o.file); changed == nil {
			os.Remove(r.Original)
		}
		return Recovery{}, err
	}
	return r, nil
}

// lockChecked locks the file, and reports whether every revision in it loads. A
// scan cannot tell: it may find an intact copy of a damaged one in an unused page.
func lockChecked(path string) (o *original, sound bool, err error) {
	for range 5 {
		checked, damage := checkRevisions(path, decodes)
		if damage != nil && !errors.Is(damage, snapshot.ErrDamaged) && !errors.Is(damage, snapshot.ErrNotSnapshot) {
			return nil, false, damage
		}
		if o, err = lockOriginal(path); err != nil || o.damage != nil {
			return o, false, err
		}
		// The lock was let go in between, so see that this is the file that was checked.
		if checked != nil {
			if touched, err := checked.check(o.path, o.file); err == nil && !touched && checked.head == o.state.head {
				return o, damage == nil, nil
			}
		}
		disk.Release(o.file)
	}
	return nil, false, changed()
}

func decodes(data []byte) error { return new(snapshot.Snapshot).UnmarshalBinary(data) }

// mark notes in the slots' records what they have lost, for their next loads to tell.
func (s *salvage) mark() {
	if n := len(s.slots); !s.complete && (n == 0 || s.slots[n-1].list.Slot != unnamed) {
		s.slots = append(s.slots, salvagedSlot{list: record.Slot{Record: backend.Record{Slot: unnamed, Marks: backend.Lost}}})
	}
	for i := range s.slots {
		switch slot := &s.slots[i]; {
		case len(slot.list.Entries) == 0 && len(slot.lost) > 0:
			slot.list.Marks, slot.list.Ancestry = backend.Lost, nil
		case len(slot.list.Entries) > 0 && slot.report(s.complete).MayBeOlder:
			// Its ancestry may claim a save that is gone, and that another copy still has.
			slot.list.Marks, slot.list.Ancestry = backend.MayBeOlder, nil
		}
	}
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

// keep copies the original to a name that nothing has, and returns that name.
func (o *original) keep() (string, error) {
	file, err := o.createTemp()
	if err != nil {
		return "", err
	}
	defer os.Remove(o.temp())
	_, err = io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(o.file, 0, o.state.info.Size()))
	if err := errors.Join(fault.Bare(err), fault.Bare(file.Sync()), file.Close()); err != nil {
		return "", err
	}
	name := o.path + ".damaged"
	for n := 2; ; n++ {
		if err := disk.Publish(o.temp(), name); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = fmt.Sprintf("%s.damaged-%d", o.path, n)
	}
}
