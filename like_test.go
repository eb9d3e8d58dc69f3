package carryover_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
)

type oldMiner struct {
	HP   int
	Ore  ore
	Boss *oldMiner
}

type newMiner struct {
	Health int
	Ore    ore
	Boss   *newMiner
}

type seam struct {
	Ore   ore
	Depth int
}

type colony[Miner any] struct {
	Party  []Miner
	Guests map[string]*Miner
	Rank   map[*Miner]int
	Stock  map[ore]int
	Seams  map[seam]int
	Found  []ore
	Best   ore
}

func TestLikeRenamesThroughoutASave(t *testing.T) {
	from := oreSchema[colony[oldMiner]](1, map[string]ore{"iron": 0, "tin": 1})
	to := oreSchema[colony[newMiner]](2, map[string]ore{"iron": 0, "copper": 2}, []carryover.Step{
		{Version: 2, In: "like(Party[])", Rename: map[string]string{"HP": "Health"}},
		{Version: 2, In: "like(Party[].Ore)", Rename: map[string]string{"tin": "copper"}},
	}...)
	guest, ranked := &oldMiner{HP: 3, Ore: 1}, &oldMiner{HP: 4, Ore: 1}
	guest.Boss = guest
	old := &colony[oldMiner]{Guests: map[string]*oldMiner{"g": guest}, Rank: map[*oldMiner]int{ranked: 1},
		Stock: map[ore]int{0: 5, 1: 6}, Seams: map[seam]int{{1, 9}: 7}, Found: []ore{1, 0}, Best: 1}
	got, report, err := to.Decode(must(from.Encode(old)))
	if err != nil || report.Lossy() {
		t.Fatalf("%v: %v", err, report.Changes)
	}
	wantEqual(t, *got.Guests["g"], newMiner{3, 2, got.Guests["g"]})
	wantEqual(t, len(got.Rank), 1)
	for miner := range got.Rank {
		wantEqual(t, *miner, newMiner{Health: 4, Ore: 2})
	}
	wantEqual(t, got.Stock, map[ore]int{0: 5, 2: 6})
	wantEqual(t, got.Seams, map[seam]int{{2, 9}: 7})
	wantEqual(t, append(got.Found, got.Best), []ore{2, 0, 2})
	wantEqual(t, errorsOfCheck(to, from), "")

	to.Steps[1].Rename = map[string]string{"tim": "copper"}
	if found := errorsOfCheck(to, from); !strings.Contains(found, "tim") {
		t.Errorf("a misspelled member gives %q", found)
	}
	to.Steps[1].Rename = map[string]string{"tin": "coper"}
	if found := errorsOfCheck(to, from); !strings.Contains(found, "coper") {
		t.Errorf("a misspelled new name gives %q", found)
	}
}

func errorsOfCheck[New, Old any](to carryover.Schema[New], from carryover.Schema[Old]) (text string) {
	for _, f := range migrate.Check(must(to.Declarations()), must(from.Declarations())) {
		if f.Level == migrate.LevelError {
			text += f.Message + "\n"
		}
	}
	return text
}

func TestLikeFollowsEarlierRenames(t *testing.T) {
	type game struct {
		Bag  []ore
		Best ore
	}
	got := carry(t, oreSchema[game](1, map[string]ore{"iron": 0, "tin": 1}),
		oreSchema[game](3, map[string]ore{"iron": 0, "bronze": 3},
			carryover.Step{Version: 2, In: "like(Bag[])", Rename: map[string]string{"tin": "copper"}},
			carryover.Step{Version: 3, In: "like(Bag[])", Rename: map[string]string{"copper": "bronze"}}),
		&game{Best: 1}, "renamed Best, renamed Best")
	wantEqual(t, got.Best, 3)
}

func TestKeepCanBeAGoFunction(t *testing.T) {
	type item struct{ ID string }
	type game struct {
		Bag  []item
		Seen []string
	}
	prices := map[string]int{"rope": 2}
	steps := []carryover.Step{
		{Version: 2, In: "Bag[]", Func: carryover.Keep("known", func(item struct{ ID string }) (bool, error) {
			return prices[item.ID] > 0, nil
		})},
		{Version: 2, In: "Seen[]", Func: carryover.Keep("seen", func(in struct {
			ID string `from:"element"`
		}) (bool, error) {
			if in.ID == "" {
				return false, errors.New("no id")
			}
			return prices[in.ID] > 0, nil
		})},
	}
	old := &game{[]item{{"relic"}, {"rope"}}, []string{"rope", "", "relic"}}
	got := stepped(t, old, "dropped Bag[0], skipped Seen[1], dropped Seen[2]", steps...)
	wantEqual(t, *got, game{[]item{{"rope"}}, []string{"rope", ""}})

	from, to := carryover.Schema[game]{Version: 1}, carryover.Schema[game]{Version: 2, Steps: steps}
	wantEqual(t, errorsOfCheck(to, from), "")
	parsed := must(decl.Parse(must(must(to.Declarations()).MarshalJSON())))
	_, _, err := migrate.Reconcile(must(from.Encode(old)), parsed)
	wantErr(t, err, migrate.ErrNeedsGame)
}

func TestKeysThatBecomeOneAreJoinedOrReported(t *testing.T) {
	type quests = one[map[string][]int]
	for formula, want := range map[string]struct {
		mine []int
		rows string
	}{
		"rename($V, {cave: 'mine'}, 'first')":    {[]int{1}, "dropped V.mine, computed V"},
		"renamePrefix($V, 'cav', 'min', 'join')": {[]int{1, 2}, "computed V"},
	} {
		got := stepped(t, &quests{map[string][]int{"cave": {1}, "mine": {2}}}, want.rows, carryover.Step{Set: map[string]string{"V": formula}})
		wantEqual(t, got.V, map[string][]int{"mine": want.mine})
	}
}

func TestElementsLookIntoLargeTablesInLinearWork(t *testing.T) {
	type walker struct{ ID, Ground int }
	type game struct {
		Units []walker
		Dead  []int
		Tiles [][]int
	}
	old := &game{Units: make([]walker, 10_000), Tiles: make([][]int, 512)}
	for i := range old.Units {
		old.Units[i].ID = i
		if i%2 == 0 {
			old.Dead = append(old.Dead, i)
		}
	}
	for y := range old.Tiles {
		for x := range 512 {
			old.Tiles[y] = append(old.Tiles[y], x+y)
		}
	}
	ground := carryover.Func("ground", func(in struct {
		ID    int
		Tiles [][]int `from:"root"`
	}) (struct{ Ground int }, error) {
		return struct{ Ground int }{in.Tiles[in.ID/512][in.ID%512]}, nil
	})
	var got *game
	used := allocated(func() {
		got = stepped(t, old, "dropped Units[], computed Units[].Ground",
			carryover.Step{In: "Units[]", Keep: "$ID not in root('Dead')"}, carryover.Step{In: "Units[]", Func: ground})
	})
	wantEqual(t, len(got.Units), 5_000)
	wantEqual(t, got.Units[4_999], walker{9_999, 9_999/512 + 9_999%512})
	if used > 100<<20 {
		t.Errorf("it allocated %.0f MiB", used/(1<<20))
	}
}

func TestLikeRenamesATablesID(t *testing.T) {
	type def struct{ Price int }
	type stack struct{ Def *def }
	type game struct {
		Bag    []stack
		Counts map[*def]int
		Hand   *def
	}
	potion, tonic := &def{1}, &def{2}
	from := carryover.Schema[game]{Types: []carryover.Type{carryover.Table("items", map[string]*def{"potion": potion})}}
	to := carryover.Schema[game]{Version: 2, Types: []carryover.Type{carryover.Table("items", map[string]*def{"tonic": tonic})},
		Steps: []carryover.Step{{Version: 2, In: "like(Bag[].Def)", Rename: map[string]string{"potion": "tonic"}}}}
	got := carry(t, from, to, &game{[]stack{{potion}, {}}, map[*def]int{potion: 3}, potion}, "renamed Hand, renamed Bag[0].Def, renamed Counts.tonic")
	wantSame(t, tonic, got.Hand, got.Bag[0].Def)
	wantEqual(t, got.Counts[tonic], 3)
}
