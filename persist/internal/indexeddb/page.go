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
	// back is closed when the player does. rushed counts the commits since pagehide.
	back   chan struct{}
	rushed int
}

func watchPage() *page {
	p := &page{left: make(chan struct{})}
	if !global("document").Truthy() {
		return p // a worker gets no warning of its end
	}
	p.listeners.add(js.Global(), "pagehide", func() {
		p.mu.Lock()
		if !isClosed(p.left) {
			p.back = make(chan struct{})
			p.rushed = 0
			close(p.left)
		}
		p.mu.Unlock()
	})
	p.listeners.add(js.Global(), "pageshow", func() {
		p.mu.Lock()
		if isClosed(p.left) {
			p.left = make(chan struct{})
			close(p.back)
		}
		p.mu.Unlock()
	})
	return p
}

// leaving returns a channel that is closed when the page begins to close.
func (p *page) leaving() <-chan struct{} {
	p.mu.Lock()
	left := p.left
	p.mu.Unlock()
	return left
}

// pace ends a game's loop that saves again as soon as a save returns. The commits of
// a closing page return at once, so such a loop would never let the page close.
func (p *page) pace() {
	const mostRushed = 32
	p.mu.Lock()
	p.rushed++
	tooMany, back := p.rushed > mostRushed, p.back
	p.mu.Unlock()
	if tooMany {
		<-back
	}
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
	document := global("document")
	return document.Truthy() && document.Get("hidden").Truthy()
}
