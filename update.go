package carryover

import (
	"context"
	"errors"

	"github.com/carryover-go/carryover/internal/hook/engine"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// Update loads the named slots, calls change with their games in the same order, and
// saves them all or none, as a trade between two players needs. An error from change
// saves nothing and is returned. An empty slot is [ErrNoSlot].
//
// Callers in one process wait their turn. If another process saves one of the slots
// first, Update loads them again and calls change again, so change must do nothing
// but change the games. In particular it must not use those slots.
func (s *Saves[T]) Update(ctx context.Context, names []string, change func(games []*T) error) error {
	called := false
	update := func() error {
		return engine.Of(s.file.WithContext(ctx)).Update(names, func(old []snapshot.Snapshot) ([]engine.Changed, error) {
			called = true
			return s.changeAll(names, old, change)
		})
	}
	err := update()
	if called || s.legacyData == nil || !errors.Is(err, ErrNoSlot) {
		return err
	}
	// A slot may only look empty, with a save from before Carryover that a load takes over.
	for _, name := range names {
		if _, _, err := s.Slot(name).WithContext(ctx).Load(); err != nil {
			return err
		}
	}
	return update()
}

// changeAll makes one attempt of Update. Each slot keeps its store, labels and attachments.
func (s *Saves[T]) changeAll(names []string, old []snapshot.Snapshot, change func([]*T) error) ([]engine.Changed, error) {
	games := make([]*T, len(old))
	changed := make([]engine.Changed, len(old))
	for i, snap := range old {
		game, rest, report, err := s.schema.decode(snap)
		if err != nil {
			return nil, inSlot(names[i], err)
		}
		games[i] = game
		changed[i] = engine.Changed{Snapshot: rest, Lossy: report.Lossy()}
	}
	if err := change(games); err != nil {
		return nil, err
	}
	for i, game := range games {
		snap, err := s.schema.encode(game, changed[i].Snapshot)
		if err != nil {
			return nil, inSlot(names[i], err)
		}
		changed[i].Snapshot = snap
	}
	return changed, nil
}
