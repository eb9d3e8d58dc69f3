package store

import (
	"math/bits"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Snapshot returns every variable as it is now, with no labels or attachments.
// It costs little more than the variables written since the last one, so a
// game loop can afford it.
func (s *Store) Snapshot() snapshot.Snapshot { return s.snapshot() }

func (s *values) snapshot() snapshot.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	var changes []snapshot.Variable
	for w, word := range s.written {
		for ; word != 0; word &= word - 1 {
			c := &s.declared[w*64+bits.TrailingZeros64(word)]
			changes = append(changes, snapshot.Variable{Name: c.name, Value: c.value})
		}
	}
	for _, c := range s.unsaved {
		changes = append(changes, snapshot.Variable{Name: c.name, Value: c.value, Undeclared: true})
	}
	s.rebase(s.base.WithVariables(changes...))
	return s.base
}

// assigned returns the variables that have been written since New, Resume or Restart.
func (s *values) assigned() (vars []snapshot.Variable) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.declared {
		if c := &s.declared[i]; c.assigned {
			vars = append(vars, snapshot.Variable{Name: c.name, Value: c.value})
		}
	}
	for _, c := range s.extra {
		if c.assigned {
			vars = append(vars, snapshot.Variable{Name: c.name, Value: c.value, Undeclared: true})
		}
	}
	return vars
}

func init() {
	hook.ValuesOf = func(store any) hook.StoreValues {
		v := store.(*Store).values
		return hook.StoreValues{Snapshot: v.snapshot, Assigned: v.assigned}
	}
}

func (s *values) rebase(snap snapshot.Snapshot) {
	s.base, s.count = snap, snap.Len()
	clear(s.written)
	clear(s.unsaved)
}

// Resume replaces the whole state with snap, reconciled with the store's
// declarations by [migrate.Reconcile], and reports what that changed. After an
// error, such as [migrate.ErrNewer], the store is as it was.
//
// Once everything is in place, the listeners of each variable that changed run
// once. Handles and listeners outlive the call.
func (s *Store) Resume(snap snapshot.Snapshot) (migrate.Report, error) {
	snap, report, err := migrate.Reconcile(snap, s.decls)
	if err != nil {
		return migrate.Report{}, err
	}
	if err := s.become(snap.WithExtrasOf(snapshot.Snapshot{})); err != nil {
		return migrate.Report{}, err
	}
	return report, nil
}

// Restart begins a new playthrough: declared variables go back to their
// defaults and the others are removed. It notifies as [Store.Resume] does. Its
// only error is [ErrRunaway].
func (s *Store) Restart() error { return s.become(s.defaults) }

func (s *Store) become(snap snapshot.Snapshot) error {
	s.mu.Lock()
	if err := s.admitWrite(); err != nil {
		s.mu.Unlock()
		return err
	}
	s.notifyAndUnlock(&s.resuming, s.replace(snap)...)
	return nil
}

// replace needs the lock, and a snapshot that fits the declarations.
func (s *Store) replace(snap snapshot.Snapshot) (notices []notice) {
	s.changing.Add(1)
	defer s.changing.Add(1)
	next, extra := 0, map[string]coerce.Value{}
	for v := range snap.Variables() {
		if v.Undeclared {
			extra[v.Name] = v.Value
			s.cell(v.Name)
		} else {
			notices = s.resumeCell(&s.declared[next], v.Value, notices)
			next++
		}
	}
	for _, name := range sorts.Keys(s.extra) {
		notices = s.resumeCell(s.extra[name], extra[name], notices)
		s.release(s.extra[name])
	}
	s.rebase(snap)
	return notices
}

// resumeCell gives a cell its saved value, and adds to notices if that is a change
// which someone listens for.
func (s *Store) resumeCell(c *cell, v coerce.Value, notices []notice) []notice {
	if c.listened && c.value != v {
		notices = append(notices, notice{s.listeners[c], v, c.value})
	}
	c.value, c.assigned = v, false
	if c.mirror != nil {
		c.mirror.store(v)
	}
	return notices
}
