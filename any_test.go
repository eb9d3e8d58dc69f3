package carryover_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/migrate/foreign"
)

type bag = map[string]any

func mixedBag() bag {
	return bag{
		"int": 3, "small": uint8(200), "wide": int64(4), "huge": uint64(math.MaxUint64), "half": float32(0.1), "whole": 2.0,
		"names": []string{"a"}, "none": []string(nil), "noList": []any(nil), "grid": [2][]int16{{1}, nil}, "empty": map[string]bool{},
		"mixed": []any{1, "a", bag{"deep": []int{2}}}, "rows": []bag{{"n": 5}}, "nothing": nil,
		"own": bag{"$go": []any{"int", int64(3)}},
	}
}

func TestAnAnyKeepsItsKind(t *testing.T) {
	wantEqual(t, roundTrip(t, &one[any]{mixedBag()}).V, any(mixedBag()))
	wantEqual(t, roundTrip(t, &one[any]{[]any{time.Second, kind(2), json.Number("7")}}).V, any([]any{int64(time.Second), 2, int64(7)}))
	wantText(t, saveError(&one[any]{bag{"at": point{}}}), "V.at: ", "carryover_test.point{}")
}

func TestAnAnyKeepsItsKindThroughTools(t *testing.T) {
	schema := carryover.Schema[one[bag]]{Version: 1, New: func() *one[bag] { return &one[bag]{mixedBag()} }}
	snap := must(schema.Encode(&one[bag]{mixedBag()}))
	decls := must(decl.Parse(must(json.Marshal(must(schema.Declarations())))))
	saved, _ := snap.Get("V")
	wantEqual(t, decls.Variables()[0].Default == saved, true)
	imported, _, err := foreign.Import(must(foreign.Export(snap)), decls, nil)
	wantEqual(t, err == nil && imported.Equal(snap), true)
	wantEqual(t, must(saved.At("names")).String()+must(saved.At("mixed[0]")).String(), `["a"]1`)
}

func TestAnAnyKeepsItsKindThroughSteps(t *testing.T) {
	through := func(old any, wantRows string, step carryover.Step) any {
		t.Helper()
		step.Version = 2
		return carry(t, carryover.Schema[one[any]]{}, carryover.Schema[one[any]]{Version: 2, Steps: steps{step}}, &one[any]{old}, wantRows).V
	}
	wantEqual(t, through(bag{"lvl": 3, "xp": 4, "tags": []string{"a"}}, "renamed V.level, computed V.xp",
		carryover.Step{In: "V", Rename: names{"lvl": "level"}, Set: names{"xp": "$xp * 10"}}), any(bag{"level": 3, "xp": 40, "tags": []string{"a"}}))
	wantEqual(t, through(map[string]int8{"a": 1}, "computed V.b", carryover.Step{In: "V", Set: names{"b": "2"}}), any(map[string]int8{"a": 1, "b": 2}))
	wantEqual(t, through([]int{1, -2}, "dropped V[1]", carryover.Step{In: "V[]", Keep: "# > 0"}), any([]int{1}))
	wantEqual(t, through(int8(3), "computed V", carryover.Step{Set: names{"V": "$V * 2"}}), any(int8(6)))
	wantEqual(t, through(int8(3), "computed V", carryover.Step{Set: names{"V": "$V * 100"}}), any(int64(300)))
	wantEqual(t, carry(t, carryover.Schema[one[any]]{}, carryover.Schema[one[point]]{}, &one[any]{map[string]int{"X": 1, "Y": 2}}, "").V, point{1, 2})
}
