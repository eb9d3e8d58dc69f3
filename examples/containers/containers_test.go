package containers_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/bits-and-blooms/bitset"
	"github.com/tidwall/btree"
	orderedmap "github.com/wk8/go-ordered-map/v2"

	"github.com/carryover-go/carryover"
)

func reload[T any](t *testing.T, game *T, types ...carryover.Type) *T {
	t.Helper()
	saves, err := carryover.Open(carryover.Schema[T]{Version: 1, Types: types}, &carryover.Options{Path: filepath.Join(t.TempDir(), "saves.db")})
	if err != nil {
		t.Fatal(err)
	}
	defer saves.Close()
	if err := saves.Slot("a").Save(game); err != nil {
		t.Fatal(err)
	}
	loaded, _, err := saves.Slot("a").Load()
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

type Unit struct {
	Name  string
	Speed int
}

func TestABitSetNeedsNoRule(t *testing.T) {
	type game struct {
		Seen, Lit, None *bitset.BitSet
		Flags           bitset.BitSet
	}
	g := &game{Seen: bitset.New(1000).Set(3).Set(999)}
	g.Lit = g.Seen
	g.Flags.Set(70)
	got := reload(t, g)
	if !got.Seen.Equal(g.Seen) || got.Lit != got.Seen || got.None != nil || !got.Flags.Equal(&g.Flags) {
		t.Errorf("got %+v", got)
	}
}

func TestABTreeIsRebuiltInOrder(t *testing.T) {
	type game struct {
		Initiative *btree.BTreeG[*Unit]
		Units      []*Unit
	}
	bySpeed := func(a, b *Unit) bool { return a.Speed < b.Speed }
	initiative := carryover.As(
		func(tree *btree.BTreeG[*Unit]) ([]*Unit, error) { return tree.Items(), nil },
		func(units []*Unit) (*btree.BTreeG[*Unit], error) {
			tree := btree.NewBTreeG(bySpeed)
			for _, u := range units {
				tree.Set(u)
			}
			return tree, nil
		})
	g := &game{btree.NewBTreeG(bySpeed), []*Unit{{"Wren", 7}, {"Ash", 2}, {"Moth", 5}}}
	for _, u := range g.Units {
		g.Initiative.Set(u)
	}
	got := reload(t, g, initiative)
	if want := []*Unit{got.Units[1], got.Units[2], got.Units[0]}; !slices.Equal(got.Initiative.Items(), want) {
		t.Errorf("got %v, want %v", got.Initiative.Items(), want)
	}
}

func TestAnOrderedMapKeepsItsOrder(t *testing.T) {
	type Roster = orderedmap.OrderedMap[string, *Unit]
	type game struct {
		Roster *Roster
		Leader *Unit
	}
	type Entry struct {
		Key   string
		Value *Unit
	}
	roster := carryover.As(
		func(m *Roster) (entries []Entry, _ error) {
			for pair := m.Oldest(); pair != nil; pair = pair.Next() {
				entries = append(entries, Entry{pair.Key, pair.Value})
			}
			return entries, nil
		},
		func(entries []Entry) (*Roster, error) {
			m := orderedmap.New[string, *Unit]()
			for _, e := range entries {
				m.Set(e.Key, e.Value)
			}
			return m, nil
		})
	g := &game{orderedmap.New[string, *Unit](), &Unit{"Wren", 7}}
	g.Roster.Set("scout", g.Leader)
	g.Roster.Set("cook", &Unit{"Ash", 2})

	// Its own JSON marshaler keeps the order, but knows nothing of other pointers.
	for _, rules := range [][]carryover.Type{nil, {roster}} {
		got := reload(t, g, rules...)
		first := got.Roster.Oldest()
		if first.Key != "scout" || *first.Value != *g.Leader || first.Next().Key != "cook" || (first.Value == got.Leader) != (rules != nil) {
			t.Errorf("with %d rules, the first entry is %v: %v", len(rules), first.Key, first.Value)
		}
	}
}
