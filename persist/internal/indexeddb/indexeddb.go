//go:build js

// Package indexeddb is the back end that keeps saves in a browser. A commit is
// one transaction, so tabs can share a database. docs/back-ends.md gives the layout.
package indexeddb

import (
	"io/fs"
	"sync"
	"syscall/js"
)

const (
	// layout is the database's version. Raising it would lock out cached older builds.
	layout = 1

	slots     = "slots"
	revisions = "revisions"
)

// DB is an open database, and a [backend.Backend].
type DB struct {
	name    string
	create  bool
	page    *page
	journal journal
	seen    seenSlots

	// mu is held while a connection is opened, so no JavaScript callback may wait for it.
	mu     sync.Mutex
	conn   *connection
	closed bool
}

// Open opens a database. If it may create one, it also asks the browser not to evict it.
func Open(name string, create bool) (*DB, error) {
	d := &DB{name: name, create: create, journal: newJournal()}
	if _, err := d.connect(); err != nil {
		return nil, err
	}
	d.page = watchPage()
	if create {
		askForPersistence()
	}
	return d, nil
}

func askForPersistence() {
	storage := js.Global().Get("navigator").Get("storage")
	if storage.Truthy() && storage.Get("persist").Truthy() {
		storage.Call("persist").Call("catch", js.Global().Get("Boolean")) // a refusal is the browser's choice
	}
}

func (d *DB) String() string { return d.name }

// Close closes the database.
func (d *DB) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.page.listeners.remove()
	d.conn.close()
	return nil
}

// connection is one use of the database. The browser ends it when the player
// clears the site's data, or when another page deletes the database.
type connection struct {
	db     js.Value
	closed chan struct{}
	close  func()
}

// connect returns the connection, and opens a new one if the last has ended.
func (d *DB) connect() (*connection, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, fs.ErrClosed
	}
	if d.conn != nil && !isClosed(d.conn.closed) {
		return d.conn, nil
	}
	db, err := openDatabase(d.name, d.create)
	if err != nil {
		return nil, err
	}

	var events listeners
	conn := &connection{db: db, closed: make(chan struct{})}
	conn.close = sync.OnceFunc(func() {
		db.Call("close")
		events.remove()
		close(conn.closed)
	})
	reconnect := func() {
		conn.close()
		// Do it now, since a page that is closing cannot wait for a connection.
		// If it fails, the next call tries again and returns the error.
		go d.connect() //nolint:errcheck
	}
	events.add(db, "close", reconnect)
	events.add(db, "versionchange", reconnect)
	d.conn = conn
	return conn, nil
}

func openDatabase(name string, create bool) (_ js.Value, err error) {
	defer catch(&err)
	// Where storage is blocked, even reading the property can throw.
	factory := js.Global().Get("Reflect").Call("get", js.Global(), "indexedDB")
	if !factory.Truthy() {
		return js.Value{}, explain("SecurityError", "there is no IndexedDB")
	}

	var events listeners
	defer events.remove()
	request := factory.Call("open", name, layout)
	done := make(chan error, 1)
	missing := false
	events.add(request, "upgradeneeded", func() {
		if !create {
			missing = true
			request.Get("transaction").Call("abort")
			return
		}
		request.Get("result").Call("createObjectStore", slots)
		request.Get("result").Call("createObjectStore", revisions)
	})
	events.add(request, "success", func() { done <- nil })
	events.add(request, "error", func() { done <- errorOf(request.Get("error")) })

	err = <-done
	if missing {
		return js.Value{}, fs.ErrNotExist
	}
	return request.Get("result"), err
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
