package fuzz_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

// machine drives a store and a plain model of it with the same calls.
type machine struct {
	decls   *decl.Set
	game    *store.Store
	handles map[string]handle

	values    map[string]coerce.Value
	listeners []listening
	saves     []saved
	heard     []string // by the store's listeners
	expected  []string // by the model
	serial    int
}

type listening struct {
	key    string
	serial int
	token  store.Listener
}

type saved struct {
	snap   snapshot.Snapshot
	values map[string]coerce.Value
}

// handle hides a Var's type.
type handle struct {
	get    func() any
	set    func(any) error
	update func(seen *any, next any) error
}

func bind[T coerce.Native](game *store.Store, name string) (handle, error) {
	v, err := store.Bind[T](game, name)
	return handle{
		func() any { return v.Get() },
		func(x any) error { return v.Set(x.(T)) },
		func(seen *any, next any) error { return v.Update(func(old T) T { *seen = old; return next.(T) }) },
	}, err
}

func newMachine(t *rapid.T) *machine {
	m := &machine{decls: drawDeclFile(t, 1).parse(), handles: map[string]handle{}}
	m.game, m.values = store.New(m.decls), m.defaults()
	return m
}

func (m *machine) defaults() map[string]coerce.Value {
	values := map[string]coerce.Value{}
	for _, d := range m.decls.Variables() {
		values[d.Name] = d.Default
	}
	return values
}

// fit is what the open door makes of a value.
func (m *machine) fit(key string, v any) (coerce.Value, error) {
	if d, ok := m.decls.Lookup(key); ok {
		return coerce.To(d.Type, v)
	}
	return coerce.Of(v)
}

func (m *machine) drawInput(t *rapid.T, key string) any {
	if d, ok := m.decls.Lookup(key); ok && rapid.Bool().Draw(t, "own type") {
		return drawNative(t, d.Type)
	}
	if rapid.IntRange(0, 9).Draw(t, "nothing") == 9 {
		return nil
	}
	return drawNative(t, anyType.Draw(t, "type"))
}

func (m *machine) notify(key string, now coerce.Value) {
	for _, l := range m.listeners {
		if l.key == key {
			m.expected = append(m.expected, fmt.Sprint(l.serial, now, m.values[key]))
		}
	}
}

// wrote checks a write's result against the model's, and applies it.
func (m *machine) wrote(t *rapid.T, key string, v any, err error) {
	want, refusal := m.fit(key, v)
	if (refusal != nil) != errors.Is(err, store.ErrRefused) || refusal == nil && err != nil {
		t.Fatalf("writing %#v to %s gave %v, want %v", v, key, err, refusal)
	}
	if refusal == nil {
		m.notify(key, want)
		m.values[key] = want
	}
}

func (m *machine) replace(values map[string]coerce.Value) {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(values)), maps.Keys(m.values))))) {
		if values[key] != m.values[key] {
			m.notify(key, values[key])
		}
	}
	m.values = maps.Clone(values)
	// The order between variables is not promised.
	slices.Sort(m.heard)
	slices.Sort(m.expected)
}

func (m *machine) Set(t *rapid.T) {
	key := fewNames.Draw(t, "key")
	v := m.drawInput(t, key)
	m.wrote(t, key, v, m.game.Set(key, v))
}

func (m *machine) Get(t *rapid.T) {
	key := fewNames.Draw(t, "key")
	fallback := m.drawInput(t, key)
	if seed, err := m.fit(key, fallback); m.values[key].IsZero() && err == nil {
		m.values[key] = seed
	}
	if got, err := m.game.Get(key, fallback); got != m.values[key] || got.IsZero() != errors.Is(err, store.ErrRefused) {
		t.Fatalf("Get(%s) = %v, %v; want %v", key, got, err, m.values[key])
	}
}

func (m *machine) Console(t *rapid.T) {
	key, surface := fewNames.Draw(t, "key"), store.Surface(rapid.IntRange(int(store.ScriptNode), int(store.Agent)).Draw(t, "surface"))
	door, v := m.game.On(surface), m.drawInput(t, key)
	d, declared := m.decls.Lookup(key)
	read, refusal := m.values[key], error(nil)
	switch {
	case !declared:
		read, refusal = coerce.Value{}, store.ErrUnknownName
	case surface == store.Passage:
		refusal = store.ErrPassage
	case surface == store.EditorConsole, surface == store.Agent:
		read, refusal = d.Default, store.ErrDesignTime
	}
	if got, _ := door.Get(key); got != read {
		t.Fatalf("cvar_get(%s) = %v, want %v", key, got, read)
	}
	var err error
	if rapid.Bool().Draw(t, "reset") {
		v, err = d.Default, door.Reset(key)
	} else {
		err = door.Set(key, v)
	}
	if refusal == nil {
		m.wrote(t, key, v, err)
	} else if !errors.Is(err, refusal) {
		t.Fatalf("got %v, want %v", err, refusal)
	}
}

func (m *machine) Handle(t *rapid.T) {
	d, ok := m.decls.Lookup(fewNames.Draw(t, "key"))
	if !ok {
		return
	}
	if _, bound := m.handles[d.Name]; !bound {
		m.handles[d.Name] = must([]func(*store.Store, string) (handle, error){
			bind[int64], bind[float64], bind[bool], bind[string], bind[[]int64], bind[[]float64], bind[[]bool], bind[[]string],
			bind[map[string]int64], bind[map[string]float64], bind[map[string]bool], bind[map[string]string],
		}[d.Type-coerce.Int](m.game, d.Name))
	}
	v := drawNative(t, d.Type)
	if rapid.Bool().Draw(t, "plain") {
		m.wrote(t, d.Name, v, m.handles[d.Name].set(v))
		return
	}
	var seen any
	err := m.handles[d.Name].update(&seen, v)
	if must(coerce.Of(seen)) != m.values[d.Name] {
		t.Fatalf("Update saw %v, want %v", seen, m.values[d.Name])
	}
	m.wrote(t, d.Name, v, err)
}

func (m *machine) Dialogue(t *rapid.T) {
	key, n := fewNames.Draw(t, "key"), rapid.Int64().Draw(t, "n")
	_, err := must(markup.Parse(fmt.Sprintf("{set(var(%q), %d)}", key, n))).Dialogue(m.game).Render()
	m.wrote(t, key, n, err)
}

func (m *machine) Register(t *rapid.T) {
	m.serial++
	l := listening{key: fewNames.Draw(t, "key"), serial: m.serial}
	l.token = m.game.Register(l.key, func(now, old coerce.Value) { m.heard = append(m.heard, fmt.Sprint(l.serial, now, old)) })
	m.listeners = append(m.listeners, l)
}

func (m *machine) Unregister(t *rapid.T) {
	if len(m.listeners) > 0 {
		i := rapid.IntRange(0, len(m.listeners)-1).Draw(t, "listener")
		m.game.Unregister(m.listeners[i].token)
		m.listeners = slices.Delete(m.listeners, i, i+1)
	}
}

func (m *machine) Snapshot(*rapid.T) {
	m.saves = append(m.saves, saved{m.game.Snapshot(), maps.Clone(m.values)})
}

func (m *machine) Resume(t *rapid.T) {
	if len(m.saves) == 0 {
		return
	}
	save := rapid.SampledFrom(m.saves).Draw(t, "save")
	if report, err := m.game.Resume(save.snap.WithLabel("place", "marsh")); err != nil || len(report.Changes) > 0 {
		t.Fatalf("Resume: %v, %v", report.Changes, err)
	}
	m.replace(save.values)
}

func (m *machine) Restart(*rapid.T) {
	must(0, m.game.Restart())
	m.replace(m.defaults())
}

func (m *machine) Check(t *rapid.T) {
	if !slices.Equal(m.heard, m.expected) {
		t.Fatalf("listeners heard %q, want %q", m.heard, m.expected)
	}
	m.heard, m.expected = nil, nil
	for key, want := range m.values {
		if got, _ := m.game.Lookup(key); got != want {
			t.Fatalf("%s holds %v, want %v", key, got, want)
		}
		if h, ok := m.handles[key]; ok && must(coerce.Of(h.get())) != want {
			t.Fatalf("the handle on %s reads %v, want %v", key, h.get(), want)
		}
	}
	for _, save := range m.saves {
		if !maps.Equal(maps.Collect(save.snap.All()), save.values) || len(save.snap.Labels()) > 0 {
			t.Fatalf("a snapshot holds\n%swant %v", contents(save.snap), save.values)
		}
	}
}

func TestStoreMatchesAPlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { t.Repeat(rapid.StateMachineActions(newMachine(t))) })
}
