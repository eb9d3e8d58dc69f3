package carryover

import (
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// codec is for savetest, which loads and saves thousands of games.
func (c *compiled[T]) codec() hook.Codec {
	empty := c.newStore().Snapshot()
	return hook.Codec{
		Encode: func(game any) (snapshot.Snapshot, error) { return c.encode(game.(*T), empty) },
		Decode: func(snap snapshot.Snapshot) (any, error) {
			game, _, _, err := c.decode(snap)
			return game, err
		},
	}
}
