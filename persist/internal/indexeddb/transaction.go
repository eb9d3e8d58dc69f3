//go:build js

package indexeddb

import (
	"context"
	"errors"
	"syscall/js"
)

// errBehind ends a transaction that has found abandoned entries in the journal.
var errBehind = errors.New("the journal has entries")

// mode is how a transaction may use the database.
type mode string

const (
	reading mode = "readonly"
	writing mode = "readwrite"
)

// transaction is an IndexedDB transaction that reads as straight-line code.
//
// IndexedDB accepts a request only during the task that began the transaction, or
// during the event of an earlier request. A goroutine can still wait for a result
// and go on, because Go runs every goroutine that an event has woken before it
// returns to the browser. It must wait for nothing else in between.
type transaction struct {
	slots, revisions js.Value // the object stores

	ctx    context.Context
	tx     js.Value
	conn   *connection
	events listeners
	ended  chan error
	// leaving, if it is not nil, ends every wait with errLeaving.
	leaving <-chan struct{}
}

// run calls work in a transaction, and commits it unless work fails. Any saves
// that a closed page has left in the journal are stored first.
func (d *DB) run(ctx context.Context, mode mode, leaving <-chan struct{}, work func(*transaction) error) error {
	err := d.transact(ctx, mode, leaving, func(t *transaction) error {
		entries, err := d.journal.abandoned(t)
		if err != nil {
			return err
		}
		if len(entries) > 0 {
			return errBehind
		}
		return work(t)
	})
	if !errors.Is(err, errBehind) {
		return err
	}
	// A full quota can stop the replay, and must not stop the player from deleting
	// a slot. The entries then stay for the next call to try.
	_ = d.transact(ctx, writing, leaving, d.journal.replay)
	return d.transact(ctx, mode, leaving, work)
}

// transact calls work in a transaction, and again on a new connection if the
// browser ends this one. A commit that is repeated fails its compare-and-swap.
func (d *DB) transact(ctx context.Context, mode mode, leaving <-chan struct{}, work func(*transaction) error) (err error) {
	const attempts = 3
	for range attempts {
		if err := ctx.Err(); err != nil {
			return err
		}
		if isClosed(leaving) {
			return errLeaving
		}
		var conn *connection
		conn, err = d.connect()
		if errors.Is(err, errDisconnected) {
			continue
		}
		if err != nil {
			return err
		}
		t := &transaction{ctx: ctx, conn: conn, leaving: leaving}
		err = t.perform(mode, work)
		if err != nil {
			t.abort()
		}
		t.events.remove()
		if !errors.Is(err, errDisconnected) {
			return err
		}
		conn.close()
	}
	return err
}

func (t *transaction) perform(mode mode, work func(*transaction) error) (err error) {
	defer catch(&err)

	t.tx = t.conn.begin(mode, "strict")
	t.slots = objectStore(t.tx, slots)
	t.revisions = objectStore(t.tx, revisions)
	t.ended = make(chan error, 1)
	t.events.add(t.tx, "complete", func() { t.ended <- nil })
	t.events.add(t.tx, "abort", func() { t.ended <- errorOf(t.tx.Get("error")) })

	err = work(t)
	if err != nil || mode == reading {
		return err
	}
	commitNow(t.tx)
	// It is too late to give up, so only the outcome is worth waiting for.
	t.ctx = context.WithoutCancel(t.ctx)
	return t.wait(nil)
}

// begin starts a transaction. One that is "strict" is flushed to the disk before it
// completes, and one that is "relaxed" is only handed to the operating system.
func (c *connection) begin(mode mode, durability string) js.Value {
	options := construct("Object")
	set(options, "durability", jsText(durability))
	return call(c.db, "transaction", jsArray(jsText(slots), jsText(revisions)), jsText(string(mode)), options)
}

func objectStore(tx js.Value, name string) js.Value { return call(tx, "objectStore", jsText(name)) }

// put stores a value in the revisions store.
//
//go:noinline
func (t *transaction) put(key, value js.Value) { call(t.revisions, "put", value, key) }

// delete removes a key, or a range of keys, from the revisions store.
//
//go:noinline
func (t *transaction) delete(key js.Value) { call(t.revisions, "delete", key) }

// ask makes a request of the revisions store, and returns its result.
func (t *transaction) ask(method string, key js.Value) (js.Value, error) {
	return t.await(call(t.revisions, method, key))
}

// commitNow commits without waiting for the page to hear each request's result.
// A browser that lacks the method commits once it has.
func commitNow(tx js.Value) {
	if tx.Get("commit").Truthy() {
		call(tx, "commit")
	}
}

func (t *transaction) abort() {
	defer catch(new(error)) // it may have ended already, or never begun
	call(t.tx, "abort")
}

// await returns a request's result. Requests end in the order in which they were
// made, so waiting for the last of several is waiting for them all.
func (t *transaction) await(request js.Value) (js.Value, error) {
	if request.Get("readyState").String() != "done" {
		succeeded := make(chan struct{})
		t.events.add(request, "success", func() { close(succeeded) })
		// A request that fails aborts the transaction, which ends the wait.
		if err := t.wait(succeeded); err != nil {
			return js.Value{}, err
		}
	}
	return request.Get("result"), nil
}

// wait returns when done is closed or the transaction ends.
func (t *transaction) wait(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case err := <-t.ended:
		return err
	case <-t.conn.closed:
		// Chromium may send a transaction no event when site data is cleared.
		return errDisconnected
	case <-t.leaving:
		return errLeaving
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
}
