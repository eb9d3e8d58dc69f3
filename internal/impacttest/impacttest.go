// Package impacttest makes the sample page that the tests of package impact read, in Go and in a browser.
package impacttest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/impact"
)

// Markup is a player's text that a page must not run.
const Markup = `<img src=x onerror="document.title='run'">`

type (
	item             struct{ ID, Name string }
	player[Luck any] struct {
		Gold, Level int
		Luck        Luck
		Bag         []item
	}
)

// Page is that of an update in which, of each 500 players, 20 hit a cap, 50 lose
// an item, 34 change level and 5 lose their luck.
func Page(t *testing.T, players int) string {
	before, err := carryover.Schema[player[float64]]{Version: 1}.Encode(&player[float64]{Bag: []item{{"rope", "Rope"}}})
	withRelic, _ := carryover.Schema[player[float64]]{Version: 1}.Encode(&player[float64]{Bag: []item{{"rope", "Rope"}, {"relic", Markup}}})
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
		tally.Add(map[bool]string{true: Markup, false: fmt.Sprint("player-", i)}[i == 7], report)
	}
	var html strings.Builder
	if err := tally.WriteHTML(&html, "What lantern version 2 does to saves", 0); err != nil {
		t.Fatal(err)
	}
	return html.String()
}
