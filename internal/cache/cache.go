// Package cache is a map that forgets entries at random once it is full.
package cache

import "sync"

// Map is safe for concurrent use. The zero Map is empty.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

// Get returns an entry, if it is there.
func (c *Map[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	v, ok := c.entries[key]
	c.mu.Unlock()
	return v, ok
}

// Put sets an entry of a map that holds at most most.
func (c *Map[K, V]) Put(key K, most int, v V) {
	c.mu.Lock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	if _, known := c.entries[key]; !known && len(c.entries) >= most {
		for other := range c.entries { // A map's order picks one at random.
			delete(c.entries, other)
			break
		}
	}
	c.entries[key] = v
	c.mu.Unlock()
}

// Clear forgets every entry.
func (c *Map[K, V]) Clear() {
	c.mu.Lock()
	c.entries = nil
	c.mu.Unlock()
}
