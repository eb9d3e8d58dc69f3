package persist

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Save makes snap the slot's newest revision, and returns once it is on disk. A
// slot's name is any UTF-8 text of 1 to 1,024 bytes. The revision that was newest is
// pinned, unless it is the one that f last loaded or saved.
//
// Save returns [ErrProtected] if the newest revision is of a higher version, of
// another game, or unreadable: a game that could not resume a save must not
// autosave over it.
func (f *File) Save(slot string, snap snapshot.Snapshot) error {
	return f.saveInTurn([]pending{{slot: slot, Save: engine.Save{Snapshot: snap}}})
}

// Overwrite is [File.Save] without the protection, for when the player has
// chosen to replace the slot. It pins the revision that was newest.
func (f *File) Overwrite(slot string, snap snapshot.Snapshot) error {
	return f.saveInTurn([]pending{{slot: slot, Save: engine.Save{Snapshot: snap, Overwrite: true}}})
}

// SaveAll is [File.Save] for many slots in one commit: all are saved or none.
// It holds all their bytes in memory, so give it megabytes at a time.
// Calls from two goroutines overlap: one encodes while the other commits.
func (f *File) SaveAll(snaps map[string]snapshot.Snapshot) error {
	saves := make([]pending, 0, len(snaps))
	for slot, snap := range snaps {
		saves = append(saves, pending{slot: slot, Save: engine.Save{Snapshot: snap}})
	}
	sorts.Func(saves, func(a, b pending) int { return cmp.Compare(a.slot, b.slot) })
	return f.saveInTurn(saves)
}

// pending is a save on its way to the back end.
type pending struct {
	engine.Save
	slot string
	// handle is nil for a save by the File itself.
	handle *handle

	// encode sets these.
	data        []byte
	fingerprint uint64

	// These are set during the save's turn.
	from position
	id   backend.WriteID
}

// addition returns the save as a new revision. Each attempt takes its own.
//
//go:noinline
func (p *pending) addition() *addition { return &addition{plain: p.data, drafts: p.Drafts} }

//go:noinline
func slotsOf(saves []pending) []string {
	names := make([]string, len(saves))
	for i := range saves {
		names[i] = saves[i].slot
	}
	return names
}

// saveInTurn saves after every earlier write to the same slots. It encodes before
// it waits, so that this overlaps another call's commit.
func (f *File) saveInTurn(saves []pending) error {
	buffer, err := encode(f.spare.Take(), saves)
	if err != nil {
		return finish(saves, f.named(err))
	}
	turn, err := f.lines.take(f.ctx, slotsOf(saves))
	if err != nil {
		return finish(saves, f.named(err))
	}
	defer turn.leave()
	err = f.save(saves)
	f.spare.Give(buffer)
	return finish(saves, err)
}

// finish tells the saves' makers the result, and returns it.
//
//go:noinline
func finish(saves []pending, err error) error {
	for i := range saves {
		if done := saves[i].Done; done != nil {
			done(err)
		}
	}
	return err
}

// save is the one route by which a game's save reaches a slot. The saves are
// encoded, and the caller has the turn at their slots.
func (f *File) save(saves []pending) error {
	for i := range saves {
		if p := &saves[i]; p.handle != nil {
			p.from = p.handle.position()
		}
	}
	change := change{slots: slotsOf(saves), part: backend.Header}
	// Only a read can tell whether the slot holds the same bytes already.
	if len(saves) == 1 && saves[0].from.known != nil && !f.mayHold(saves[0].from.known, saves[0].addition()) {
		change.known = saves[0].from.known
	}
	edits, err := f.update(change, each(func(i int, e *edit) error { return f.planSave(&saves[i], e) }))
	for i := range saves {
		p := &saves[i]
		switch {
		case err != nil && p.handle != nil:
			p.handle.saveFailed(p.id, err)
		case err != nil:
		case p.handle != nil:
			p.handle.moveTo(p.from.afterSave(f, &edits[i], p.Overwrite))
		default:
			f.memory.sawNewest(edits[i].Record)
		}
		if err == nil {
			if p.Drafts != nil {
				f.handOver(&edits[i], p.Drafts)
			}
			meet(p.Expect)
			f.supersede(p.slot, p.Overwrite)
		}
	}
	return f.named(err)
}

// supersede forgets the failures that a successful write to the slot has made
// irrelevant: a failed background save and, if the write was meant to replace
// whatever was there, a failed load.
func (f *File) supersede(slot string, replaced bool) {
	f.lines.setFailure(slot, nil)
	if replaced {
		f.memory.loaded(slot, nil)
	}
}

// planSave adds p to its slot's record, or says why it may not.
func (f *File) planSave(p *pending, e *edit) error {
	p.id = e.id
	if err := firstError(e.refuseSealed(), e.expect(p.Expect)); err != nil {
		return err
	}
	if err := f.takeOver(p, e); err != nil {
		return err
	}
	link, err := f.linkOf(p, e)
	if err != nil {
		return err
	}
	// A game autosaves whether or not anything has changed.
	if p.handle != nil && f.holds(e, p.addition()) {
		e.unchanged = true
		return nil
	}
	if lossy := p.from.lossy; lossy != nil {
		e.pinLossy(*lossy)
	}
	isBlind := p.from.neverLoaded() && !p.Overwrite
	if p.handle == nil && link.continues {
		newest, _ := e.Newest()
		isBlind = newest.Blind && newest.ID.Writer == e.id.Writer
	}
	e.lone = isBlind && !link.continues && p.from.state == unloaded
	f.addSave(e, p.addition(), link, isBlind)
	return nil
}

func (f *File) linkOf(p *pending, e *edit) (link, error) {
	if p.Overwrite {
		return replacing, nil
	}
	link, err := p.from.admit(f, e, p.Snapshot)
	switch {
	case err != nil:
		return link, err
	case p.handle == nil && f.memory.hasSeenNewest(e.Record):
		return continuing, nil
	case p.Foreign != nil && p.Foreign.Load() && link.continues:
		return replacing, nil
	}
	return link, nil
}

// takeOver puts a save from before Carryover into a slot that has never been used,
// under the save that is about to replace it. Once the slot is used, nothing looks
// for that save again.
func (f *File) takeOver(p *pending, e *edit) error {
	unseen := p.from.state == unloaded || p.from.state == protected
	if p.Legacy == nil || !e.unused() || !unseen {
		return nil
	}
	old, err := p.Legacy()
	var data []byte
	if err == nil && old.Version() > 0 {
		data, err = old.MarshalBinary()
	}
	if err != nil && !p.Overwrite {
		return errs.Errorf("%w: slot %q: %w; or overwrite the slot on purpose", ErrProtected, e.Slot, err)
	}
	if err == nil && data != nil {
		a := &addition{plain: data}
		entry := f.describe(e, a.header())
		entry.ID = backend.WriteID{Writer: rand.Uint64()}
		e.add(entry, a)
	}
	return nil
}

// addSave adds a revision that was saved just now, and prunes the history.
func (f *File) addSave(e *edit, a *addition, link link, isBlind bool) {
	entry := f.describe(e, a.header())
	entry.Blind = isBlind
	newest, exists := e.Newest()
	switch {
	case link.continues:
		entry.Playthrough = newest.Playthrough
	case exists || !e.unused():
		entry.Playthrough = rand.Uint64()
	}
	if exists {
		retain.Pin(e.Entries, len(e.Entries)-1, link.pin)
	}
	e.Marks = 0
	e.add(entry, a)
	e.prune()
}

// describe returns the entry for a revision that is being saved now.
func (f *File) describe(e *edit, header snapshot.Header) backend.Entry {
	now := time.Now()
	if f.options.Clock != nil {
		now = f.options.Clock.Now()
	}
	entry := backend.Entry{Time: now.UnixNano(), Fingerprint: header.Fingerprint, Version: header.Version, ID: e.id}
	// Equal times mark a migration, so a clock that has not moved on is nudged.
	last, exists := e.Newest()
	if exists && entry.Time <= last.Time && entry.Time > last.Time-int64(time.Millisecond) {
		entry.Time = last.Time + 1
	}
	return entry
}

// pinLossy pins the revision whose load lost a value, if the slot still keeps it.
// It is not found by its number, which differs in another copy of the file.
func (e *edit) pinLossy(source backend.Entry) {
	for i, entry := range e.Entries {
		if ancestry.Same(entry, source) && entry.Version == source.Version && entry.Fingerprint == source.Fingerprint {
			retain.Pin(e.Entries, i, backend.BeforeUpdate)
			return
		}
	}
}

// mayHold reports whether, as far as e tells, the newest revision is a as it would be
// stored now.
func (f *File) mayHold(e *edit, a *addition) bool {
	if a.plain == nil {
		return bytes.HasPrefix(a.stored, e.frame[:])
	}
	var newest packed
	if e.packed != nil {
		newest = *e.packed
	}
	sameParts := len(newest.Trees) == 0
	if a.drafts != nil {
		sameParts = a.drafts.Equal(newest.Trees, newest.key)
	}
	return sameParts && newest.key == f.keys.Current() && e.mayHold(a.plain)
}

// holds reports whether a is the slot's newest revision already. If that may not be
// readable, saving again is the cure.
func (f *File) holds(e *edit, a *addition) (same bool) {
	newest, exists := e.Newest()
	if !exists || e.broken != nil || e.Marks != 0 || newest.Linked && f.sawDamage.Load() || !f.mayHold(e, a) {
		return false
	}
	err := f.readRevision(e.Slot, newest.Number, func(stored []byte) error {
		same = bytes.Equal(stored, a.stored) || bytes.Equal(stored, a.plain)
		if a.plain != nil && e.packed != nil {
			same = true // Its hash has said so.
			return pieces.Verify(stored)
		}
		return nil
	})
	return same && err == nil
}

// encode appends each save's snapshot to b, and points the save at its bytes.
func encode(b []byte, saves []pending) ([]byte, error) {
	ends := make([]int, len(saves)+1)
	for i := range saves {
		p := &saves[i]
		err := firstError(p.Err, limit.CheckSlot(p.slot))
		if err != nil {
			return nil, err
		}
		b, err = p.Snapshot.AppendBinary(b)
		if err != nil {
			return nil, fault.InSlot(p.slot, err)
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
