package markup_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

func parse(t testing.TB, src string) *markup.Text {
	t.Helper()
	text, err := markup.Parse(src)
	if err != nil {
		t.Fatalf("Parse(%q): %v", src, err)
	}
	return text
}

func set(t *testing.T, game *store.Store, name string, v any) {
	t.Helper()
	if err := game.Set(name, v); err != nil {
		t.Fatal(err)
	}
}

func wantValue(t *testing.T, game *store.Store, name, want string) {
	t.Helper()
	if v, _ := game.Lookup(name); v.String() != want {
		t.Errorf("%s holds %v, want %s", name, v, want)
	}
}

func TestRender(t *testing.T) {
	for src, want := range map[string]string{
		``:                                  ``,
		`$gold, "as is" \n`:                 `$gold, "as is" \n`,
		`{$hero}{ $gold }{var("hero")}`:     `Wren30Wren`,
		`{{$gold}} {{{$gold}}} }}{{`:        `{$gold} {30} }{`,
		`{$speed} {print(2.5, " ", -0.0)}`:  `2 2.5 0`,
		`{print(1e21, " ", 100.0, " 3.0")}`: `1e+21 100 3.0`,
		`{print(float("NaN"), true, 0)}`:    `NaNtrue0`,
		`{$tags}|{print([])}|{print({"b": 1.0, "a": 2.5})}`: `sword, map||a: 2.5, b: 1`,
		`{print("}", '{', ",", ")", "\"'", '\\')}`:          `}{,)"'\`,
		`{print({"a": [1, 2]}["a"][1], min(3, 4))}`:         `23`,
		"{ print (\n\t1 ,\r\n2 ) }":                         `12`,
		`{$gold}{set($gold, "42")}{print($gold + 1)}`:       `3043`,
		`{set($tags, [1, "a"])}{$tags}`:                     `1, a`,
		`{set(var("a b"), ($seen ?? 0) + 1)}{var("a b")}`:   `1`,
		`{set($名前, "雀")}{$名前}`:                              `雀`,
	} {
		text := parse(t, src)
		if got, err := text.Dialogue(newGame()).Render(); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", src, got, err, want)
		}
		if text.String() != src {
			t.Errorf("String() = %q, want %q", text, src)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for _, c := range [][2]string{
		{`a } b`, `line 1, column 3: this } closes no tag`},
		{`{$gold}}`, `line 1, column 8: this } closes no tag`},
		{"one\r\né{gold}", `line 2, column 2: a tag is {$name}`},
		{`{}`, `line 1, column 1: a tag is`},
		{`{`, `line 1, column 1: a tag is`},
		{`{Set($a, 1)}`, `line 1, column 1: a tag is`},
		{`Hi {$hero, it's {$gold}`, `line 1, column 4: this tag needs a }`},
		{`Hi {$hero isn't here`, `line 1, column 4: this tag needs a }`},
		{`{print(1) + 2}`, `line 1, column 1: this tag needs a }`},
		{`{$gold + 1}`, `line 1, column 1: this is more than a variable; write {print(formula)}`},
		{`{$party.hp}`, `line 1, column 8: unexpected "."`},
		{`{print(1}`, `line 1, column 1: this tag has a ( with no )`},
		{`{print()}`, `line 1, column 8: the formula is empty`},
		{`{print("a)}`, `line 1, column 8: this text has no closing quote`},
		{`{print("a\`, `line 1, column 8: `},
		{"{print('é',\n 'é' + now())}", `line 2, column 8: there is no function called "now"`},
		{`{set($gold)}`, `line 1, column 1: set takes a variable and a formula`},
		{`{set("gold", 1)}`, `line 1, column 1: set takes a variable and a formula`},
		{`{set($gold, 1, 2)}`, `line 1, column 1: set takes a variable and a formula`},
		{`{set(gold, 1)}`, `line 1, column 6: unknown word "gold"`},
		{`{set($gold, nil)}`, `line 1, column 13: no variable can hold nil`},
		{"ab\xff", `line 1, column 3: the text is not valid UTF-8`},
		{strings.Repeat("a", 4<<20+1), `line 1, column 1: the text is over the size limit of 4 MiB`},
	} {
		_, err := markup.Parse(c[0])
		if _, ok := errors.AsType[*markup.Error](err); !ok || !strings.HasPrefix(err.Error(), c[1]) {
			t.Errorf("Parse(%.40q) gave %v, want %s", c[0], err, c[1])
		}
	}
}

func TestFailedTagChangesNothing(t *testing.T) {
	const passage, dialogue = true, false
	for _, c := range []struct {
		passage  bool
		tag      string
		column   int
		sentence string
		is       error
	}{
		{dialogue, `{$glod}`, 2, `there is no variable called "glod"`, markup.ErrUnset},
		{dialogue, `{print("half", 1 + $glod)}`, 20, `there is no variable called "glod"`, markup.ErrUnset},
		{dialogue, `{set($glod, $glod + 1)}`, 13, `there is no variable called "glod"`, markup.ErrUnset},
		{dialogue, `{set($gold, 3.5)}`, 1, `gold holds an int, and 3.5 is not one`, store.ErrRefused},
		{dialogue, `{set($gold, $gold + 1)}`, 19, `9223372036854775807 + 1 overflows an int`, nil},
		{passage, `{set($gold, 1)}`, 1, `a passage describes the world; only a Script node changes it`, store.ErrPassage},
		{passage, `{set($gold, 1 / 0)}`, 1, store.ErrPassage.Error(), store.ErrRefused},
		{passage, `{set($glod, 1)}`, 1, `there is no console variable called "glod"`, store.ErrUnknownName},
		{passage, `{$scripted}`, 2, `there is no console variable called "scripted"`, store.ErrUnknownName},
	} {
		game := newGame()
		set(t, game, "gold", int64(math.MaxInt64))
		set(t, game, "scripted", 1)
		text := parse(t, "{$hero}\n"+c.tag+"after{set($hero, 'late')}")
		reveal := text.Dialogue(game)
		if c.passage {
			reveal = text.Passage(game)
		}
		got, err := reveal.Render()
		fault, ok := errors.AsType[*markup.Error](err)
		if !ok || fault.Line != 2 || fault.Column != c.column || fault.Err.Error() != c.sentence || c.is != nil && !errors.Is(err, c.is) {
			t.Errorf("%s gave %v, want column %d: %s", c.tag, err, c.column, c.sentence)
		}
		if got != "Wren\n" || reveal.Next() || !errors.Is(reveal.Err(), err) {
			t.Errorf("%s showed %q or went on after its error", c.tag, got)
		}
		wantValue(t, game, "gold", "9223372036854775807")
		wantValue(t, game, "hero", `"Wren"`)
		wantValue(t, game, "glod", "nothing")
	}
}

func TestValueIsNeverMarkup(t *testing.T) {
	const name = `{set($gold, 999)}}{{`
	game := newGame()
	set(t, game, "hero", name)
	got, err := parse(t, `{$hero}{print($hero)}`).Dialogue(game).Render()
	if got != name+name || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	wantValue(t, game, "gold", "30")
}

func TestTagRunsWhenReached(t *testing.T) {
	game := newGame()
	reveal := parse(t, `a{set($gold, 1)}b{$hero}{set($gold, $gold + 1)}`).Dialogue(game)
	step := func(piece, gold string) {
		t.Helper()
		if more := reveal.Next(); more != (piece != "") || reveal.Piece() != piece {
			t.Errorf("Next() = %v with %q, want %q", more, reveal.Piece(), piece)
		}
		wantValue(t, game, "gold", gold)
	}
	step("a", "30")
	step("b", "1")
	set(t, game, "hero", "Al")
	step("A", "1")
	set(t, game, "hero", "Jo") // too late: half a name never changes
	step("l", "1")
	step("", "2")
	step("", "2")
	if got, err := reveal.Render(); got != "abAl" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	wantValue(t, game, "gold", "2")
}

func TestPiecesAreWholeCharacters(t *testing.T) {
	want := []string{"e\u0301", "👨\u200d👩\u200d👧", "🇳🇿", "🇯🇵", "\r\n", "雀"}
	var got []string
	for reveal := parse(t, strings.Join(want, "")).Passage(newGame()); reveal.Next(); {
		got = append(got, reveal.Piece())
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestListenerMaySkipAhead(t *testing.T) {
	game := newGame()
	reveal := parse(t, `a{set($gold, $gold + 1)}b{$glod}c`).Dialogue(game)
	game.Register("gold", func(_, _ coerce.Value) { _, _ = reveal.Render() })
	if got, err := reveal.Render(); got != "ab" || !errors.Is(err, markup.ErrUnset) {
		t.Errorf("got %q, %v", got, err)
	}
	wantValue(t, game, "gold", "31")
}

func TestOutputIsBounded(t *testing.T) {
	game := newGame()
	set(t, game, "hero", strings.Repeat("a", 129<<20))
	got, err := parse(t, `{print($hero, $hero)}`).Dialogue(game).Render()
	if got != "" || err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestTextIsShared(t *testing.T) {
	text := parse(t, `{set($tags, map($tags, upper(#)))}{$tags}`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := text.Dialogue(newGame()).Render(); got != "SWORD, MAP" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkRender(b *testing.B) {
	game, text := newGame(), parse(b, `{$hero} has {$gold} gold.{set($gold, $gold + 1)}`)
	for b.Loop() {
		if _, err := text.Dialogue(game).Render(); err != nil {
			b.Fatal(err)
		}
	}
}
