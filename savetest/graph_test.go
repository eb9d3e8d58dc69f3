package savetest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
)

type (
	unit struct {
		Gold   int
		Target *unit
	}
	banner struct{ Bearer unit }
	army   struct {
		*banner
		Leader  *unit
		Units   []*unit
		Reserve []unit
		Camps   map[string]unit
		Hates   map[*unit]int
	}
)

func needsGo(t *testing.T) {
	if !hasGo() {
		t.Skip("the Go types of a release are recorded only where there is a go command")
	}
}

func TestGeneratedSavesShareObjects(t *testing.T) {
	needsGo(t)
	dir := ship(t, carryover.Schema[army]{Version: 1}, t.TempDir())
	if data, err := os.ReadFile(filepath.Join(dir, "v1", "generated-4.json")); err != nil || !strings.Contains(string(data), `"$ref"`) {
		t.Errorf("the recorded graph is %s, %v", data, err)
	}
	run(t, second[army](carryover.Step{In: "Leader.** | Units[].**", Set: names{"Gold": "$Gold * 2"}}), dir).want()
	alone := Expect(1, func(_ struct{}, now army) error {
		if len(now.Units) > 0 && now.Leader != nil && now.Units[0] == now.Leader {
			return errors.New("the leader is among the units")
		}
		return nil
	})
	run(t, second[army](), dir, alone).want("the leader is among the units", `{"Leader": {"$ref": "Units[0]"}, "Units": [{"Gold": 0, "Target": null}]}`)
}

func TestGeneratedSavesHaveCycles(t *testing.T) {
	s := &suite{root: rootOf(declarationsOf(carryover.Schema[army]{Version: 1}), nil), decls: declarationsOf(carryover.Schema[army]{Version: 1})}
	for how, want := range map[sharing]bool{shared: false, cyclic: true} {
		saves, err := s.generate(&release{version: 1, decls: s.decls, root: s.root}, 50, how)
		if err != nil {
			t.Fatal(err)
		}
		found := false
		for _, save := range saves {
			game, _, err := carryover.Schema[army]{Version: 1}.Decode(save)
			if err != nil {
				t.Fatal(err)
			}
			u := game.Leader
			for hops := 0; u != nil && hops < 1000; hops++ {
				u = u.Target
			}
			found = found || u != nil
		}
		if found != want {
			t.Errorf("with sharing %d, a cycle is found: %v", how, found)
		}
	}
}

func declarationsOf(schema carryover.Schema[army]) *decl.Set {
	decls, err := schema.Declarations()
	if err != nil {
		panic(err)
	}
	return decls
}

func TestTwoStepsThatSetOneFieldOfASharedObject(t *testing.T) {
	dir := ship(t, carryover.Schema[army]{Version: 1}, t.TempDir())
	in := func(path, formula string) carryover.Step {
		return carryover.Step{In: path, Set: names{"Gold": formula}}
	}
	run(t, second[army](in("Leader", "$Gold * 10"), in("Units[]", "$Gold * 100")), dir).want("in Leader and in Units[]", "[steps-overlap]")
	run(t, second[army](in("Leader", "$Gold * 10"), in("Reserve[]", "$Gold * 100")), dir).want("[steps-overlap]")
	run(t, second[army](in("Leader", "$Gold * 10"), in("Units[]", "$Gold*10")), dir).want()
	run(t, second[army](in("Camps[]", "$Gold * 10"), in("Reserve[]", "$Gold * 100")), dir).want()
}

func TestALikeThatPicksTwoTypes(t *testing.T) {
	type (
		position struct{ X, Y int }
		size     struct{ X, Y int }
		room     struct {
			Door, Key position
			Size      size
			Walls     []item
		}
	)
	dir := ship(t, carryover.Schema[room]{Version: 1}, t.TempDir())
	run(t, second[room](carryover.Step{In: "like(Door)", Set: names{"X": "$X * 16"}}), dir).want("picks both position and size", "[like-ambiguous]")
	run(t, second[room](carryover.Step{In: "like(Walls[])", Set: names{"Count": "$Count * 16"}}), dir).want()
}

func TestAFilterInGoThatEmptiesEveryBag(t *testing.T) {
	none := carryover.Keep("none", func(in item) (bool, error) { return in.Count < 0, nil })
	run(t, second[game](carryover.Step{In: "Party[].Bag[]", Func: none}), shipFirst(t)).want(`step 2 empties Party[].Bag[]`, `"none" is never true`)
}
