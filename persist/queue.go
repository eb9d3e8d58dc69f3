package persist

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/carryover-go/carryover/persist/snapshot"
)

// queueSize bounds the snapshots that a slow disk can keep in memory.
const queueSize = 64

// SaveAsync is [File.Save] in the background. It returns at once unless 64
// saves are already waiting, and every later call on f comes after this save.
//
// The channel gets one result and need not be read: [File.Close] reports a
// failure that was never made good.
func (f *File) SaveAsync(slot string, snap snapshot.Snapshot) <-chan error {
	result := make(chan error, 1)
	queued := f.queue.add(func() {
		err := f.save([]pending{{slot: slot, snap: snap}})
		if err != nil {
			f.queue.setFailure(slot, err)
		}
		result <- err
	})
	if !queued {
		result <- f.named(closed())
	}
	return result
}

// queue runs jobs one after another, each on a goroutine that waits for the one
// before, so an idle File has none.
type queue struct {
	room chan struct{} // holds a token for each unfinished job

	mu     sync.Mutex
	tail   chan struct{} // closed when the latest job is done
	closed bool
	failed map[string]error // by slot
}

func (q *queue) init() {
	q.room = make(chan struct{}, queueSize)
	q.failed = map[string]error{}
	q.tail = make(chan struct{})
	close(q.tail)
}

func (q *queue) add(job func()) bool {
	q.room <- struct{}{}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		<-q.room
		return false
	}
	before, done := q.tail, make(chan struct{})
	q.tail = done
	go func() {
		<-before
		job()
		close(done)
		<-q.room
	}()
	return true
}

// wait returns once the jobs added so far are done.
func (q *queue) wait() {
	q.mu.Lock()
	tail := q.tail
	q.mu.Unlock()
	<-tail
}

// close refuses further jobs and waits for the rest.
func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.wait()
}

// setFailure notes a slot's failed save for Close to report. Nil clears it.
func (q *queue) setFailure(slot string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err == nil {
		delete(q.failed, slot)
	} else {
		q.failed[slot] = err
	}
}

func (q *queue) failures() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	var errs []error
	for _, slot := range slices.Sorted(maps.Keys(q.failed)) {
		errs = append(errs, q.failed[slot])
	}
	return errors.Join(errs...)
}
