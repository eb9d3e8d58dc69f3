//go:build js

package indexeddb

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"syscall/js"

	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// errDisconnected is a failure that a new connection may cure.
var errDisconnected = errors.New("the browser's storage keeps failing; see that it allows site data")

// listeners are Go functions that JavaScript calls. Each element removes one.
type listeners []func()

// add calls handle at each such event. handle must not wait for the browser.
func (l *listeners) add(target js.Value, event string, handle func()) {
	f := js.FuncOf(func(js.Value, []js.Value) any {
		handle()
		return nil
	})
	target.Call("addEventListener", event, f)
	*l = append(*l, func() {
		target.Call("removeEventListener", event, f)
		f.Release()
	})
}

func (l *listeners) remove() {
	for _, remove := range *l {
		remove()
	}
	*l = nil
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
	case "InvalidStateError", "UnknownError", "AbortError":
		// When the browser ends a connection, a transaction fails with any of these.
		return fmt.Errorf("%w (%s)", errDisconnected, message)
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

// between is the range of keys from one to another, both included.
func between(lower, upper any) js.Value {
	return js.Global().Get("IDBKeyRange").Call("bound", lower, upper)
}

func elements(array js.Value) []js.Value {
	values := make([]js.Value, array.Length())
	for i := range values {
		values[i] = array.Index(i)
	}
	return values
}
