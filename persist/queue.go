package persist

import (
	"context"
	"strings"
	"time"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// queueSize bounds the snapshots of one slot that a slow disk can keep in memory.
const queueSize = 64

// SaveAsync is [File.Save] in the background. It returns at once unless 64 saves
// to the slot are already waiting, and every later call on the slot comes after
// this save. The save goes on even if f's context ends.
//
// The channel gets one result and need not be read: [Options.OnError] hears of a
// failure, and [File.Close] returns it unless a later write to the slot succeeded.
func (f *File) SaveAsync(slot string, snap snapshot.Snapshot) <-chan error {
	return f.saveAsync(pending{slot: slot, Save: engine.Save{Snapshot: snap}})
}

// queue is the unfinished background saves of one slot.
type queue struct {
	length int
	last   *job
}

// job is a background save, with the earlier ones that it has replaced.
// Until it has begun, the lines' lock guards it.
type job struct {
	turn    *turn
	begun   bool
	save    pending
	callers []caller
}

// caller is one call of SaveAsync that waits for a job's result.
type caller struct {
	result chan error
	done   func(error)
}

func (f *File) saveAsync(p pending) <-chan error {
	from := caller{result: make(chan error, 1), done: p.Done}
	if f.replaceWaiting(&p, from) {
		return from.result
	}
	j := f.lines.enqueue(p, from)
	if j == nil {
		err := finish([]pending{p}, f.named(closed()))
		from.result <- err
		go f.tellOnError(p.slot, err)
		return from.result
	}
	go f.WithContext(context.WithoutCancel(f.ctx)).run(j)
	return from.result
}

// replaceWaiting puts p in the place of an earlier save by the same handle, if that
// has not begun and nothing has joined the line behind it. A game that saves faster
// than its storage then stays one write behind, and not a whole queue.
func (f *File) replaceWaiting(p *pending, from caller) bool {
	l := &f.lines
	l.mu.Lock()
	j := l.replaceable(p)
	l.mu.Unlock()
	if j == nil {
		return false
	}
	// A save that cannot be encoded must not cost the one that is waiting.
	saves := []pending{*p}
	if _, err := encode(nil, saves); err != nil {
		return false
	}
	*p = saves[0]

	l.mu.Lock()
	stillWaiting := l.replaceable(p) == j
	if stillWaiting {
		p.Foreign = j.save.Foreign
		j.save = *p
		j.callers = append(j.callers, from)
	}
	l.mu.Unlock()
	return stillWaiting
}

// replaceable returns the job that p may replace, or nil. It needs the lock.
func (l *lines) replaceable(p *pending) *job {
	q := l.queues[p.slot]
	if q == nil || l.closed || p.handle == nil || p.Expect != nil {
		return nil
	}
	j := q.last
	if j.begun || l.last[p.slot] != j.turn || j.save.handle != p.handle || j.save.Err != nil || j.save.Expect != nil {
		return nil
	}
	if p.Foreign != nil && p.Foreign != j.save.Foreign {
		return nil // A save of another game does not continue the one that is waiting.
	}
	return j
}

// enqueue gives p a place in its slot's line. It returns nil after Close.
func (l *lines) enqueue(p pending, from caller) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.queues[p.slot]
	for q != nil && q.length >= queueSize {
		l.room.Wait()
		q = l.queues[p.slot]
	}
	if l.closed {
		return nil
	}
	if q == nil {
		q = &queue{}
		l.queues[p.slot] = q
	}
	q.last = &job{turn: l.joinLocked([]string{p.slot}), save: p, callers: []caller{from}}
	q.length++
	l.reporting.Add(1)
	return q.last
}

// run makes a background save when its turn comes. The result is in every channel
// before the turn ends, so that the next call on the slot sees it. OnError is called
// after that, so that it may use the slot.
func (f *File) run(j *job) {
	defer f.lines.reporting.Done()
	_ = await(f.ctx, j.turn.earlier) // This context never ends.
	f.lines.mu.Lock()
	j.begun = true
	f.lines.mu.Unlock()

	slot := j.save.slot
	err := f.saveJob(j)
	if err != nil {
		f.lines.setFailure(slot, err)
	}
	for _, c := range j.callers {
		if c.done != nil {
			c.done(err)
		}
	}
	if h := j.save.handle; h != nil {
		h.deliver(j.callers, err)
	} else {
		j.callers[0].result <- err
	}
	f.lines.dequeue(j)
	f.tellOnError(slot, err)
}

//go:noinline
func (f *File) tellOnError(slot string, err error) {
	if err != nil && f.options.OnError != nil {
		f.options.OnError(slot, err)
	}
}

func (f *File) saveJob(j *job) (err error) {
	saves := []pending{j.save}
	var buffer []byte
	if j.save.data == nil {
		buffer, err = encode(f.spare.Take(), saves)
		if err != nil {
			return f.named(err)
		}
	}
	err = f.save(saves)
	if buffer != nil {
		f.spare.Give(buffer)
	}
	return err
}

func (l *lines) dequeue(j *job) {
	l.mu.Lock()
	q := l.queues[j.save.slot]
	q.length--
	if q.length == 0 {
		delete(l.queues, j.save.slot)
	}
	j.turn.leaveLocked()
	l.room.Broadcast()
	l.mu.Unlock()
}

// awaitSlots returns once the background saves that the slots have now are done.
func (f *File) awaitSlots(slots ...string) error {
	var pending []chan struct{}
	f.lines.mu.Lock()
	for _, slot := range slots {
		if q := f.lines.queues[slot]; q != nil {
			pending = append(pending, q.last.turn.done)
		}
	}
	f.lines.mu.Unlock()
	return await(f.ctx, pending)
}

// awaitPrefix is awaitSlots for every slot whose name begins with prefix.
func (f *File) awaitPrefix(prefix string) error {
	var busy []string
	f.lines.mu.Lock()
	for slot := range f.lines.queues {
		if strings.HasPrefix(slot, prefix) {
			busy = append(busy, slot)
		}
	}
	f.lines.mu.Unlock()
	return f.awaitSlots(busy...)
}

// drain refuses further background saves, and waits for the rest.
func (f *File) drain() {
	f.lines.mu.Lock()
	f.lines.closed = true
	f.lines.mu.Unlock()
	_ = f.WithContext(context.Background()).awaitPrefix("")

	// The program may exit after Close, so OnError gets time to finish. The wait is
	// bounded because OnError may itself be the caller of Close.
	reported := make(chan struct{})
	go func() {
		f.lines.reporting.Wait()
		close(reported)
	}()
	select {
	case <-reported:
	case <-time.After(time.Second):
	}
}

// setFailure notes a slot's failed save for Close to report. Nil clears it.
func (l *lines) setFailure(slot string, err error) {
	l.mu.Lock()
	if err == nil {
		delete(l.failed, slot)
	} else {
		l.failed[slot] = err
	}
	l.mu.Unlock()
}

func (l *lines) failures() error {
	l.mu.Lock()
	failures := make([]error, len(l.failed))
	for i, slot := range sorts.Keys(l.failed) {
		failures[i] = l.failed[slot]
	}
	l.mu.Unlock()
	return errs.Join(failures...)
}
