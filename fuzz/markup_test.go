package fuzz_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/carryover-go/carryover/store"
	"github.com/carryover-go/carryover/store/markup"
)

func markupCheckError(t *testing.T, src string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	formulaCheckMessage(t, err)
	lines := strings.Split(src, "\n")
	fault, ok := errors.AsType[*markup.Error](err)
	if !ok || fault.Line < 1 || fault.Line > len(lines) ||
		fault.Column < 1 || fault.Column > utf8.RuneCountInString(lines[fault.Line-1])+1 {
		t.Fatalf("the error has no place in the text: %v", err)
	}
}

func markupSameState(a, b *store.Store) bool {
	return maps.Equal(maps.Collect(a.Snapshot().All()), maps.Collect(b.Snapshot().All()))
}

// markupCheckVerbatim holds that any text can be shown as it is, escaped or
// from a variable.
func markupCheckVerbatim(t *testing.T, game *store.Store, src string) {
	if err := game.Set("name", src); err != nil {
		t.Fatal(err)
	}
	text, err := markup.Parse("{$name}" + strings.NewReplacer("{", "{{", "}", "}}").Replace(src))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := text.Dialogue(game).Render(); got != src+src || err != nil {
		t.Fatalf("shown as %q, %v", got, err)
	}
}

// FuzzMarkup holds that revealing equals rendering, that a passage never
// writes, and that every error has a position.
func FuzzMarkup(f *testing.F) {
	for _, seed := range []string{
		`{$name} has {$gold}.{set($gold, $gold + 1)} Now {{{ $gold }}}.`,
		`{print("}", ',', {a: [1.0]}["a"], $bag)}{set(var("a b"), $items + ['\''])}{var("a b")}`,
		"e\u0301👨\u200d👩\r\n{set($max, $max + 1)}", `{set($gold, 3.5)}`, `{$none}`, `{print("a\`, "}\xff",
	} {
		f.Add(seed)
	}
	decls := formulaDecls(f)
	f.Fuzz(func(t *testing.T, src string) {
		if utf8.ValidString(src) {
			markupCheckVerbatim(t, store.New(decls), src)
		}
		text, err := markup.Parse(src)
		if markupCheckError(t, src, err); err != nil {
			return
		}

		whole, typed := store.New(decls), store.New(decls)
		want, wantErr := text.Dialogue(whole).Render()
		markupCheckError(t, src, wantErr)
		var got strings.Builder
		reveal := text.Dialogue(typed)
		for reveal.Next() {
			if reveal.Piece() == "" || !utf8.ValidString(reveal.Piece()) {
				t.Fatalf("%q is not a character", reveal.Piece())
			}
			got.WriteString(reveal.Piece())
		}
		if got.String() != want || reveal.Shown() != want || fmt.Sprint(reveal.Err()) != fmt.Sprint(wantErr) || !markupSameState(whole, typed) {
			t.Fatalf("revealed %q, %v; rendered %q, %v; or their writes differ", got.String(), reveal.Err(), want, wantErr)
		}

		read := store.New(decls)
		shown, err := text.Passage(read).Render()
		markupCheckError(t, src, err)
		if !markupSameState(read, store.New(decls)) {
			t.Fatal("a passage wrote")
		}
		if !strings.HasPrefix(want, shown) || err == nil && (shown != want || wantErr != nil) {
			t.Fatalf("the passage showed %q, %v; the dialogue %q, %v", shown, err, want, wantErr)
		}
	})
}
