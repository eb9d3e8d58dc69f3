//go:build js

package indexeddb

import (
	"errors"
	"io/fs"
	"syscall"
	"syscall/js"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/persist/internal/fault"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// errDisconnected is a failure that a new connection may cure.
var errDisconnected = errors.New("the browser's storage keeps failing; see that it allows site data")

// listeners are Go functions that JavaScript calls.
type listeners struct{ last *listener }

type listener struct {
	target, event js.Value
	f             js.Func
	earlier       *listener
}

// add calls handle at each such event. handle must not wait for the browser.
func (l *listeners) add(target js.Value, event string, handle func()) {
	f := js.FuncOf(func(js.Value, []js.Value) any {
		handle()
		return nil
	})
	name := jsText(event)
	call(target, "addEventListener", name, f.Value)
	l.last = &listener{target, name, f, l.last}
}

//go:noinline
func (l *listeners) remove() {
	for one := l.last; one != nil; one = one.earlier {
		call(one.target, "removeEventListener", one.event, one.f.Value)
		one.f.Release()
	}
	l.last = nil
}

// catch, when deferred, turns a JavaScript exception into an error. A value of
// the wrong type was not written by this package.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case js.Error:
		*err = errorOf(cause.Value)
	case *js.ValueError:
		*err = errs.Errorf("%w: %w", snapshot.ErrDamaged, cause)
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
		return errs.Errorf("cannot write: %w: the browser's quota for this site is full; delete a slot or free some disk space", syscall.ENOSPC)
	case "SecurityError":
		return errs.Errorf("%w: the browser blocks storage for this page (%s); allow site data, or open the game in a tab of its own", fs.ErrPermission, message)
	case "VersionError":
		return errs.Errorf("%w: the browser's database has a later layout; reload the page to update the game", snapshot.ErrNewerFormat)
	case "InvalidStateError", "UnknownError", "AbortError":
		// When the browser ends a connection, a transaction fails with any of these.
		return errs.Errorf("%w (%s)", errDisconnected, message)
	case "NotFoundError":
		return errs.Errorf("%w: it is another program's database; choose another name", fault.ErrNotSaveFile)
	}
	return errs.Errorf("the browser's storage failed: %s: %s; see that it allows site data", name, message)
}

// The functions below take a js.Value where package js takes any value. Each such
// conversion is a good deal of code, so it is made in one place.

//go:noinline
func call(target js.Value, method string, args ...js.Value) js.Value {
	return target.Call(method, asAny(args)...)
}

//go:noinline
func construct(class string, args ...js.Value) js.Value { return global(class).New(asAny(args)...) }

//go:noinline
func set(object js.Value, field string, value js.Value) { object.Set(field, value) }

//go:noinline
func jsArray(elements ...js.Value) js.Value { return js.ValueOf(asAny(elements)) }

//go:noinline
func asAny(values []js.Value) []any {
	converted := make([]any, len(values))
	for i, value := range values {
		converted[i] = value
	}
	return converted
}

//go:noinline
func jsNumber(n float64) js.Value { return js.ValueOf(n) }

//go:noinline
func fromNumber(n js.Value) uint64 { return uint64(n.Float()) }

//go:noinline
func jsText(s string) js.Value { return js.ValueOf(s) }

//go:noinline
func global(name string) js.Value { return js.Global().Get(name) }

//go:noinline
func isA(value js.Value, class string) bool { return value.InstanceOf(global(class)) }

// push adds an element to an array.
//
//go:noinline
func push(array, element js.Value) { call(array, "push", element) }

func toJS(data []byte) js.Value {
	array := construct("Uint8Array", jsNumber(float64(len(data))))
	js.CopyBytesToJS(array, data)
	return array
}

// fromJS returns nil for what is not bytes.
func fromJS(array js.Value) []byte {
	if !isA(array, "Uint8Array") {
		return nil
	}
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

// between is the range of keys from one to another, both included.
func between(lower, upper js.Value) js.Value {
	return call(global("IDBKeyRange"), "bound", lower, upper)
}

func elements(array js.Value) []js.Value {
	values := make([]js.Value, array.Length())
	for i := range values {
		values[i] = array.Index(i)
	}
	return values
}
