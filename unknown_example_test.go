package carryover_test

import (
	"fmt"

	"github.com/carryover-go/carryover"
)

func ExampleUnknown() {
	type Hero struct {
		HP   int
		Mods carryover.Unknown // keeps the fields that Hero does not declare
	}
	type MagicHero struct { // the same hero, in a build that has the mod
		HP, Mana int
		Mods     carryover.Unknown
	}
	save := must(carryover.Schema[MagicHero]{Version: 1}.Encode(&MagicHero{HP: 10, Mana: 7}))

	// The player turns the mod off, and takes an update that has one of the mod's steps.
	steps := []carryover.Step{{Version: 2, Set: map[string]string{"Mana": "$Mana * 10"}}}
	without := carryover.Schema[Hero]{Version: 2, Steps: steps}
	hero, report, err := without.Decode(save)
	check(err)
	fmt.Println(report.Changes[1])
	hero.HP--
	save = must(without.Encode(hero))

	back, _, err := carryover.Schema[MagicHero]{Version: 2, Steps: steps}.Decode(save)
	check(err)
	fmt.Println(back.HP, back.Mana)
	// Output:
	// converted Mana: 70 -> 70 (not declared, so an Unknown keeps it)
	// 9 70
}

func ExampleUnknown_Name() {
	type Effect any
	type Poison struct{ Damage int }
	type Curse struct{ Turns int }
	type Game struct{ Effects []Effect }
	modded := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{
		carryover.Union(map[string]Effect{"poison": Poison{}, "curse": Curse{}}),
	}}
	save := must(modded.Encode(&Game{Effects: []Effect{Curse{Turns: 3}}}))

	type Missing struct{ carryover.Unknown }
	effects := carryover.Union(map[string]Effect{"poison": Poison{}, "missing": Missing{}})
	game, _, err := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{effects}}.Decode(save)
	check(err)
	fmt.Println(game.Effects[0].(Missing).Name())
	// Output: curse
}
