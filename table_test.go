package carryover_test

import (
	"encoding/json"
	"runtime"
	"slices"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
)

type (
	itemDef struct {
		Price int
		Use   func()
	}
	stack struct {
		Def   *itemDef
		Count int
	}
	shop struct {
		Bag     []stack
		Known   []*itemDef
		Prices  map[*itemDef]int
		Wielded *itemDef
		A, B    *stack
	}
)

func shopSchema(version int, defs map[string]*itemDef, with ...carryover.Step) carryover.Schema[shop] {
	return carryover.Schema[shop]{Version: version, Types: types{carryover.Table("items", defs)}, Steps: with}
}

func TestATableGivesTodaysDefinition(t *testing.T) {
	before, today := map[string]*itemDef{"potion": {Price: 5}}, map[string]*itemDef{}
	to := shopSchema(1, today)
	today["potion"], today["elixir"] = &itemDef{Price: 9}, &itemDef{}
	potion := before["potion"]
	got := carry(t, shopSchema(1, before), to, &shop{Bag: []stack{{potion, 2}, {}}, Prices: map[*itemDef]int{potion: 1}}, "")
	wantSame(t, got.Bag[0].Def, today["potion"])
	must(to.Encode(got))
	wantEqual(t, got.Bag[1].Def == nil && got.Prices[today["potion"]] == 1, true)
	wantEqual(t, len(migrate.Check(must(to.Declarations()), must(shopSchema(1, before).Declarations()))), 0)

	parsed := must(decl.Parse(must(json.Marshal(must(to.Declarations())))))
	wielded, _ := parsed.Lookup("Wielded")
	wantEqual(t, wielded.Shape.String(), "table<items>")

	// The table may change between saves.
	today["brew"], today["potion"] = today["potion"], &itemDef{}
	saved, _ := must(to.Encode(&shop{Wielded: today["brew"]})).Get("Wielded")
	wantEqual(t, saved.String(), `"brew"`)

	_, err := to.Encode(&shop{Bag: []stack{{new(*today["potion"]), 1}}})
	wantText(t, err, "Bag[0].Def: ", "not in the table items")
}

func TestAnIDThatIsGoneIsReported(t *testing.T) {
	before := map[string]*itemDef{"potion": {}, "rope": {}}
	today := map[string]*itemDef{"rope": {}, "tonic": {}}
	potion, rope := before["potion"], before["rope"]
	shared := &stack{potion, 7}
	old := &shop{[]stack{{potion, 2}}, []*itemDef{potion, rope}, map[*itemDef]int{potion: 1, rope: 2}, potion, shared, shared}
	for version := 1; version <= 2; version++ {
		got := carry(t, shopSchema(1, before), shopSchema(version, today), old,
			"fell_back A.Def!, fell_back Bag[0].Def!, dropped Known[0]!, dropped Prices.potion!, fell_back Wielded!")
		wantEqual(t, got, &shop{[]stack{{nil, 2}}, []*itemDef{today["rope"]}, map[*itemDef]int{today["rope"]: 2}, nil, &stack{nil, 7}, got.A})
		wantSame(t, got.A, got.B)
	}

	rename := carryover.Step{Version: 2, In: "Bag[]", Set: names{"Def": "$Def == 'potion' ? 'tonic' : $Def"}}
	got := carry(t, shopSchema(1, before), shopSchema(2, today, rename), &shop{Bag: old.Bag}, "computed Bag[0].Def")
	wantSame(t, got.Bag[0].Def, today["tonic"])
}

func TestIDsThatWereWrittenByHandNeedNoStep(t *testing.T) {
	defs := map[string]*itemDef{"rope": {}}
	to := carryover.Schema[one[[]*itemDef]]{Version: 2, Types: types{carryover.Table("items", defs)}}
	got := carry(t, carryover.Schema[one[[]string]]{}, to, &one[[]string]{[]string{"rope", "", "junk"}}, "dropped V[2]!")
	wantEqual(t, got.V, []*itemDef{defs["rope"], nil})
}

func TestAnOpenTableKeepsTheIDsOfAModThatIsOff(t *testing.T) {
	withMod := map[string]*itemDef{"rope": {}, "wand": {Price: 50}, "orb": {}}
	itemDefs := map[string]*itemDef{"rope": {}}
	missing := &itemDef{Price: -1}
	off := carryover.Schema[shop]{Types: types{
		carryover.OpenTable("items", itemDefs, func(string) *itemDef { return missing }),
	}}
	wand := withMod["wand"]
	old := &shop{Known: []*itemDef{wand, withMod["orb"], withMod["rope"]}, Wielded: wand}

	without := carry(t, shopSchema(1, withMod), off, old, "converted Known[], converted Wielded")
	wantSame(t, without.Known[0], without.Wielded)
	wantSame(t, without.Known[2], itemDefs["rope"])
	wantEqual(t, without.Wielded.Price, -1)
	runtime.GC()

	back := carry(t, off, shopSchema(1, withMod), without, "")
	wantEqual(t, slices.Equal(back.Known, old.Known), true)
	wantSame(t, back.Wielded, wand)
	wantText(t, saveError(&shop{Wielded: missing}, off.Types...), "not in the table")
}
