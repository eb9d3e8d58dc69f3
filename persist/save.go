package persist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Save makes snap the slot's newest revision, and returns once it is on disk. A
// slot's name is any UTF-8 text of 1 to 1,024 bytes.
//
// It answers [ErrProtected] if the newest revision is of a higher version, of
// another game, or unreadable: a game that could not resume a save must not
// autosave over it.
func (f *File) Save(slot string, snap snapshot.Snapshot) error {
	return f.saveInTurn(true, []pending{{slot: slot, snap: snap}})
}

// Overwrite is [File.Save] without the protection, for when the player has
// chosen to replace the slot. Its history stays.
func (f *File) Overwrite(slot string, snap snapshot.Snapshot) error {
	return f.saveInTurn(false, []pending{{slot: slot, snap: snap}})
}

// SaveAll is [File.Save] for many slots in one commit: all are saved or none.
// It holds all their bytes in memory, so give it megabytes at a time.
// Calls from two goroutines overlap: one encodes while the other commits.
func (f *File) SaveAll(snaps map[string]snapshot.Snapshot) error {
	saves := make([]pending, 0, len(snaps))
	for slot, snap := range snaps {
		saves = append(saves, pending{slot: slot, snap: snap})
	}
	slices.SortFunc(saves, func(a, b pending) int { return cmp.Compare(a.slot, b.slot) })
	return f.saveInTurn(true, saves)
}

// pending is a save on its way to the file.
type pending struct {
	slot string
	snap snapshot.Snapshot

	fingerprint uint64
	start, end  int // of its record in the buffer
}

// saveInTurn saves after every save queued so far.
func (f *File) saveInTurn(protect bool, saves []pending) error {
	f.queue.wait()
	return f.save(protect, saves)
}

// save encodes before it takes its turn, so beside another call's commit.
func (f *File) save(protect bool, saves []pending) error {
	buffer, err := encode(f.spare.take(), saves)
	if err != nil {
		return inFile(f.name, err)
	}
	defer f.spare.give(buffer)

	f.writing.Lock()
	defer f.writing.Unlock()
	if err := f.writable(); err != nil || len(saves) == 0 {
		return inFile(f.name, err)
	}
	now := time.Now().UnixNano()
	err = f.update(func(t *tx) error {
		for _, p := range saves {
			if err := t.save(p, buffer[p.start:p.end], now, protect); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return inFile(f.name, err)
	}
	for _, p := range saves {
		delete(f.queue.failed, p.slot)
	}
	return nil
}

// buffers keeps encoding buffers between saves.
type buffers chan []byte

func (c buffers) take() []byte {
	select {
	case b := <-c:
		return b[:0]
	default:
		return nil
	}
}

func (c buffers) give(b []byte) {
	const largest = 32 << 20
	if cap(b) > largest {
		return
	}
	select {
	case c <- b:
	default:
	}
}

// encode appends each save's record to b, with its header still to be sealed.
func encode(b []byte, saves []pending) ([]byte, error) {
	for i := range saves {
		p := &saves[i]
		if err := limit.CheckSlot(p.slot); err != nil {
			return nil, err
		}
		p.start = len(b)
		var err error
		if b, err = record.AppendRevision(b, p.slot, p.appendSnapshot); err != nil {
			return nil, fmt.Errorf("slot %q: %w", p.slot, err)
		}
		p.end = len(b)
	}
	return b, nil
}

// appendSnapshot appends the snapshot's bytes and notes their fingerprint.
func (p *pending) appendSnapshot(b []byte) ([]byte, error) {
	start := len(b)
	b, err := p.snap.AppendBinary(b)
	if err != nil {
		return nil, err
	}
	header, err := snapshot.ReadHeader(b[start:])
	p.fingerprint = header.Fingerprint
	return b, err
}

func (t *tx) save(p pending, data []byte, now int64, protect bool) error {
	s, err := t.slot(p.slot)
	if err != nil {
		return err
	}
	t.head.Counter++
	if len(s.Entries) == 0 {
		s.Born = t.head.Counter
	} else if protect {
		if err := t.mayFollow(s, p.snap); err != nil {
			return err
		}
	}
	e := record.Entry{Number: t.head.Counter, Time: now, Fingerprint: p.fingerprint, Version: p.snap.Version()}
	kept, dropped := prune(pin(append(s.Entries, e)), t.head.Keep)
	s.Entries = kept
	return errors.Join(t.dropRevisions(dropped), t.putRevision(s, e, data), t.putSlot(s))
}

// mayFollow refuses to bury a revision that the game saving snap cannot have resumed.
func (t *tx) mayFollow(s record.Slot, snap snapshot.Snapshot) error {
	const wayOut = "save to another slot, or overwrite this one on purpose"
	e := s.Entries[len(s.Entries)-1]
	var newest snapshot.Header
	err := t.read(s.Name, e, func(data []byte) (err error) {
		if newest, err = snapshot.ReadHeader(data); err != nil || e.Number > t.inherited {
			return err
		}
		return snapshot.Verify(data)
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w; or %s", ErrProtected, err, wayOut)
	case newest.Game != snap.Game() && newest.Game != "" && snap.Game() != "":
		return fmt.Errorf("%w: %q holds a save of the game %q, not %q; %s", ErrProtected, s.Name, newest.Game, snap.Game(), wayOut)
	case newest.Version > snap.Version():
		return fmt.Errorf("%w: %q holds a save of version %d, newer than %d; update the game, %s",
			ErrProtected, s.Name, newest.Version, snap.Version(), wayOut)
	}
	return nil
}
