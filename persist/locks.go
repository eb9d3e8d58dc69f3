package persist

import (
	"context"
	"sync"
)

// slotLocks makes one process's writes to a slot take turns, so that they do not
// keep conflicting with each other in the back end. Writes to other slots go on.
type slotLocks struct {
	mu sync.Mutex
	// last has, for each slot in use, a channel that is closed when the last
	// writer in line for it is done.
	last map[string]chan struct{}
}

// lock waits for every earlier writer to any of slots. Unless it fails, the
// caller must call unlock.
func (l *slotLocks) lock(ctx context.Context, slots []string) (unlock func(), err error) {
	done := make(chan struct{})
	var earlier []chan struct{}
	l.mu.Lock()
	if l.last == nil {
		l.last = map[string]chan struct{}{}
	}
	for _, slot := range slots {
		if before := l.last[slot]; before != nil && before != done {
			earlier = append(earlier, before)
		}
		l.last[slot] = done
	}
	l.mu.Unlock()

	unlock = func() {
		for _, before := range earlier {
			<-before
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, slot := range slots {
			if l.last[slot] == done {
				delete(l.last, slot)
			}
		}
		close(done)
	}
	for _, before := range earlier {
		select {
		case <-before:
		case <-ctx.Done():
			go unlock() // later writers must still wait for the earlier ones
			return nil, ctx.Err()
		}
	}
	return unlock, nil
}
