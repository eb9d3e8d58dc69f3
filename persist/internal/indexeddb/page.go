//go:build js

package indexeddb

import (
	"errors"
	"sync"
	"syscall/js"
	"time"
)

// errLeaving means that the page is closing, so no result may ever arrive.
var errLeaving = errors.New("the page is closing")

// page follows the life of the page that runs the game.
type page struct {
	listeners listeners

	mu sync.Mutex
	// left is closed at pagehide, and replaced if the player comes back to the page.
	left chan struct{}
}

func watchPage() *page {
	p := &page{left: make(chan struct{})}
	if !js.Global().Get("document").Truthy() {
		return p // a worker gets no warning of its end
	}
	p.listeners.add(js.Global(), "pagehide", func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !isClosed(p.left) {
			close(p.left)
		}
	})
	p.listeners.add(js.Global(), "pageshow", func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if isClosed(p.left) {
			p.left = make(chan struct{})
		}
	})
	return p
}

// leaving returns a channel that is closed when the page begins to close.
func (p *page) leaving() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.left
}

// linger holds up a page that is closing, to let the browser finish a transaction.
// Chromium aborts what is unfinished once the page is gone, even after a call of
// commit. No timer would fire now, hence the busy loop.
func (p *page) linger() {
	const headStart = 100 * time.Millisecond
	if !isClosed(p.leaving()) {
		return
	}
	for start := time.Now(); time.Since(start) < headStart; {
		continue
	}
}

// isHidden reports whether the player cannot see the page. A phone may freeze or
// kill such a page with no further event.
func isHidden() bool {
	document := js.Global().Get("document")
	return document.Truthy() && document.Get("hidden").Truthy()
}
