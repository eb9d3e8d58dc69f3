package fuzz_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A realm is a game, and a modRealm is that game with a mod that adds fields and a variant.
type (
	realm struct {
		Gold    int
		Knights []*knight
		carryover.Unknown
	}
	knight struct {
		HP     int
		Squire *knight
		Boons  []boon
		carryover.Unknown
	}
	modRealm struct {
		Gold     int
		Knights  []*modKnight
		Champion *modKnight
		Orders   map[int]*order
		Ghosts   []modKnight
	}
	modKnight struct {
		HP, Mana int
		Squire   *modKnight
		Boons    []boon
		Rival    *modKnight
		Order    *order
		Spells   []spell
		Feuds    map[*modKnight]spell
	}
	order struct {
		Dues   int
		Master *modKnight
		Parent *order
	}
	spell struct{ Cost, Range int }

	boon     interface{}
	shield   struct{ Turns int }
	lostBoon struct{ carryover.Unknown }
)

var (
	realmTypes    = []carryover.Type{carryover.Union(map[string]boon{"shield": shield{}, "lost": lostBoon{}})}
	modRealmTypes = []carryover.Type{carryover.Union(map[string]boon{"shield": shield{}, "spell": spell{}, "order": &order{}})}
)

type formulas = map[string]string

// realmSteps leave the types as they are, so that any of them may follow any other.
var realmSteps = []carryover.Step{
	{Set: formulas{"Gold": "$Gold * 2"}},
	{Set: formulas{"Gold": "$Gold + ($Champion.Mana ?? 0)"}},
	{Set: formulas{"Champion": "$Knights[0]"}},
	{In: "Knights[]", Set: formulas{"Mana": "$Mana * 3 + $HP"}},
	{In: "Knights[]", Rename: formulas{"HP": "Mana", "Mana": "HP"}},
	{In: "Knights[]", Rename: formulas{"Squire": "Rival", "Rival": "Squire"}},
	{In: "Knights[]", Set: formulas{"Spells": "map($Spells, {Cost: #.Range, Range: 1})"}},
	{In: "Knights[]", Set: formulas{"Spells": "reverse($Spells)"}},
	{In: "Knights[].Spells[]", Keep: "$Cost > 2"},
	{In: "Knights[].Rival | Champion", Set: formulas{"HP": "$HP + 7"}},
	{In: "Knights[].Feuds[]", Set: formulas{"Cost": "key().HP"}},
	{In: "Knights[].Order.**", Set: formulas{"Dues": "$Dues + 1"}},
	{In: "Orders[]", Set: formulas{"Dues": "$Dues + key()"}},
	{In: "Knights[].Boons[].spell", Set: formulas{"Range": "$Range + parent('Mana')"}},
	{In: "Knights[].Boons[].shield", Set: formulas{"Turns": "$Turns + 1"}},
	{In: "**", Rename: formulas{"Cost": "Range", "Range": "Cost"}},
	{In: "like(Knights[])", Set: formulas{"Mana": "$Mana - 1"}},
	{In: "like(Ghosts[])", Set: formulas{"HP": "$HP * 2"}},
}

func newModRealm(r *rand.Rand) *modRealm {
	game := &modRealm{Gold: r.IntN(9), Orders: map[int]*order{}}
	for range 1 + r.IntN(5) {
		game.Knights = append(game.Knights, new(modKnight))
	}
	anyKnight := func() *modKnight { return append(game.Knights, nil)[r.IntN(len(game.Knights)+1)] }
	anySpell := func() spell { return spell{r.IntN(6), r.IntN(6)} }
	orders := []*order{{}, {}, {}, nil}
	for i, o := range orders[:3] {
		*o = order{r.IntN(9), anyKnight(), orders[r.IntN(4)]}
		if r.IntN(2) == 0 {
			game.Orders[5*i] = o
		}
	}
	for i, k := range game.Knights {
		*k = modKnight{HP: i, Mana: r.IntN(9), Squire: anyKnight(), Rival: anyKnight(), Order: orders[r.IntN(4)], Spells: []spell{}, Feuds: map[*modKnight]spell{}}
		for range r.IntN(4) {
			k.Spells = append(k.Spells, anySpell())
			k.Boons = append(k.Boons, []boon{shield{r.IntN(5)}, anySpell(), orders[r.IntN(3)], nil}[r.IntN(4)])
			k.Feuds[game.Knights[r.IntN(len(game.Knights))]] = anySpell()
		}
	}
	game.Champion = anyKnight()
	game.Ghosts = []modKnight{{Mana: r.IntN(9), Rival: anyKnight()}}
	return game
}

// playRealm changes what the game has with or without its mod.
func playRealm(game any, seed uint64) {
	r, fields := rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(game).Elem()
	fields.FieldByName("Gold").SetInt(r.Int64N(100))
	knights := fields.FieldByName("Knights")
	r.Shuffle(knights.Len(), reflect.Swapper(knights.Interface()))
	k := knights.Index(0).Elem()
	k.FieldByName("HP").SetInt(r.Int64N(100))
	k.FieldByName("Squire").Set(knights.Index(r.IntN(knights.Len())))
	if boons := k.FieldByName("Boons"); boons.Len() > 0 {
		// The first boon passes to another knight.
		other := knights.Index(knights.Len() - 1).Elem().FieldByName("Boons")
		other.Set(reflect.Append(other, boons.Index(0)))
		boons.Set(boons.Slice(1, boons.Len()))
	}
}

// session loads a save, plays, and returns the next save.
func session[T any](t *rapid.T, schema carryover.Schema[T], save snapshot.Snapshot, play func(game any)) (snapshot.Snapshot, migrate.Report) {
	game, report, err := schema.Decode(save)
	if err != nil {
		t.Fatal(err)
	}
	play(game)
	var next snapshot.Snapshot
	if err := next.UnmarshalBinary(must(must(schema.Encode(game)).MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	return next, report
}

func TestAModReturnsAsIfItHadNeverBeenOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		on := carryover.Schema[modRealm]{Version: 1, Types: modRealmTypes}
		first := newModRealm(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "game"), 0)))
		always := must(on.Encode(first))
		sometimes := always
		for left := rapid.IntRange(1, 4).Draw(t, "sessions"); left >= 0; left-- {
			for range rapid.IntRange(0, 2).Draw(t, "updates") {
				step := pick(t, realmSteps...)
				on.Version++
				step.Version = on.Version
				on.Steps = append(on.Steps, step)
			}
			seed := rapid.Uint64().Draw(t, "play")
			play := func(game any) { playRealm(game, seed) }
			var want, got migrate.Report
			always, want = session(t, on, always, play)
			if left == 0 || rapid.IntRange(0, 3).Draw(t, "is on") == 0 {
				sometimes, got = session(t, on, sometimes, play)
			} else {
				sometimes, got = session(t, carryover.Schema[realm]{Version: on.Version, Steps: on.Steps, Types: realmTypes}, sometimes, play)
			}
			if want.Lossy() || got.Lossy() {
				t.Fatal(want.Changes, got.Changes)
			}
		}
		if !sometimes.Equal(always) {
			t.Fatal(migrate.Compare(always, sometimes))
		}
	})
}

type keepsAll struct{ carryover.Unknown }

var networkSteps = []carryover.Step{
	{In: "**", Set: formulas{"Level": "$Level + 1"}},
	{In: "Values[]", Set: formulas{"Kids": "reverse($Kids)"}},
	{In: "Values[] | Start", Set: formulas{"Spot": "$Spot"}},
	{In: "Start.Weight", Rename: formulas{"a": "b"}},
	{In: "Riders[]", Set: formulas{"Speed": "$Speed * 2"}},
	{Set: formulas{"Values": "reverse($Values)"}},
}

// keptNetwork returns a save whose one Unknown keeps a graph, after some updates. on is the schema that declares that graph.
func keptNetwork(t *rapid.T) (first, kept snapshot.Snapshot, on carryover.Schema[network]) {
	on = networkSchema
	first = must(on.Encode(buildGraph(reflect.TypeFor[network](), rapid.Uint64().Draw(t, "seed")).Interface().(*network)))
	kept = first
	for i := range rapid.IntRange(1, 3).Draw(t, "sessions") {
		if i > 0 {
			step := pick(t, networkSteps...)
			on.Version++
			step.Version = on.Version
			on.Steps = append(on.Steps, step)
		}
		kept, _ = session(t, carryover.Schema[keepsAll]{Version: on.Version, Steps: on.Steps}, kept, func(any) {})
	}
	return first, kept, on
}

func TestAnUnknownKeepsAnyGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, kept, on := keptNetwork(t)
		want, _ := session(t, on, first, func(any) {})
		got, _ := session(t, on, kept, func(any) {})
		if !got.Equal(want) {
			t.Fatal(migrate.Compare(want, got))
		}
	})
}

func TestAMalformedUnknownIsRefusedOrLoads(t *testing.T) {
	refused := 0
	rapid.Check(t, func(t *rapid.T) {
		_, kept, on := keptNetwork(t)
		held, _ := kept.Get("Unknown")
		data := []byte(value.Value(held).Text())
		for range rapid.IntRange(1, 3).Draw(t, "faults") {
			// The shapes come first, and most of what can go wrong is after them.
			at := len(data) - 1 - rapid.IntRange(0, len(data)-1).Draw(t, "from the end")
			switch b := pick(t, 0, 1, 2, 3, 4, 0x80, 0x81, 0x90, 0x92, 0xc0, 0xd6, rapid.Byte().Draw(t, "byte")); rapid.IntRange(0, 5).Draw(t, "how") {
			case 0:
				data = slices.Insert(data, at, b)
			case 1:
				data = data[:at+1]
			default:
				data[at] = b
			}
		}
		kept = kept.With("Unknown", coerce.Value(value.Bytes(string(data)).As(value.Value(held).Shape())))
		step := pick(t, networkSteps...)
		on.Version++
		step.Version = on.Version
		on.Steps = append(on.Steps, step)

		off := carryover.Schema[keepsAll]{Version: on.Version, Steps: on.Steps}
		if game, _, err := off.Decode(kept); err == nil {
			kept = must(off.Encode(game))
		}
		game, _, err := on.Decode(kept)
		if err != nil {
			refused++
		} else if again, err := on.Encode(game); err == nil && kept.UnmarshalBinary(must(again.MarshalBinary())) != nil {
			t.Fatal("what was loaded saves as a snapshot that cannot be read")
		}
	})
	if refused == 0 {
		t.Error("none was refused")
	}
}
