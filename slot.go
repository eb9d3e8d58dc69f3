package carryover

import (
	"context"
	"errors"
	"sync"

	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
)

// Slot loads and saves one playthrough, and notices if anyone else saves it. It is
// safe for concurrent use, but nothing may change a game during a call that saves it.
type Slot[T any] struct {
	saves *Saves[T]
	held  *persist.Slot
	play  *playthrough[T]
}

// playthrough is what goes with the struct from a load to a save.
type playthrough[T any] struct {
	name  string
	store *store.Store

	mu      sync.Mutex
	extras  snapshot.Snapshot // its labels and attachments
	unsaved snapshot.Snapshot // those of them that were set since the last load or save
	game    *T                // as last loaded or saved, if any was
}

// Report says what a load found, and all that it changed.
type Report struct {
	migrate.Report
	// New means that the slot was empty, and TakenOver that the game is from [Schema.Legacy].
	New, TakenOver bool
	// Repaired means that damage was found, and MayBeOlder that it may have taken a
	// later save of this slot.
	Repaired, MayBeOlder bool
}

// WithContext returns the same hold, with calls that give up when ctx ends.
func (s *Slot[T]) WithContext(ctx context.Context) *Slot[T] {
	return &Slot[T]{s.saves, s.held.WithContext(ctx), s.play}
}

// Load returns the saved game, brought up to date, or answers [ErrNoSlot].
func (s *Slot[T]) Load() (*T, Report, error) { return s.load(false) }

// LoadOrNew is Load, but an empty slot gives a new game.
func (s *Slot[T]) LoadOrNew() (*T, Report, error) { return s.load(true) }

func (s *Slot[T]) load(orNew bool) (*T, Report, error) {
	l := loading[T]{Slot: s, orNew: orNew}
	err := s.held.Load(l.resume)
	if err == nil && l.report.TakenOver {
		// Store it as it was, so that the history begins with the original. If
		// another process got there first, its save is the one to load.
		if err = s.held.Save(l.legacy); err == nil || errors.Is(err, ErrConflict) {
			err = s.held.Load(l.resume)
		} else { // a failed load, which protects the slot: a new game would end the takeover
			_ = s.held.Load(func(persist.Found) (bool, error) { return false, err })
		}
	}
	if err == nil && l.game == nil {
		err = inSlot(s.play.name, ErrNoSlot)
	}
	if err == nil {
		err = s.play.become(l.game, l.rest)
	}
	if err != nil {
		return nil, Report{}, err
	}
	return l.game, l.report, nil
}

// loading is one call of Load.
type loading[T any] struct {
	*Slot[T]
	orNew  bool
	legacy snapshot.Snapshot
	notes  []foreign.Note

	game   *T
	rest   snapshot.Snapshot
	report Report
}

func (l *loading[T]) resume(found persist.Found) (lossy bool, err error) {
	l.report.Repaired, l.report.MayBeOlder = found.Repaired, found.MayBeOlder
	snap := found.Snapshot
	if found.Unused {
		l.legacy, l.notes, err = l.saves.findLegacy(l.play.name)
		snap, l.report.TakenOver = l.legacy, l.legacy.Version() > 0
	}
	switch {
	case err != nil:
	case snap.Version() > 0:
		l.game, l.rest, l.report.Report, err = l.saves.schema.decode(snap)
		l.report.Changes = foreign.WithNotes(l.notes, l.report.Changes)
	case l.orNew:
		l.game, err = l.saves.schema.newGame()
		l.report.New, l.report.FromVersion, l.report.ToVersion = true, l.saves.schema.Version, l.saves.schema.Version
	}
	return l.report.Lossy(), inSlot(l.play.name, err)
}

// become switches to game, and takes the store's variables, the labels and the
// attachments from rest. A zero rest means a new game.
func (p *playthrough[T]) become(game *T, rest snapshot.Snapshot) (err error) {
	p.mu.Lock()
	first := p.game == nil
	if p.game, p.extras = game, rest; rest.Version() == 0 {
		p.extras = p.unsaved
	} else {
		p.unsaved = snapshot.Snapshot{}
	}
	p.mu.Unlock() // the store's listeners may use the slot
	if rest.Version() > 0 {
		_, err = p.store.Resume(rest)
	} else if !first {
		err = p.store.Restart()
	}
	return err
}

func (s *Slot[T]) encode(game *T) (snapshot.Snapshot, error) {
	snap, err := s.saves.schema.encode(game, s.play.store.Snapshot())
	if err != nil {
		return snap, inSlot(s.play.name, err)
	}
	s.play.mu.Lock()
	defer s.play.mu.Unlock()
	s.play.game, s.play.unsaved = game, snapshot.Snapshot{}
	return snap.WithExtrasOf(s.play.extras), nil
}

// Save returns once the game, the [Slot.Store], the labels and the attachments are
// on disk. It answers [ErrConflict] if someone else has saved since this Slot loaded
// or saved, and [ErrProtected] after a failed load. A Slot that has done neither saves
// over what is there. Saving what the slot already holds adds no revision.
func (s *Slot[T]) Save(game *T) error {
	snap, err := s.encode(game)
	if err != nil {
		return err
	}
	return s.held.Save(snap)
}

// SaveAsync is Save in the background. The game may change as soon as it returns.
// The channel need not be read: a failure left in it comes back from the next call.
func (s *Slot[T]) SaveAsync(game *T) <-chan error {
	snap, err := s.encode(game)
	if err != nil {
		return s.held.FailAsync(err)
	}
	return s.held.SaveAsync(snap)
}

// Overwrite replaces whatever the slot holds, for when the player has chosen to.
// The history stays. It begins a new playthrough: if this Slot held one, the store
// restarts, and only labels and attachments set since are saved. But after a
// failed Save, as with [ErrConflict], Overwrite of the same game keeps them all.
func (s *Slot[T]) Overwrite(game *T) error {
	p := s.play
	p.mu.Lock()
	continues, unsaved := p.game == nil || p.game == game && s.held.SaveFailed(), p.unsaved
	p.mu.Unlock()
	if continues {
		snap, err := s.encode(game)
		if err != nil {
			return err
		}
		return s.held.Overwrite(snap)
	}
	snap, err := s.saves.schema.encode(game, s.saves.schema.newStore().Snapshot())
	if err != nil {
		return inSlot(p.name, err)
	}
	snap = snap.WithExtrasOf(unsaved)
	if err = s.held.Overwrite(snap); err != nil && !errors.Is(err, persist.ErrEarlierSave) {
		return err
	}
	return errors.Join(err, p.become(game, snap.WithVariables(variables(s.saves.schema.plan, nil)...)))
}

// History describes the revisions that the slot keeps, newest first.
func (s *Slot[T]) History() ([]persist.Info, error) { return s.held.History() }

// Restore makes an old revision the newest, for the next Load, and pins the one
// that was.
func (s *Slot[T]) Restore(revision uint64) error { return s.held.Restore(revision) }

// Delete removes the slot and all its history. The store and the labels stay as
// they are until LoadOrNew or Overwrite begins a new game.
func (s *Slot[T]) Delete() error { return s.held.Delete() }

// Store returns the variables of [Schema.Also] and of scripts, which are loaded
// and saved with the game. It is the same store for the life of s.
func (s *Slot[T]) Store() *store.Store { return s.play.store }

// SetLabel sets text for a load menu, from the next save on. "" removes it.
func (s *Slot[T]) SetLabel(name, text string) {
	s.play.edit(func(extras snapshot.Snapshot) snapshot.Snapshot {
		if text == "" {
			return extras.WithoutLabel(name)
		}
		return extras.WithLabel(name, text)
	})
}

// SetAttachment attaches a copy of data, such as a thumbnail, from the next save
// on. Nil removes it.
func (s *Slot[T]) SetAttachment(name string, data []byte) {
	s.play.edit(func(extras snapshot.Snapshot) snapshot.Snapshot {
		if data == nil {
			return extras.WithoutAttachment(name)
		}
		return extras.WithAttachment(name, data)
	})
}

func (p *playthrough[T]) edit(change func(snapshot.Snapshot) snapshot.Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.extras, p.unsaved = change(p.extras), change(p.unsaved)
}

// Label returns a label as it was loaded or set, or "".
func (s *Slot[T]) Label(name string) string {
	s.play.mu.Lock()
	defer s.play.mu.Unlock()
	text, _ := s.play.extras.Label(name)
	return text
}

// Attachment returns a copy of an attachment as it was loaded or set, or nil.
func (s *Slot[T]) Attachment(name string) []byte {
	s.play.mu.Lock()
	defer s.play.mu.Unlock()
	data, _ := s.play.extras.Attachment(name)
	return data
}
