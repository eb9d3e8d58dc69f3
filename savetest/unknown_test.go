package savetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
)

type (
	keeper struct {
		HitPoints int
		Friend    *keeper
		carryover.Unknown
	}
	keep[U any] struct {
		Party []*U
		carryover.Unknown
	}
)

func writeSave(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "v1", name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestUnknownDoesNotHideAForgottenRename(t *testing.T) {
	type renamed struct {
		Hitpoints int
		Friend    *renamed
		carryover.Unknown
	}
	dir := ship(t, carryover.Schema[keep[keeper]]{Version: 1}, t.TempDir())
	run(t, second[keep[renamed]](), dir).want("was it renamed to Hitpoints?", "it has a value that is no longer declared")
	run(t, second[keep[renamed]](carryover.Step{In: "like(Party[])", Rename: names{"HitPoints": "Hitpoints"}}), dir).want()
}

func TestUnknownDoesNotHideAKeyOfALegacySave(t *testing.T) {
	schema := carryover.Schema[keep[keeper]]{Version: 1}
	dir := ship(t, schema, t.TempDir())
	writeSave(t, dir, "player.sav", []byte(`old {"Party": [{"HP": 3}], "Gold": 2}`))
	schema.Legacy = func(data []byte) (any, int, error) { return json.RawMessage(data[4:]), 1, nil }
	run(t, schema, dir).want("player.sav")
}

func TestGainingAndLosingAnUnknown(t *testing.T) {
	type plain struct{ Gold int }
	type keeping struct {
		Gold int
		carryover.Unknown
	}
	run(t, second[keeping](), ship(t, carryover.Schema[plain]{Version: 1}, t.TempDir())).want()
	run(t, second[plain](), ship(t, carryover.Schema[keeping]{Version: 1}, t.TempDir())).want("Unknown is in saves of version 1")
}

func TestAPlayersSaveMayKeepAModsValues(t *testing.T) {
	type modded struct {
		HitPoints, Mana int
		Rival           *modded
	}
	first := carryover.Schema[keep[keeper]]{Version: 1}
	dir := ship(t, first, t.TempDir())
	a, b := &modded{Mana: 1}, &modded{Mana: 2}
	a.Rival, b.Rival = b, a
	save, err := carryover.Schema[keep[modded]]{Version: 1}.Encode(&keep[modded]{Party: []*modded{a, b}})
	if err != nil {
		t.Fatal(err)
	}
	played, _, err := first.Decode(save)
	if err == nil {
		save, err = first.Encode(played)
	}
	export, _ := foreign.Export(save)
	if err != nil || export == nil {
		t.Fatal(err)
	}
	writeSave(t, dir, "player.json", export)

	// No release of the game without its mod has the names that the mod's step reads.
	step := carryover.Step{In: "Party[]", Set: names{"Mana": "$Mana * 10"}}
	run(t, second[keep[keeper]](step), dir).want("reads Mana, which no release has")
	step.Amended = "it is the magic mod's"
	run(t, second[keep[keeper]](step), dir).want()
}

func TestDeclarationsWithAnUnknown(t *testing.T) {
	check := func(dir, version, name string) *spy {
		decls, err := decl.Parse([]byte(`{"version": ` + version + `, "variables": [{"name": "` + name + `", "type": "int"}, {"name": "mods", "type": "bytes<unknown>"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		s := &spy{TB: t}
		CheckDeclarations(s, decls, dir)
		return s
	}
	dir := t.TempDir()
	*recording = true
	check(dir, "1", "luck").want()
	*recording = false
	check(dir, "2", "luck").want()
	check(dir, "2", "lucky").want("was it renamed to lucky?")
}
