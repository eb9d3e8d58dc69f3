package bind

// worthSharing is the memory that a list must take before a second core helps.
const worthSharing = 96 << 10

// shared appends a long list's elements, with a goroutine for each half. It is
// never used for a type with marshalers, which need not be safe for that.
func (e *encoder) shared(b []byte, elem *node, first address, count, depth int) []byte {
	helper := encoders.Get().(*encoder)
	*helper = encoder{buffer: helper.buffer[:0], entries: helper.entries[:0], readyMaps: e.readyMaps, watchFrom: e.watchFrom}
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
	defer encoders.Put(helper)
	if e.err == nil {
		e.trouble = helper.trouble
	}
	return append(b, helper.buffer...)
}
