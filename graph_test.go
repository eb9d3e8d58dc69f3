package carryover_test

import (
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// reload takes a game through its bytes.
func reload[T any](t *testing.T, schema carryover.Schema[T], game *T) *T {
	t.Helper()
	return carry(t, schema, schema, game, "")
}

// carry saves a game with one schema and loads it with another. It wants the report's rows.
func carry[Old, New any](t *testing.T, from carryover.Schema[Old], to carryover.Schema[New], old *Old, wantRows string) *New {
	t.Helper()
	from.Version, to.Version = max(from.Version, 1), max(to.Version, 1)
	saved, err := from.Encode(old)
	if err != nil {
		t.Fatal(err)
	}
	var snap snapshot.Snapshot
	check(snap.UnmarshalBinary(must(saved.MarshalBinary())))
	game, report, err := to.Decode(snap)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, rows(report.Changes), wantRows)
	return game
}

func roundTrip[T any](t *testing.T, game *T, types ...carryover.Type) *T {
	t.Helper()
	return reload(t, carryover.Schema[T]{Types: types}, game)
}

func wantSame[P comparable](t *testing.T, all ...P) {
	t.Helper()
	var none P
	for i, p := range all {
		if p != all[0] || p == none {
			t.Errorf("number %d is %p, and the first is %p", i, any(p), any(all[0]))
		}
	}
}

type unit struct {
	Name   string
	HP     int
	At     point
	Target *unit
}

func (*unit) isEffect() {}

func TestOneObjectStaysOne(t *testing.T) {
	type game struct {
		Units    []*unit
		Leader   *unit
		Threat   map[*unit]int
		Cause    effect
		Bag, Box map[string]int
		Twin     *unit
	}
	a, b := &unit{Name: "a"}, &unit{Name: "b"}
	a.Target, b.Target = b, a
	bag := map[string]int{}
	got := roundTrip(t, &game{[]*unit{a, b}, b, map[*unit]int{a: 1, b: 2}, a, bag, bag, new(*a)}, carryover.Union(map[string]effect{"unit": &unit{}}))
	wantSame(t, got.Units[0], got.Units[1].Target, got.Cause.(*unit))
	wantSame(t, got.Units[1], got.Units[0].Target, got.Leader, got.Twin.Target)
	wantEqual(t, []int{got.Threat[got.Units[0]], got.Threat[got.Leader], len(got.Threat)}, []int{1, 2, 2})
	got.Bag["oil"] = 1
	wantEqual(t, got.Box["oil"], 1)
	wantEqual(t, got.Twin != got.Units[0] && got.Twin.Name == "a", true)
}

func TestPointersIntoTheState(t *testing.T) {
	type game struct {
		Aim      *point
		Bar      *int
		ByName   map[string]*unit
		Gold     int
		Grid     [2][2]uint8
		Purse    *int
		Selected *unit
		Cell     *uint8
		Units    []unit
	}
	g := &game{Units: []unit{{Name: "a"}, {Name: "b", HP: 7}}, Gold: 5}
	g.Aim, g.Bar, g.Selected, g.Purse, g.Cell = &g.Units[1].At, &g.Units[1].HP, &g.Units[1], &g.Gold, &g.Grid[1][0]
	g.ByName, g.Units[0].Target = map[string]*unit{"a": &g.Units[0]}, &g.Units[0]
	got := roundTrip(t, g)
	wantEqual(t, got, g)
	wantSame(t, got.Selected, &got.Units[1])
	wantSame(t, got.Aim, &got.Units[1].At)
	wantSame(t, got.Bar, &got.Units[1].HP)
	wantSame(t, got.Purse, &got.Gold)
	wantSame(t, got.Cell, &got.Grid[1][0])
	wantSame(t, got.ByName["a"], &got.Units[0], got.Units[0].Target)
}

type (
	realm struct {
		Gold   int
		Actors []*actor
	}
	actor struct{ Realm *realm }

	Entity struct {
		ID   int
		Tags map[string]bool
	}
	player struct {
		Name string
		Entity
	}
	monster struct {
		*Entity
		Rage int
	}
)

func TestAPointerBackToTheGame(t *testing.T) {
	g := &realm{Gold: 3}
	g.Actors = []*actor{{g}, {g}}
	got := roundTrip(t, g)
	wantSame(t, got, got.Actors[0].Realm, got.Actors[1].Realm)
	wantEqual(t, got.Gold, 3)
}

func TestEmbeddedStructsAreObjectsToo(t *testing.T) {
	type game struct {
		All      []*Entity
		Monsters []monster
		Player   *player
		Serial   *int
	}
	hero, boss, swarm := &player{"Wren", Entity{ID: 1}}, &Entity{ID: 2}, &Entity{3, map[string]bool{"small": true}}
	g := &game{[]*Entity{&hero.Entity, boss}, []monster{{boss, 1}, {swarm, 2}, {swarm, 3}, {&hero.Entity, 4}, {nil, 5}}, hero, &swarm.ID}
	got := roundTrip(t, g)
	wantEqual(t, got, g)
	wantSame(t, &got.Player.Entity, got.All[0], got.Monsters[3].Entity)
	wantSame(t, got.All[1], got.Monsters[0].Entity)
	wantSame(t, got.Monsters[1].Entity, got.Monsters[2].Entity)
	wantSame(t, got.Serial, &got.Monsters[1].ID)
}

func TestAGraphTakesRoomForEachObjectOnce(t *testing.T) {
	type tech struct{ Needs []*tech }
	techs := []*tech{{}, {}}
	for i := 2; i < 40; i++ {
		techs = append(techs, &tech{[]*tech{techs[i-1], techs[i-2]}})
	}
	schema := carryover.Schema[tech]{Version: 1}
	if size := len(must(must(schema.Encode(techs[39])).MarshalBinary())); size > 1000 {
		t.Errorf("it takes %d bytes", size)
	}
	got := reload(t, schema, techs[39])
	wantSame(t, got.Needs[1], got.Needs[0].Needs[0])
}

func TestARingDeeperThanTheLimitOnNesting(t *testing.T) {
	const size = 50_000
	first := &unit{}
	last := first
	for i := 1; i < size; i++ {
		last.Target = &unit{HP: i}
		last = last.Target
	}
	last.Target = first
	got := roundTrip(t, &one[*unit]{first})
	at := got.V
	for i := range size {
		if at.HP != i {
			t.Fatalf("number %d has %d", i, at.HP)
		}
		at = at.Target
	}
	wantSame(t, at, got.V)
}

func TestAFaultInAGraphHasItsPath(t *testing.T) {
	a := &unit{Target: &unit{Name: "\xff"}}
	a.Target.Target = a
	_, err := carryover.Schema[one[map[string][]*unit]]{Version: 1}.Encode(&one[map[string][]*unit]{map[string][]*unit{"red": {nil, a}}})
	wantText(t, err, "V.red[1].Target.Name: ", "UTF-8")
}

func TestASliceThatHoldsItselfIsRefused(t *testing.T) {
	type box struct {
		Inside []box
		Mark   *box
	}
	for _, isPointedTo := range []bool{false, true} {
		boxes := make([]box, 1)
		boxes[0].Inside = boxes
		g := &box{Inside: boxes}
		if isPointedTo {
			g = &box{Mark: &boxes[0]}
		}
		_, err := carryover.Schema[box]{Version: 1}.Encode(g)
		wantText(t, err, "Inside", "must not hold itself")
	}
}

func TestAStateOverTheLimitIsRefusedAsItPassesIt(t *testing.T) {
	type game = one[[]string]
	g := &game{make([]string, 5000)}
	text := strings.Repeat("x", 1<<20)
	for i := range g.V {
		g.V[i] = text
	}
	_, err := carryover.Schema[game]{Version: 1}.Encode(g)
	wantText(t, err, "V[255]", "256 MiB")
}

type (
	laterRealm struct {
		Coins, Turn int
		Actors      []*laterActor
	}
	laterActor struct{ Realm *laterRealm }
)

func TestIdentityWithNoPlaceOfItsOwnSurvivesAnUpdate(t *testing.T) {
	g := &realm{Gold: 3}
	g.Actors = []*actor{{g}}
	to := carryover.Schema[laterRealm]{Version: 2, Steps: steps{{Version: 2, Set: names{"Coins": "$Gold * 10"}, Drop: []string{"Gold"}}}}
	later, report, err := to.Decode(must(carryover.Schema[realm]{Version: 1}.Encode(g)))
	check(err)
	wantSame(t, later, later.Actors[0].Realm)
	wantEqual(t, later.Coins == 30 && !report.Lossy(), true)

	type Being struct {
		ID   int16
		Tags map[string]bool
		Age  int
	}
	type old struct {
		All      []*Entity
		Monsters []struct{ *Entity }
	}
	type game struct {
		All      []*Being
		Monsters []struct{ *Being }
	}
	boss, swarm := &Entity{ID: 1}, &Entity{ID: 2}
	got := carry(t, carryover.Schema[old]{}, carryover.Schema[game]{Version: 2}, &old{[]*Entity{boss}, []struct{ *Entity }{{boss}, {swarm}, {swarm}}},
		"added All[0].Age, added Monsters[].Age")
	wantSame(t, got.All[0], got.Monsters[0].Being)
	wantSame(t, got.Monsters[1].Being, got.Monsters[2].Being)
	wantEqual(t, []int16{got.All[0].ID, got.Monsters[2].ID}, []int16{1, 2})
}
