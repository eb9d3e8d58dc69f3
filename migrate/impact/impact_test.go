package impact_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/bulk"
	"github.com/carryover-go/carryover/migrate/impact"
)

func write(t *testing.T, page *impact.Page) string {
	t.Helper()
	var out strings.Builder
	if err := page.WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// savesOf returns the JSON that a page has for its script to list.
func savesOf(t *testing.T, out string) string {
	t.Helper()
	_, rest, _ := strings.Cut(out, `id="save-data">`)
	var packed string
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&packed); err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		t.Fatal(err)
	}
	saves, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(saves)
}

// wantInOrder checks what a page says before its script has run.
func wantInOrder(t *testing.T, page *impact.Page, phrases ...string) {
	t.Helper()
	markup, _, _ := strings.Cut(write(t, page), "<script")
	text := html.UnescapeString(regexp.MustCompile(`(?s)<style>.*</style>|<svg.*?</svg>|<[^>]*>`).ReplaceAllString(markup, ""))
	rest := text
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		if !found {
			t.Fatalf("%q is missing, or out of order, in %.3000s", phrase, text)
		}
	}
}

func declare[T any](t *testing.T, steps ...carryover.Step) *decl.Set {
	t.Helper()
	for i := range steps {
		steps[i].Version = 2
	}
	decls, err := carryover.Schema[T]{Version: 2, Steps: steps}.Declarations()
	if err != nil {
		t.Fatal(err)
	}
	return decls
}

// update returns the page for games of version 1, which are named by their index.
func update[T any](t *testing.T, decls *decl.Set, games ...T) *impact.Page {
	t.Helper()
	page := &impact.Page{}
	for i, game := range games {
		snap, err := carryover.Schema[T]{Version: 1}.Encode(&game)
		if err != nil {
			t.Fatal(err)
		}
		result := bulk.Try(snap, decls, nil)
		result.Slot = fmt.Sprint("player-", i)
		page.Add(result)
	}
	return page
}

func TestEachChangeIsUnderItsTrueHeading(t *testing.T) {
	type before struct {
		Gold, Level, Coins, Karma, Unused int
		Luck                              float64
		Pass                              bool
	}
	type after struct {
		Gold, Level, Copper, Luck, Bonus int
		Pass                             bool
	}
	decls := declare[after](t, carryover.Step{
		Set:  map[string]string{"Gold": "min($Gold * 2, 999)", "Level": "max($Level, 5)", "Pass": "false", "Copper": "$Coins * 10", "Bonus": "$Missing + 1"},
		Drop: []string{"Coins", "Karma", "Unused"},
	})
	page := update(t, decls,
		before{Gold: 5000, Level: 1, Coins: 3, Karma: 7},
		before{Gold: 2000, Level: 3, Coins: 3, Luck: 2.5},
		before{Gold: 10, Level: 9, Coins: 3, Pass: true},
		before{Gold: 20, Level: 9, Coins: 3})
	wantInOrder(t, page, "3 lose something", "0 cannot load", "1 change, and lose nothing", "0 are untouched", "makes 4 in all",
		"Lost by accident", "1 of 4 saves: Luck goes back to its default",
		"Taken away", "2 of 4 saves: Gold goes down", "2 of these saves hit a cap of 999", "In player-0: 5000 → 999",
		"1 of 4 saves: Karma is removed", "1 of 4 saves: Pass is emptied or turned off",
		"A step could not run", "4 of 4 saves: Bonus is left as it was",
		"Gained or raised", "2 of 4 saves: Gold goes up", "2 of 4 saves: Level goes up", "hit a floor of 5", "before: 1 to 3", "after: 5",
		"Other changes", "4 of 4 saves: Coins is replaced", "4 of 4 saves: Unused is removed, and held nothing")
}

func TestEachCauseHasACardThatCountsSavesAndValues(t *testing.T) {
	type item struct{ ID string }
	type game struct {
		Bag    []item
		Scores []int
	}
	decls := declare[game](t,
		carryover.Step{In: "Bag[]", Keep: "$ID != 'relic'"}, carryover.Step{In: "Bag[]", Keep: "$ID != 'key'"},
		carryover.Step{Set: map[string]string{"Scores": "[5, 5, 5]"}})
	page := update(t, decls,
		game{[]item{{"relic"}, {"rope"}, {"relic"}, {"key"}}, []int{9, 1, 8}},
		game{[]item{{"relic"}}, []int{5, 5, 5}},
		game{[]item{{"rope"}}, []int{5, 5, 5}})
	wantInOrder(t, page, "2 lose something", "1 are untouched",
		"2 of 3 saves: Bag[] loses an item", "3 values · step 2 keeps only $ID != 'relic'",
		"1 of 3 saves: Bag[] loses an item", "1 value · step 2 keeps only $ID != 'key'",
		"1 of 3 saves: Scores[] goes down", "2 values", "Gained", "1 of 3 saves: Scores[] goes up", "1 value")
}

func TestAFieldThatChangesTypeHasOneCardForAllElements(t *testing.T) {
	type oldHero struct{ Luck float64 }
	type before struct {
		Party    []oldHero
		Tutorial bool
	}
	type after struct{ Party []struct{ Luck int } }
	page := update(t, declare[after](t),
		before{Party: []oldHero{{0.5}}},
		before{Party: []oldHero{{1}, {1.5}, {2.5}}, Tutorial: true},
		before{Party: []oldHero{{1}, {2}, {3.5}}})
	wantInOrder(t, page, "3 of 3 saves: Party[].Luck goes back to its default", "4 values",
		"3 of 3 saves: Tutorial is lost", "the update no longer has it", "In player-1: true",
		"2 of 3 saves: Party[].Luck has a new type", "3 values")
}

func changeOf(t *testing.T, name string, old, now float64) migrate.Change {
	before, err := coerce.From(old)
	after, err2 := coerce.From(now)
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	return migrate.Change{Kind: migrate.Computed, Name: name, Old: before, New: after}
}

func TestNoLimitHidesALossOrAName(t *testing.T) {
	var changes []migrate.Change
	for i := range 300 {
		changes = append(changes, changeOf(t, fmt.Sprint("lowered", i), 2, 1), changeOf(t, fmt.Sprint("raised", i), 1, 2))
	}
	// Together these are several times what a page may hold.
	page := &impact.Page{}
	folder := strings.Repeat("folder/", 40)
	for i := range 1000 {
		page.Add(bulk.Result{Slot: fmt.Sprint(folder, i, ".db"), Report: migrate.Report{Changes: changes}})
	}
	page.Add(bulk.Result{Slot: "last", Report: migrate.Report{Changes: []migrate.Change{changeOf(t, "rare", 2, 1)}}})

	wantInOrder(t, page, "1,001 lose something", "leaves out the values before and after", "--json",
		"1,000 of 1,001 saves: lowered99 goes down", "1 of 1,001 saves: rare goes down", "In last", "100 more causes")
	out := write(t, page)
	saves := savesOf(t, out)
	if cards, names := strings.Count(out, " <bdi>goes down"), strings.Count(saves, `"n":"`+folder); cards != 301 || names != 1000 || len(out)+len(saves) > 6<<20 {
		t.Errorf("it has %d cards of losses and %d names, in %d bytes", cards, names, len(out))
	}
}

func TestHarmlessSavesPastTheLimitAreCounted(t *testing.T) {
	page := &impact.Page{}
	for range 200_005 {
		page.Add(bulk.Result{Slot: "a"})
	}
	page.Add(bulk.Result{Slot: "harmed", Report: migrate.Report{Changes: []migrate.Change{changeOf(t, "x", 2, 1)}}})
	wantInOrder(t, page, "200,005 are untouched", "the names of 5 saves that lose nothing", "In harmed")
}

func TestAnyNumbersCanBeCharted(t *testing.T) {
	page := &impact.Page{}
	for _, x := range []float64{5e-324, 0, -1e-300, 1, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1)} {
		page.Add(bulk.Result{Slot: "a", Report: migrate.Report{Changes: []migrate.Change{changeOf(t, "x", x, -x/2+1)}}})
	}
	if out := write(t, page); strings.Count(out, "<rect") < 4 || !strings.Contains(savesOf(t, out), `"n":"a"`) {
		t.Errorf("got %s", out)
	}
}
