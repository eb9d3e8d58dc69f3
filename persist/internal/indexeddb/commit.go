//go:build js

package indexeddb

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"syscall"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/backend"
)

// Commit stores the writes in one transaction, and waits until it is on disk.
//
// The compare-and-swap has to read before it writes, and a page that is hidden or
// closing may never get the result of a read. Such a page first puts the writes in
// the journal, which takes no read. A closing page then returns without waiting,
// so that a save that is queued behind this one reaches the journal too.
func (d *DB) Commit(ctx context.Context, writes []backend.Write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for i := range writes {
		number(&writes[i])
	}

	var entry *journalEntry
	if isHidden() {
		entry, _ = d.addToJournal(writes) // if this fails, the commit itself may yet succeed
	}
	err := d.swap(ctx, writes, entry)
	isLeaving := errors.Is(err, errLeaving)
	switch {
	case isLeaving && entry != nil:
		d.page.linger()
		err = nil
	case isLeaving:
		entry, err = d.addToJournal(writes)
	case err != nil && entry != nil:
		// The caller hears of this failure, so the writes must not happen later.
		_ = d.transact(context.WithoutCancel(ctx), writing, d.page.leaving(), entry.remove)
	}
	d.journal.release(entry)

	if errors.Is(err, syscall.ENOSPC) && onlyDeletes(writes) {
		err = d.deleteWithoutRoom(ctx, writes)
	}
	if err == nil {
		d.rememberWritten(writes)
	}
	if isLeaving {
		d.page.pace()
	}
	return err
}

// swap is the compare-and-swap. It also removes the writes' journal entry, if they have one.
func (d *DB) swap(ctx context.Context, writes []backend.Write, entry *journalEntry) error {
	return d.run(ctx, writing, d.page.leaving(), func(t *transaction) error {
		err := t.swap(writes)
		if err == nil && entry != nil {
			return entry.remove(t)
		}
		return err
	})
}

// swap makes the writes, if each slot has the stamp that its write expects.
func (t *transaction) swap(writes []backend.Write) error {
	if err := t.compare(writes); err != nil {
		return err
	}
	for i := range writes {
		t.write(&writes[i])
	}
	return nil
}

// compare returns ErrConflict unless each slot has the stamp that its write expects.
func (t *transaction) compare(writes []backend.Write) error {
	names := make([]string, len(writes))
	for i := range writes {
		names[i] = writes[i].Record.Slot
	}
	rows, err := t.find(names, backend.RecordOnly)
	if err != nil {
		return err
	}
	for i, r := range rows {
		var stamp uint64
		if r != nil {
			stamp = r.stamp
		}
		if stamp != writes[i].Expect {
			return backend.ErrConflict
		}
	}
	return nil
}

func (t *transaction) write(w *backend.Write) {
	slot := slotKey(w.Record.Slot)
	for _, number := range w.Drop {
		t.delete(revisionKey(slot, float64(number)))
	}
	t.writePieces(slot, w)
	if w.Erase {
		call(t.slots, "delete", slot)
		return
	}
	for i, e := range w.Added() {
		t.put(revisionKey(slot, float64(e.Number)), toJS(w.Add[i]))
	}
	newest, _ := w.Record.Newest()
	value := recordValue(&w.Record)
	set(value, "slot", slot)
	set(value, "newest", jsNumber(float64(newest.Number)))
	call(t.slots, "put", value, slot)
}

// recordValue returns an object with a record and its stamp.
func recordValue(r *backend.Record) js.Value {
	value := construct("Object")
	set(value, "stamp", jsNumber(float64(r.Stamp)))
	set(value, "record", toJS(encode(r)))
	return value
}

//go:noinline
func encode(r *backend.Record) []byte {
	data, _ := r.MarshalBinary() // it never fails
	return data
}

// onlyDeletes reports whether each write deletes its slot.
func onlyDeletes(writes []backend.Write) bool {
	for _, w := range writes {
		removes := len(w.Drop) > 0 || w.DropAllPieces
		if !removes || len(w.Record.Entries) > 0 || len(w.AddPieces) > 0 {
			return false
		}
	}
	return true
}

// deleteWithoutRoom deletes slots when the quota is full. A browser then refuses any
// transaction that stores something, even a tombstone, but allows one that only
// deletes. So the revisions go first, and a record that has none reads as deleted.
func (d *DB) deleteWithoutRoom(ctx context.Context, writes []backend.Write) error {
	err := d.transact(ctx, writing, nil, func(t *transaction) error {
		if err := t.compare(writes); err != nil {
			return err
		}
		for i := range writes {
			slot := slotKey(writes[i].Record.Slot)
			t.delete(allRevisions(slot))
			t.delete(allPieces(slot))
		}
		return nil
	})
	if err != nil {
		return err
	}

	// The slots are deleted now. Store their tombstones if that has made room.
	tombstones := slices.Clone(writes)
	for i := range tombstones {
		tombstones[i].Expect = emptiedStamp(writes[i].Expect)
	}
	if d.swap(ctx, tombstones, nil) != nil {
		for i := range writes {
			writes[i].Record.Stamp = tombstones[i].Expect
		}
	}
	return nil
}

func (d *DB) rememberWritten(writes []backend.Write) {
	for i := range writes {
		w := &writes[i]
		slot := w.Record.Slot
		r := &row{slot: slot, stamp: w.Record.Stamp, record: encode(&w.Record)}
		switch before := d.seen.recall(slot); {
		case w.Erase:
			r = nil
		case len(w.Add) > 0:
			r.newest = w.Add[len(w.Add)-1]
		case len(w.Record.Entries) == 0:
		case before == nil:
			r = nil // its newest revision has not been seen
		default:
			r.newest = before.newest
		}
		d.seen.remember(slot, r)
	}
}

// A stamp is a count of writes followed by random bits. A count alone could match by
// accident: a slot begins again after site data is cleared, and a closing page builds
// on a write without knowing whether another tab's took its place.
//
// Stamps below taggedStamp are plain counts. All fit in a JavaScript number.
const (
	taggedStamp = 1 << 52
	tagBits     = 20
)

// number gives a write its revision numbers and its stamp.
func number(w *backend.Write) {
	count := w.Expect
	if count >= taggedStamp {
		count = (count - taggedStamp) >> tagBits
	}
	w.Number(func() uint64 {
		count++
		return count
	})
	w.Record.Stamp = taggedStamp + count<<tagBits + rand.Uint64N(1<<tagBits)
}

// emptiedStamp is the stamp of a slot that had the given one before it lost its revisions.
func emptiedStamp(stamp uint64) uint64 { return stamp + 1 }
