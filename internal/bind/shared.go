package bind

import "runtime"

// hasThreads is false where Go runs on one core, so that a web game does not link shared.
const hasThreads = runtime.GOARCH != "wasm"

// worthSharing is the memory that a list must take before a second core helps.
const worthSharing = 96 << 10

// shared appends a long list's elements, with a goroutine for each half. It is
// never used for a graph, or where the game's own functions run, which need not be safe for that.
func (e *encoder) shared(b []byte, elem *node, first address, count, depth int) []byte {
	helper := newEncoder(e.purpose)
	helper.inKey = e.inKey
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }() // a game that changes during its save can cause one
		helper.buffer = helper.span(helper.buffer, elem, first, count/2, count, depth)
	}()
	e.mayShare = false
	b = e.span(b, elem, first, 0, count/2, depth)
	e.mayShare = true
	if panicked := <-done; panicked != nil {
		panic(panicked)
	}
	defer helper.release()
	if e.err == nil {
		e.trouble = helper.trouble
	}
	for i := range helper.objects {
		if e.err != nil || !e.isNew(helper.objects[i].identity(), 0) {
			break
		}
	}
	e.regions = append(e.regions, helper.regions...)
	if !e.fits(b, len(helper.buffer)) {
		return b
	}
	return append(b, helper.buffer...)
}
