package store

import (
	"slices"
	"sync/atomic"

	"github.com/carryover-go/carryover/coerce"
)

// maxNotifying stops listeners that write in a loop well before the stack overflows.
const maxNotifying = 10_000

// Listener identifies one registration, for [Store.Unregister].
type Listener struct{ l *listener }

type listener struct {
	store   *Store
	cell    *cell
	call    func(now, old coerce.Value)
	removed atomic.Bool
}

// Register calls fn after every accepted write or reset of key, through any
// door, even if the value is the same; and after a [Store.Resume] or
// [Store.Restart] that changes it. The key need not exist yet: old is absent
// when a write creates it, and now is absent when a resume removes it.
//
// Listeners run in the order of registration, on the writer's goroutine,
// before the write returns and with no lock held. They may write, register and
// unregister. One that is registered during a notification starts with the
// next write. A nil fn registers nothing.
//
// now and old are those of one write, and an earlier listener or another
// goroutine may have written again since. To draw the latest, read the store.
func (s *Store) Register(key string, fn func(now, old coerce.Value)) Listener {
	if fn == nil {
		return Listener{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.cell(key)
	l := &listener{store: s, cell: c, call: fn}
	s.listeners[c] = append(slices.Clip(s.listeners[c]), l)
	c.listened = true
	return Listener{l}
}

// Unregister stops a listener, even in a notification that has not reached it
// yet. It does nothing for one that is not registered with this store.
func (s *Store) Unregister(listener Listener) {
	l := listener.l
	if l == nil || l.store != s || l.removed.Swap(true) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.listeners[l.cell]
	i := slices.Index(all, l)
	s.listeners[l.cell] = slices.Concat(all[:i], all[i+1:])
	if len(all) == 1 {
		delete(s.listeners, l.cell)
		l.cell.listened = false
	}
	s.release(l.cell)
}

// notice is one change and those who were listening when it landed.
type notice struct {
	listeners []*listener
	now, old  coerce.Value
}

// depth counts the notifications under way for one variable, or for resumes.
type depth struct {
	n      uint16
	looped bool // n has been above 1 since it was last 0
}

// admitWrite needs the lock. Once it has refused, it goes on refusing until
// the loop has unwound: otherwise two listeners that both write would climb
// back to the limit 2^10000 times.
func (s *Store) admitWrite() error {
	if s.runaway || s.notifying >= maxNotifying {
		s.runaway = true
		return refusal{ErrRunaway}
	}
	return nil
}

func (s *Store) notifyAndUnlock(d *depth, notices ...notice) {
	s.notifying++
	if d.n++; d.n > 1 && !d.looped {
		d.looped = true
		s.loops++
	}
	s.mu.Unlock()
	defer s.endNotification(d) // deferred, since a listener may panic
	for _, n := range notices {
		for _, l := range n.listeners {
			if !l.removed.Load() {
				l.call(n.now, n.old)
			}
		}
	}
}

func (s *Store) endNotification(d *depth) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notifying--
	if d.n--; d.n == 0 && d.looped {
		d.looped = false
		s.loops--
	}
	s.runaway = s.runaway && s.loops > 0
}
