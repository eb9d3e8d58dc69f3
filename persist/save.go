package persist

import (
	"cmp"
	"fmt"
	"time"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Save makes snap the slot's newest revision, and returns once it is on disk. A
// slot's name is any UTF-8 text of 1 to 1,024 bytes.
//
// It answers [ErrProtected] if the newest revision is of a higher version, of
// another game, or unreadable: a game that could not resume a save must not
// autosave over it.
func (f *File) Save(slot string, snap snapshot.Snapshot) error {
	return f.saveInTurn([]pending{{slot: slot, snap: snap}})
}

// Overwrite is [File.Save] without the protection, for when the player has
// chosen to replace the slot. Its history stays.
func (f *File) Overwrite(slot string, snap snapshot.Snapshot) error {
	return f.saveInTurn([]pending{{slot: slot, snap: snap, overwrite: true}})
}

// SaveAll is [File.Save] for many slots in one commit: all are saved or none.
// It holds all their bytes in memory, so give it megabytes at a time.
// Calls from two goroutines overlap: one encodes while the other commits.
func (f *File) SaveAll(snaps map[string]snapshot.Snapshot) error {
	saves := make([]pending, 0, len(snaps))
	for slot, snap := range snaps {
		saves = append(saves, pending{slot: slot, snap: snap})
	}
	sorts.Func(saves, func(a, b pending) int { return cmp.Compare(a.slot, b.slot) })
	return f.saveInTurn(saves)
}

// SaveMigrated stores, in one commit, snapshots that only migrate what
// [File.LoadAll] gave: each is a Loaded with its Snapshot replaced. Such a revision
// keeps the time at which the player saved, and is no conflict for a game that
// holds the one before it.
//
// A slot that was saved or deleted since it was loaded is left alone, and is false
// in the result.
func (f *File) SaveMigrated(slots []Loaded) (written []bool, err error) {
	saves := make([]pending, len(slots))
	for i, l := range slots {
		saves[i] = pending{slot: l.Slot, snap: l.Snapshot}
	}
	f.queue.wait()
	edits, err := f.write(saves, backend.Header, func(p *pending, i int, e *edit) error {
		source, ok := e.Newest()
		if e.unchanged = !ok || source.Number != slots[i].Revision; e.unchanged {
			return nil
		}
		// The game's name may change, as when a demo's save goes to the full game.
		if err := e.mayFollow(source, p.snap.WithGame("")); err != nil {
			return err
		}
		e.add(backend.Entry{Time: source.Time, ID: source.ID, Fingerprint: p.fingerprint, Version: p.snap.Version()}, p.data)
		e.prune()
		return nil
	})
	for _, e := range edits {
		written = append(written, !e.unchanged)
	}
	return written, err
}

// pending is a save on its way to the back end.
type pending struct {
	slot      string
	snap      snapshot.Snapshot
	overwrite bool

	// Set by encode.
	data        []byte
	fingerprint uint64
}

// saveInTurn saves after every save queued so far.
func (f *File) saveInTurn(saves []pending) error {
	f.queue.wait()
	return f.save(saves)
}

func (f *File) save(saves []pending) error {
	_, err := f.write(saves, backend.Header, func(p *pending, _ int, e *edit) error {
		if !p.overwrite {
			newest, _ := e.Newest()
			if err := e.mayFollow(newest, p.snap); err != nil {
				return err
			}
		}
		f.addSave(e, p.data)
		e.prune()
		return nil
	})
	return err
}

// write encodes the saves and updates their slots as plan says. It encodes before
// it takes any lock, so that this overlaps another call's commit.
func (f *File) write(saves []pending, part backend.Part, plan func(p *pending, i int, e *edit) error) ([]edit, error) {
	buffer, err := encode(f.spare.Take(), saves)
	if err != nil {
		return nil, f.named(err)
	}
	defer f.spare.Give(buffer)
	slots := make([]string, len(saves))
	for i, p := range saves {
		slots[i] = p.slot
	}
	edits, err := f.update(slots, part, func(i int, e *edit) error { return plan(&saves[i], i, e) })
	if err != nil {
		return nil, f.named(err)
	}
	for _, slot := range slots {
		f.queue.setFailure(slot, nil)
	}
	return edits, nil
}

// encode appends each save's snapshot to b.
func encode(b []byte, saves []pending) ([]byte, error) {
	ends := make([]int, len(saves)+1)
	for i, p := range saves {
		err := limit.CheckSlot(p.slot)
		if err != nil {
			return nil, err
		}
		if b, err = p.snap.AppendBinary(b); err != nil {
			return nil, fmt.Errorf("slot %q: %w", p.slot, err)
		}
		ends[i+1] = len(b)
	}
	for i := range saves {
		p := &saves[i]
		p.data = b[ends[i]:ends[i+1]]
		header, err := snapshot.ReadHeader(p.data)
		if err != nil {
			return nil, err
		}
		p.fingerprint = header.Fingerprint
	}
	return b, nil
}

// addSave adds a revision that the player saved just now.
func (f *File) addSave(e *edit, data []byte) {
	now := time.Now()
	if f.options.Clock != nil {
		now = f.options.Clock.Now()
	}
	header, _ := snapshot.ReadHeader(data) // the bytes were made or checked here
	entry := backend.Entry{Time: now.UnixNano(), Fingerprint: header.Fingerprint, Version: header.Version}
	// Equal times mark a migration, so a clock that has not moved on is nudged.
	if last, ok := e.Newest(); ok && entry.Time <= last.Time && entry.Time > last.Time-int64(time.Millisecond) {
		entry.Time = last.Time + 1
	}
	if f.traces(e.Record) {
		entry.ID = e.id
	}
	e.Marks = 0
	e.add(entry, data)
}

// mayFollow refuses to save over a revision that the game saving snap cannot have
// resumed. That revision is base: the newest, or one that the newest only migrated.
func (e *edit) mayFollow(base backend.Entry, snap snapshot.Snapshot) error {
	const wayOut = "save to another slot, or overwrite this one on purpose"
	switch {
	case e.Marks&backend.Lost != 0 && e.Stamp != 0:
		return fmt.Errorf("%w: %w", ErrProtected, absent(e.Record))
	case e.broken != nil:
		return fmt.Errorf("%w: %w; or %s", ErrProtected, e.broken, wayOut)
	case e.game != snap.Game() && e.game != "" && snap.Game() != "":
		return fmt.Errorf("%w: %q holds a save of the game %q, not %q; %s", ErrProtected, e.Slot, e.game, snap.Game(), wayOut)
	case base.Version > snap.Version():
		return fmt.Errorf("%w: %q holds a save of version %d, newer than %d; update the game, %s",
			ErrProtected, e.Slot, base.Version, snap.Version(), wayOut)
	}
	return nil
}
