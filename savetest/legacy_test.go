package savetest

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"testing"

	"github.com/carryover-go/carryover"
)

func fromJSON[Old any](data []byte) (any, int, error) {
	old := new(Old)
	return old, 1, json.Unmarshal(data, old)
}

func TestALegacyDecoderThatChangedWithTheGame(t *testing.T) {
	type renamed struct {
		Gold  int
		Party []struct {
			Health, Level int
			Bag           []item
		}
	}
	const lost = "Legacy decodes into a struct that has no Party[].HitPoints"
	dir := ship(t, carryover.Schema[game]{Version: 1, Legacy: fromJSON[game]}, t.TempDir())
	schema := second[renamed](carryover.Step{In: "Party[]", Rename: names{"HitPoints": "Health"}})

	schema.Legacy = fromJSON[renamed]
	run(t, schema, dir).want(lost)
	schema.Legacy = fromJSON[game]
	run(t, schema, dir).want()
	schema.Legacy = func(data []byte) (any, int, error) { return json.RawMessage(data), 1, nil }
	run(t, schema, dir).want()

	t.Run("a field that a Go step reads", func(t *testing.T) {
		type coins struct {
			Coins int
			Party []hero
		}
		schema := second[coins](carryover.Step{Drop: []string{"Gold"}, Func: carryover.Func("mint",
			func(old struct{ Gold int }) (struct{ Coins int }, error) { return struct{ Coins int }{old.Gold}, nil })})
		schema.Legacy = fromJSON[coins]
		run(t, schema, dir).want("a struct that has no Gold")
	})

	t.Run("a field that is only dropped is not missed", func(t *testing.T) {
		type poor struct{ Party []hero }
		schema := second[poor](carryover.Step{Drop: []string{"Gold"}})
		schema.Legacy = fromJSON[poor]
		run(t, schema, dir).want()
	})

	t.Run("gob, given a real save", func(t *testing.T) {
		var save bytes.Buffer
		if err := gob.NewEncoder(&save).Encode(game{Gold: 5, Party: []hero{{HitPoints: 7}}}); err != nil {
			t.Fatal(err)
		}
		putSave(t, dir, "v1/player.sav", save.String())
		schema.Legacy = func(data []byte) (any, int, error) {
			old := new(renamed)
			return old, 1, gob.NewDecoder(bytes.NewReader(data)).Decode(old)
		}
		run(t, schema, dir).want(lost)
	})
}
