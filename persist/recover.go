package persist

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/carryover-go/carryover/internal/disk"
)

// Recovery is what [Recover] did. It is plain data, the caller's own.
type Recovery struct {
	// Original is where the damaged file was kept. It is empty if there was no
	// damage, and then the file was left alone.
	Original string
	// Slots is every slot of which anything was found, by name.
	Slots []RecoveredSlot
	// MayLackSlots is set if the file's index was lost, so that a slot may have
	// gone with no trace.
	MayLackSlots bool
}

// RecoveredSlot is what became of one slot.
type RecoveredSlot struct {
	Slot string
	// Revisions came back, newest first. With none, the slot no longer exists.
	Revisions []uint64
	// Lost revisions were known of but not intact, newest first.
	Lost []uint64
	// MayBeOlder is set unless the slot is known to load as it was last saved.
	MayBeOlder bool
}

// Recover rebuilds a damaged file from every intact revision in its bytes,
// however little of its structure is left. Each slot then loads as its newest
// intact revision. The original is kept beside it, with ".damaged" added to its
// name. A file with nothing intact becomes a save file with no slots.
//
// It needs the file closed, and room on the disk for two more of its size. A
// crash leaves the old file or the new.
func Recover(path string) (Recovery, error) {
	v, err := Verify(path)
	if err != nil {
		return Recovery{}, err
	}
	r, err := recoverFile(path, len(v.Damage) == 0)
	return r, inFile(path, err)
}

func recoverFile(path string, sound bool) (Recovery, error) {
	o, err := lockOriginal(path)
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
		r.Slots = append(r.Slots, slot.report(s.complete))
	}
	if sound {
		return r, nil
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

func (s salvagedSlot) report(complete bool) RecoveredSlot {
	r := RecoveredSlot{Slot: s.Name, Lost: slices.Clone(s.lost)}
	slices.Reverse(r.Lost)
	for _, e := range slices.Backward(s.Entries) {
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
	if err := errors.Join(bare(err), bare(file.Sync()), file.Close()); err != nil {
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
