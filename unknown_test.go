package carryover_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A troop is a game's unit, and a mage is the same unit with a mod's fields.
type (
	troop struct {
		HP   int
		Mods carryover.Unknown
	}
	mage struct {
		HP, Mana int
		Wand     *wand
		Mods     carryover.Unknown
	}
	wand struct{ Charges int }

	baseCamp struct {
		Units []troop
		carryover.Unknown
	}
	modCamp struct {
		Units []mage
		Tower map[int]string
		carryover.Unknown
	}
)

func (m *mage) SetDefaults() { m.Mana, m.Wand = 50, &wand{Charges: 3} }

func newModCamp() *modCamp {
	return &modCamp{Units: []mage{{HP: 1, Mana: 7, Wand: &wand{9}}, {HP: 2}}, Tower: map[int]string{3: "library"}}
}

// release returns the schema of one version of a game.
func release[T any](version int, steps ...carryover.Step) carryover.Schema[T] {
	return carryover.Schema[T]{Version: version, Steps: steps}
}

func TestUnknownKeepsFieldsWhileAModIsOff(t *testing.T) {
	on, off := release[modCamp](1), release[baseCamp](1)
	path := newPath(t)
	saves := open(t, on, carryover.Options{Path: path})
	check(saves.Slot("a").Save(newModCamp()))
	check(saves.Close())

	base := open(t, off, carryover.Options{Path: path})
	slot := base.Slot("a")
	game, report := load(t, slot)
	wantEqual(t, rows(report.Changes), "converted Tower, converted Units[].Mana, converted Units[].Wand")
	wantEqual(t, report.Changes[1].String(), "converted Units[].Mana, 2 times, such as Units[0].Mana: 7 -> 7 (not declared, so an Unknown keeps it)")
	wantEqual(t, len(must(report.Itemized())), 5)

	copied := game.Units[0]
	copied.HP = 4
	game.Units = []troop{game.Units[1], {HP: 3}, game.Units[0], copied}
	check(slot.Save(game))
	again, report := load(t, slot)
	wantEqual(t, again, game)
	wantEqual(t, rows(report.Changes), "")
	check(base.Close())

	back, report := load(t, open(t, on, carryover.Options{Path: path}).Slot("a"))
	wantEqual(t, rows(report.Changes), "added Units[1].Mana, added Units[1].Wand")
	wantEqual(t, back, &modCamp{Tower: map[int]string{3: "library"}, Units: []mage{
		{HP: 2}, {HP: 3, Mana: 50, Wand: &wand{3}}, {HP: 1, Mana: 7, Wand: &wand{9}}, {HP: 4, Mana: 7, Wand: &wand{9}},
	}})
}

func TestKeptValuesReturnToAGameWithNoUnknown(t *testing.T) {
	type game struct {
		Units []struct{ HP, Mana int }
		Tower map[int]string
	}
	off := carry(t, release[modCamp](1), release[baseCamp](1), newModCamp(), "converted Tower, converted Units[].Mana, converted Units[].Wand")
	if runtime.GOARCH == "wasm" { // A web game needs an Unknown in order to read one.
		carry(t, release[baseCamp](1), release[game](2), off, "added Tower, added Units[].Mana, dropped Units[].Mods!, dropped Unknown!")
		return
	}
	back := carry(t, release[baseCamp](1), release[game](2), off, "dropped Units[0].Wand!")
	wantEqual(t, fmt.Sprint(back), "&{[{1 7} {2 0}] map[3:library]}")
}

func TestGainingOrRenamingAnUnknownReportsNothing(t *testing.T) {
	type plain struct{ Units []struct{ HP int } }
	type renamed struct {
		Units []struct {
			HP    int
			extra carryover.Unknown
		}
		Rest carryover.Unknown
	}
	carry(t, release[plain](1), release[baseCamp](2), &plain{Units: []struct{ HP int }{{1}}}, "")
	const kept = "converted Tower, converted Units[].Mana, converted Units[].Wand"
	off := carry(t, release[modCamp](1), release[baseCamp](1), newModCamp(), kept)
	other := carry(t, release[baseCamp](1), release[renamed](1), off, kept)
	wantEqual(t, carry(t, release[renamed](1), release[modCamp](1), other, ""), newModCamp())
}

func TestRecordsFromOtherSavesKeepTheirOwnFields(t *testing.T) {
	type otherMod struct {
		Units []struct {
			HP         int
			Mana, Oath string
		}
	}
	other := new(otherMod)
	other.Units = append(other.Units, struct {
		HP         int
		Mana, Oath string
	}{5, "12", "never"})
	off := release[baseCamp](1)
	game := carry(t, release[modCamp](1), off, newModCamp(), "converted Tower, converted Units[].Mana, converted Units[].Wand")
	guests := carry(t, release[otherMod](1), off, other, "converted Units[0].Mana, converted Units[0].Oath")
	game.Units = append(game.Units, guests.Units...)

	// One mod returns, and the values of the other stay kept.
	back := carry(t, off, release[modCamp](1), game, "converted Units[2].Mana, added Units[2].Wand, converted Units[2].Oath")
	wantEqual(t, []int{back.Units[0].Mana, back.Units[2].Mana}, []int{7, 12})
	last, _, err := release[otherMod](1).Decode(must(release[modCamp](1).Encode(back)))
	check(err)
	wantEqual(t, fmt.Sprint(last.Units), "[{1 7 } {2 0 } {5 12 never}]")
}

func TestAKeptNameThatIsAlsoStoredIsReported(t *testing.T) {
	off := carry(t, release[modCamp](1), release[baseCamp](1), newModCamp(), "converted Tower, converted Units[].Mana, converted Units[].Wand")
	mixed := &modCamp{Units: []mage{{Mana: 1, Mods: off.Units[0].Mods}}}
	back := carry(t, release[modCamp](1), release[modCamp](2), mixed, "dropped Units[0].Mana!, dropped Units[0].Wand!")
	wantEqual(t, back.Units, []mage{{Mana: 1}})
}

func TestAKeptNameThatAScriptHasSetIsReported(t *testing.T) {
	type base struct{ carryover.Unknown }
	type modded struct {
		Mana int
		carryover.Unknown
	}
	path := newPath(t)
	off := open(t, release[base](1), carryover.Options{Path: path})
	slot := off.Slot("a")
	check(slot.Store().Set("Mana", 1))
	check(slot.Save(carry(t, release[modded](1), release[base](1), &modded{Mana: 9}, "converted Mana")))
	check(off.Close())

	game, report := load(t, open(t, release[modded](1), carryover.Options{Path: path}).Slot("a"))
	wantEqual(t, rows(report.Changes), "dropped Mana!")
	wantEqual(t, game, &modded{Mana: 1})
}

func TestALaterVersionDeclaresAKeptName(t *testing.T) {
	type later struct {
		Units []struct {
			HP   int
			Mana float64
			Mods carryover.Unknown
		}
		Tower bool
		carryover.Unknown
	}
	off := carry(t, release[modCamp](1), release[baseCamp](1), newModCamp(), "converted Tower, converted Units[].Mana, converted Units[].Wand")
	game := carry(t, release[baseCamp](1), release[later](2), off, "fell_back Tower!, converted Units[].Mana, converted Units[].Wand")
	wantEqual(t, game.Units[0].Mana, 7.0)

	// A step moves the mod's value out of the way, if the name is to mean something else.
	aside := carryover.Step{Version: 2, Rename: map[string]string{"Tower": "MageTower"}}
	carry(t, release[baseCamp](1), release[later](2, aside), off,
		"renamed MageTower, converted MageTower, added Tower, converted Units[].Mana, converted Units[].Wand")
}

// through takes a game through two updates while its mod is off, and then turns that on.
// It must load as it does when it skips those releases.
func through[Off, New, Old any](t *testing.T, game *Old, types []carryover.Type, steps ...carryover.Step) *New {
	t.Helper()
	now := carryover.Schema[New]{Version: 3, Steps: steps, Types: types}
	save := must(carryover.Schema[Old]{Version: 1, Types: types}.Encode(game))
	want, _, err := now.Decode(save)
	check(err)
	for version := 1; version <= 3; version++ {
		off := carryover.Schema[Off]{Version: version}
		for _, step := range steps {
			if step.Version <= version {
				off.Steps = append(off.Steps, step)
			}
		}
		played, report, err := off.Decode(save)
		if err != nil || report.Lossy() {
			t.Fatal(version, err, report.Changes)
		}
		save = snapshot.Snapshot{}
		check(save.UnmarshalBinary(must(must(off.Encode(played)).MarshalBinary())))
	}
	got, _, err := now.Decode(save)
	check(err)
	wantEqual(t, got, want)
	return got
}

func TestStepsRunOnKeptValues(t *testing.T) {
	type (
		names = map[string]string
		steps = []carryover.Step
		pos   struct{ X, Y int }
		ore   int
		rune1 struct {
			Power int
			Ore   ore
			Cut   time.Time
		}
		rune2 struct {
			Might int
			Ore   ore
			Cut   time.Time
		}
		mod[R any] struct {
			Runes  []R
			ByID   map[int]R
			ByPos  map[pos]R
			Best   *R
			Loose  any
			Mana   int
			Home   pos
			Totals []float64
		}
		game[R any] struct{ Units []mod[R] }
	)
	old := func() *game[rune1] {
		r := rune1{2, 1, time.Unix(5, 0).UTC()}
		return &game[rune1]{[]mod[rune1]{{}, {[]rune1{r, {Power: 4}}, map[int]rune1{10: r, 9: r}, map[pos]rune1{{1, 2}: r}, &r, map[string]any{"a": 1}, 6, pos{3, 4}, nil}}}
	}
	types := []carryover.Type{carryover.Enum(map[string]ore{"none": 0, "tin": 1, "iron": 2, "gold": 3})}
	double := carryover.Func("double", func(old struct{ Mana int }) (now struct{ Mana int }, _ error) {
		now.Mana = 2 * old.Mana
		return now, nil
	})
	for name, test := range map[string]struct {
		steps steps
		want  string // a part of the second unit
		part  func(m mod[rune1]) any
	}{
		"formulas": {steps{{Version: 2, In: "Units[]", Set: names{"Mana": "$Mana * 10"}}, {Version: 3, In: "Units[]", Set: names{"Mana": "$Mana + $Home.X"}}},
			"63", func(m mod[rune1]) any { return m.Mana }},
		"a function": {steps{{Version: 2, In: "Units[]", Func: double}, {Version: 3, In: "Units[]", Func: double}},
			"24", func(m mod[rune1]) any { return m.Mana }},
		"a record that a formula built": {steps{{Version: 2, In: "Units[]", Set: names{"Home": "{X: $Mana, Y: 1}", "Totals": "[1, 2.5]"}}, {Version: 3, In: "Units[].Home", Set: names{"Y": "$X + $Y"}}},
			"{6 7} [1 2.5]", func(m mod[rune1]) any { return fmt.Sprint(m.Home, m.Totals) }},
		"a move": {steps{{Version: 2, In: "Units[]", Move: names{"Mana": "Stats.Mana"}}, {Version: 3, In: "Units[]", Move: names{"Stats.Mana": "Home.X", "Home.X": "Mana"}}},
			"3 {6 4}", func(m mod[rune1]) any { return fmt.Sprint(m.Mana, m.Home) }},
		"keys": {steps{{Version: 2, In: "Units[].ByID[] | Units[].ByPos[]", Set: names{"Power": "1"}}, {Version: 3, In: "Units[].ByID[]", Set: names{"Power": "key() + 1"}}, {Version: 3, In: "Units[].ByPos[]", Set: names{"Power": "key().Y"}}},
			"11 2", func(m mod[rune1]) any { return fmt.Sprint(m.ByID[10].Power, m.ByPos[pos{1, 2}].Power) }},
		"a filter": {steps{{Version: 2, In: "Units[].Runes[]", Set: names{"Power": "$Power + 1"}}, {Version: 3, In: "Units[].Runes[]", Keep: "$Power > 3"}},
			"1", func(m mod[rune1]) any { return len(m.Runes) }},
		"an enum's member, twice": {steps{{Version: 2, In: "like(Units[].Runes[].Ore)", Rename: names{"tin": "iron"}}, {Version: 3, In: "like(Units[].Runes[].Ore)", Rename: names{"iron": "gold"}}},
			"3 3", func(m mod[rune1]) any { return fmt.Sprint(m.Best.Ore, m.ByID[9].Ore) }},
		"inside an any": {steps{{Version: 2, In: "Units[].Loose", Rename: names{"a": "b"}}, {Version: 3, In: "Units[].Loose", Set: names{"b": "$b + 1"}}},
			"map[string]interface {}{\"b\":2}", func(m mod[rune1]) any { return fmt.Sprintf("%#v", m.Loose) }},
		"a formula that fails": {steps{{Version: 2, In: "Units[]", Set: names{"Mana": "$Runes[5].Power"}}, {Version: 3, In: "Units[].Home", Set: names{"X": "parent(\"Mana\")"}}},
			"0 {0 4}", func(m mod[rune1]) any { return fmt.Sprint(m.Mana, m.Home) }},
		"a drop": {steps{{Version: 2, In: "Units[]", Drop: []string{"Mana"}}}, "0", func(m mod[rune1]) any { return m.Mana }},
	} {
		t.Run(name, func(t *testing.T) {
			inUnits := through[struct{ Units []struct{ carryover.Unknown } }, game[rune1]](t, old(), types, test.steps...)
			wantEqual(t, fmt.Sprint(test.part(inUnits.Units[1])), test.want)
			through[struct{ carryover.Unknown }, game[rune1]](t, old(), types, test.steps...)
		})
	}
	t.Run("a field of a type, twice", func(t *testing.T) {
		got := through[struct{ Units []struct{ carryover.Unknown } }, game[rune2]](t, old(), types,
			carryover.Step{Version: 2, In: "like(Units[].Runes[])", Rename: names{"Power": "Force"}},
			carryover.Step{Version: 3, In: "like(Units[].Runes[])", Rename: names{"Force": "Might"}})
		wantEqual(t, got.Units[1].ByPos[pos{1, 2}].Might, 2)
	})
}

func TestALikeFindsKeptValuesOfATypeThatKeepsChanging(t *testing.T) {
	type (
		item1      struct{ Count int }
		item2      struct{ Amount int }
		item3      struct{ Amount, Weight int }
		first      struct{ Bag, Vault []item1 }
		last       struct{ Pack, Vault []item3 }
		off[I any] struct {
			Pack []I
			carryover.Unknown
		}
	)
	steps := []carryover.Step{
		{Version: 2, Rename: map[string]string{"Bag": "Pack"}},
		{Version: 2, In: "like(Pack[])", Rename: map[string]string{"Count": "Amount"}},
		{Version: 3, In: "like(Pack[])", Set: map[string]string{"Amount": "$Amount * 10"}},
		{Version: 4, In: "like(Pack[])", Set: map[string]string{"Amount": "$Amount + 1"}},
	}
	// The game's own list is empty, so only its shape says what an item has become.
	second := carry(t, release[first](1), release[off[item2]](2, steps[:2]...), &first{Vault: []item1{{4}}},
		"renamed Pack, renamed Vault[0].Amount, converted Vault")
	third := carry(t, release[off[item2]](2, steps[:2]...), release[off[item3]](3, steps[:3]...), second, "computed Vault[0].Amount, converted Vault")
	back := carry(t, release[off[item3]](3, steps[:3]...), release[last](4, steps...), third, "computed Vault[0].Amount, added Vault[0].Weight")
	wantEqual(t, back.Vault, []item3{{Amount: 41}})
}

func TestAKeptPointerOutlivesTheFieldsOfItsRecord(t *testing.T) {
	type before struct{ Old int }
	type after struct{ New int }
	type game[S any] struct {
		Shield *S
		Spare  **S
	}
	spare := &before{2}
	drop := carryover.Step{Version: 2, In: "Shield | Spare", Drop: []string{"Old"}}
	got := through[struct{ carryover.Unknown }, game[after]](t, &game[before]{&before{1}, &spare}, nil, drop)
	wantEqual(t, got.Shield, &after{})
	wantEqual(t, *got.Spare, &after{})
}

func TestAComputedNilStaysNilWhileItIsKept(t *testing.T) {
	type game struct {
		List, NoList []int
		Map, NoMap   map[string]int
	}
	old := &game{List: []int{1}, Map: map[string]int{"a": 1}}
	set := carryover.Step{Version: 2, Set: map[string]string{"List": "$NoList", "Map": "$NoMap"}}
	wantEqual(t, through[struct{ carryover.Unknown }, game](t, old, nil, set), &game{})
}

func TestAnUnknownIsNoEntryOfTheMapThatItsStructBecomes(t *testing.T) {
	type game[U any] struct{ Unit U }
	on, off, now := release[game[struct{ HP, Mana int }]](1), release[game[troop]](1), release[game[map[string]int]](2)
	got := carry(t, off, now, &game[troop]{troop{HP: 1}}, "")
	wantEqual(t, got.Unit, map[string]int{"HP": 1})

	if runtime.GOARCH == "wasm" { // A web game needs an Unknown in order to read one.
		return
	}
	keeping := carry(t, on, off, &game[struct{ HP, Mana int }]{struct{ HP, Mana int }{1, 2}}, "converted Unit.Mana")
	wantEqual(t, carry(t, off, now, keeping, "").Unit, map[string]int{"HP": 1, "Mana": 2})
}

func TestTheSizeOfAllUnknownsIsBounded(t *testing.T) {
	if testing.Short() || runtime.GOARCH == "wasm" {
		t.Skip("it fills 256 MiB")
	}
	type ore int
	type tile struct {
		Ore  ore
		Wand *wand
	}
	type world[T any] struct{ Tiles []T }
	ores := map[string]ore{}
	for i := range 2000 {
		ores[fmt.Sprintf("%050d", i)] = ore(i)
	}
	game, shared := new(world[tile]), new(wand)
	for range 100_000 { // Each Unknown would have the names of all the ores, 10 GB in all.
		game.Tiles = append(game.Tiles, tile{Wand: shared})
	}
	on := carryover.Schema[world[tile]]{Version: 1, Types: []carryover.Type{carryover.Enum(ores)}}
	_, _, err := release[world[troop]](1).Decode(must(on.Encode(game)))
	wantText(t, err, "each Unknown in Tiles", "256 MiB")
}

func TestARecordThatStepsEmptiedIsNotKept(t *testing.T) {
	type old struct{ Stats struct{ Deaths int } }
	type now struct {
		Deaths int
		carryover.Unknown
	}
	game := steppedTo[now](t, &old{struct{ Deaths int }{3}}, "renamed Deaths", carryover.Step{Move: map[string]string{"Stats.Deaths": "Deaths"}})
	wantEqual(t, game, &now{Deaths: 3})
}

type (
	charm     interface{}
	venom     struct{ Damage int }
	curse     struct{ Turns int }
	lostCharm struct{ carryover.Unknown }
	charmed   struct {
		Worn   charm
		Charms []charm
	}
)

func charms(version int, variants map[string]charm, steps ...carryover.Step) carryover.Schema[charmed] {
	return carryover.Schema[charmed]{Version: version, Steps: steps, Types: []carryover.Type{carryover.Union(variants)}}
}

func TestAVariantReceivesThoseThatAreNotListed(t *testing.T) {
	for name, receiver := range map[string]charm{"value": lostCharm{}, "pointer": &lostCharm{}} {
		t.Run(name, func(t *testing.T) {
			base := map[string]charm{"venom": venom{}, "lost": receiver}
			shared := &curse{4}
			game := &charmed{shared, []charm{venom{1}, shared, nil, 7}}
			off := carry(t, charms(1, map[string]charm{"venom": venom{}, "curse": &curse{}, "luck": 0}), charms(1, base), game, "converted Charms[], converted Worn")
			type named interface{ Name() string }
			wantEqual(t, []string{off.Charms[1].(named).Name(), off.Charms[3].(named).Name()}, []string{"curse", "luck"})

			steps := []carryover.Step{
				{Version: 2, In: "Charms[].curse", Set: map[string]string{"Turns": "$Turns * 2"}},
				{Version: 2, In: "Charms[] | Worn", Rename: map[string]string{"curse": "hex"}},
			}
			off = carry(t, charms(1, base), charms(2, base, steps...), off,
				"computed Charms[1].curse.Turns, renamed Charms[1].hex, renamed Worn.hex, converted Charms[], converted Worn")
			wantEqual(t, off.Worn.(named).Name(), "hex")

			// The mod that had luck stays off, and this schema has nowhere to keep it.
			back := carry(t, charms(2, base, steps...), charms(2, map[string]charm{"venom": venom{}, "hex": &curse{}}, steps...), off, "dropped Charms[3]!")
			wantEqual(t, back, &charmed{&curse{8}, []charm{venom{1}, &curse{8}, nil}})
			wantSame(t, back.Worn, back.Charms[1])
		})
	}
	wantEqual(t, lostCharm{}.Name(), "")
}

func TestAVariantWithANamedUnknownKeepsItsOwnFields(t *testing.T) {
	type bare struct{ Mods carryover.Unknown }
	on, off := charms(1, map[string]charm{"venom": venom{}, "curse": curse{}}), charms(1, map[string]charm{"venom": bare{}})
	game := carry(t, on, off, &charmed{Charms: []charm{venom{3}, curse{}}}, "converted Charms[0].venom.Damage, dropped Charms[1]!")
	wantEqual(t, carry(t, off, on, game, "").Charms, []charm{venom{3}})
}

func TestAMapsKeyKeepsNothing(t *testing.T) {
	type old struct {
		Seen map[struct{ HP, Mana int }]bool
	}
	type now struct{ Seen map[troop]bool }
	game := carry(t, release[old](1), release[now](1), &old{map[struct{ HP, Mana int }]bool{{1, 2}: true}}, "dropped Seen.Mana!")
	wantEqual(t, game.Seen, map[troop]bool{{HP: 1}: true})
}

func refusal[T any](types ...carryover.Type) error {
	_, err := carryover.Schema[T]{Version: 1, Types: types}.Declarations()
	return err
}

func TestAnUnknownThatCouldKeepNothingIsRefused(t *testing.T) {
	type Entity struct{ Mods carryover.Unknown }
	type second struct{ carryover.Unknown }
	type noted struct {
		carryover.Unknown
		Note string
	}
	wantText(t, refusal[struct{ All []carryover.Unknown }](), "All: an Unknown keeps values only as a field")
	wantText(t, refusal[struct{ *carryover.Unknown }](), "and not in a *carryover.Unknown")
	wantText(t, refusal[struct{ *Entity }](), "Mods: ", "behind an embedded pointer")
	wantText(t, refusal[charmed](carryover.Union(map[string]charm{"a": lostCharm{}, "b": second{}})), `"a" and "b"`, "would both receive")
	wantText(t, refusal[charmed](carryover.Union(map[string]charm{"a": noted{}})), "has other saved fields")
	wantText(t, refusal[charmed](carryover.Union(map[string]charm{"a": carryover.Unknown{}})), "embed that in a struct")
}

func TestUnknownInsideParts(t *testing.T) {
	type world[U any] struct {
		Chunks carryover.Parts[int, U]
		carryover.Unknown
	}
	type modWorld struct {
		Chunks carryover.Parts[int, mage]
		Caves  carryover.Parts[int, wand]
	}
	path := newPath(t)
	on := open(t, release[modWorld](1), carryover.Options{Path: path})
	first := new(modWorld)
	for i := range 3 {
		first.Chunks.Put(i, &mage{HP: i, Mana: 1 + i})
	}
	first.Caves.Put(1, &wand{8})
	check(on.Slot("a").Save(first))
	check(on.Close())

	tenfold := carryover.Step{Version: 2, In: "Chunks[]", Set: map[string]string{"Mana": "$Mana * 10"}}
	for _, schema := range []carryover.Schema[world[troop]]{release[world[troop]](1), release[world[troop]](2, tenfold)} {
		off := open(t, schema, carryover.Options{Path: path})
		slot := off.Slot("a")
		game, report := load(t, slot)
		wantText(t, fmt.Errorf("%s", rows(report.Changes)), "converted Caves", "converted Chunks[].Mana")
		must(game.Chunks.Get(1)).HP += 5
		game.Chunks.Put(9, &troop{HP: 9})
		check(slot.Save(game))
		check(off.Close())
	}

	back, report := load(t, open(t, release[modWorld](2, tenfold), carryover.Options{Path: path}).Slot("a"))
	wantEqual(t, rows(report.Changes), "added Chunks[9].Mana, added Chunks[9].Wand")
	for key, want := range map[int]mage{0: {Mana: 10}, 1: {HP: 11, Mana: 20}, 2: {HP: 2, Mana: 30}, 9: {HP: 9, Mana: 50, Wand: &wand{3}}} {
		wantEqual(t, must(back.Chunks.Get(key)), &want)
	}
	wantEqual(t, must(back.Caves.Get(1)), &wand{8})
}
