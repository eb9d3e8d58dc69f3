package fuzz_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	binder "github.com/carryover-go/carryover/internal/bind"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// The types of a graph have every kind of place that a pointer can be in, or point to.
type (
	Core struct {
		Level int
		Mate  *vertex
	}
	vertex struct {
		ID     int // unique, so that the oracle can match keys
		Next   *vertex
		Kids   []*vertex
		Spot   cell
		Aim    *cell
		Count  *int
		Weight map[*vertex]int
		Named  map[string]arrow
		Held   holding
		Twice  **vertex
		Cores  []*Core
		Core
	}
	arrow struct{ To *vertex }
	rider struct {
		*Core
		Speed int
	}
	holding any
	network struct {
		Values []vertex
		Pair   [2]cell
		Start  *vertex
		Riders []rider
		Whole  *network
		Total  int
	}
)

var graphTypes = []binder.Type{binder.Union(map[string]holding{"vertex": &vertex{}, "arrow": arrow{}, "cell": &cell{}})}

// builder makes a random graph of any type. It first makes the objects, and then
// points some of the pointers and maps that it left empty at any value of their type.
type builder struct {
	*rand.Rand
	budget  int
	ids     int
	targets map[reflect.Type][]reflect.Value
	later   []func()
}

func buildGraph(t reflect.Type, seed uint64) reflect.Value {
	b := &builder{Rand: rand.New(rand.NewPCG(seed, 0)), targets: map[reflect.Type][]reflect.Value{}}
	b.budget = b.IntN(40)
	root := reflect.New(t)
	b.fill(root.Elem(), true)
	for i := 0; i < len(b.later); i++ {
		b.later[i]()
	}
	return root
}

func (b *builder) existing(t reflect.Type) reflect.Value {
	if all := b.targets[t]; len(all) > 0 && b.IntN(3) > 0 {
		return all[b.IntN(len(all))]
	}
	return reflect.Zero(t)
}

// fill sets v. It is addressable for the game unless it is a copy on its way into a map or a union.
func (b *builder) fill(v reflect.Value, addressable bool) {
	t := v.Type()
	if addressable && t.Size() > 0 {
		b.targets[reflect.PointerTo(t)] = append(b.targets[reflect.PointerTo(t)], v.Addr())
	}
	isNew := b.budget > 0 && b.IntN(3) == 0
	switch k := v.Kind(); {
	case v.CanInt():
		b.ids++
		v.SetInt(int64(b.ids))
	case k == reflect.String:
		v.SetString(fmt.Sprint(b.IntN(5)))
	case k == reflect.Struct:
		for f, field := range v.Fields() {
			// The address of an embedded pointer itself is the one that a save does not keep.
			b.fill(field, addressable && (!f.Anonymous || f.Type.Kind() != reflect.Pointer))
		}
	case k == reflect.Array:
		for _, item := range v.Seq2() {
			b.fill(item, addressable)
		}
	case k == reflect.Slice && b.budget > 0:
		n := b.IntN(4)
		b.budget -= n
		v.Set(reflect.MakeSlice(t, n, n))
		for _, item := range v.Seq2() {
			b.fill(item, true)
		}
	case k == reflect.Pointer && isNew:
		b.budget--
		v.Set(reflect.New(t.Elem()))
		b.fill(v.Elem(), true)
	case k == reflect.Map && isNew:
		b.budget--
		m := reflect.MakeMap(t)
		v.Set(m)
		b.targets[t] = append(b.targets[t], m)
		for range b.IntN(4) {
			key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			b.fill(key, false)
			b.fill(item, false)
			b.later = append(b.later, func() { m.SetMapIndex(key, item) })
		}
	case k == reflect.Pointer, k == reflect.Map:
		b.later = append(b.later, func() { v.Set(b.existing(t)) })
	case k == reflect.Interface && b.IntN(2) == 0:
		held := reflect.New([]reflect.Type{reflect.TypeFor[*vertex](), reflect.TypeFor[arrow](), reflect.TypeFor[*cell]()}[b.IntN(3)]).Elem()
		b.fill(held, false)
		b.later = append(b.later, func() {
			if !held.IsZero() {
				v.Set(held)
			}
		})
	}
}

// matcher is the oracle. It pairs each value that has an address in one graph with one
// in the other, and fails if either is paired with a second. It knows nothing of the binder.
type matcher struct {
	forth, back map[location]location
	queue       [][2]reflect.Value
}

type location struct {
	address uintptr
	typ     reflect.Type
	isMap   bool
}

func isomorphic(a, b reflect.Value) error {
	m := &matcher{forth: map[location]location{}, back: map[location]location{}, queue: [][2]reflect.Value{{a, b}}}
	for i := 0; i < len(m.queue); i++ {
		if err := m.match(m.queue[i][0], m.queue[i][1]); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) pair(x, y location) (isNew bool, _ error) {
	to, seen := m.forth[x]
	if from, taken := m.back[y]; seen && to != y || taken && from != x {
		return false, fmt.Errorf("a %v is one object in one graph and two in the other", x.typ)
	}
	m.forth[x], m.back[y] = y, x
	return !seen, nil
}

func (m *matcher) match(a, b reflect.Value) error {
	t := a.Type()
	if t != b.Type() {
		return fmt.Errorf("a %v has become a %v", t, b.Type())
	}
	if a.CanAddr() && t.Size() > 0 {
		if isNew, err := m.pair(location{a.UnsafeAddr(), t, false}, location{b.UnsafeAddr(), t, false}); !isNew {
			return err
		}
	}
	push := func(a, b reflect.Value) { m.queue = append(m.queue, [2]reflect.Value{a, b}) }
	switch k := a.Kind(); {
	case k == reflect.Struct:
		for i := range a.NumField() {
			push(a.Field(i), b.Field(i))
		}
	case k < reflect.Array || k == reflect.String:
		if !a.Equal(b) {
			return fmt.Errorf("%v has become %v", a, b)
		}
	case k != reflect.Array && a.IsNil() != b.IsNil():
		return fmt.Errorf("only one %v is nil", t)
	case k == reflect.Pointer, k == reflect.Interface:
		if !a.IsNil() {
			push(a.Elem(), b.Elem())
		}
	case a.Len() != b.Len():
		return fmt.Errorf("a %v of %d now has %d", t, a.Len(), b.Len())
	case k != reflect.Map:
		for i := range a.Len() {
			push(a.Index(i), b.Index(i))
		}
	case !a.IsNil():
		if isNew, err := m.pair(location{a.Pointer(), t, true}, location{b.Pointer(), t, true}); !isNew {
			return err
		}
		ours, theirs := keysInOrder(a), keysInOrder(b)
		for i := range ours {
			push(ours[i], theirs[i])
			push(a.MapIndex(ours[i]), b.MapIndex(theirs[i]))
		}
	}
	return nil
}

// keysInOrder sorts pointers by the unique int that they lead to.
func keysInOrder(m reflect.Value) (keys []reflect.Value) {
	byText := map[string]reflect.Value{}
	for _, key := range m.MapKeys() {
		v := reflect.Indirect(key)
		if v.Kind() == reflect.Struct {
			v = v.Field(0)
		}
		byText[fmt.Sprint(v)] = key
	}
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		keys = append(keys, byText[text])
	}
	return keys
}

// drawGraphType makes a struct of pointers, maps and lists of a few types, so that many can meet.
func drawGraphType(t *rapid.T) reflect.Type {
	pool := []reflect.Type{reflect.TypeFor[int](), reflect.TypeFor[cell](), reflect.TypeFor[string](), reflect.TypeFor[Core](), reflect.TypeFor[rider]()}
	record := func() reflect.Type {
		var fields []reflect.StructField
		for i := range rapid.IntRange(1, 5).Draw(t, "fields") {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: pick(t, pool...)})
		}
		return reflect.StructOf(fields)
	}
	for range rapid.IntRange(1, 8).Draw(t, "types") {
		elem := pick(t, pool...)
		key := pick(t, reflect.TypeFor[string](), reflect.TypeFor[*int](), reflect.TypeFor[*cell]())
		pool = append(pool, reflect.PointerTo(elem), pick(t, reflect.SliceOf(elem), reflect.MapOf(key, elem), reflect.ArrayOf(2, elem), record()))
	}
	pool = pool[len(pool)/3:]
	return record()
}

func saveGraph(t *rapid.T, plan *binder.Plan, game reflect.Value) []byte {
	values, err := plan.Fields(game.Interface())
	if err != nil {
		t.Fatal(err)
	}
	snap := snapshot.Snapshot{}.WithVersion(1)
	for i, m := range plan.Shape().Members {
		snap = snap.With(m.Name, coerce.Value(values[i]))
	}
	return must(snap.MarshalBinary())
}

func TestALoadedGraphIsIsomorphicAndSavesAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := pick(t, reflect.TypeFor[network](), drawGraphType(t))
		plan := must(binder.CompileStruct(typ, graphTypes))
		for range 2 {
			seed := rapid.Uint64().Draw(t, "seed")
			game, loaded := buildGraph(typ, seed), reflect.New(typ)
			data := saveGraph(t, plan, game)
			var snap snapshot.Snapshot
			if err := snap.UnmarshalBinary(data); err != nil {
				t.Fatal(err)
			}
			err := plan.SetFields(loaded.Interface(), nil, func(name string) value.Value {
				v, _ := snap.Get(name)
				return value.Value(v)
			})
			if err == nil {
				err = isomorphic(game, loaded)
			}
			if err != nil {
				t.Fatalf("%v: %v", typ, err)
			}
			// Both lie at other addresses, and their maps yield in another order.
			if !bytes.Equal(saveGraph(t, plan, loaded), data) || !bytes.Equal(saveGraph(t, plan, buildGraph(typ, seed)), data) {
				t.Fatalf("%v: isomorphic graphs give different bytes", typ)
			}
		}
	})
}

func TestTheOracleSeesASplitObject(t *testing.T) {
	shared, split := &network{Values: make([]vertex, 1)}, &network{Values: make([]vertex, 1), Start: &vertex{}}
	shared.Start = &shared.Values[0]
	if isomorphic(reflect.ValueOf(shared), reflect.ValueOf(split)) == nil || isomorphic(reflect.ValueOf(split), reflect.ValueOf(shared)) == nil {
		t.Error("it takes them for the same graph")
	}
}

var networkSchema = carryover.Schema[network]{Version: 1, Types: []carryover.Type{
	carryover.Union(map[string]holding{"vertex": &vertex{}, "arrow": arrow{}, "cell": &cell{}}),
}}

// loadCrafted gives the binder whatever the snapshot's reader accepts.
func loadCrafted(t failer, header, body []byte) (loaded bool) {
	var snap snapshot.Snapshot
	if snap.UnmarshalBinary(framed(3, header, body)) != nil {
		return false
	}
	game, _, err := networkSchema.Decode(snap)
	if err != nil {
		return false
	}
	if again, err := networkSchema.Encode(game); err == nil {
		if err := snap.UnmarshalBinary(must(again.MarshalBinary())); err != nil {
			t.Fatalf("what was loaded saves as a snapshot that cannot be read: %v", err)
		}
	}
	return true
}

func networkSections(seed uint64) (header, body []byte) {
	game := buildGraph(reflect.TypeFor[network](), seed).Interface().(*network)
	data := must(must(networkSchema.Encode(game)).MarshalBinary())
	return data[32 : 32+int(data[15])], data[32+int(data[15]):]
}

func TestRewiredLinksAreRefusedOrLoad(t *testing.T) {
	r, loaded := rand.New(rand.NewPCG(1, 2)), 0
	for seed := range uint64(60) {
		header, body := networkSections(seed)
		var links []int
		for i := range len(body) - 6 {
			if body[i] == 0xd6 && body[i+2] == 0 {
				links = append(links, i)
			}
		}
		for range min(len(links), 20) {
			crafted := slices.Clone(body)
			to, from := links[r.IntN(len(links))], links[r.IntN(len(links))]
			copy(crafted[to:to+6], body[from:])
			if r.IntN(3) == 0 {
				crafted[to+1] = byte(r.IntN(6))
			}
			if loadCrafted(t, header, crafted) {
				loaded++
			}
		}
	}
	if loaded < 50 {
		t.Errorf("only %d reached the binder", loaded)
	}
}

func FuzzGraph(f *testing.F) {
	for seed := range uint64(12) {
		header, body := networkSections(seed)
		f.Add(header, body)
	}
	f.Fuzz(func(t *testing.T, header, body []byte) { loadCrafted(t, header, body) })
}
