//go:build js

package indexeddb

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"syscall"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// callbacks are Go functions that JavaScript holds.
type callbacks []js.Func

func (c *callbacks) on(target js.Value, event string, handle func()) {
	f := js.FuncOf(func(js.Value, []js.Value) any {
		handle()
		return nil
	})
	*c = append(*c, f)
	target.Set("on"+event, f)
}

func (c *callbacks) release() {
	for _, f := range *c {
		f.Release()
	}
}

// transaction does all its work in callbacks, since IndexedDB commits as soon as
// control returns to the browser with no request open.
type transaction struct {
	callbacks
	tx  js.Value
	err error // why it was aborted here
}

// run starts a transaction and waits for its end.
func (d *DB) run(ctx context.Context, mode string, start func(*transaction)) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer catch(&err)
	t := &transaction{tx: d.db.Call("transaction", []any{slots, revisions}, mode, map[string]any{"durability": "strict"})}
	defer t.release()
	done := make(chan error, 1)
	t.on(t.tx, "complete", func() { done <- nil })
	t.on(t.tx, "abort", func() { done <- cmp.Or(t.err, errorOf(t.tx.Get("error"))) })
	t.try(func() { start(t) })
	return <-done
}

func (t *transaction) store(name string) js.Value { return t.tx.Call("objectStore", name) }

func (t *transaction) then(request js.Value, use func(result js.Value)) {
	t.on(request, "success", func() { t.try(func() { use(request.Get("result")) }) })
}

// try turns an exception into an abort.
func (t *transaction) try(work func()) {
	var err error
	defer func() {
		if err != nil {
			t.abort(err)
		}
	}()
	defer catch(&err)
	work()
}

func (t *transaction) abort(why error) {
	defer catch(new(error)) // it may have ended already
	t.err = cmp.Or(t.err, why)
	t.tx.Call("abort")
}

// catch, when deferred, turns a JavaScript exception into an error. A value of
// the wrong type was not written by this package.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case js.Error:
		*err = errorOf(cause.Value)
	case *js.ValueError:
		*err = fmt.Errorf("%w: %w", snapshot.ErrDamaged, cause)
	default:
		panic(cause)
	}
}

func errorOf(exception js.Value) error {
	if !exception.Truthy() {
		return explain("AbortError", "the browser gave no reason")
	}
	return explain(exception.Get("name").String(), exception.Get("message").String())
}

func explain(name, message string) error {
	switch name {
	case "QuotaExceededError":
		return fmt.Errorf("cannot write: %w: the browser's quota for this site is full; delete a slot or free some disk space", syscall.ENOSPC)
	case "SecurityError":
		return fmt.Errorf("%w: the browser blocks storage for this page (%s); allow site data, or open the game in a tab of its own", fs.ErrPermission, message)
	case "VersionError":
		return fmt.Errorf("%w: the browser's database has a later layout; reload the page to update the game", snapshot.ErrNewerFormat)
	case "InvalidStateError":
		return fmt.Errorf("%w: the browser has closed the database, as when site data is cleared; reload the page", fault.ErrChanged)
	case "NotFoundError":
		return fmt.Errorf("%w: it is another program's database; choose another name", fault.ErrNotSaveFile)
	}
	return fmt.Errorf("the browser's storage failed: %s: %s; see that it allows site data", name, message)
}

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// fromJS returns nil for what is not bytes.
func fromJS(array js.Value) []byte {
	if !array.InstanceOf(js.Global().Get("Uint8Array")) {
		return nil
	}
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}
