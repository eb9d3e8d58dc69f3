//go:build js

// Package indexeddb is the back end that keeps saves in a browser. A commit is
// one transaction, so tabs can share a database. docs/back-ends.md gives the layout.
package indexeddb

import (
	"context"
	"fmt"
	"io/fs"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/backend"
)

const (
	layout    = 1 // the database's version
	slots     = "slots"
	revisions = "revisions"
	pageSize  = 64
)

// DB is an open database, and a [backend.Backend].
type DB struct {
	name string
	db   js.Value
}

// Open opens a database, and asks the browser not to evict it.
func Open(name string, create bool) (_ *DB, err error) {
	defer catch(&err)
	// Where storage is blocked, even reading the property can throw.
	factory := js.Global().Get("Reflect").Call("get", js.Global(), "indexedDB")
	if !factory.Truthy() {
		return nil, explain("SecurityError", "there is no IndexedDB")
	}
	var calls callbacks
	defer calls.release()
	request, done, missing := factory.Call("open", name, layout), make(chan error, 1), false
	calls.on(request, "upgradeneeded", func() {
		if missing = !create; missing {
			request.Get("transaction").Call("abort")
			return
		}
		request.Get("result").Call("createObjectStore", slots)
		request.Get("result").Call("createObjectStore", revisions)
	})
	calls.on(request, "success", func() { done <- nil })
	calls.on(request, "error", func() { done <- errorOf(request.Get("error")) })
	if err := <-done; missing {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	db := request.Get("result")
	db.Set("onversionchange", db.Get("close").Call("bind", db)) // or deleting it would wait for this tab
	if storage := js.Global().Get("navigator").Get("storage"); create && storage.Truthy() && storage.Get("persist").Truthy() {
		storage.Call("persist").Call("catch", js.Global().Get("Boolean")) // a refusal is the browser's choice
	}
	return &DB{name, db}, nil
}

func (d *DB) String() string { return d.name }

// Close closes the database.
func (d *DB) Close() error {
	d.db.Call("close")
	return nil
}

// Keys are bytes, since IndexedDB orders text by UTF-16.
func slotKey(slot string) js.Value { return toJS([]byte(slot)) }

func revisionKey(slot string, number uint64) []any { return []any{slotKey(slot), number} }

// row is a slot's value, and its newest revision's if that was asked for.
type row struct{ slot, newest js.Value }

// fetch adds a slot's value to rows.
func (t *transaction) fetch(rows *[]*row, value js.Value, part backend.Part) {
	r := &row{slot: value}
	if *rows = append(*rows, r); part != backend.RecordOnly && value.Get("newest").Truthy() {
		t.then(t.store(revisions).Call("get", []any{value.Get("slot"), value.Get("newest")}), func(data js.Value) { r.newest = data })
	}
}

func visitAll(rows []*row, visit backend.Visit) error {
	for _, r := range rows {
		record := backend.Record{Stamp: uint64(r.slot.Get("stamp").Float())}
		if err := record.UnmarshalBinary(fromJS(r.slot.Get("record"))); err != nil {
			return fmt.Errorf("slot %q: %w", fromJS(r.slot.Get("slot")), err)
		}
		if err := visit(record, fromJS(r.newest)); err != nil {
			return err
		}
	}
	return nil
}

// List visits a page of slots.
func (d *DB) List(ctx context.Context, after string, part backend.Part, visit backend.Visit) (more bool, err error) {
	var rows []*row
	err = d.run(ctx, "readonly", func(t *transaction) {
		from := js.Global().Get("IDBKeyRange").Call("lowerBound", slotKey(after+"\x00"))
		t.then(t.store(slots).Call("getAll", from, pageSize), func(values js.Value) {
			for i := range values.Length() {
				t.fetch(&rows, values.Index(i), part)
			}
		})
	})
	if err != nil {
		return false, err
	}
	return len(rows) == pageSize, visitAll(rows, visit)
}

// Read visits the given slots.
func (d *DB) Read(ctx context.Context, names []string, part backend.Part, visit backend.Visit) error {
	var rows []*row
	err := d.run(ctx, "readonly", func(t *transaction) {
		for _, name := range names {
			t.then(t.store(slots).Call("get", slotKey(name)), func(value js.Value) {
				if value.Truthy() {
					t.fetch(&rows, value, part)
				}
			})
		}
	})
	if err != nil {
		return err
	}
	return visitAll(rows, visit)
}

// ReadRevision passes one revision's bytes to use.
func (d *DB) ReadRevision(ctx context.Context, slot string, number uint64, use func([]byte) error) error {
	var data js.Value
	err := d.run(ctx, "readonly", func(t *transaction) {
		t.then(t.store(revisions).Call("get", revisionKey(slot, number)), func(result js.Value) { data = result })
	})
	if err != nil {
		return err
	} else if !data.Truthy() {
		return backend.ErrNoRevision
	}
	return use(fromJS(data))
}

// Commit stores the writes in one transaction, and waits until it is on disk.
func (d *DB) Commit(ctx context.Context, writes []backend.Write) error {
	return d.run(ctx, "readwrite", func(t *transaction) {
		for i := range writes {
			w := &writes[i]
			t.then(t.store(slots).Call("get", slotKey(w.Record.Slot)), func(old js.Value) {
				if old.Truthy() != (w.Expect != 0) || old.Truthy() && uint64(old.Get("stamp").Float()) != w.Expect {
					t.abort(backend.ErrConflict)
				} else {
					t.write(w)
				}
			})
		}
	})
}

func (t *transaction) write(w *backend.Write) {
	slot, last := w.Record.Slot, w.Expect
	w.Number(func() uint64 { last++; return last })
	for _, number := range w.Drop {
		t.store(revisions).Call("delete", revisionKey(slot, number))
	}
	for i, e := range w.Added() {
		t.store(revisions).Call("put", toJS(w.Add[i]), revisionKey(slot, e.Number))
	}
	record, _ := w.Record.MarshalBinary()
	newest, _ := w.Record.Newest()
	t.store(slots).Call("put", map[string]any{"slot": slotKey(slot), "stamp": w.Record.Stamp, "newest": newest.Number, "record": toJS(record)}, slotKey(slot))
}
