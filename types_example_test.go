package carryover_test

import (
	"container/list"
	"errors"
	"fmt"
	"image"
	"strings"
	"time"

	"github.com/carryover-go/carryover"
)

func ExampleTable() {
	type ItemDef struct{ Price int }
	type Game struct{ Wielded *ItemDef }
	defs := map[string]*ItemDef{"sword": {Price: 10}}
	schema := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{carryover.Table("items", defs)}}
	save := must(schema.Encode(&Game{Wielded: defs["sword"]}))

	defs["sword"] = &ItemDef{Price: 12} // An update raises the price.
	game, _, err := schema.Decode(save)
	check(err)
	fmt.Println(game.Wielded.Price)
	// Output: 12
}

func ExampleOpenTable() {
	type ItemDef struct{ Name string }
	type Game struct{ Wielded *ItemDef }
	defs := map[string]*ItemDef{"laser": {Name: "Laser"}}
	schema := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{
		carryover.OpenTable("items", defs, func(id string) *ItemDef { return &ItemDef{Name: "Missing " + id} }),
	}}
	save := must(schema.Encode(&Game{Wielded: defs["laser"]}))

	delete(defs, "laser") // The player turns the mod off, and goes on playing.
	game, _, err := schema.Decode(save)
	check(err)
	fmt.Println(game.Wielded.Name)
	save = must(schema.Encode(game))

	defs["laser"] = &ItemDef{Name: "Laser"}
	game, _, err = schema.Decode(save)
	check(err)
	fmt.Println(game.Wielded.Name)
	// Output:
	// Missing laser
	// Laser
}

func ExampleAs() {
	type Game struct{ Turns *list.List }
	asNames := carryover.As(
		func(turns *list.List) (names []string, _ error) {
			for e := turns.Front(); e != nil; e = e.Next() {
				names = append(names, e.Value.(string))
			}
			return names, nil
		},
		func(names []string) (*list.List, error) {
			turns := list.New()
			for _, name := range names {
				turns.PushBack(name)
			}
			return turns, nil
		})
	schema := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{asNames}}

	turns := list.New()
	turns.PushBack("Wren")
	turns.PushBack("Ash")
	game, _, err := schema.Decode(must(schema.Encode(&Game{Turns: turns})))
	check(err)
	fmt.Println(game.Turns.Front().Value, game.Turns.Back().Value)
	// Output: Wren Ash
}

func ExampleSkip() {
	type Game struct {
		Gold     int
		Portrait *image.RGBA
	}
	schema := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{carryover.Skip[*image.RGBA]()}}

	save := must(schema.Encode(&Game{Gold: 100, Portrait: image.NewRGBA(image.Rect(0, 0, 512, 512))}))
	for name, value := range save.All() {
		fmt.Println(name, value)
	}
	// Output: Gold 100
}

// Player has a marshaler for the network, which does not send what is secret.
type Player struct {
	Name, Secret string
}

func (p Player) MarshalBinary() ([]byte, error) { return []byte(p.Name), nil }

func (p *Player) UnmarshalBinary(data []byte) error {
	p.Name = string(data)
	return nil
}

func ExampleFields() {
	type Game struct{ Player Player }
	schema := carryover.Schema[Game]{Version: 1, Types: []carryover.Type{carryover.Fields[Player]()}}

	game, _, err := schema.Decode(must(schema.Encode(&Game{Player{"Wren", "heir to the mill"}})))
	check(err)
	fmt.Println(game.Player.Secret)
	// Output: heir to the mill
}

func ExampleKeep() {
	type Item struct{ Name string }
	type Game struct{ Bag []Item }
	save := must(carryover.Schema[Game]{Version: 1}.Encode(&Game{Bag: []Item{{"rope"}, {"debug wand"}}}))

	isReal := carryover.Keep("no debug items", func(item struct{ Name string }) (bool, error) {
		return !strings.HasPrefix(item.Name, "debug"), nil
	})
	schema := carryover.Schema[Game]{Version: 2, Steps: []carryover.Step{{Version: 2, In: "Bag[]", Func: isReal}}}
	game, _, err := schema.Decode(save)
	check(err)
	fmt.Println(game.Bag)
	// Output: [{rope}]
}

func ExampleSchema_loaded() {
	type Game struct {
		Prices []int
		total  int // not saved
	}
	schema := carryover.Schema[Game]{Version: 1, Loaded: func(game *Game) error {
		for _, price := range game.Prices {
			game.total += price
		}
		return nil
	}}

	game, _, err := schema.Decode(must(schema.Encode(&Game{Prices: []int{3, 4}})))
	check(err)
	fmt.Println(game.total)
	// Output: 7
}

func ExampleSchema_tag() {
	type Game struct {
		Gold int `yaml:"coins"`
	}
	schema := carryover.Schema[Game]{Version: 1, Tag: "yaml"}

	for name, value := range must(schema.Encode(&Game{Gold: 100})).All() {
		fmt.Println(name, value)
	}
	// Output: coins 100
}

func ExampleSchema_oldest() {
	save := must(carryover.Schema[Hero]{Version: 1}.Encode(&Hero{Gold: 100}))

	_, _, err := carryover.Schema[Hero]{Version: 5, Oldest: 3}.Decode(save)
	fmt.Println(errors.Is(err, carryover.ErrTooOld))
	// Output: true
}

func ExampleStep_repairs() {
	// Version 2 shipped with a wrong factor: it was meant to be 100.
	wrong := carryover.Schema[Hero]{Game: "lantern", Version: 2, Steps: []carryover.Step{
		{Version: 2, Set: map[string]string{"Gold": "$Gold * 10"}},
	}}
	mended := carryover.Schema[Hero]{Game: "lantern", Version: 3, Steps: []carryover.Step{
		{Version: 2, Set: map[string]string{"Gold": "$Gold * 100"}, Amended: "the factor was 10"},
		{Version: 3, Set: map[string]string{"Gold": "$Gold * 10"}, Repairs: 2},
	}}

	for _, releases := range [][]carryover.Schema[Hero]{{wrong, mended}, {mended}} {
		path, remove := tempPath()
		first := must(carryover.Open(heroes, &carryover.Options{Path: path}))
		check(first.Slot("slot1").Save(&Hero{Gold: 5}))
		check(first.Close())

		var hero *Hero
		for _, schema := range releases {
			saves := must(carryover.Open(schema, &carryover.Options{Path: path}))
			slot := saves.Slot("slot1")
			var err error
			hero, _, err = slot.Load()
			check(err)
			check(slot.Save(hero))
			check(saves.Close())
		}
		fmt.Println(hero.Gold, "gold; updates played:", len(releases))
		remove()
	}
	// Output:
	// 500 gold; updates played: 2
	// 500 gold; updates played: 1
}

func ExampleOptions_legacySlots() {
	schema := heroes
	schema.Legacy = func([]byte) (any, int, error) { return Hero{Gold: 100}, 1, nil }
	saves, done := openTemp(schema, carryover.Options{
		LegacyData:  func(string) ([]byte, error) { return []byte("an old save"), nil },
		LegacySlots: func() (map[string]time.Time, error) { return map[string]time.Time{"slot1": time.Now()}, nil },
	})
	defer done()

	for _, info := range must(saves.List()) {
		fmt.Println(info.Slot, "is at revision", info.Revision)
	}
	// Output: slot1 is at revision 0
}
