package store_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

const (
	passageSentence = "a passage describes the world; only a Script node changes it"
	designSentence  = "no campaign is running, so a console variable holds its default — press play, or put this in a Script node"
)

// scene is a new game and a record of what was seen in it.
type scene struct {
	*store.Store
	script store.Console
	seen   []string
}

// see records a call's error, or else its results.
func (s *scene) see(results ...any) {
	if err, failed := results[len(results)-1].(error); failed {
		s.seen = append(s.seen, err.Error())
		return
	}
	if results[len(results)-1] == nil {
		results = results[:len(results)-1]
	}
	if len(results) > 0 {
		s.seen = append(s.seen, strings.TrimSpace(fmt.Sprintln(results...)))
	}
}

func (s *scene) watch(key, name string) store.Listener {
	return s.Register(key, func(now, old coerce.Value) { s.see(name, now, old) })
}

func (s *scene) say(text string) { s.see(must(markup.Parse(text)).Dialogue(s.Store).Render()) }

func (s *scene) onEverySurface(do func(store.Console)) {
	for surface := store.ScriptNode; surface <= store.Agent; surface++ {
		do(s.On(surface))
	}
}

// reload takes the scene's state through bytes into a game with other declarations.
func (s *scene) reload(declarations string) {
	var snap snapshot.Snapshot
	s.see(snap.UnmarshalBinary(must(s.Snapshot().MarshalBinary())))
	s.Store = store.New(must(decl.Parse([]byte(declarations))))
	must(s.Resume(snap))
}

func times(n int, text string) string { return strings.TrimSuffix(strings.Repeat(text+"|", n), "|") }

type rule struct {
	says string
	do   func(*scene)
	want string // what was seen, with | between
}

func checkRules(t *testing.T, rules []rule) {
	for _, r := range rules {
		t.Run(r.says, func(t *testing.T) {
			s := &scene{Store: newGame()}
			s.script = s.On(store.ScriptNode)
			if r.do(s); strings.Join(s.seen, "|") != r.want {
				t.Errorf("\n got %s\nwant %s", strings.Join(s.seen, "|"), r.want)
			}
		})
	}
}

func TestConsoleVariableRules(t *testing.T) {
	checkRules(t, []rule{
		{"names come in declaration order, without undeclared ones", func(s *scene) {
			s.see(s.Set("extra", 1))
			s.onEverySurface(func(c store.Console) { s.see(c.Names()) })
			s.see(s.script.Get("extra"))
		}, times(5, "[gold tags luck lit hero bag]") + `|there is no console variable called "extra"`},
		{"a type is one of the twelve names", func(s *scene) {
			s.onEverySurface(func(c store.Console) { s.see(c.Type("bag")) })
		}, times(5, "map<int>")},
		{"without a default a variable holds its type's", func(s *scene) {
			for _, name := range []string{"tags", "luck", "lit", "bag"} {
				s.see(s.script.Get(name))
			}
		}, "[]|0.0|false|{}"},
		{"a running game reads the value, and design time the default", func(s *scene) {
			s.see(s.script.Set("gold", 7))
			s.onEverySurface(func(c store.Console) { s.see(c.Get("gold")) })
		}, "7|7|7|100|100"},
		{"only a Script node and the playthrough console set", func(s *scene) {
			s.watch("gold", "set")
			s.onEverySurface(func(c store.Console) { s.see(c.Set("gold", 7)) })
		}, "set 7 100|set 7 7|" + passageSentence + "|" + times(2, designSentence)},
		{"only they reset, and a reset goes back to the default", func(s *scene) {
			s.see(s.script.Set("gold", 7))
			s.watch("gold", "reset")
			s.onEverySurface(func(c store.Console) { s.see(c.Reset("gold")) })
		}, "reset 100 7|reset 100 100|" + passageSentence + "|" + times(2, designSentence)},
		{"an unknown name is checked before the surface, by every function", func(s *scene) {
			s.onEverySurface(func(c store.Console) {
				s.see(c.Type("Gold"))
				s.see(c.Get("Gold"))
				s.see(c.Set("Gold", nil))
				s.see(c.Reset("Gold"))
			})
		}, times(20, `there is no console variable called "Gold"`)},
		{"a blank name is checked first", func(s *scene) {
			s.onEverySurface(func(c store.Console) {
				s.see(c.Type(""))
				s.see(c.Get(" "))
				s.see(c.Set("\t", nil))
				s.see(c.Reset(""))
			})
		}, times(5, "cvar_type: needs a name|cvar_get: needs a name|cvar_set: needs a name|cvar_reset: needs a name")},
		{"the surface is checked before the value", func(s *scene) { s.see(s.On(store.Passage).Set("gold", 3.5)) }, passageSentence},
		{"a write is coerced", func(s *scene) {
			for _, name := range []string{"gold", "luck", "hero"} {
				s.see(s.script.Set(name, 3))
				s.see(s.script.Get(name))
			}
		}, `3|3.0|"3"`},
		{"the refusal is one sentence, and nothing is written", func(s *scene) {
			for _, v := range []any{3.5, math.NaN(), true, "a\"b", []int{1}, map[string]int{}, nil} {
				s.see(s.script.Set("gold", v))
			}
			s.see(s.script.Set("tags", "sword"))
			s.see(s.script.Set("bag", map[string]any{"a": "x"}))
			s.see(s.script.Get("gold"))
		}, "gold holds an int, and 3.5 is not one|gold holds an int, and NaN is not one|gold holds an int, and true is not one|" +
			`gold holds an int, and "a\"b" is not one|gold holds an int, and a list is not one|gold holds an int, and an object is not one|` +
			`gold holds an int, and nothing is not one|tags holds a list<string>, and "sword" is not one|bag holds a map<int>, and an object is not one|100`},
		{"every door refuses with the same sentence", func(s *scene) {
			s.see(s.Set("hero", "\xff"))
			s.see(s.script.Set("hero", "\xff"))
			s.see(must(store.Bind[string](s.Store, "hero")).Set("\xff"))
		}, times(3, `hero holds a string, and "\xff" is not one`)},
		{"a collection is copied in and out", func(s *scene) {
			tags := []string{"wanted"}
			s.see(s.script.Set("tags", tags))
			tags[0] = "in"
			must(s.script.Get("tags")).Any().([]string)[0] = "out"
			s.see(s.script.Get("tags"))
		}, `["wanted"]`},
		{"a new playthrough starts from the defaults", func(s *scene) {
			tags := must(store.Bind[[]string](s.Store, "tags"))
			s.see(tags.Update(func(t []string) []string { return append(t, "wanted") }))
			must(0, s.Restart())
			s.see(tags.Get())
		}, "[]"},
		{"on resume the added default, the removed go, and what no longer fits falls back", func(s *scene) {
			s.see(s.script.Set("luck", 3.5))
			s.reload(`{"variables": [{"name": "gold", "type": "int"}, {"name": "luck", "type": "int", "default": 1}, {"name": "new", "type": "int", "default": 2}]}`)
			for name, v := range s.Snapshot().All() {
				s.see(name, v)
			}
		}, "gold 100|luck 1|new 2"},
	})
}

func TestVariableStoreRules(t *testing.T) {
	checkRules(t, []rule{
		{"the first Get creates a key, and tells no listener", func(s *scene) {
			s.watch("playerName", "heard")
			s.see(s.Get("playerName", "Alex"))
			s.see(s.Get("playerName", "Sam"))
			s.see(s.Get("gold", nil))
		}, `"Alex"|"Alex"|100`},
		{"an undeclared key holds any of the twelve types, and nothing else", func(s *scene) {
			s.watch("x", "heard")
			s.see(s.Set("x", 1))
			s.see(s.Set("x", []any{1, 0.5}))
			s.see(s.Set("x", []any{1, "a"}))
			s.see(s.Get("y", nil))
			s.see(s.Lookup("y"))
		}, "heard 1 nothing|heard [1.0, 0.5] 1|x cannot hold a list: it mixes an int with a string|y cannot hold nothing|nothing false"},
		{"a name that no save could hold is refused at the write", func(s *scene) {
			s.see(s.Set("", 1))
			s.see(s.Get("a\n", 1))
		}, `a variable needs a name|the name "a\n" has space around it`},
		{"an undeclared key survives a save, and can be declared later", func(s *scene) {
			s.see(s.Set("met", true))
			s.see(s.Set("age", "9"))
			s.reload(`{"variables": [{"name": "age", "type": "int"}]}`)
			s.see(s.Lookup("met"))
			s.see(s.Lookup("age"))
			must(0, s.Restart())
			s.see(s.Lookup("met"))
		}, "true true|9 true|nothing false"},
		{"listeners run in order, before Set returns, even for an equal value", func(s *scene) {
			s.watch("gold", "A")
			s.watch("gold", "B")
			s.see(s.Set("gold", 100))
			s.see("returned")
			s.see(s.Set("gold", "x"))
		}, `A 100 100|B 100 100|returned|gold holds an int, and "x" is not one`},
		{"Unregister takes exactly what Register gave", func(s *scene) {
			hear := func(now, _ coerce.Value) { s.see(now) }
			first := s.Register("gold", hear)
			other := s.Register("gold", hear)
			s.Unregister(first)
			s.Unregister(first)
			s.Unregister(store.Listener{})
			newGame().Unregister(other)
			s.see(s.Set("gold", 1))
		}, "1"},
		{"a listener may remove itself and add another", func(s *scene) {
			var a store.Listener
			a = s.Register("gold", func(_, _ coerce.Value) {
				s.see("A")
				s.Unregister(a)
				s.watch("gold", "D")
			})
			s.watch("gold", "B")
			s.watch("gold", "C")
			s.see(s.Set("gold", 1))
			s.see(s.Set("gold", 2))
		}, "A|B 1 100|C 1 100|B 2 1|C 2 1|D 2 1"},
		{"a listener that is removed before its turn does not run", func(s *scene) {
			var b store.Listener
			s.Register("gold", func(_, _ coerce.Value) { s.Unregister(b) })
			b = s.watch("gold", "B")
			s.watch("gold", "C")
			s.see(s.Set("gold", 1))
		}, "C 1 100"},
		{"Resume notifies once for each change, with the whole state in place", func(s *scene) {
			snap := s.Snapshot()
			s.see(errors.Join(s.Set("gold", 1), s.Set("hero", "Ash"), s.Set("extra", 1)))
			s.Register("gold", func(_, _ coerce.Value) { s.see(s.Lookup("hero")) })
			s.watch("luck", "unchanged")
			s.watch("extra", "removed")
			must(s.Resume(snap))
		}, `"Wren" true|removed nothing 1`},
		{"a Resume that fails changes nothing", func(s *scene) {
			newer := s.Snapshot().WithVersion(2)
			s.see(s.Set("gold", 1))
			s.watch("gold", "heard")
			_, err := s.Resume(newer)
			s.see(err != nil)
			s.see(s.Lookup("gold"))
		}, "true|1 true"},
		{"dialogue and scripts share one store", func(s *scene) {
			s.see(s.Set("met", "Moth"))
			s.say(`{$met}: {set($gold, $gold + 1)}{print($gold, " gold")}`)
			s.see(s.Get("gold", nil))
		}, "Moth: 101 gold|101"},
		{"a write shows in dialogue that is being revealed", func(s *scene) {
			reveal := must(markup.Parse("a{$gold}")).Dialogue(s.Store)
			reveal.Next()
			s.see(s.Set("gold", 5))
			s.see(reveal.Render())
		}, "a5"},
		{"a value is never read as markup", func(s *scene) {
			s.see(s.Set("hero", "{set($gold, 999)}"))
			s.say("{$hero} {$gold}")
		}, "{set($gold, 999)} 100"},
		{"overflow in dialogue is refused", func(s *scene) {
			s.see(s.Set("gold", int64(math.MaxInt64)))
			_, err := must(markup.Parse("{set($gold, $gold + 1)}")).Dialogue(s.Store).Render()
			s.see(err != nil)
			s.see(s.Lookup("gold"))
		}, "true|9223372036854775807 true"},
	})
}

func TestRefusalsCanBeToldApart(t *testing.T) {
	game := newGame()
	refusals := map[error]error{
		store.ErrBlankName:   game.On(store.Agent).Reset(""),
		store.ErrUnknownName: game.On(store.Agent).Reset("x"),
		store.ErrPassage:     game.On(store.Passage).Reset("gold"),
		store.ErrDesignTime:  game.On(store.Agent).Reset("gold"),
		nil:                  game.On(store.ScriptNode).Set("gold", 3.5),
	}
	for cause, err := range refusals {
		if _, isValue := errors.AsType[*coerce.Error](err); !errors.Is(err, store.ErrRefused) || isValue != (cause == nil) {
			t.Errorf("%v is not the refusal it should be", err)
		}
		for other := range refusals {
			if other != nil && errors.Is(err, other) != errors.Is(other, cause) {
				t.Errorf("%v against %v", err, other)
			}
		}
	}
	if err := game.On(0).Set("gold", 1); !errors.Is(err, store.ErrRefused) {
		t.Errorf("no surface at all gave %v", err)
	}
}
