//go:build js

package indexeddb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const pageSize = 64

// slotKey is bytes, since IndexedDB orders text by UTF-16.
func slotKey(slot string) js.Value { return toJS([]byte(slot)) }

func revisionKey(slot string, number uint64) []any { return []any{slotKey(slot), number} }

// allRevisions is the range of keys of one slot's revisions.
func allRevisions(slotKey js.Value) js.Value {
	return between([]any{slotKey, 0}, []any{slotKey, math.Inf(1)})
}

// row is a slot as it is stored.
type row struct {
	slot   string
	stamp  uint64
	record []byte
	newest []byte // the newest revision, if it was asked for
	// emptied means that the slot was deleted when there was no room to store a
	// tombstone, so its record lists revisions that are all gone.
	emptied bool
}

// rows completes values of the slots store with what the revisions store has for them.
func (t *transaction) rows(values []js.Value, part backend.Part) ([]row, error) {
	counts := make([]js.Value, len(values))
	newest := make([]js.Value, len(values))
	for i, value := range values {
		counts[i] = t.revisions.Call("count", allRevisions(value.Get("slot")))
		if part != backend.RecordOnly {
			newest[i] = t.revisions.Call("get", []any{value.Get("slot"), value.Get("newest")})
		}
	}

	rows := make([]row, len(values))
	for i, value := range values {
		r := &rows[i]
		r.slot = string(fromJS(value.Get("slot")))
		r.stamp = uint64(value.Get("stamp").Float())
		r.record = fromJS(value.Get("record"))

		count, err := t.await(counts[i])
		if err != nil {
			return nil, err
		}
		if count.Int() == 0 && value.Get("newest").Truthy() {
			r.emptied = true
			r.stamp = emptiedStamp(r.stamp)
		}
		if errors.Is(new(backend.Record).UnmarshalBinary(r.record), snapshot.ErrDamaged) {
			r.record, err = t.rebuildRecord(r.slot)
			if err != nil {
				return nil, err
			}
		}
		if part != backend.RecordOnly {
			data, err := t.await(newest[i])
			if err != nil {
				return nil, err
			}
			r.newest = fromJS(data)
		}
	}
	return rows, nil
}

// rebuildRecord makes up for a damaged record from the slot's revisions, so that the
// slot can still be listed, loaded, saved and deleted. The next write stores it.
func (t *transaction) rebuildRecord(slot string) ([]byte, error) {
	keys, err := t.await(t.revisions.Call("getAllKeys", allRevisions(slotKey(slot))))
	if err != nil {
		return nil, err
	}
	rebuilt := backend.Record{Slot: slot, Staged: true}
	for _, key := range elements(keys) {
		data, err := t.await(t.revisions.Call("get", key))
		if err != nil {
			return nil, err
		}
		header, _ := snapshot.ReadHeader(fromJS(data)) // a load finds out if this is damaged too
		number := uint64(key.Index(1).Float())
		// The times and pins are lost. The numbers keep the order, and any may have had a pin.
		rebuilt.Entries = append(rebuilt.Entries, backend.Entry{
			Number: number, Time: int64(number), Version: header.Version, Fingerprint: header.Fingerprint,
			Kept: true, Note: "found after damage",
		})
		rebuilt.Marks = backend.MayBeOlder
	}
	return encode(rebuilt), nil
}

// find returns the rows of those of the named slots that have one.
func (t *transaction) find(names []string, part backend.Part) ([]row, error) {
	requests := make([]js.Value, len(names))
	for i, name := range names {
		requests[i] = t.slots.Call("get", slotKey(name))
	}
	var values []js.Value
	for _, request := range requests {
		value, err := t.await(request)
		if err != nil {
			return nil, err
		}
		if value.Truthy() {
			values = append(values, value)
		}
	}
	return t.rows(values, part)
}

func visitAll(rows []row, visit backend.Visit) error {
	for _, r := range rows {
		stored := backend.Record{Stamp: r.stamp}
		if err := stored.UnmarshalBinary(r.record); err != nil {
			return fmt.Errorf("slot %q: %w", r.slot, err)
		}
		if r.emptied {
			ancestry.Bury(&stored)
			stored.Entries, stored.Marks = nil, 0
		}
		if err := visit(stored, r.newest); err != nil {
			return err
		}
	}
	return nil
}

// ListPrefix visits a page of the slots whose names begin with prefix.
func (d *DB) ListPrefix(ctx context.Context, prefix, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	// No name has the byte 0xff, which is not UTF-8.
	first, last := max(prefix, after+"\x00"), prefix+"\xff"
	if first > last {
		return false, ctx.Err()
	}
	var rows []row
	err = d.run(ctx, reading, nil, func(t *transaction) error {
		found, err := t.await(t.slots.Call("getAll", between(slotKey(first), slotKey(last)), pageSize))
		if err != nil {
			return err
		}
		rows, err = t.rows(elements(found), part)
		return err
	})
	if err != nil {
		return false, err
	}
	return len(rows) == pageSize, visitAll(rows, visit)
}

// Read visits the given slots.
func (d *DB) Read(ctx context.Context, names []string, part backend.Part, visit backend.Visit) error {
	var leaving <-chan struct{}
	if part == backend.Header {
		leaving = d.page.leaving() // this is the read before a save
	}
	var rows []row
	err := d.run(ctx, reading, leaving, func(t *transaction) (err error) {
		rows, err = t.find(names, part)
		return err
	})
	if errors.Is(err, errLeaving) {
		return visitAll(d.seen.recall(names), visit)
	}
	if err != nil {
		return err
	}
	if part != backend.RecordOnly {
		d.seen.remember(names, rows)
	}
	return visitAll(rows, visit)
}

// ReadRevision passes one revision's bytes to use.
func (d *DB) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	var data js.Value
	err := d.run(ctx, reading, d.page.leaving(), func(t *transaction) (err error) {
		data, err = t.await(t.revisions.Call("get", revisionKey(slot, number)))
		return err
	})
	if err != nil {
		return err
	}
	if !data.Truthy() {
		return backend.ErrNoRevision
	}
	return use(fromJS(data))
}

// seenSlots has the slots as this page last read or wrote them, with only the
// header of each newest revision. It answers the read before a save when the page
// is closing and cannot wait. An outdated or missing answer buries nothing: the
// save then fails its compare-and-swap, and the journal keeps it as a copy.
type seenSlots struct {
	mu   sync.Mutex
	rows map[string]row
}

// remember replaces what is known of the named slots with rows.
func (s *seenSlots) remember(names []string, rows []row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil {
		s.rows = map[string]row{}
	}
	for _, name := range names {
		delete(s.rows, name)
	}
	for _, r := range rows {
		r.newest = bytes.Clone(r.newest[:record.HeaderSize(r.newest)])
		s.rows[r.slot] = r
	}
}

func (s *seenSlots) recall(names []string) []row {
	s.mu.Lock()
	defer s.mu.Unlock()
	var rows []row
	for _, name := range names {
		if r, ok := s.rows[name]; ok {
			rows = append(rows, r)
		}
	}
	return rows
}
