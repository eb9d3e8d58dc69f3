//go:build js

package indexeddb

import (
	"bytes"
	"context"
	"errors"
	"math"
	"sync"
	"syscall/js"

	"github.com/carryover-go/carryover/internal/pieces"
	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/internal/record"
	"github.com/carryover-go/carryover/persist/snapshot"
)

const pageSize = 64

// slotKey is bytes, since IndexedDB orders text by UTF-16.
//
//go:noinline
func slotKey(slot string) js.Value { return toJS([]byte(slot)) }

func revisionKey(slot js.Value, number float64) js.Value { return jsArray(slot, jsNumber(number)) }

// allRevisions is the range of keys of one slot's revisions.
func allRevisions(slot js.Value) js.Value {
	return between(revisionKey(slot, 0), revisionKey(slot, math.Inf(1)))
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
// A value that is undefined gives a nil row.
func (t *transaction) rows(values []js.Value, part backend.Part) ([]*row, error) {
	requests := make([]struct{ count, newest js.Value }, len(values))
	for i, value := range values {
		if value.IsUndefined() {
			continue
		}
		slot, asked := value.Get("slot"), &requests[i]
		asked.count = call(t.revisions, "count", allRevisions(slot))
		if part != backend.RecordOnly {
			asked.newest = call(t.revisions, "get", jsArray(slot, value.Get("newest")))
		}
	}
	rows := make([]*row, len(values))
	for i, asked := range requests {
		if asked.count.IsUndefined() {
			continue
		}
		rows[i] = new(row)
		if err := t.fill(rows[i], values[i], asked.count, asked.newest); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// fill makes a row of a value, and of the requests for its count of revisions and,
// unless that is undefined, for its newest one.
func (t *transaction) fill(r *row, value, countRequest, newestRequest js.Value) error {
	r.slot = string(fromJS(value.Get("slot")))
	r.stamp = fromNumber(value.Get("stamp"))
	r.record = fromJS(value.Get("record"))

	count, err := t.await(countRequest)
	if err != nil {
		return err
	}
	if fromNumber(count) == 0 && value.Get("newest").Truthy() {
		r.emptied = true
		r.stamp = emptiedStamp(r.stamp)
	}
	if errors.Is(new(backend.Record).UnmarshalBinary(r.record), snapshot.ErrDamaged) {
		r.record, err = t.rebuildRecord(r.slot)
	}
	if err != nil || newestRequest.IsUndefined() {
		return err
	}
	data, err := t.await(newestRequest)
	r.newest = fromJS(data)
	return err
}

// rebuildRecord makes up for a damaged record from the slot's revisions, so that the
// slot can still be listed, loaded, saved and deleted. The next write stores it.
func (t *transaction) rebuildRecord(slot string) ([]byte, error) {
	keys, err := t.ask("getAllKeys", allRevisions(slotKey(slot)))
	if err != nil {
		return nil, err
	}
	rebuilt := backend.Record{Slot: slot, Staged: true, Entries: make([]backend.Entry, keys.Length())}
	for i := range rebuilt.Entries {
		key := keys.Index(i)
		data, err := t.ask("get", key)
		if err != nil {
			return nil, err
		}
		header, _ := pieces.ReadHeader(fromJS(data)) // a load finds out if this is damaged too
		number := fromNumber(key.Index(1))
		// The times and pins are lost. The numbers keep the order, and any may have had a pin.
		rebuilt.Entries[i] = backend.Entry{
			Number: number, Time: int64(number), Version: header.Version, Fingerprint: header.Fingerprint,
			Kept: true, Note: "found after damage", Linked: len(header.Links) > 0,
		}
		rebuilt.Marks = backend.MayBeOlder
	}
	return encode(&rebuilt), nil
}

// find returns the row of each of the named slots, or nil for one that has none.
func (t *transaction) find(names []string, part backend.Part) ([]*row, error) {
	requests := make([]js.Value, len(names))
	for i, name := range names {
		requests[i] = call(t.slots, "get", slotKey(name))
	}
	values := make([]js.Value, len(names))
	for i, request := range requests {
		value, err := t.await(request)
		if err != nil {
			return nil, err
		}
		if value.Truthy() {
			values[i] = value
		}
	}
	return t.rows(values, part)
}

func visitAll(rows []*row, visit backend.Visit) error {
	for _, r := range rows {
		if r == nil {
			continue
		}
		stored := backend.Record{Stamp: r.stamp}
		if err := stored.UnmarshalBinary(r.record); err != nil {
			return fault.InSlot(r.slot, err)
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
	var rows []*row
	err = d.run(ctx, reading, nil, func(t *transaction) error {
		found, err := t.await(call(t.slots, "getAll", between(slotKey(first), slotKey(last)), jsNumber(pageSize)))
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
	var rows []*row
	err := d.run(ctx, reading, leaving, func(t *transaction) (err error) {
		rows, err = t.find(names, part)
		return err
	})
	switch {
	case errors.Is(err, errLeaving):
		rows = make([]*row, len(names))
		for i, name := range names {
			rows[i] = d.seen.recall(name)
		}
	case err != nil:
		return err
	case part != backend.RecordOnly:
		for i, name := range names {
			d.seen.remember(name, rows[i])
		}
	}
	return visitAll(rows, visit)
}

// ReadRevision passes one revision's bytes to use.
func (d *DB) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	var data js.Value
	err := d.run(ctx, reading, d.page.leaving(), func(t *transaction) (err error) {
		data, err = t.ask("get", revisionKey(slotKey(slot), float64(number)))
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
	rows map[string]*row
}

// remember replaces what is known of a slot. A nil row forgets it.
func (s *seenSlots) remember(name string, r *row) {
	s.mu.Lock()
	if r == nil {
		delete(s.rows, name)
	} else {
		kept := *r
		kept.newest = bytes.Clone(r.newest[:record.HeaderSize(r.newest)])
		s.rows[name] = &kept
	}
	s.mu.Unlock()
}

// recall returns nil for a slot that has not been seen.
func (s *seenSlots) recall(name string) *row {
	s.mu.Lock()
	r := s.rows[name]
	s.mu.Unlock()
	return r
}
