package carryover_test

import (
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/store"
)

type (
	kind   int
	effect interface{ isEffect() }
	poison struct{ Turns uint8 }
	haste  struct{ Factor float32 }
	stun   int
	point  struct{ X, Y int }
	tree   struct {
		Name string
		Kids []*tree
	}
	base struct{ ID uint64 }

	everything struct {
		base
		Small             int8
		Half              float32
		Tagged            string `json:"tagged,omitempty"`
		Both              string `save:"mine" json:"theirs"`
		Data, NoData      []byte
		When              time.Time
		Wait              time.Duration
		Nil, Empty        []int
		NilMap, EmptyMap  map[string]int
		NilNested         map[int][]point
		Grid              [2][3]bool
		ByPoint           map[point]string
		ByKind            map[kind]time.Time
		ByEffect          map[effect]int
		Maybe, MaybeNot   *int
		Twice             **point
		Held, Unnamed     kind
		Effects           []effect
		Tree              tree
		Anything, Nothing any
		Big               *big.Int
		Address           netip.Addr
		Raw               json.RawMessage
		Skipped           int `save:"-"`
	}
)

func (poison) isEffect() {}
func (*haste) isEffect() {}
func (stun) isEffect()   {}

var everySchema = carryover.Schema[everything]{Game: "shapes", Version: 1, Types: []carryover.Type{
	carryover.Enum(map[string]kind{"sword": 0, "shield": 1}),
	carryover.Union(map[string]effect{"poison": poison{}, "haste": &haste{}, "stun": stun(0)}),
}}

func fullGame() *everything {
	return &everything{
		base: base{17293822569102704641}, Small: -128, Half: 0.1, Tagged: "Zoë", Both: "x", Data: []byte{0, 0xff},
		When: time.Date(2026, 3, 4, 5, 6, 7, 8, time.UTC), Wait: time.Hour, Empty: []int{}, EmptyMap: map[string]int{},
		Grid: [2][3]bool{{true}, {2: true}}, ByPoint: map[point]string{{1, -2}: "camp", {-1, 300}: "cave"},
		ByKind: map[kind]time.Time{1: {}}, ByEffect: map[effect]int{poison{1}: 2, stun(3): 4},
		Maybe: new(0), Twice: new((*point)(nil)), Held: 1, Unnamed: 9,
		Effects:  []effect{poison{3}, nil, &haste{1.5}, stun(2)},
		Tree:     tree{"root", []*tree{{Name: "leaf"}, nil, {"branch", []*tree{}}}},
		Anything: map[string]any{"n": int64(math.MaxInt64), "list": []any{2.0, "a", nil, true}},
		Big:      new(big.Int).Lsh(big.NewInt(1), 100), Address: netip.MustParseAddr("192.0.2.1"), Raw: json.RawMessage(`{"a":1}`),
	}
}

func TestEveryShapeLoadsAsItWasSaved(t *testing.T) {
	saves := openNew(t, everySchema)
	for _, game := range []*everything{fullGame(), {Raw: json.RawMessage("null")}} {
		check(saves.Slot("a").Save(game))
		got, report := load(t, saves.Slot("a"))
		for field, v := range reflect.ValueOf(*got).Fields() {
			if want := reflect.ValueOf(*game).FieldByIndex(field.Index); field.IsExported() && !reflect.DeepEqual(v.Interface(), want.Interface()) {
				t.Errorf("%s: got %#v, want %#v", field.Name, v, want)
			}
		}
		wantEqual(t, got.base, game.base)
		wantEqual(t, rows(report.Changes), "")
	}
}

func TestToolsNeedNoGoCode(t *testing.T) {
	snap := must(everySchema.Encode(fullGame()))
	decls := must(decl.Parse(must(json.Marshal(must(everySchema.Declarations())))))
	imported, notes, err := foreign.Import(must(foreign.Export(snap)), decls, nil)
	if err != nil || len(notes) > 0 || !imported.Equal(snap) {
		t.Fatalf("%v %v %v", err, notes, migrate.Compare(snap, imported))
	}
	vars := store.New(decls)
	wantEqual(t, rows(must(vars.Resume(imported)).Changes), "")
	wantEqual(t, must(store.Bind[map[point]string](vars, "ByPoint")).Get(), fullGame().ByPoint)
	check(must(store.Bind[int8](vars, "Small")).Set(5))
	game, _, err := everySchema.Decode(vars.Snapshot())
	check(err)
	wantEqual(t, game.Small, 5)
	wantEqual(t, len(migrate.Check(must(everySchema.Declarations()), decls)), 0)
}

func refused[T any](t *testing.T, texts ...string) {
	t.Helper()
	_, err := carryover.Open(carryover.Schema[T]{Version: 1}, &carryover.Options{Path: newPath(t)})
	wantText(t, err, texts...)
}

func TestOpenRefusesWhatCannotBeSaved(t *testing.T) {
	type hidden struct{ n int }
	type reward struct {
		time.Time
		Reward int
	}
	_ = hidden{}.n
	refused[struct{ Party []struct{ OnHit func() } }](t, "Party[].OnHit", `save:"-"`)
	refused[struct{ Events map[string]chan int }](t, "Events[]", `save:"-"`)
	refused[struct{ Effects []effect }](t, "Effects[]", "Union")
	refused[struct{ RNG hidden }](t, "RNG", "unexported")
	refused[struct{ Daily reward }](t, "Daily", "Reward")
	refused[struct{ Z complex128 }](t, "Z")
	refused[struct {
		A int
		B int `save:"A"`
	}](t, "both be saved")
	refused[int](t, "struct")
}

type freeze struct{}

func (freeze) isEffect() {}

func TestSaveRefusesBadValuesAndKeepsTheSlot(t *testing.T) {
	slot := openNew(t, everySchema).Slot("a")
	check(slot.Save(fullGame()))
	for place, spoil := range map[string]func(*everything){
		"Effects[1]": func(g *everything) { g.Effects[1] = freeze{} },
		"Tree.Kids[2].Name": func(g *everything) {
			g.Tree.Kids[2].Name = "\xff"
		},
		"Anything": func(g *everything) { g.Anything.(map[string]any)["self"] = g.Anything },
	} {
		game := fullGame()
		spoil(game)
		err := slot.Save(game)
		if wantText(t, err, place); err != nil && len(err.Error()) > 500 {
			t.Errorf("the error is %d bytes long", len(err.Error()))
		}
		wantText(t, <-slot.SaveAsync(game), place)
	}
	wantEqual(t, len(must(slot.History())), 1)
}

func TestLongChainsSave(t *testing.T) {
	type link struct{ Next *link }
	slot, chain := openNew(t, carryover.Schema[link]{Version: 1}).Slot("a"), &link{}
	for range 3000 {
		chain = &link{chain}
	}
	check(slot.Save(chain))
	got, _ := load(t, slot)
	if !reflect.DeepEqual(got, chain) {
		t.Error("it loads otherwise")
	}
	for range 10_000 {
		chain = &link{chain}
	}
	check(slot.Save(chain))
	got, _ = load(t, slot)
	if !reflect.DeepEqual(got, chain) {
		t.Error("past the limit on nesting, it loads otherwise")
	}
}

// A long list is written by two goroutines.
func TestALongListNamesItsFirstFault(t *testing.T) {
	type game struct{ Names []struct{ Text string } }
	schema, g := carryover.Schema[game]{Version: 1}, &game{make([]struct{ Text string }, 50_001)}
	for i := range g.Names {
		g.Names[i].Text = strconv.Itoa(i)
	}
	got, _, err := schema.Decode(must(schema.Encode(g)))
	wantEqual(t, err == nil && reflect.DeepEqual(got, g), true)
	for _, i := range []int{40_000, 7} {
		g.Names[i].Text = "\xff"
		_, err = schema.Encode(g)
		wantText(t, err, "Names["+strconv.Itoa(i)+"].Text")
	}
}

type (
	vitals  struct{ HP int }
	magic   struct{ MP int }
	scratch struct {
		Cache int `save:"-"`
	}
	both struct {
		vitals
		magic
	}
	promoted struct{ vitals }
	pointed  struct{ *vitals }
)

func (v *vitals) SetDefaults() { v.HP += 10 }
func (m *magic) SetDefaults()  { m.MP += 5 }

func TestEmbeddedStructsKeepTheirDefaults(t *testing.T) {
	type old struct{ Both, Promoted, Pointed []struct{} }
	type game struct {
		*scratch
		Both     []both
		Promoted []promoted
		Pointed  []pointed
	}
	one := make([]struct{}, 1)
	schema := carryover.Schema[game]{Version: 2, New: func() *game { return &game{scratch: &scratch{3}} }}
	got, _, err := schema.Decode(must(carryover.Schema[old]{Version: 1}.Encode(&old{one, one, one})))
	check(err)
	wantEqual(t, got, &game{&scratch{3}, []both{{vitals{10}, magic{5}}}, []promoted{{vitals{10}}}, []pointed{{}}})
}

type byValue struct{ HP int }

func (byValue) SetDefaults() {}

func TestSetDefaultsNeedsAPointer(t *testing.T) {
	_, err := carryover.Schema[struct{ Party []byValue }]{Version: 1}.Declarations()
	wantText(t, err, "Party[]", "value receiver")
}
