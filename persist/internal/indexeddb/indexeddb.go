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
	d := &DB{name: name, create: create, journal: newJournal(), seen: seenSlots{rows: map[string]*row{}}}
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
	storage := global("navigator").Get("storage")
	if storage.Truthy() && storage.Get("persist").Truthy() {
		call(call(storage, "persist"), "catch", global("Boolean")) // a refusal is the browser's choice
	}
}

func (d *DB) String() string { return d.name }

// Close closes the database.
func (d *DB) Close() error {
	d.mu.Lock()
	d.closed = true
	d.page.listeners.remove()
	d.conn.close()
	d.mu.Unlock()
	return nil
}

// connection is one use of the database. The browser ends it when the player
// clears the site's data, or when another page deletes the database.
type connection struct {
	db     js.Value
	events listeners
	closed chan struct{}
	once   sync.Once
}

//go:noinline
func (c *connection) close() {
	c.once.Do(func() {
		call(c.db, "close")
		c.events.remove()
		close(c.closed)
	})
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

	conn := &connection{db: db, closed: make(chan struct{})}
	reconnect := func() {
		conn.close()
		// Do it now, since a page that is closing cannot wait for a connection.
		// If it fails, the next call tries again and returns the error.
		go d.connect() //nolint:errcheck
	}
	conn.events.add(db, "close", reconnect)
	conn.events.add(db, "versionchange", reconnect)
	d.conn = conn
	return conn, nil
}

func openDatabase(name string, create bool) (_ js.Value, err error) {
	defer catch(&err)
	// Where storage is blocked, even reading the property can throw.
	factory := call(global("Reflect"), "get", js.Global(), jsText("indexedDB"))
	if !factory.Truthy() {
		return js.Value{}, explain("SecurityError", "there is no IndexedDB")
	}

	var events listeners
	request := call(factory, "open", jsText(name), jsNumber(layout))
	done := make(chan error, 1)
	missing := false
	events.add(request, "upgradeneeded", func() {
		if !create {
			missing = true
			call(request.Get("transaction"), "abort")
			return
		}
		db := request.Get("result")
		call(db, "createObjectStore", jsText(slots))
		call(db, "createObjectStore", jsText(revisions))
	})
	events.add(request, "success", func() { done <- nil })
	events.add(request, "error", func() { done <- errorOf(request.Get("error")) })

	err = <-done
	events.remove()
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
