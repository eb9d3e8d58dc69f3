package carryover_test

import (
	"encoding/json"
	"errors"
	"image"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover"
)

type types = []carryover.Type

func openError[T any](with ...carryover.Type) error {
	_, err := carryover.Schema[T]{Version: 1, Types: with}.Declarations()
	return err
}

func saveError[T any](game *T, with ...carryover.Type) error {
	_, err := carryover.Schema[T]{Version: 1, Types: with}.Encode(game)
	return err
}

func TestOpenListsEveryFieldWithItsFix(t *testing.T) {
	type game struct {
		OnHit, OnDeath func()
		Effects        []effect
		Seen           sync.Map
		Dice           *rand.Rand
	}
	err := openError[game]()
	wantText(t, err, "OnHit func() `save:\"-\"`", "OnDeath func() `save:\"-\"`", "carryover.Skip[func()]()",
		"Effects[]: ", "carryover.Union(map[string]carryover_test.effect{", "Seen: ", "carryover.As(func(*sync.Map)", "Dice: ")
	wantEqual(t, strings.Count(err.Error(), "\n"), 4)
}

func TestWhatIsLeftOutAndWhatIsNot(t *testing.T) {
	type secret struct {
		seed  int `save:"seed"`
		cache int
	}
	type game struct {
		*sync.Mutex
		Once   sync.Once
		Locks  []sync.RWMutex
		Sprite *image.RGBA
		Frames map[string][]*image.RGBA
		Secret secret
		gold   int    `save:""`
		Name   string `yaml:"title" json:"-"`
		Cache  int    `yaml:"-"`
	}
	schema := carryover.Schema[game]{Version: 1, Tag: "yaml", Types: types{carryover.Skip[*image.RGBA]()}}
	var saved []string
	for _, v := range must(schema.Declarations()).Variables() {
		saved = append(saved, v.Name)
	}
	wantEqual(t, saved, []string{"Secret", "gold", "title"})
	got := reload(t, schema, &game{Mutex: new(sync.Mutex), Sprite: new(image.RGBA), Secret: secret{1, 2}, gold: 3, Name: "Wren", Cache: 4})
	wantEqual(t, got, &game{Secret: secret{seed: 1}, gold: 3, Name: "Wren"})
}

func TestLoadedRunsOnEveryGame(t *testing.T) {
	type game struct{ Gold, twice int }
	errDebt := errors.New("in debt")
	slot := openNew(t, carryover.Schema[game]{Version: 1, New: func() *game { return &game{Gold: 2} }, Loaded: func(g *game) error {
		g.twice = 2 * g.Gold
		if g.Gold < 0 {
			return errDebt
		}
		return nil
	}}).Slot("a")
	got, _ := load(t, slot)
	wantEqual(t, got.twice, 4)
	check(slot.Save(&game{Gold: 5}))
	got, _ = load(t, slot)
	wantEqual(t, got.twice, 10)
	check(slot.Save(&game{Gold: -1}))
	_, _, err := slot.Load()
	wantErr(t, err, errDebt)
}

type Flying struct{}

func TestEmbeddedFields(t *testing.T) {
	type shadowing struct {
		Entity
		ID int
		*Flying
	}
	game := &one[[]shadowing]{[]shadowing{{Entity{ID: 1}, 2, &Flying{}}, {}}}
	wantEqual(t, roundTrip(t, game), game)

	type Mount struct{ Speed int }
	type Steed struct{ Speed, Stamina int }
	type old struct{ *Mount }
	type rider struct{ *Steed }
	to := carryover.Schema[rider]{Version: 2, New: func() *rider { return &rider{&Steed{1, 9}} }}
	wantEqual(t, carry(t, carryover.Schema[old]{}, to, &old{}, "added Stamina"), &rider{})
	wantEqual(t, carry(t, carryover.Schema[old]{}, to, &old{&Mount{3}}, "added Stamina"), &rider{&Steed{3, 9}})
	wantEqual(t, reload(t, to, &rider{}), &rider{})

	type oldParty = one[[]struct{ *Mount }]
	type party = one[[]struct{ *fitMount }]
	got := carry(t, carryover.Schema[oldParty]{}, carryover.Schema[party]{Version: 2}, &oldParty{[]struct{ *Mount }{{&Mount{3}}}}, "added V[0].Stamina")
	wantEqual(t, *got.V[0].fitMount, fitMount{3, 7, true})
}

type fitMount struct {
	Speed, Stamina int
	ready          bool
}

func (m *fitMount) SetDefaults() { m.Stamina, m.ready = 7, true }

func TestAnAliasThatNewMadeStaysConnected(t *testing.T) {
	type game struct {
		First, Hero *unit
		Party       []*unit
		Bag         map[string]int
		Default     *unit
		Plain       *unit

		hero, leader, usual *unit
		hp                  *int
		bag                 map[string]int
	}
	global := &unit{Name: "global"}
	var plain *unit
	schema := carryover.Schema[game]{New: func() *game {
		plain = new(unit)
		g := &game{Hero: new(unit), Party: []*unit{{}}, Bag: map[string]int{"starter": 1}, Default: global, Plain: plain, usual: global}
		g.hero, g.leader, g.bag, g.hp = g.Hero, g.Party[0], g.Bag, &g.Hero.HP
		return g
	}}
	for _, isGraph := range []bool{false, true} {
		saved := &game{Hero: &unit{HP: 4}, Party: []*unit{{HP: 5}}, Bag: map[string]int{"oil": 2}, Default: &unit{Name: "mine"}, Plain: &unit{HP: 6}}
		if isGraph {
			saved.First = saved.Hero
		}
		got := reload(t, schema, saved)
		wantSame(t, got.Hero, got.hero)
		wantSame(t, got.Party[0], got.leader)
		wantEqual(t, []int{*got.hp, got.leader.HP, plain.HP, got.Plain.HP}, []int{4, 5, 0, 6})
		wantEqual(t, got.bag, saved.Bag)
		wantEqual(t, []string{global.Name, got.Default.Name}, []string{"global", "mine"})
		wantEqual(t, got.First == got.Hero, isGraph)
	}
}

func TestAnAliasIsFilledOnce(t *testing.T) {
	type game struct{ A, B, alias *unit }
	got := reload(t, carryover.Schema[game]{New: func() *game {
		u := new(unit)
		return &game{u, u, u}
	}}, &game{A: &unit{HP: 1}, B: &unit{HP: 2}})
	wantEqual(t, []int{got.A.HP, got.B.HP, got.alias.HP}, []int{1, 2, 1})
}

func TestEachOldSaveGetsItsOwnRandomDefault(t *testing.T) {
	type game struct{ Gold, Seed int }
	path, rolls := newPath(t), 0
	before := open(t, carryover.Schema[struct{ Gold int }]{Version: 1}, carryover.Options{Path: path})
	for _, name := range []string{"a", "b"} {
		check(before.Slot(name).Save(&struct{ Gold int }{1}))
	}
	check(before.Close())
	saves := open(t, carryover.Schema[game]{Version: 2, New: func() *game { rolls++; return &game{Seed: rolls} }}, carryover.Options{Path: path})
	a, report := load(t, saves.Slot("a"))
	b, _ := load(t, saves.Slot("b"))
	if a.Seed == b.Seed || report.Changes[0].New.String() != strconv.Itoa(a.Seed) {
		t.Errorf("the seeds are %d and %d, and the report has %v", a.Seed, b.Seed, report.Changes)
	}
}

// packet's marshaler was written for the network.
type packet struct {
	X     uint8
	Gold  int
	Stats struct{ Kills int }
	Cache int `save:"-"`
}

func (p packet) MarshalBinary() ([]byte, error) { return []byte{p.X}, nil }

func (p *packet) UnmarshalBinary(data []byte) error {
	p.X = data[0]
	return nil
}

// oldPacket is how the release before saved it.
type oldPacket struct{ x uint8 }

func (p oldPacket) MarshalBinary() ([]byte, error) { return []byte{p.x}, nil }

func (p *oldPacket) UnmarshalBinary([]byte) error { return nil }

func TestAMarshalerMayNotLoseFields(t *testing.T) {
	err := openError[one[[]packet]]()
	wantText(t, err, "V[]: ", "does not keep Gold, Stats.Kills;", "carryover.Fields[carryover_test.packet]()", `save:"-"`)
	game := &one[packet]{packet{X: 1, Gold: 2}}
	wantEqual(t, roundTrip(t, game, carryover.Fields[packet]()), game)
	link := &one[*url.URL]{must(url.Parse("https://example.com/a?b#c"))}
	wantEqual(t, roundTrip(t, link), link)
}

// strict refuses to read an empty name.
type strict struct{ name string }

func (s strict) MarshalText() ([]byte, error) { return []byte(s.name), nil }

func (s *strict) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("no name")
	}
	s.name = string(text)
	return nil
}

func TestSaveRefusesWhatLoadCouldNotRead(t *testing.T) {
	wantText(t, saveError(&one[json.RawMessage]{json.RawMessage("{oops")}), "V: ", "not valid JSON")
	wantText(t, saveError(&one[[]strict]{[]strict{{"a"}, {}}}), "V[1]: ", "no name")
	game := &one[[]json.RawMessage]{[]json.RawMessage{nil, json.RawMessage("null")}}
	wantEqual(t, roundTrip(t, game), game)
}

type queue struct{ events []*unit }

var queueAsList = carryover.As(
	func(q queue) ([]*unit, error) { return q.events, nil },
	func(events []*unit) (queue, error) {
		for _, u := range events {
			if u.Name == "" {
				return queue{}, errors.New("a unit has no name")
			}
		}
		return queue{events}, nil
	})

func TestAStandInIsCompleteBeforeItIsRead(t *testing.T) {
	type game struct {
		ByName map[string]queue
		Held   effect
		Units  []unit
	}
	g := &game{Units: []unit{{Name: "a"}}}
	b := &unit{Name: "b"}
	g.ByName, g.Held = map[string]queue{"x": {[]*unit{&g.Units[0], b}}, "y": {[]*unit{b}}}, queue{[]*unit{b}}
	with := types{queueAsList, carryover.Union(map[string]effect{"queue": queue{}})}
	got := roundTrip(t, g, with...)
	wantEqual(t, got, g)
	wantSame(t, got.ByName["x"].events[0], &got.Units[0])
	wantSame(t, got.ByName["x"].events[1], got.ByName["y"].events[0], got.Held.(queue).events[0])

	schema := carryover.Schema[game]{Version: 1, Types: with}
	b.Name = ""
	_, _, err := schema.Decode(must(schema.Encode(g)))
	wantText(t, err, "a unit has no name")
}

func (queue) isEffect() {}

func TestBadRulesAreRefused(t *testing.T) {
	same := func(q queue) (queue, error) { return q, nil }
	wantText(t, openError[one[queue]](carryover.As(same, same)), "back to itself")
	wantText(t, openError[one[queue]](queueAsList, carryover.Skip[queue]()), "twice")
	wantText(t, openError[one[*unit]](carryover.Table("my units", map[string]*unit{})), "cannot name a table")
	wantText(t, openError[one[*unit]](carryover.Table("units", map[string]*unit(nil))), "nil map")
}

func TestAGobSaveLosesNoFieldToAJSONTag(t *testing.T) {
	type hero struct {
		Luck int `json:"-"`
	}
	type game struct{ Party []hero }
	schema := carryover.Schema[game]{Version: 1, Legacy: func([]byte) (any, int, error) { return &game{[]hero{{7}}}, 1, nil }}
	_, _, err := schema.Import([]byte("\x1fgob"))
	wantText(t, err, "Party[].Luck", `Tag: "save"`)
	schema.Tag = "save"
	snap, _, err := schema.Import([]byte("\x1fgob"))
	check(err)
	got, _, err := schema.Decode(snap)
	check(err)
	wantEqual(t, got.Party[0].Luck, 7)
}
