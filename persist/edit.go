package persist

import (
	"bytes"
	"errors"
	"slices"

	"github.com/carryover-go/carryover/internal/frame"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/internal/retain"
)

// edit is one slot's part in an update: its record as it was read, which a plan
// changes in place.
type edit struct {
	backend.Record
	id backend.WriteID // of this update

	// These describe the newest revision, if the update asked for it.
	frame   [frame.Size]byte // its first bytes, which hold its checksums
	game    string
	packed  *packed // nil unless it is a manifest
	content *content
	broken  error // why it cannot be loaded

	stored []backend.Entry // as they were read
	added  []*addition     // for the last entries, which have no number yet

	// unchanged is set by a plan that has nothing to write to this slot.
	unchanged bool
	// lone is set by a plan that adds the first save of a handle that never loaded.
	lone bool
	// erase is set by a plan that removes the slot's record altogether.
	erase bool
}

// packed is what a plan needs of a manifest.
type packed struct {
	pieces.Summary
	key pieces.KeyID
}

// inspect checks what was read of the newest revision, and notes what a plan needs of it.
func (e *edit) inspect(keys pieces.Keys, data []byte, part backend.Part) error {
	header, err := pieces.ReadHeader(data)
	if err == nil && (part == backend.Whole || len(data) > record.HeaderSize(data)) {
		err = pieces.Verify(data)
	}
	e.game = header.Game
	copy(e.frame[:], data)
	if err != nil {
		return err
	}
	summary, err := keys.Summary(header)
	if err == nil && pieces.IsManifest(data) {
		e.packed = &packed{summary, header.Key}
	}
	return err
}

// unused reports whether the slot has never held a save.
func (e *edit) unused() bool { return isUnused(&e.Record) }

func isUnused(r *backend.Record) bool {
	return r.Stamp == 0 || r.Staged && len(r.Entries)+len(r.Ancestry) == 0
}

// refuseSealed refuses every write over a save that another key sealed.
func (e *edit) refuseSealed() error {
	if errors.Is(e.broken, ErrWrongKey) {
		return e.broken
	}
	return nil
}

// mayHold reports whether the newest revision has the checksums or the hash of a
// snapshot's bytes.
func (e *edit) mayHold(plain []byte) bool {
	if e.packed != nil {
		return e.packed.Size == len(plain) && e.packed.Hash == pieces.HashOf(plain)
	}
	return bytes.HasPrefix(plain, e.frame[:])
}

// startFrom makes e the slot as known has it, for another update to start from.
//
//go:noinline
func (e *edit) startFrom(known *edit) {
	*e = edit{Record: known.Record, frame: known.frame, packed: known.packed}
	e.Entries = slices.Clone(e.Entries)
}

// remembered returns what a handle keeps of the slot, which is nothing outside a browser.
func (e *edit) remembered(keys pieces.Keys) *edit {
	if !inBrowser {
		return nil
	}
	known := new(edit)
	known.startFrom(e)
	if n := len(e.added); n > 0 {
		known.packed = nil
		_ = known.inspect(keys, e.added[n-1].stored, backend.Header) // It was made here.
	}
	return known
}

// index returns the place in Entries of the revision numbered n, or -1.
func (e *edit) index(n uint64) int {
	return slices.IndexFunc(e.Entries, func(entry backend.Entry) bool { return entry.Number == n })
}

// add makes a the newest revision, described by entry, which may bring pins with it.
func (e *edit) add(entry backend.Entry, a *addition) {
	entry.Number = 0
	e.Entries = append(e.Entries, entry)
	e.added = append(e.added, a)
	retain.PinBeforeUpdate(e.Entries)
	retain.Pin(e.Entries, len(e.Entries)-1, entry.Pins)
}

// prune removes the stored revisions that the slot no longer keeps.
func (e *edit) prune() {
	kept := 0
	for i, wanted := range retain.Wanted(e.Record) {
		if wanted || e.Entries[i].Number == 0 {
			e.Entries[kept] = e.Entries[i]
			kept++
		}
	}
	e.Entries = e.Entries[:kept]
}

// dropped returns the stored revisions that are no longer among the entries. A plan
// never reorders entries, so one pass over both lists finds them.
func (e *edit) dropped() (entries []backend.Entry) {
	kept := e.Entries
	for _, entry := range e.stored {
		if len(kept) > 0 && kept[0].Number == entry.Number {
			kept = kept[1:]
		} else {
			entries = append(entries, entry)
		}
	}
	return entries
}
