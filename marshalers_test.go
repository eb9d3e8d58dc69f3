package carryover_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/migrate"
)

// viaJSON stands for a struct with the usual `type alias T` inside its JSON methods.
type viaJSON[T any] struct{ fields T }

func (v viaJSON[T]) MarshalJSON() ([]byte, error) { return json.Marshal(v.fields) }

func (v *viaJSON[T]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &v.fields) }

type (
	wallet1 struct {
		Gold  int
		Gems  int `json:",omitempty"`
		Slots []struct{ Item string }
	}
	wallet2 struct {
		Coins int
		Gems  int `json:",omitempty"`
		Limit int
		Slots []struct{ Kind string }
	}
	wallets1 = one[[]viaJSON[wallet1]]
	wallets2 = one[[]viaJSON[wallet2]]
)

func TestAJSONMarshalerHidesNoRename(t *testing.T) {
	old := &wallets1{[]viaJSON[wallet1]{{wallet1{Gold: 40, Slots: []struct{ Item string }{{"rope"}}}}}}
	from := carryover.Schema[wallets1]{Version: 1}
	carry(t, from, carryover.Schema[wallets2]{Version: 2}, old,
		"dropped V[0].Gold!, dropped V[0].Slots[0].Item!, added V[0].Slots[0].Kind, added V[0].Coins, added V[0].Limit")

	to := carryover.Schema[wallets2]{Version: 2, Steps: steps{
		{Version: 2, In: "V[]", Rename: names{"Gold": "Coins"}},
		{Version: 2, In: "V[].Slots[]", Rename: names{"Item": "Kind"}},
	}}
	got := carry(t, from, to, old, "renamed V[0].Coins, renamed V[0].Slots[0].Kind, added V[0].Limit")
	wantEqual(t, got.V[0].fields, wallet2{Coins: 40, Slots: []struct{ Kind string }{{"rope"}}})
	failing := carryover.Schema[wallets1]{Version: 2, Steps: steps{{Version: 2, In: "V[]", Set: names{"Gold": "div($Gold, 0)"}}}}
	carry(t, from, failing, old, "fell_back V!")
	for _, f := range migrate.Check(must(to.Declarations()), must(from.Declarations())) {
		if f.Level == migrate.LevelError {
			t.Errorf("the release check refuses the steps: %v", f)
		}
	}
}

func TestADefaultFillsOnlyAKeyThatTheSaveCouldNotHave(t *testing.T) {
	type before struct {
		Gold int
		Gems int `json:",omitempty"`
	}
	type after struct {
		Gold, Limit int
		Gems        int `json:",omitempty"`
	}
	type game = one[viaJSON[after]]
	to := carryover.Schema[game]{Version: 2, New: func() *game { return &game{viaJSON[after]{after{1, 99, 5}}} }}
	got := carry(t, carryover.Schema[one[viaJSON[before]]]{}, to, &one[viaJSON[before]]{}, "added V.Limit")
	wantEqual(t, got.V.fields, after{Limit: 99})
}

// careful still reads its old key.
type careful struct{ Coins int }

func (c careful) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]int{"Coins": c.Coins}) }

func (c *careful) UnmarshalJSON(data []byte) error {
	var keys struct{ Gold, Coins int }
	err := json.Unmarshal(data, &keys)
	c.Coins = keys.Gold + keys.Coins
	return err
}

func TestAKeyThatIsStillReadIsNotReported(t *testing.T) {
	type old = one[viaJSON[struct{ Gold, Junk int }]]
	got := carry(t, carryover.Schema[old]{}, carryover.Schema[one[careful]]{Version: 2}, &old{viaJSON[struct{ Gold, Junk int }]{struct{ Gold, Junk int }{4, 1}}}, "dropped V.Junk!")
	wantEqual(t, got.V.Coins, 4)
}

func TestOldMarshaledBytesLoadThroughTheUnmarshaler(t *testing.T) {
	from, old := carryover.Schema[one[[]*oldPacket]]{}, &one[[]*oldPacket]{[]*oldPacket{{7}}}
	asNumber := carryover.As(func(p *packet) (int, error) { return int(p.X), nil }, func(x int) (*packet, error) { return &packet{X: uint8(x)}, nil })
	for _, rule := range (types{carryover.Fields[packet](), asNumber}) {
		got := carry(t, from, carryover.Schema[one[[]*packet]]{Version: 2, Types: types{rule}}, old, "")
		wantEqual(t, *got.V[0], packet{X: 7})
	}
}

// difficulty was read by name, and never written by the game.
type difficulty int

func (d *difficulty) UnmarshalText(text []byte) error {
	if string(text) != "hard" {
		return errors.New("no such difficulty")
	}
	*d = 2
	return nil
}

type shout string

func (s *shout) UnmarshalJSON(data []byte) error {
	*s = shout(strings.ToUpper(strings.Trim(string(data), `"`)))
	return nil
}

func TestAnUnmarshalerAloneIsCalledOnTakeover(t *testing.T) {
	type game struct {
		Mode  difficulty
		Cries []shout
		Level struct{ Best map[difficulty]*shout }
	}
	schema := carryover.Schema[game]{Version: 1, Legacy: func(data []byte) (any, int, error) { return json.RawMessage(data), 1, nil }}
	data := []byte(`{"Mode": "hard", "Cries": ["hi"], "Level": {"Best": {"hard": "yes"}}}`)
	var want game
	check(json.Unmarshal(data, &want))
	snap, _, err := schema.Import(data)
	check(err)
	got, _, err := schema.Decode(snap)
	check(err)
	wantEqual(t, *got, want)
	quiet := &game{Cries: []shout{"as it is"}}
	wantEqual(t, reload(t, schema, quiet), quiet)
}

var lastRoll int

type rolled struct{ HP, Luck int }

func (r *rolled) SetDefaults() {
	lastRoll++
	r.Luck = lastRoll
}

func TestEachElementGetsItsOwnRandomDefault(t *testing.T) {
	got := carry(t, carryover.Schema[one[[]vitals]]{}, carryover.Schema[one[[]rolled]]{Version: 2}, &one[[]vitals]{make([]vitals, 2)}, "added V[].Luck")
	wantEqual(t, got.V[0].Luck != got.V[1].Luck, true)
}
