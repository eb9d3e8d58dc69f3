package impact_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/impact"
)

const markup = `<img src=x onerror="document.title='run'">`

type (
	item             struct{ ID, Name string }
	player[Luck any] struct {
		Gold, Level int
		Luck        Luck
		Bag         []item
	}
)

// page is that of an update in which, of each 500 players, 20 hit a cap, 50 lose
// an item, 34 change level and 5 lose their luck.
func page(t *testing.T, players int) string {
	before, err := carryover.Schema[player[float64]]{Version: 1}.Encode(&player[float64]{Bag: []item{{"rope", "Rope"}}})
	withRelic, _ := carryover.Schema[player[float64]]{Version: 1}.Encode(&player[float64]{Bag: []item{{"rope", "Rope"}, {"relic", markup}}})
	decls, declErr := carryover.Schema[player[int]]{Version: 2, Steps: []carryover.Step{
		{Version: 2, Set: map[string]string{"Gold": "min($Gold * 2, 9999)", "Level": "max($Level, 5)"}},
		{Version: 2, In: "Bag[]", Keep: "$ID != 'relic'"},
	}}.Declarations()
	if err != nil || declErr != nil {
		t.Fatal(err, declErr)
	}
	number := func(v any) coerce.Value { n, _ := coerce.Of(v); return n }
	tally, random := impact.Tally{Detailed: true}, rand.New(rand.NewPCG(1, 2))
	for i := range players {
		n, snap, gold := i%500, before, 1+random.IntN(2400)+random.IntN(2400)
		if n >= 450 {
			snap = withRelic
		} else if n < 20 {
			gold = 5000 + random.IntN(3000)
		}
		level := map[bool]int{true: 1 + n%4, false: 5 + n%40}[n >= 100 && n < 134]
		snap = snap.With("Gold", number(gold)).With("Level", number(level)).With("Luck", number(map[bool]float64{true: 2.5, false: 2}[n%100 == 7]))
		_, report, err := migrate.Reconcile(snap, decls)
		if err != nil {
			t.Fatal(err)
		}
		tally.Add(map[bool]string{true: markup, false: fmt.Sprint("player-", i)}[i == 7], report)
	}
	var html strings.Builder
	if err := tally.WriteHTML(&html, "What lantern version 2 does to saves", 0); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestThePageSaysWhoIsAffectedLossesFirst(t *testing.T) {
	rest := page(t, 500)
	if strings.Contains(rest, "<img") || strings.Contains(rest, "http") || strings.Count(rest, " hit a ") != 2 {
		t.Error("it has a player's markup, a link, or another limit than the two")
	}
	for _, want := range []string{
		"5 of 500 saves</b>: <code>Luck</code> fell back",
		"50 of 500 saves</b>: <code>Bag[]</code> lost an item",
		"20 of 500 saves</b>: <code>Gold</code> hit a cap of 9,999",
		"34 of 500 saves</b>: <code>Level</code> hit a floor of 5",
		"34 of 500 saves</b>: <code>Level</code> was computed", "before: 1 to 4", "after: 5",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order", want)
		}
	}
}

func TestThePageStaysSmall(t *testing.T) {
	if size := len(page(t, 100_000)); size > 64<<10 {
		t.Errorf("it is %d bytes", size)
	}
}

func TestAnyNumbersCanBeCharted(t *testing.T) {
	tally := impact.Tally{Detailed: true}
	for _, x := range []float64{5e-324, 0, -1e-300, 1, math.MaxFloat64, -math.MaxFloat64, math.NaN(), math.Inf(1)} {
		old, _ := coerce.From(x)
		now, _ := coerce.From(-x/2 + 1)
		tally.Add("a", migrate.Report{Changes: []migrate.Change{{Kind: migrate.Computed, Name: "x", Old: old, New: now}}})
	}
	var html strings.Builder
	if err := tally.WriteHTML(&html, "", 0); err != nil || strings.Count(html.String(), "<rect") < 4 {
		t.Errorf("got %v and %s", err, &html)
	}
}
