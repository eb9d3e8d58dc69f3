package savetest

import (
	"encoding/json"
	"testing"

	"github.com/carryover-go/carryover"
)

func at(version int, steps ...carryover.Step) carryover.Schema[game] {
	return carryover.Schema[game]{Version: version, Steps: steps}
}

func scale(version int, factor, amended string) carryover.Step {
	return carryover.Step{Version: version, Set: names{"Gold": "$Gold * " + factor}, Amended: amended}
}

// shipScaled ships two versions. The first has a save with 5 gold.
func shipScaled(t *testing.T, step carryover.Step) string {
	dir := shipFirst(t)
	putSave(t, dir, "v1/a.json", `{"Gold": 5, "Party": []}`)
	return ship(t, at(2, step), dir)
}

func TestAnEditedStepShowsItsEffect(t *testing.T) {
	dir := shipScaled(t, scale(2, "100", ""))
	run(t, at(3, scale(2, "10", "")), dir).want("[step-changed]", "got Gold as 500, and now gets 50")
	run(t, at(3, scale(2, "(100)", "")), dir).want()
}

func TestAStepThatIsTidiedAway(t *testing.T) {
	dir := shipScaled(t, scale(2, "100", ""))
	stub := at(3, carryover.Step{Version: 2, Amended: "tidied up"})
	run(t, stub, dir).want("got Gold as 500, and now gets 5", "set Oldest to 2")
	tidied := at(3)
	tidied.Oldest = 2
	run(t, tidied, dir).want()
	accept(t, stub, dir)
	run(t, stub, dir).want()
}

func TestAFaultThatIsCorrectedTwice(t *testing.T) {
	type gold struct{ Gold int }
	inGo := func(factor int, amended string) carryover.Step {
		return carryover.Step{Version: 2, Amended: amended, Func: carryover.Func("scale", func(in gold) (gold, error) { return gold{in.Gold * factor}, nil })}
	}
	repair := scale(3, "10", "")
	repair.Repairs = 2
	for _, pair := range [][2]carryover.Step{{scale(2, "10", ""), scale(2, "100", "a typo")}, {inGo(10, ""), inGo(100, "a typo")}} {
		dir := shipScaled(t, pair[0])
		run(t, at(3, pair[1], scale(3, "10", "")), dir).want("give it Repairs: 2")
		run(t, at(3, pair[1]), dir).want()
		ship(t, at(3, pair[1], repair), dir)
		run(t, at(4, pair[1], repair), dir).want()
	}

	dir := ship(t, at(3, scale(2, "10", ""), scale(3, "10", "")), shipScaled(t, scale(2, "10", "")))
	run(t, at(4, scale(2, "100", "a typo"), scale(3, "10", "")), dir).want("got Gold as 500, and now gets 5000", "give it Repairs: 2")
}

func TestARepairIsTried(t *testing.T) {
	repair := carryover.Step{Version: 3, Repairs: 2, Set: names{"Gold": "div(100, $Gold)"}}
	run(t, at(3, scale(2, "100", "a typo"), repair), shipScaled(t, scale(2, "10", ""))).want("division by zero")
}

func TestAnEditedLegacyDecoder(t *testing.T) {
	dir := t.TempDir()
	putSave(t, dir, "v1/player.sav", `{"Gold": 5}`)
	withFactor := func(factor int) carryover.Schema[game] {
		return carryover.Schema[game]{Version: 2, Legacy: func(data []byte) (any, int, error) {
			var old game
			err := json.Unmarshal(data, &old)
			old.Gold *= factor
			return old, 1, err
		}}
	}
	ship(t, withFactor(100), dir)
	run(t, withFactor(100), dir).want()
	run(t, withFactor(1), dir).want("v1/player.sav loaded with Gold as 500, and now has 5")
}
