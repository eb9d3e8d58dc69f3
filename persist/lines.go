package persist

import (
	"context"
	"sync"
)

// lines makes one process's writes to a slot take turns, in the order in which
// they were called. Each slot has its own line, so a write that is held up delays
// no other slot. An idle slot has no entry, and an idle File no goroutine.
type lines struct {
	mu sync.Mutex
	// last is the last turn in each slot's line.
	last map[string]*turn
	// queues has the background saves of each slot that has any.
	queues map[string]*queue
	// failed has each slot's last failed background save, until a write succeeds.
	failed map[string]error
	// closed is set once no more background saves are taken.
	closed bool
	// room is signalled when a queue gets shorter.
	room sync.Cond
	// reporting counts the background saves that have yet to tell Options.OnError.
	reporting sync.WaitGroup
}

func (l *lines) init() {
	l.last = map[string]*turn{}
	l.queues = map[string]*queue{}
	l.failed = map[string]error{}
	l.room.L = &l.mu
}

// turn is one write's place in the lines of its slots.
type turn struct {
	lines   *lines
	slots   []string
	earlier []chan struct{} // the done channels of the turns just ahead
	done    chan struct{}
}

// take joins the line of each slot, and waits for the turn. Unless it fails, the caller
// must call leave.
func (l *lines) take(ctx context.Context, slots []string) (*turn, error) {
	l.mu.Lock()
	t := l.joinLocked(slots)
	l.mu.Unlock()
	err := await(ctx, t.earlier)
	if err != nil {
		// Those behind must still wait for those ahead.
		go func() {
			_ = await(context.Background(), t.earlier)
			t.leave()
		}()
	}
	return t, err
}

// joinLocked takes the last place in the line of each slot. It takes them all at once,
// so two writes to several slots cannot each wait for the other.
//
//go:noinline
func (l *lines) joinLocked(slots []string) *turn {
	t := &turn{lines: l, slots: slots, done: make(chan struct{})}
	for _, slot := range slots {
		if ahead := l.last[slot]; ahead != nil && ahead != t {
			t.earlier = append(t.earlier, ahead.done)
		}
		l.last[slot] = t
	}
	return t
}

func (t *turn) leave() {
	t.lines.mu.Lock()
	t.leaveLocked()
	t.lines.mu.Unlock()
}

//go:noinline
func (t *turn) leaveLocked() {
	for _, slot := range t.slots {
		if t.lines.last[slot] == t {
			delete(t.lines.last, slot)
		}
	}
	close(t.done)
}

// await returns once all the channels are closed, or ctx has ended.
func await(ctx context.Context, channels []chan struct{}) error {
	for _, done := range channels {
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
