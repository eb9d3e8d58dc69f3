package persist

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/carryover-go/carryover/persist/backend"
	"github.com/carryover-go/carryover/persist/internal/ancestry"
	"github.com/carryover-go/carryover/persist/internal/retain"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Slot is one player's hold on one slot. It remembers which revision it last
// loaded or saved, and does not save over anyone else's. It is safe for
// concurrent use.
type Slot struct {
	file *File
	*hold
}

type hold struct {
	name string

	mu         sync.Mutex // held through each call, so that each sees what the last left
	expects    expectation
	base       backend.Entry // the revision expected
	failure    error         // of the load, if expects is nothingYet
	lossy      bool          // the load lost a value, so base is to be pinned
	damaged    bool          // base is unreadable, and the load gave an older one
	saveFailed bool          // a Save has failed, and nothing has been loaded or saved since

	asyncMu sync.Mutex
	unread  []asyncSave // that have failed since the last call
}

// expectation is what a Slot must find in order to save.
type expectation uint8

const (
	anything     expectation = iota // it has not loaded or saved
	emptySlot                       // the slot was empty
	baseRevision                    // base, or a migration of it
	nothingYet                      // the load failed, so only Overwrite will do
)

type asyncSave struct {
	result chan error
	err    error
}

// Slot returns a new hold on a slot, which need not exist yet.
func (f *File) Slot(name string) *Slot { return &Slot{f, &hold{name: name}} }

// WithContext returns the same hold, with calls that give up when ctx ends.
func (s *Slot) WithContext(ctx context.Context) *Slot { return &Slot{s.file.WithContext(ctx), s.hold} }

// Found is what [Slot.Load] found.
type Found struct {
	// Snapshot is zero if the slot is empty, and then Unused says whether it has
	// always been, as opposed to deleted.
	Snapshot snapshot.Snapshot
	Unused   bool
	// Repaired means that damage was met, and MayBeOlder that it may have taken a
	// later save of this slot.
	Repaired, MayBeOlder bool
}

// Load gives the newest revision to resume, which says whether it lost a value;
// if so, the next save pins that revision. If Load or resume fails, saves answer
// [ErrProtected] until a Load succeeds. resume must not call s.
func (s *Slot) Load(resume func(Found) (lossy bool, err error)) error {
	s.file.queue.wait()
	if err := s.unreadFailure(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.find()
	if err == nil {
		s.lossy, err = resume(found)
	}
	if s.failure, s.saveFailed = err, false; err != nil {
		s.expects = nothingYet
	}
	return err
}

func (s *Slot) find() (Found, error) {
	f := s.file
	r, snap, err := f.newest(s.name)
	if rebuilt, failed := f.repair(err); failed != nil {
		return Found{}, failed
	} else if rebuilt {
		r, snap, err = f.newest(s.name)
	}
	found := Found{Snapshot: snap, Unused: r.Stamp == 0, MayBeOlder: r.Marks&backend.MayBeOlder != 0}
	// Where nothing is rebuilt, the damaged revisions stay in the history.
	s.damaged = errors.Is(err, ErrDamaged) && f.options.Repair
	for i := len(r.Entries) - 2; i >= 0 && s.damaged && errors.Is(err, ErrDamaged); i-- {
		found.Snapshot, err = f.revision(s.name, r.Entries[i].Number)
		found.MayBeOlder = true
	}
	found.Repaired = found.MayBeOlder || f.Repaired().Original != ""
	var ok bool
	if s.base, ok = r.Newest(); ok {
		s.expects = baseRevision
	} else if s.expects = emptySlot; r.Marks&backend.Lost != 0 {
		// Not ErrNoSlot as well, which would start a new game.
		err = fmt.Errorf("slot %q: %w, if there was one; overwrite or delete the slot to start again", s.name, ErrLost)
	}
	return found, f.named(err)
}

// newest returns a slot's record, and its newest revision if it has any.
func (f *File) newest(slot string) (record backend.Record, snap snapshot.Snapshot, err error) {
	var unreadable error
	err = f.read([]string{slot}, backend.Whole, func(_ int, r backend.Record, data []byte) {
		if e, ok := r.Newest(); ok {
			unreadable = f.unreadable(slot, e.Number, snap.UnmarshalBinary(data))
		}
		record = r
	})
	return record, snap, errors.Join(err, unreadable)
}

// Save is [File.Save], but answers [ErrConflict] if someone else has saved or
// deleted the slot since s loaded or saved it. A migration is no conflict. Saving
// the bytes that the slot already holds adds no revision.
func (s *Slot) Save(snap snapshot.Snapshot) error {
	return s.inTurn(func() error { return s.save(snap, false) })
}

// Overwrite saves whatever the slot holds, for when the player has chosen to.
func (s *Slot) Overwrite(snap snapshot.Snapshot) error {
	return s.inTurn(func() error { return s.save(snap, true) })
}

// SaveAsync is [Slot.Save] in the background, on the terms of [File.SaveAsync].
// A failure that nobody has read from the channel comes back from the next call.
func (s *Slot) SaveAsync(snap snapshot.Snapshot) <-chan error {
	return s.async(func() error { return s.save(snap, false) })
}

// FailAsync is a SaveAsync that fails with err, for a caller that could not make
// its snapshot and must not let that go unseen.
func (s *Slot) FailAsync(err error) <-chan error { return s.async(func() error { return err }) }

func (s *Slot) async(save func() error) <-chan error {
	result := make(chan error, 1)
	queued := s.file.queue.add(func() {
		earlier := s.unreadFailure()
		s.mu.Lock()
		err := save()
		s.mu.Unlock()
		if err != nil {
			s.file.queue.setFailure(s.name, err)
		} else {
			err = earlier
		}
		s.asyncMu.Lock()
		defer s.asyncMu.Unlock()
		if result <- err; err != nil {
			s.unread = append(s.unread, asyncSave{result, err})
		}
	})
	if !queued {
		result <- s.file.named(closed())
	}
	return result
}

// unreadFailure returns, once, the failure of a SaveAsync that is still in its channel.
func (s *Slot) unreadFailure() (err error) {
	s.asyncMu.Lock()
	defer s.asyncMu.Unlock()
	for _, save := range s.unread {
		if len(save.result) > 0 {
			if err = save.err; !errors.Is(err, ErrEarlierSave) {
				err = fmt.Errorf("%w: %w", ErrEarlierSave, err)
			}
		}
	}
	s.unread = nil
	return err
}

// inTurn makes a change after the queued saves, even if one of those failed.
func (s *Slot) inTurn(change func() error) error {
	s.file.queue.wait()
	earlier := s.unreadFailure()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := change(); err != nil {
		return err
	}
	return earlier
}

func (s *Slot) save(snap snapshot.Snapshot, overwrite bool) error {
	f := s.file
	edits, err := f.write([]pending{{slot: s.name, snap: snap}}, backend.Header, func(p *pending, _ int, e *edit) error {
		if !overwrite {
			if err := s.admit(e, p.snap); err != nil {
				return err
			}
		}
		if e.unchanged = f.holds(e, p.data); e.unchanged {
			return nil
		}
		if i := e.index(s.base.Number); i >= 0 && s.lossy {
			retain.Pin(e.Entries, i, backend.BeforeUpdate)
		}
		// Always record ancestry: a deletion then leaves a lasting trace, and an old
		// save is never taken over twice.
		e.Ancestry = ancestry.Extend(e.Record, e.id)
		f.addSave(e, p.data)
		e.prune()
		return nil
	})
	if s.saveFailed = err != nil && (s.saveFailed || !overwrite); err == nil {
		s.base, _ = edits[0].Newest()
		s.expects, s.lossy, s.damaged = baseRevision, s.lossy && edits[0].unchanged, false
	}
	return err
}

func (s *Slot) admit(e *edit, snap snapshot.Snapshot) error {
	newest, ok := e.Newest()
	switch {
	case s.expects == anything:
		return e.mayFollow(newest, snap)
	case s.expects == nothingYet:
		return fmt.Errorf("%w: %q could not be loaded (%s); load it again, or overwrite it on purpose", ErrProtected, s.name, s.failure.Error())
	case ok != (s.expects == baseRevision), ok && (newest.Time != s.base.Time || newest.ID != s.base.ID):
		return fmt.Errorf("slot %q: %w; load it again, or overwrite it on purpose", s.name, ErrConflict)
	case s.damaged || e.broken != nil && s.file.options.Repair && errors.Is(e.broken, ErrDamaged):
		return nil // the game has loaded this revision, or the newest intact one
	}
	// Skip the check of the game's name, which the load has accepted.
	return e.mayFollow(s.base, snap.WithGame(""))
}

// holds reports whether data is the slot's newest revision.
func (f *File) holds(e *edit, data []byte) (same bool) {
	if newest, ok := e.Newest(); ok && e.broken == nil && e.Marks == 0 && bytes.HasPrefix(data, e.frame[:]) {
		// If it cannot be read, saving again is the cure.
		_ = f.readRevision(e.Slot, newest.Number, func(stored []byte) error {
			same = bytes.Equal(stored, data)
			return nil
		})
	}
	return same
}

// SaveFailed reports whether a Save has failed, with nothing loaded or saved since.
func (s *Slot) SaveFailed() bool {
	s.file.queue.wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saveFailed
}

// History is [File.History].
func (s *Slot) History() ([]Info, error) { return s.file.History(s.name) }

// Restore is [File.Restore]. The game must load the slot before it saves again.
func (s *Slot) Restore(number uint64) error {
	return s.inTurn(func() error {
		_, err := s.file.restore(s.name, number)
		if err == nil {
			s.expects, s.failure = nothingYet, errors.New("it has been restored since")
		}
		return err
	})
}

// Delete is [File.Delete], after which s expects the slot to be empty.
func (s *Slot) Delete() error {
	return s.inTurn(func() error {
		err := s.file.delete(s.name)
		if err == nil {
			s.expects, s.lossy, s.damaged = emptySlot, false, false
		}
		return err
	})
}
