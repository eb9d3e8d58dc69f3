// Package buffers keeps encoding buffers between saves. Unlike a sync.Pool it
// keeps them through garbage collections, of which there are many between two
// autosaves.
package buffers

// Pool is safe for concurrent use.
type Pool chan []byte

// New returns an empty pool.
func New() Pool { return make(Pool, 2) }

// Take returns an empty buffer, which may be nil.
func (p Pool) Take() []byte {
	select {
	case b := <-p:
		return b[:0]
	default:
		return nil
	}
}

// Give hands back a buffer that is no longer in use.
func (p Pool) Give(b []byte) {
	const largest = 32 << 20
	if cap(b) > largest {
		return
	}
	select {
	case p <- b:
	default:
	}
}
