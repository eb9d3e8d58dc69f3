package carryover

import (
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/persist/snapshot"
)

func init() {
	hook.CodecOf = func(schema any) (hook.Codec, error) {
		return schema.(interface{ codec() (hook.Codec, error) }).codec()
	}
}

// codec is for savetest, which loads and saves thousands of games.
func (s Schema[T]) codec() (hook.Codec, error) {
	c, err := s.compile()
	if err != nil {
		return hook.Codec{}, err
	}
	empty := c.newStore().Snapshot()
	return hook.Codec{
		Encode: func(game any) (snapshot.Snapshot, error) { return c.encode(game.(*T), empty) },
		Decode: func(snap snapshot.Snapshot) (any, error) {
			game, _, _, err := c.decode(snap)
			return game, err
		},
	}, nil
}
