package carryover_test

import (
	"container/heap"
	"container/list"
	"image"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
)

func TestAContainerList(t *testing.T) {
	type Unit struct {
		Name  string
		Squad *list.List
	}
	type game struct {
		Turns  *list.List
		Active *Unit
	}
	turnOrder := carryover.As(
		func(l *list.List) (units []*Unit, _ error) {
			for e := l.Front(); e != nil; e = e.Next() {
				units = append(units, e.Value.(*Unit))
			}
			return units, nil
		},
		func(units []*Unit) (*list.List, error) {
			l := list.New()
			for _, u := range units {
				l.PushBack(u)
			}
			return l, nil
		})
	g := &game{Turns: list.New()}
	g.Active = &Unit{"Ash", g.Turns}
	g.Turns.PushBack(&Unit{Name: "Wren"})
	g.Turns.PushBack(g.Active)

	got := roundTrip(t, g, turnOrder)
	wantSame(t, got.Active, got.Turns.Back().Value.(*Unit))
	wantSame(t, got.Turns, got.Active.Squad)
	got.Turns.MoveToBack(got.Turns.Front())
	wantEqual(t, got.Turns.Back().Value.(*Unit).Name, "Wren")
	wantEqual(t, roundTrip(t, &game{}, turnOrder), &game{})
	wantText(t, openError[one[list.List]](turnOrder), "V: ", "make it a *list.List")
}

type (
	Event struct {
		At    int
		index int `save:"index"` // its place in the heap
	}
	Agenda []*Event
)

func (a Agenda) Len() int           { return len(a) }
func (a Agenda) Less(i, j int) bool { return a[i].At < a[j].At }

func (a Agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *Agenda) Push(x any) {
	x.(*Event).index = len(*a)
	*a = append(*a, x.(*Event))
}

func (a *Agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func TestAHeapWhoseItemsKnowTheirIndex(t *testing.T) {
	type game struct {
		Agenda Agenda
		Raid   *Event
	}
	g := &game{Raid: &Event{At: 90}}
	for _, e := range []*Event{{At: 30}, {At: 10}, g.Raid, {At: 20}} {
		heap.Push(&g.Agenda, e)
	}
	got := roundTrip(t, g)
	got.Raid.At = 15
	heap.Fix(&got.Agenda, got.Raid.index)
	var order []int
	for got.Agenda.Len() > 0 {
		order = append(order, heap.Pop(&got.Agenda).(*Event).At)
	}
	wantEqual(t, order, []int{10, 15, 20, 30})
}

func TestDiceGoOnFromWhereTheyWere(t *testing.T) {
	type Game struct {
		Src  *rand.PCG
		dice *rand.Rand
	}
	schema := carryover.Schema[Game]{Version: 1, New: func() *Game {
		src := rand.NewPCG(rand.Uint64(), rand.Uint64())
		return &Game{Src: src, dice: rand.New(src)}
	}}
	g := schema.New()
	g.dice.Uint64()
	got := reload(t, schema, g)
	wantEqual(t, got.dice.Uint64(), g.dice.Uint64())

	type sources struct {
		Any  rand.Source
		dice *rand.Rand
	}
	either := carryover.Schema[sources]{
		Types: types{carryover.Union(map[string]rand.Source{"pcg": &rand.PCG{}, "chacha": &rand.ChaCha8{}})},
		New: func() *sources {
			src := rand.NewChaCha8([32]byte{1})
			return &sources{src, rand.New(src)}
		},
	}
	s := either.New()
	s.dice.Uint64()
	wantEqual(t, reload(t, either, s).dice.Uint64(), s.dice.Uint64())
}

func TestTypesOfTheStandardLibrary(t *testing.T) {
	type game struct {
		View image.Rectangle
		Due  time.Time
		Seen sync.Map
	}
	seen := carryover.As(
		func(m *sync.Map) (map[string]int, error) {
			plain := map[string]int{}
			for key, count := range m.Range {
				plain[key.(string)] = count.(int)
			}
			return plain, nil
		},
		func(plain map[string]int) (*sync.Map, error) {
			m := new(sync.Map)
			for key, count := range plain {
				m.Store(key, count)
			}
			return m, nil
		})
	g := &game{View: image.Rect(-1, 2, 30, 40), Due: time.Date(2026, 3, 1, 9, 30, 0, 5, time.FixedZone("NPT", 20700))}
	g.Seen.Store("cave", 2)
	got := roundTrip(t, g, seen)
	count, _ := got.Seen.Load("cave")
	wantEqual(t, []any{got.View, got.Due.Format(time.RFC3339Nano), count}, []any{g.View, "2026-03-01T09:30:00.000000005+05:45", 2})
}

func TestTheTypesOfTheManual(t *testing.T) {
	type ItemDef struct{ Price int }
	type Game struct {
		Held   *ItemDef
		Icon   *image.RGBA
		Units  []*unit
		byName map[string]*unit
	}
	itemDefs := map[string]*ItemDef{"rope": {3}}
	schema := carryover.Schema[Game]{
		Types: []carryover.Type{
			carryover.Table("items", itemDefs), // a *ItemDef is saved as its id
			carryover.Skip[*image.RGBA](),
		},
		Loaded: func(g *Game) error {
			g.byName = map[string]*unit{}
			for _, u := range g.Units {
				g.byName[u.Name] = u
			}
			return nil
		},
	}
	got := reload(t, schema, &Game{Held: itemDefs["rope"], Icon: new(image.RGBA), Units: []*unit{{Name: "Wren"}}})
	wantSame(t, got.Held, itemDefs["rope"])
	wantSame(t, got.byName["Wren"], got.Units[0])
	wantEqual(t, got.Icon, nil)
}
