package carryover

import (
	"errors"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/internal/notes"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Report says what a load found, and all that it changed.
type Report struct {
	migrate.Report
	// New means that the slot was empty, and TakenOver that the game is from [Schema.Legacy].
	New, TakenOver bool
	// Repaired means that damage was found, and MayBeOlder that it may have taken a
	// later save of this slot.
	Repaired, MayBeOlder bool
}

// Load returns the saved game, brought up to date, or [ErrNoSlot].
func (s *Slot[T]) Load() (*T, Report, error) { return s.load(false) }

// LoadOrNew is Load, but an empty slot gives a new game.
func (s *Slot[T]) LoadOrNew() (*T, Report, error) { return s.load(true) }

func (s *Slot[T]) load(orNew bool) (*T, Report, error) {
	l := loading[T]{Slot: s, orNew: orNew}
	err := l.run()
	if err == nil && l.game == nil {
		err = inSlot(s.play.name, ErrNoSlot)
	}
	if err == nil {
		from := s.originOf(l.game, s.play.now())
		from.failedIn.Store(nil)
		err = s.play.become(from, l.rest)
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

// run loads through a new handle, which becomes the Slot's whether or not the load
// succeeds. The game that the Slot held keeps the old one.
func (l *loading[T]) run() error {
	held := l.play.now()
	if held.lastUsed.Wait(l.ctx) == nil {
		if err := held.lastUsed.Unreported(); err != nil {
			// The game may answer a failed load by starting afresh, so its next save pins.
			held.companion.markForeign()
			return err
		}
	}
	handle := l.saves.inner.Handle(l.play.name)
	defer l.play.use(handle)
	err := handle.Load(l.ctx, l.resume)
	if err != nil || !l.report.TakenOver {
		return err
	}
	// Store the old save as it was, so that the history begins with the original. If
	// another process got there first, its save is the one to load.
	err = handle.Save(l.ctx, engine.Save{Snapshot: l.legacy})
	if err == nil || errors.Is(err, ErrConflict) {
		return handle.Load(l.ctx, l.resume)
	}
	// Fail a load, which protects the slot: a new game would end the takeover.
	_ = handle.Load(l.ctx, func(engine.Found) (bool, error) { return false, err })
	return err
}

func (l *loading[T]) resume(found engine.Found) (lossy bool, err error) {
	l.report.Repaired = found.Repaired
	l.report.MayBeOlder = found.MayBeOlder
	stored := found.Stored
	if found.Unused {
		l.legacy, l.notes, err = l.saves.findLegacy(l.play.name)
		stored.Snapshot = l.legacy
		l.report.TakenOver = l.legacy.Version() > 0
	}
	switch {
	case err != nil:
	case stored.Snapshot.Version() > 0:
		l.game, l.rest, l.report.Report, err = l.saves.schema.decodeStored(stored)
		l.report.Changes = notes.Prepend(l.notes, l.report.Changes)
	case l.orNew:
		l.game, err = l.saves.schema.newGame()
		l.report.New = true
		l.report.FromVersion = l.saves.schema.Version
		l.report.ToVersion = l.saves.schema.Version
	}
	return l.report.Lossy(), inSlot(l.play.name, err)
}

// Peek returns one of the revisions that [Slot.History] lists, or the newest for 0,
// brought up to date. It changes nothing in s, so a game can show the other side of a
// conflict and still keep its own.
func (s *Slot[T]) Peek(revision uint64) (*T, Report, error) {
	stored, leftOut, err := s.peekStored(revision)
	if err != nil {
		return nil, Report{}, err
	}
	game, rest, report, err := s.saves.schema.decodeStored(stored)
	if err != nil {
		return nil, Report{}, inSlot(s.play.name, err)
	}
	report.Changes = notes.Prepend(leftOut, report.Changes)
	if hasIdentity[T]() {
		s.saves.origins.of(game, frozenCompanion(s.play.name, rest))
	}
	return game, Report{Report: report}, nil
}
