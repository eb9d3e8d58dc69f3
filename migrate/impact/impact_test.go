package impact_test

import (
	"math"
	"strings"
	"testing"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/impacttest"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/impact"
)

func TestThePageSaysWhoIsAffectedLossesFirst(t *testing.T) {
	rest := impacttest.Page(t, 500)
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
	if size := len(impacttest.Page(t, 100_000)); size > 64<<10 {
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
