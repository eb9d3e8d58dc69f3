package carryover

import (
	"context"
	"errors"

	"github.com/carryover-go/carryover/internal/hook/engine"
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
	var changed []engine.Changed // by the latest attempt
	release := func() {
		for _, c := range changed {
			if c.Drafts != nil {
				c.Drafts.ReleaseBases()
			}
		}
	}
	update := func() error {
		defer release()
		return engine.Of(s.file.WithContext(ctx)).Update(names, func(old []engine.Stored) (_ []engine.Changed, err error) {
			called = true
			release()
			changed, err = s.changeAll(names, old, change)
			return changed, err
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
func (s *Saves[T]) changeAll(names []string, old []engine.Stored, change func([]*T) error) ([]engine.Changed, error) {
	games := make([]*T, len(old))
	changed := make([]engine.Changed, len(old))
	for i, stored := range old {
		game, rest, report, err := s.schema.decodeStored(stored)
		if err != nil {
			return nil, inSlot(names[i], err)
		}
		games[i] = game
		changed[i] = engine.Changed{Snapshot: rest, Lossy: report.Lossy()}
	}
	// The games do not outlive the attempt, and the drafts keep what they need.
	defer func() {
		for _, stored := range old {
			stored.Release()
		}
	}()
	if err := change(games); err != nil {
		return nil, err
	}
	for i, game := range games {
		encoded, err := s.schema.encodeAs(game, changed[i].Snapshot, true)
		if err != nil {
			return nil, inSlot(names[i], err)
		}
		changed[i].Snapshot, changed[i].Drafts = encoded.Snapshot, encoded.Drafts
	}
	return changed, nil
}
