// Package compat_test holds Carryover to its promises to earlier releases, which
// docs/compatibility.md states.
package compat_test

// This file is the game whose saves are frozen as testdata/saves/quest*. It was
// compiled into the release that wrote them, so its types must not change.

import (
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type (
	class  int
	effect interface{ isEffect() }
	poison struct{ Turns uint8 }
	haste  struct{ Factor float32 }
	place  struct{ X, Y int }
	unit   struct {
		Name    string
		Class   class
		Effects []effect
		Pet     *unit
	}

	// questV1 is the game at version 1, and quest at version 2.
	questV1 struct {
		Gold   int
		Party  []unit
		Rumour string
	}
	quest struct {
		Copper  int
		Party   []unit
		Best    int `merge:"max"`
		Camps   map[int]place
		Began   time.Time
		Seed    []byte
		Score   *big.Int
		Script  any
		Raw     json.RawMessage
		Nothing []string
	}
)

func (poison) isEffect() {}
func (*haste) isEffect() {}

var questTypes = []carryover.Type{
	carryover.Enum(map[string]class{"knight": 0, "mage": 1}),
	carryover.Union(map[string]effect{"poison": poison{}, "haste": &haste{}}),
}

var schemaV1 = carryover.Schema[questV1]{Game: "quest", Version: 1, Types: questTypes}

var schemaV2 = carryover.Schema[quest]{
	Game:    "quest",
	Version: 2,
	Types:   questTypes,
	New:     func() *quest { return &quest{Raw: json.RawMessage("null")} },
	Steps: []carryover.Step{
		{Version: 2, Set: map[string]string{"Copper": "$Gold * 100"}, Drop: []string{"Gold", "Rumour"}},
	},
}

// revision is all that a game can learn of one stored revision, in a form that
// does not depend on any of Carryover's formats.
type revision struct {
	Slot         string
	Number       uint64
	SavedAt      time.Time
	Version      int
	Pinned, Kept bool
	Note         string
	Labels       map[string]string
	Thumbnail    []byte
	MetTheMiller string // a variable that a script set in the store
	Game         string // as JSON, after migration to version 2
}

// describe returns every revision of every slot.
func describe(file *persist.File) []revision {
	var all []revision
	for _, slot := range must(file.List()) {
		for _, info := range must(file.History(slot.Slot)) {
			check(info.Err)
			r := describeSnapshot(must(file.LoadRevision(info.Slot, info.Revision)))
			r.Slot, r.Number, r.SavedAt = info.Slot, info.Revision, info.SavedAt.UTC()
			r.Pinned, r.Kept, r.Note = info.Pinned, info.Kept, info.Note
			all = append(all, r)
		}
	}
	return all
}

func describeSnapshot(snap snapshot.Snapshot) revision {
	game, _, err := schemaV2.Decode(snap)
	check(err)
	r := revision{Version: snap.Version(), Labels: snap.Labels(), Game: gameText(game)}
	r.Thumbnail, _ = snap.Attachment("thumbnail")
	if met, found := snap.Get("met_the_miller"); found {
		r.MetTheMiller = fmt.Sprint(met)
	}
	return r
}

func gameText(game *quest) string { return string(must(json.Marshal(game))) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
