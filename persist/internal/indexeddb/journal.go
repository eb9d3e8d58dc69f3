//go:build js

package indexeddb

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// journal holds commits that a page may not live to finish. Adding an entry takes
// no read, so its transaction begins and commits within one task. Whoever next
// uses the database, in any tab, replays the entry before anything else.
//
// Entries are in the revisions store, where older builds never look, under the key
// ["journal", writer, serial]. The bytes of their revisions and pieces follow in chunks, under
// ["chunk", writer, serial, index].
type journal struct {
	writer uint32 // tells this page's entries from those of other pages

	mu     sync.Mutex
	serial int
	// held has the serials of the entries whose Commit is still running here.
	held map[int]bool
	// tx is the transaction that is taking entries, if there is one.
	tx js.Value
}

func newJournal() journal { return journal{writer: rand.Uint32(), held: map[int]bool{}} }

// addToJournal hands the writes to the browser, and does not wait for the outcome.
// This page does not replay the entry until it has released it.
func (d *DB) addToJournal(writes []backend.Write) (entry *journalEntry, err error) {
	conn, err := d.connect()
	if err != nil {
		return nil, err
	}
	defer catch(&err)
	tx := d.journalTransaction(conn)
	entry = d.journal.hold()
	entry.put(objectStore(tx, revisions), writes)
	return entry, nil
}

// journalTransaction returns the transaction that takes all the entries of the
// running event handler, and that commits as soon as the handler returns.
//
// It has little time to finish (see [page.linger]), so it does not wait for the disk.
func (d *DB) journalTransaction(conn *connection) js.Value {
	j := &d.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tx.Truthy() {
		return j.tx
	}
	tx := conn.begin(writing, "relaxed")
	j.tx = tx

	var finish js.Func
	finish = js.FuncOf(func(js.Value, []js.Value) any {
		defer catch(new(error)) // the browser may have aborted it
		finish.Release()
		j.mu.Lock()
		j.tx = js.Undefined()
		j.mu.Unlock()

		commitNow(tx)
		d.page.linger()
		return nil
	})
	call(js.Global(), "queueMicrotask", finish.Value)
	return tx
}

func (j *journal) hold() *journalEntry {
	j.mu.Lock()
	j.serial++
	entry := &journalEntry{j.writer, j.serial}
	j.held[j.serial] = true
	j.mu.Unlock()
	return entry
}

// release leaves an entry, which may be nil, to be replayed if it is still stored.
func (j *journal) release(entry *journalEntry) {
	if entry == nil {
		return
	}
	j.mu.Lock()
	delete(j.held, entry.serial)
	j.mu.Unlock()
}

func (j *journal) holds(entry journalEntry) bool {
	j.mu.Lock()
	held := entry.writer == j.writer && j.held[entry.serial]
	j.mu.Unlock()
	return held
}

// abandoned returns the entries that this page does not hold, with each
// writer's in the order in which it added them.
func (j *journal) abandoned(t *transaction) ([]journalEntry, error) {
	kind := jsText(entryKey)
	// An array sorts after any number, so these bounds take in every entry.
	keys, err := t.ask("getAllKeys", between(jsArray(kind), jsArray(kind, jsArray())))
	if err != nil {
		return nil, err
	}
	var entries []journalEntry
	for i := range keys.Length() {
		key := keys.Index(i)
		entry := journalEntry{uint32(fromNumber(key.Index(1))), int(fromNumber(key.Index(2)))}
		if !j.holds(entry) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// replay finishes the abandoned commits. A save that has lost to another tab's has
// nobody left to hear of the conflict, so it is kept in a slot of its own.
func (j *journal) replay(t *transaction) error {
	entries, err := j.abandoned(t)
	if err != nil {
		return err
	}
	// Of one page's saves to one slot, only the last is worth a copy. It may link to
	// the pieces of the others.
	type source struct {
		writer uint32
		slot   string
	}
	refused := map[source]*backend.Write{}

	for _, entry := range entries {
		writes, err := entry.get(t)
		if errors.Is(err, snapshot.ErrNewerFormat) || errors.Is(err, snapshot.ErrDamaged) {
			continue // it is left for a build that can read it
		}
		if err != nil {
			return err
		}
		err = t.finish(writes)
		if errors.Is(err, backend.ErrConflict) {
			for i := range writes {
				w := &writes[i]
				from := source{entry.writer, w.Record.Slot}
				kept := refused[from]
				if kept == nil {
					kept = new(backend.Write)
					refused[from] = kept
				}
				if len(w.Add) > 0 {
					kept.Record, kept.Add = w.Record, w.Add
				}
				kept.AddPieces = append(kept.AddPieces, w.AddPieces...)
			}
		} else if err != nil {
			return err
		}
		if err := entry.remove(t); err != nil {
			return err
		}
	}
	for _, w := range refused {
		if len(w.Add) == 0 {
			continue
		}
		if err := t.keepCopy(w); err != nil {
			return err
		}
	}
	return nil
}

// finish stores one commit's writes, unless its own transaction already has.
func (t *transaction) finish(writes []backend.Write) error {
	first := &writes[0].Record
	rows, err := t.find([]string{first.Slot}, backend.RecordOnly)
	if err != nil {
		return err
	}
	if rows[0] != nil && rows[0].stamp == first.Stamp && bytes.Equal(rows[0].record, encode(first)) {
		return nil
	}
	return t.swap(writes)
}

// keepCopy stores a write's revisions under the first free name. That is the slot's
// own if the slot has vanished, as when site data was cleared.
func (t *transaction) keepCopy(w *backend.Write) error {
	name := w.Record.Slot
	for n := 1; ; n++ {
		count, err := t.await(call(t.slots, "count", slotKey(name)))
		if err != nil {
			return err
		}
		if fromNumber(count) == 0 {
			break
		}
		name = ancestry.CopyName(w.Record.Slot, n)
	}
	// The revisions may link to any piece of the slot. Staged has the others swept away later.
	w.Record.Staged = w.Record.Staged || len(w.AddPieces) > 0
	err := t.eachPiece(w.Record.Slot, func(id backend.PieceID, data js.Value) {
		t.put(pieceKey(slotKey(name), id), data)
		w.Record.Staged = true
	})
	if err != nil {
		return err
	}
	w.Record.Slot = name
	w.Record.Entries = w.Added()
	number(w)
	t.write(w)
	return nil
}
