package main

import (
	"context"
	"errors"
	"slices"

	"github.com/carryover-go/carryover"
)

// Hero is what one slot holds. The slot's name is "account/hero".
type Hero struct {
	Place string
	Gold  int
	// Paid has the IDs of the hero's latest trades, so that a client can safely send
	// one again when it has had no answer.
	Paid []string
}

var schema = carryover.Schema[Hero]{
	Game:    "heroes",
	Version: 1,
	New:     func() *Hero { return &Hero{Gold: 1000} },
}

// Trade moves gold between two slots. The client chooses a new ID for each trade.
type Trade struct {
	ID, From, To string
	Gold         int
}

const tradesRemembered = 100

var errTooPoor = errors.New("the hero has too little gold")

func (t Trade) apply(ctx context.Context, saves *carryover.Saves[Hero]) error {
	return saves.Update(ctx, []string{t.From, t.To}, func(heroes []*Hero) error {
		from, to := heroes[0], heroes[1]
		if slices.Contains(from.Paid, t.ID) {
			return nil
		}
		if from.Gold < t.Gold {
			return errTooPoor
		}
		from.Gold -= t.Gold
		to.Gold += t.Gold
		from.Paid = append(from.Paid, t.ID)
		from.Paid = from.Paid[max(0, len(from.Paid)-tradesRemembered):]
		return nil
	})
}

// eraseAccount can be called again if it fails halfway.
func eraseAccount(ctx context.Context, saves *carryover.Saves[Hero], account string) error {
	heroes, err := saves.ListPrefix(account + "/")
	if err != nil {
		return err
	}
	for _, hero := range heroes {
		if err := saves.Slot(hero.Slot).WithContext(ctx).Erase(); err != nil {
			return err
		}
	}
	return nil
}
