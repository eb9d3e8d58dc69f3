package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Store is the variables of one playthrough. Make one with [New].
type Store struct {
	*values
	decls    *decl.Set
	defaults snapshot.Snapshot
	byName   map[string]*cell // into declared

	// changing is odd while mirrors must not be trusted; see mirror.
	changing atomic.Uint64

	// The lock of the values guards the rest too.
	listeners map[*cell][]*listener // each list is replaced, never edited, so that it can be run unlocked
	notifying int
	resuming  depth
	loops     int // depths that have looped
	runaway   bool
}

// values is the part of a store that leads to no listener. A listener can hold
// the whole game, so this is all that may be kept on a game's behalf.
type values struct {
	mu       sync.Mutex
	declared []cell            // in name order
	extra    map[string]*cell  // undeclared keys that hold a value or have listeners
	count    int               // variables that hold a value
	base     snapshot.Snapshot // the state, but for the cells written since
	written  []uint64          // a bit for each declared cell
	unsaved  map[string]*cell  // the same for undeclared ones
}

// cell is one variable. The store's lock guards what can change.
type cell struct {
	name     string
	index    int32 // in declared, or -1
	depth    depth
	listened bool // it has listeners
	assigned bool // it has been written since New, Resume or Restart
	value    coerce.Value
	mirror   *mirror // made by Bind
}

// New returns a store with every declared variable at its default.
func New(decls *decl.Set) *Store {
	n := decls.Len()
	s := &Store{
		values: &values{
			declared: make([]cell, n),
			extra:    map[string]*cell{},
			count:    n,
			written:  make([]uint64, (n+63)/64),
			unsaved:  map[string]*cell{},
		},
		decls:     decls,
		byName:    make(map[string]*cell, n),
		listeners: map[*cell][]*listener{},
	}
	defaults := make([]snapshot.Variable, n)
	for i, v := range hook.Sorted(decls) {
		d, _ := decls.Lookup(v.Name)
		s.declared[i] = cell{name: d.Name, index: int32(i), value: d.Default}
		s.byName[d.Name] = &s.declared[i]
		defaults[i] = snapshot.Variable{Name: d.Name, Value: d.Default}
	}
	s.defaults = snapshot.Snapshot{}.WithGame(decls.Game()).WithVersion(decls.Version()).WithVariables(defaults...)
	history.Set(&s.defaults, history.TimelineOf(decls).Begin())
	s.base = s.defaults
	return s
}

// Lookup returns what key holds, and whether it holds anything. Unlike
// [Store.Get] it never creates a variable.
func (s *Store) Lookup(key string) (coerce.Value, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.valueOf(key)
	return v, !v.IsZero()
}

// Get returns what key holds. If it holds nothing, Get first creates it with
// fallback as its value, and notifies no listener. A declared key always holds
// something, so its fallback may be nil.
func (s *Store) Get(key string, fallback any) (coerce.Value, error) {
	if v, ok := s.Lookup(key); ok {
		return v, nil
	}
	seed, err := s.coerce(key, fallback)
	if err != nil {
		return coerce.Value{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.valueOf(key); !v.IsZero() {
		return v, nil
	}
	if err := s.roomFor(key); err != nil {
		return coerce.Value{}, err
	}
	s.put(s.cell(key), seed)
	return seed, nil
}

// Set writes v to key and runs the key's listeners before it returns. For a
// declared key v is coerced to its type or refused. Any other key is created if
// need be, holds any value of the twelve types, and is saved like the rest.
func (s *Store) Set(key string, v any) error {
	value, err := s.coerce(key, v)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if err := s.roomFor(key); err != nil {
		s.mu.Unlock()
		return err
	}
	return s.writeAndUnlock(s.cell(key), value)
}

func (s *Store) coerce(key string, v any) (value coerce.Value, err error) {
	if d, ok := s.decls.Lookup(key); ok {
		value, err = d.Coerce(v)
	} else if strings.TrimSpace(key) == "" {
		err = fmt.Errorf("a variable %w", ErrBlankName)
	} else if err = limit.CheckName(key); err == nil {
		value, err = coerce.Of(v)
	}
	if err == nil {
		return value, nil
	}
	if cause, ok := errors.AsType[*coerce.Error](err); ok {
		cause.Name = key
	}
	return coerce.Value{}, refusal{err}
}

// The methods below need the lock.

func (s *Store) find(key string) *cell {
	if c := s.byName[key]; c != nil {
		return c
	}
	return s.extra[key]
}

func (s *Store) valueOf(key string) coerce.Value {
	if c := s.find(key); c != nil {
		return c.value
	}
	return coerce.Value{}
}

// cell returns key's cell, which it makes, empty, if there is none.
func (s *Store) cell(key string) *cell {
	c := s.find(key)
	if c == nil {
		c = &cell{name: key, index: -1}
		s.extra[key] = c
	}
	return c
}

// release forgets a cell that is of no more use.
func (s *Store) release(c *cell) {
	if c.value.IsZero() && !c.listened {
		delete(s.extra, c.name)
	}
}

func (s *Store) roomFor(key string) error {
	if err := limit.CheckCount(s.count + 1); err != nil && s.valueOf(key).IsZero() {
		return refusal{fmt.Errorf("creating %q would put the store %w", key, err)}
	}
	return nil
}

func (s *Store) put(c *cell, v coerce.Value) {
	if c.value.IsZero() {
		s.count++
	}
	c.value = v
	if c.index < 0 {
		s.unsaved[c.name] = c
		return
	}
	s.written[c.index/64] |= 1 << (c.index % 64)
	if c.mirror == nil {
		return
	}
	if v.Type() == coerce.String {
		s.changing.Add(1)
		defer s.changing.Add(1)
	}
	c.mirror.store(v)
}

// writeAndUnlock is the one write behind every door.
func (s *Store) writeAndUnlock(c *cell, v coerce.Value) error {
	if err := s.admitWrite(); err != nil {
		s.release(c)
		s.mu.Unlock()
		return err
	}
	old := c.value
	s.put(c, v)
	c.assigned = true
	if !c.listened {
		s.mu.Unlock()
		return nil
	}
	s.notifyAndUnlock(&c.depth, notice{s.listeners[c], v, old})
	return nil
}
