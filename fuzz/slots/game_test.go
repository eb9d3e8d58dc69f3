package slots_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// game carries its own ancestry. Before each save the player makes a move whose
// number is never used again, so a revision includes a save exactly if it has that
// save's move. The oracle needs nothing else to judge the library's bookkeeping.
type game struct {
	Moves []int `merge:"union"`
	Mod   mod

	// These are for the forms of save that have pieces.
	Bulk  []byte
	Trail carryover.Parts[int, step] `merge:"union" json:"-"`
}

type step struct{ Move int }

func (f form) clone(g *game) *game { return f.fill(&game{Moves: slices.Clone(g.Moves)}) }

// mod makes a load fail while modIsMissing is set, though the save is intact. It
// makes a save fail while modIsBroken is set.
type mod struct{ Installed bool }

var modIsMissing, modIsBroken atomic.Bool

var errBrokenMod = errors.New("the mod cannot write its state")

func (mod) MarshalText() ([]byte, error) {
	if modIsBroken.Load() {
		return nil, errBrokenMod
	}
	return []byte("mod"), nil
}

func (*mod) UnmarshalText([]byte) error {
	if modIsMissing.Load() {
		return errors.New("the mod is not installed")
	}
	return nil
}

// Every device has the same save from before Carryover, for one of its slots.
const (
	legacySlot = "legacy"
	legacyMove = 0
)

type legacyGame struct{ Moves []int }

func legacyData(slot string) ([]byte, error) {
	if slot != legacySlot {
		return nil, fs.ErrNotExist
	}
	return json.Marshal(legacyGame{Moves: []int{legacyMove}})
}

func (f form) schema(version int) carryover.Schema[game] {
	tag := "json" // which leaves out Trail
	if f.parts {
		tag = "save"
	}
	return carryover.Schema[game]{
		Tag:     tag,
		Game:    "model",
		Version: version,
		Legacy: func(data []byte) (any, int, error) {
			var old legacyGame
			err := json.Unmarshal(data, &old)
			return old, 1, err
		},
	}
}

// movesOf returns the moves of a snapshot in order.
func movesOf(snap snapshot.Snapshot) []int {
	value, _ := snap.Get("Moves")
	var moves []int
	for _, move := range must(coerce.As[[]int64](value)) {
		moves = append(moves, int(move))
	}
	slices.Sort(moves)
	return moves
}

// clock stands still unless it is moved, so that many saves have the same time.
type clock struct{ seconds atomic.Int64 }

func (c *clock) Now() time.Time {
	return time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(c.seconds.Load()) * time.Second)
}
