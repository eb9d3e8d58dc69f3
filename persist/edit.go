package persist

import (
	"slices"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// edit is one slot's part in an update: its record as it was read, which a plan
// changes in place.
type edit struct {
	backend.Record
	id backend.WriteID // of this update

	// These describe the newest revision, if the update asked for it.
	frame  [32]byte // its first bytes, which hold its checksums
	game   string
	snap   *snapshot.Snapshot
	broken error // why it cannot be loaded

	stored []uint64 // the numbers of the revisions that the back end has
	added  [][]byte // the bytes of the last entries, which have no number yet

	// unchanged is set by a plan that has nothing to write to this slot.
	unchanged bool
	// lone is set by a plan that adds the first save of a handle that never loaded.
	lone bool
	// erase is set by a plan that removes the slot's record altogether.
	erase bool
}

// inspect checks what was read of the newest revision, and notes what a plan needs of it.
func (e *edit) inspect(data []byte, part backend.Part) error {
	header, err := snapshot.ReadHeader(data)
	if err == nil && (part == backend.Whole || len(data) > record.HeaderSize(data)) {
		err = snapshot.Verify(data)
	}
	e.game = header.Game
	copy(e.frame[:], data)
	return err
}

// clone returns the slot as e has it, for another update to start from.
func (e *edit) clone() edit {
	c := edit{Record: e.Record, frame: e.frame}
	c.Entries = slices.Clone(e.Entries)
	return c
}

// remembered returns what a handle keeps of the slot, which is nothing outside a browser.
func (e *edit) remembered() *edit {
	if !inBrowser {
		return nil
	}
	known := e.clone()
	if n := len(e.added); n > 0 {
		copy(known.frame[:], e.added[n-1])
	}
	return &known
}

// index returns the place in Entries of the revision numbered n, or -1.
func (e *edit) index(n uint64) int {
	return slices.IndexFunc(e.Entries, func(entry backend.Entry) bool { return entry.Number == n })
}

// add makes data the newest revision, described by entry, which may bring pins with it.
func (e *edit) add(entry backend.Entry, data []byte) {
	entry.Number = 0
	entry.HeaderSize = record.HeaderSize(data)
	e.Entries = append(e.Entries, entry)
	e.added = append(e.added, data)
	retain.PinBeforeUpdate(e.Entries)
	retain.Pin(e.Entries, len(e.Entries)-1, entry.Pins)
}

// prune removes the stored revisions that the slot no longer keeps.
func (e *edit) prune() {
	wanted := retain.Wanted(e.Record)
	kept := e.Entries[:0]
	for i, entry := range e.Entries {
		if wanted[i] || entry.Number == 0 {
			kept = append(kept, entry)
		}
	}
	e.Entries = kept
}

// dropped returns the stored revisions that are no longer among the entries. A plan
// never reorders entries, so one pass over both lists finds them.
func (e *edit) dropped() (numbers []uint64) {
	kept := e.Entries
	for _, n := range e.stored {
		if len(kept) > 0 && kept[0].Number == n {
			kept = kept[1:]
		} else {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
