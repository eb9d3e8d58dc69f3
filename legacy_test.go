package carryover_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io/fs"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist"
	"github.com/carryover-go/carryover/persist/backend"
)

// firstRelease is what the game saved before Carryover. It leaves out a zero.
type firstRelease struct {
	Gold  int `json:",omitempty"`
	Lives int `json:",omitempty"`
}

type thirdRelease struct{ Copper, Hearts int }

func movedIn(decode func([]byte, *firstRelease) error) carryover.Schema[thirdRelease] {
	return carryover.Schema[thirdRelease]{
		Version: 3, New: func() *thirdRelease { return &thirdRelease{Hearts: 3} },
		Steps: steps{
			{Version: 2, Set: names{"Copper": "$Gold * 100"}, Drop: []string{"Gold"}},
			{Version: 3, Rename: names{"Lives": "Hearts"}},
		},
		Legacy: func(data []byte) (any, int, error) {
			var old firstRelease
			err := decode(data, &old)
			return &old, 1, err
		},
	}
}

var jsonGame = movedIn(func(data []byte, old *firstRelease) error { return json.Unmarshal(data, old) })

func only(slot string, data []byte) func(string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		if name != slot {
			return nil, fs.ErrNotExist
		}
		return data, nil
	}
}

func TestLegacySavesAreTakenOverOnce(t *testing.T) {
	var gobbed bytes.Buffer
	check(gob.NewEncoder(&gobbed).Encode(firstRelease{Gold: 4}))
	for data, schema := range map[string]carryover.Schema[thirdRelease]{
		string(must(json.Marshal(firstRelease{Gold: 4}))): jsonGame,
		gobbed.String(): movedIn(func(data []byte, old *firstRelease) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(old) }),
	} {
		options := carryover.Options{Path: newPath(t), LegacyData: only("a", []byte(data))}
		saves := open(t, schema, options)
		for _, first := range []bool{true, false} {
			game, report := load(t, saves.Slot("a"))
			wantEqual(t, *game, thirdRelease{Copper: 400, Hearts: 0}) // no lives left, not the default
			wantEqual(t, report.TakenOver, first)
		}
		_, report := load(t, saves.Slot("b"))
		wantEqual(t, report.New, true)

		check(errors.Join(saves.Slot("a").Delete(), saves.Close(), persist.Compact(options.Path)))
		_, report = load(t, open(t, schema, options).Slot("a"))
		wantEqual(t, report.New, true)
	}
}

func TestABadLegacySaveIsNoNewGame(t *testing.T) {
	for _, find := range []func(string) ([]byte, error){
		only("a", []byte(`{"Gold": 4`)),
		func(string) ([]byte, error) { return nil, fs.ErrPermission },
	} {
		slot := open(t, jsonGame, carryover.Options{Path: newPath(t), LegacyData: find}).Slot("a")
		_, _, err := slot.LoadOrNew()
		wantText(t, err, "cannot be taken over")
		wantErr(t, slot.Save(&thirdRelease{}), carryover.ErrProtected)
	}
}

// crashing is a game that dies at its first commit, just before or just after.
type crashing struct {
	persist.Backend
	after bool
}

func (c crashing) Commit(ctx context.Context, writes []backend.Write) error {
	if c.after {
		check(c.Backend.Commit(ctx, writes))
	}
	return errors.New("crashed")
}

func TestACrashWhileTakingOverLosesNothing(t *testing.T) {
	for _, after := range []bool{false, true} {
		path, find := newPath(t), only("a", []byte(`{"Gold": 4, "Lives": 2}`))
		saves := open(t, jsonGame, carryover.Options{Backend: crashing{fileBackend(path), after}, LegacyData: find})
		_, _, err := saves.Slot("a").LoadOrNew()
		wantText(t, err, "crashed")
		check(saves.Close())

		slot := open(t, jsonGame, carryover.Options{Path: path, LegacyData: find}).Slot("a")
		game, _ := load(t, slot)
		wantEqual(t, *game, thirdRelease{400, 2})
		wantEqual(t, len(must(slot.History())), 1)
	}
}

func TestAFailedTakeoverProtectsTheSlot(t *testing.T) {
	type game struct{ Gold int }
	ctx, end := context.WithCancel(t.Context())
	saves := open(t, carryover.Schema[game]{Version: 1, Legacy: func([]byte) (any, int, error) { return game{999}, 1, nil }},
		carryover.Options{Path: newPath(t), LegacyData: func(string) ([]byte, error) { end(); return nil, nil }})
	slot := saves.Slot("a")
	_, _, err := slot.WithContext(ctx).LoadOrNew()
	wantErr(t, err, context.Canceled)
	wantErr(t, slot.Save(&game{}), carryover.ErrProtected)
	got, _ := load(t, slot)
	wantEqual(t, got.Gold, 999)
}

func TestAMenuListsSavesThatAreNotYetTakenOver(t *testing.T) {
	then := time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
	saves := open(t, jsonGame, carryover.Options{
		Path:       newPath(t),
		LegacyData: func(string) ([]byte, error) { return []byte(`{"Gold": 4}`), nil },
		LegacySlots: func() (map[string]time.Time, error) {
			return map[string]time.Time{"a": then, "b": then, "c": then, "deleted": then}, nil
		},
	})
	load(t, saves.Slot("b"))
	check(saves.Slot("deleted").Delete())
	_, _, err := saves.Slot("deleted").Peek(0)
	wantErr(t, err, carryover.ErrNoSlot)

	game, _, err := saves.Slot("a").Peek(0)
	check(err)
	wantEqual(t, game.Copper, 400)
	wantEqual(t, must(saves.Attachment("a", "thumbnail")), nil)
	elsewhere := openNew(t, jsonGame).Slot("a")
	must(elsewhere.Import(must(saves.Slot("a").Export())))
	game, _ = load(t, elsewhere)
	wantEqual(t, game.Copper, 400)

	var menu []any
	for _, info := range must(saves.List()) {
		menu = append(menu, info.Slot, info.Revision == 0 && info.SavedAt.Equal(then))
	}
	wantEqual(t, menu, []any{"a", true, "b", false, "c", true})
	wantEqual(t, len(must(saves.ListPrefix("c"))), 1)
	_, report := load(t, saves.Slot("a"))
	wantEqual(t, report.TakenOver, true)
}

func TestLegacyJSONCannotBeAnExport(t *testing.T) {
	type game struct{ Gold int }
	schema := carryover.Schema[game]{Version: 1, Legacy: func(data []byte) (any, int, error) { return json.RawMessage(data), 1, nil }}
	_, _, err := schema.Import([]byte(`{"carryover_export": 1, "version": 1, "variables": {"Gold": 5}}`))
	wantText(t, err, "own exports", "savetool import")
}
