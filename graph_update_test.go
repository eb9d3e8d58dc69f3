package carryover_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/internal/combine"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

type soldier struct {
	Name   string
	Gold   int
	Target *soldier
}

type army struct {
	Leader *soldier
	Units  []*soldier
}

// newArmy has a, b and c. b leads, and a and b target each other.
func newArmy() *army {
	a, b, c := &soldier{Name: "a", Gold: 1}, &soldier{Name: "b", Gold: 2}, &soldier{Name: "c", Gold: 3}
	a.Target, b.Target = b, a
	return &army{Leader: b, Units: []*soldier{a, b, c}}
}

// stepped takes a game to version 2 of the same type.
func stepped[T any](t *testing.T, game *T, wantRows string, steps ...carryover.Step) *T {
	t.Helper()
	return steppedTo[T](t, game, wantRows, steps...)
}

func steppedTo[New, Old any](t *testing.T, game *Old, wantRows string, steps ...carryover.Step) *New {
	t.Helper()
	for i := range steps {
		steps[i].Version = 2
	}
	return carry(t, carryover.Schema[Old]{}, carryover.Schema[New]{Version: 2, Steps: steps}, game, wantRows)
}

func golds(units []*soldier) (all []int) {
	for _, u := range units {
		all = append(all, u.Gold)
	}
	return all
}

func TestAStepRunsOnceOnEachObject(t *testing.T) {
	tenfold := map[string]string{"Gold": "$Gold * 10"}
	for wantRows, steps := range map[string][]carryover.Step{
		"computed Units[].Gold":                                {{In: "Units[]", Set: tenfold}},
		"computed Leader.Gold, computed Units[].Gold":          {{In: "Leader", Set: tenfold}, {In: "Units[]", Set: tenfold}},
		"computed Units[].Target.Gold, computed Units[2].Gold": {{In: "Units[].Target | Units[]", Set: tenfold}},
	} {
		got := stepped(t, newArmy(), wantRows, steps...)
		wantEqual(t, golds(got.Units), []int{10, 20, 30})
		wantSame(t, got.Leader, got.Units[1], got.Units[0].Target)
	}
}

func TestAStepThatRemovesOnePlaceLeavesTheOthers(t *testing.T) {
	got := stepped(t, newArmy(), "dropped Units[1]", carryover.Step{In: "Units[]", Keep: "$Name != 'b'"})
	wantEqual(t, golds(got.Units), []int{1, 3})
	wantSame(t, got.Leader, got.Units[0].Target)

	got = stepped(t, newArmy(), "dropped Leader, added Leader", carryover.Step{Drop: []string{"Leader"}})
	wantSame(t, got.Units[1], got.Units[0].Target)
}

func TestFormulasFollowAndKeepPointers(t *testing.T) {
	got := stepped(t, newArmy(), "computed Units[].Gold, skipped Units[2].Gold",
		carryover.Step{In: "Units[]", Set: map[string]string{"Gold": "$Target.Target.Target.Gold"}})
	wantEqual(t, golds(got.Units), []int{2, 1, 3})

	got = stepped(t, newArmy(), "computed Leader, computed Units",
		carryover.Step{Set: map[string]string{"Leader": "$Leader.Target", "Units": "filter($Units, # != $Leader)"}})
	wantEqual(t, golds(got.Units), []int{1, 3})
	wantSame(t, got.Leader, got.Units[0], got.Units[0].Target.Target)
}

func TestPointersIntoTheStateFollowTheirValues(t *testing.T) {
	type camp struct {
		Units, Spare []soldier
		Selected     *soldier
		Purse        *int
	}
	newCamp := func() *camp {
		c := &camp{Units: []soldier{{Gold: 1}, {Gold: 2}}}
		c.Selected, c.Purse = &c.Units[1], &c.Units[1].Gold
		return c
	}
	got := stepped(t, newCamp(), "computed Units, computed Units[0].Gold",
		carryover.Step{Set: map[string]string{"Units": "filter($Units, #.Gold > 1)"}},
		carryover.Step{In: "Units[]", Set: map[string]string{"Gold": "$Gold * 10"}})
	wantSame(t, got.Selected, &got.Units[0])
	wantSame(t, got.Purse, &got.Units[0].Gold)
	wantEqual(t, *got.Purse, 20)

	// A formula copies a value, as an assignment does.
	got = stepped(t, newCamp(), "computed Spare, computed Units[].Gold",
		carryover.Step{Set: map[string]string{"Spare": "$Units"}},
		carryover.Step{In: "Units[]", Set: map[string]string{"Gold": "0"}})
	wantSame(t, got.Selected, &got.Units[1])
	wantEqual(t, got.Spare[1].Gold, 2)
}

func TestAnUpdateConvertsEachObjectOnce(t *testing.T) {
	type veteran struct {
		Gold   string
		Target *veteran
	}
	got := steppedTo[struct {
		Leader *veteran
		Units  []*veteran
	}](t, newArmy(), "converted Leader.Gold, dropped Leader.Name!, converted Units[].Gold, dropped Units[].Name!")
	wantSame(t, got.Leader, got.Units[1], got.Units[0].Target)
	wantEqual(t, got.Units[2].Gold, "3")
}

func TestPlacesOfDifferentTypesLoadAsTwo(t *testing.T) {
	got := steppedTo[struct {
		Leader soldier
		Units  []*soldier
	}](t, newArmy(), "converted Units[1]")
	wantEqual(t, got.Leader.Name, "b")
	wantSame(t, got.Leader.Target, got.Units[0])
}

func TestAFuncThatCopiesSharedObjectsIsReported(t *testing.T) {
	type units struct{ Units []*soldier }
	same := carryover.Func("same", func(old units) (units, error) { return old, nil })
	got := stepped(t, newArmy(), "computed Units, converted Units", carryover.Step{Func: same})
	wantSame(t, got.Units[1], got.Units[0].Target)

	whole := carryover.Func("whole", func(old army) (army, error) { return old, nil })
	got = stepped(t, newArmy(), "computed Leader, computed Units", carryover.Step{Func: whole})
	wantSame(t, got.Leader, got.Units[1])
}

func TestCopyingCannotExplode(t *testing.T) {
	type tech struct{ Needs []*tech }
	type flat struct{ Needs []flat }
	techs := []*tech{{}, {}}
	for i := range 60 {
		techs = append(techs, &tech{Needs: []*tech{techs[i], techs[i+1]}})
	}
	snap := must(carryover.Schema[one[*tech]]{Version: 1}.Encode(&one[*tech]{techs[61]}))
	_, _, err := carryover.Schema[one[flat]]{Version: 2}.Decode(snap)
	wantText(t, err, "no longer holds pointers", "limit")
	_, _, err = carryover.Schema[one[any]]{Version: 2}.Decode(snap)
	wantText(t, err, "no longer holds pointers", "limit")
	if v, _ := snap.Get("V"); len(v.String()) > 20_000 || len(must(foreign.Export(snap))) > 100_000 {
		t.Error("its text is out of proportion")
	}

	techs[0].Needs = []*tech{techs[0]}
	steppedTo[one[flat]](t, &one[*tech]{techs[0]}, "fell_back V.Needs[0]!")
}

// allocated is the bytes that f allocates, which unlike its time is the same on every machine.
func allocated(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestALongChainIsUpdatedInLinearMemory(t *testing.T) {
	type link struct {
		Level      int
		Next, Back *link
	}
	type ranked struct {
		Rank, Added int
		Next, Back  *ranked
	}
	to := carryover.Schema[one[*ranked]]{Version: 2, Steps: []carryover.Step{{Version: 2, In: "V.**", Rename: map[string]string{"Level": "Rank"}}}}
	for _, doubly := range []bool{false, true} {
		cost := func(n int) float64 {
			var head *link
			for i := range n {
				head = &link{Level: i + 1, Next: head}
				if doubly && i > 0 {
					head.Next.Back = head
				}
			}
			snap := must(carryover.Schema[one[*link]]{Version: 1}.Encode(&one[*link]{head}))
			return allocated(func() {
				got, report, err := to.Decode(snap)
				check(err)
				left := n
				for at := got.V; at != nil && at.Rank == left; at = at.Next {
					left--
				}
				if left != 0 || report.Lossy() || len(report.Changes) > 5 {
					t.Fatalf("it went wrong at %d: %v", left, rows(report.Changes))
				}
			})
		}
		if ratio := cost(20_000) / cost(2_000); ratio > 15 {
			t.Errorf("ten times the links take %.0f times the memory", ratio)
		}
	}
}

func armyAfter(play func(*army)) snapshot.Snapshot {
	game := newArmy()
	play(game)
	return must(carryover.Schema[army]{Version: 1}.Encode(game))
}

func TestADiffShowsEachObjectOnce(t *testing.T) {
	for want, play := range map[string]func(*army){
		"Units[1].Gold 2 9": func(g *army) { g.Leader.Gold = 9 },
		`Leader {"$ref": "Units[1]"} {"$ref": "Units[2]"}`:         func(g *army) { g.Leader = g.Units[2] },
		`Units[0] nothing {"Gold": 0, "Name": "", "Target": null}`: func(g *army) { g.Units = append([]*soldier{{}}, g.Units...) },
	} {
		var got []string
		for _, d := range migrate.Compare(armyAfter(func(*army) {}), armyAfter(play)) {
			got = append(got, fmt.Sprint(d.Path, " ", d.Old, " ", d.New))
		}
		wantEqual(t, strings.Join(got, "; "), want)
	}
}

func TestADiffNamesTheStepBehindASharedObject(t *testing.T) {
	to := carryover.Schema[army]{Version: 2, Steps: []carryover.Step{{Version: 2, In: "Leader", Set: map[string]string{"Gold": "9"}}}}
	old, decls := armyAfter(func(*army) {}), must(to.Declarations())
	now, _, _ := migrate.Reconcile(old, decls)
	found := must(migrate.Explain(old, now, decls))
	wantEqual(t, fmt.Sprint(found), "[{Units[1].Gold 2 9 step 2: 9}]")
}

func TestMergingKeepsReferencesRight(t *testing.T) {
	type guild struct {
		Members map[string]*soldier
		Queue   []*soldier
		Leader  *soldier
		Next    *soldier
	}
	schema := carryover.Schema[guild]{Version: 1}
	after := func(play func(*guild)) snapshot.Snapshot {
		g := &guild{Members: map[string]*soldier{"a": {Name: "a"}, "b": {Name: "b"}}, Queue: []*soldier{{Name: "x"}, {Name: "y"}, {Name: "z"}}}
		g.Leader = g.Members["a"]
		play(g)
		return must(schema.Encode(g))
	}
	merge := func(ours, theirs func(*guild)) (*guild, string) {
		merged, conflicts, err := combine.Snapshots(must(schema.Declarations()), after(ours), after(theirs), after(func(*guild) {}))
		check(err)
		game, _, err := schema.Decode(merged)
		check(err)
		where := ""
		for _, c := range conflicts {
			where += c.Path.String()
		}
		return game, where
	}
	got, conflicts := merge(func(g *guild) { g.Leader.Gold = 5 }, func(g *guild) { g.Leader.Name, g.Leader = "A", g.Members["b"] })
	wantEqual(t, conflicts, "")
	wantEqual(t, *got.Members["a"], soldier{Name: "A", Gold: 5})
	wantSame(t, got.Leader, got.Members["b"])

	_, conflicts = merge(func(g *guild) { g.Queue = g.Queue[1:] }, func(g *guild) { g.Next = g.Queue[1] })
	wantEqual(t, conflicts, "Next")
	_, conflicts = merge(func(g *guild) { delete(g.Members, "b") }, func(g *guild) { g.Next = g.Members["b"] })
	wantEqual(t, conflicts, "Members.b")
}

func TestAnExportHasReferencesAndKeepsAUsersOwn(t *testing.T) {
	type game struct {
		army
		Notes map[string]any
	}
	snap := must(carryover.Schema[game]{Version: 1}.Encode(&game{*newArmy(), map[string]any{"$ref": "Units[0]", "$$ref": map[string]any{"$ref": "x"}}}))
	text := string(must(foreign.Export(snap)))
	if flat := strings.Join(strings.Fields(text), ""); !strings.Contains(flat, `"Leader":{"$ref":"Units[1]"}`) {
		t.Errorf("the leader is no reference:\n%s", text)
	}
	back, _, err := foreign.ReadExport([]byte(text))
	if err != nil || !back.Equal(snap) {
		t.Errorf("it does not import exactly: %v\n%s", err, text)
	}
	for target, want := range map[string]string{"Units[7]": "there is none", "Notes": "there is none", "Leader": "there is none", "[": "not a path"} {
		_, _, err := foreign.ReadExport([]byte(strings.Replace(text, `"Units[1]"`, `"`+target+`"`, 1)))
		wantText(t, err, want)
	}
}

func TestATreeWithHistoryKeepsAUsersOwnRef(t *testing.T) {
	type notes = one[map[string]string]
	to := carryover.Schema[notes]{Version: 2, Steps: []carryover.Step{{Version: 2, Set: map[string]string{"V": "$V"}}}}
	old := must(carryover.Schema[notes]{Version: 1}.Encode(&notes{map[string]string{"$ref": "V", "$$ref": "x"}}))
	snap, _, err := migrate.Reconcile(old, must(to.Declarations()))
	check(err)
	text := must(foreign.Export(snap))
	back, _, err := foreign.ReadExport(text)
	if err != nil || !back.Equal(snap) || !strings.Contains(string(text), `"history"`) {
		t.Errorf("it does not import exactly: %v\n%s", err, text)
	}
}

func TestBytesThatAFormulaPassesOnAreBytes(t *testing.T) {
	pass := carryover.Step{Set: map[string]string{"V": "$V"}}
	wantEqual(t, steppedTo[one[string]](t, &one[[]byte]{[]byte("héllo")}, "computed V, converted V", pass).V, "héllo")
	steppedTo[one[string]](t, &one[[]byte]{[]byte{0xff}}, "computed V, fell_back V!", pass)

	pass.Set["V"] = "map($V, {Text: #.Data})"
	got := steppedTo[one[[]struct{ Text string }]](t, &one[[]struct{ Data []byte }]{[]struct{ Data []byte }{{[]byte("hi")}}}, "computed V, converted V[0].Text", pass)
	wantEqual(t, got.V[0].Text, "hi")

	pass.Set["V"] = "string($V)"
	wantEqual(t, steppedTo[one[string]](t, &one[[]byte]{[]byte("hi")}, "computed V", pass).V, "aGk=")
}

type ore int

func oreSchema[T any](version int, members map[string]ore, steps ...carryover.Step) carryover.Schema[T] {
	return carryover.Schema[T]{Version: version, Types: []carryover.Type{carryover.Enum(members)}, Steps: steps}
}

func TestAnEntryWhoseKeyLosesAMemberIsDroppedAlone(t *testing.T) {
	type vein struct {
		Ore ore
		X   int
	}
	type mine = one[map[vein]int]
	got := carry(t, oreSchema[mine](1, map[string]ore{"tin": -1, "iron": 0}), oreSchema[mine](2, map[string]ore{"iron": 0}),
		&mine{map[vein]int{{-1, 1}: 5, {0, 1}: 7}}, `dropped V["{\"Ore\":\"tin\",\"X\":1}"]!`)
	wantEqual(t, got.V, map[vein]int{{0, 1}: 7})
}

func TestAnEnumNumberMayGainAName(t *testing.T) {
	got := carry(t, oreSchema[one[ore]](1, map[string]ore{"iron": 0}), oreSchema[one[ore]](2, map[string]ore{"iron": 0, "gold": 7}), &one[ore]{7}, "")
	wantEqual(t, got.V, 7)
}

func TestAnObjectInAnArrayGetsThatElementsDefault(t *testing.T) {
	type later struct{ Gold, Rank int }
	type pair struct{ V [2]*later }
	a, b := &struct{ Gold int }{1}, &struct{ Gold int }{2}
	type earlier struct{ V, W [2]*struct{ Gold int } }
	to := carryover.Schema[pair]{Version: 2, New: func() *pair { return &pair{[2]*later{{Rank: 10}, {Rank: 20}}} }}
	got := carry(t, carryover.Schema[earlier]{}, to, &earlier{V: [2]*struct{ Gold int }{a, b}, W: [2]*struct{ Gold int }{a, b}}, "added V[].Rank, dropped W!")
	wantEqual(t, []later{*got.V[0], *got.V[1]}, []later{{1, 10}, {2, 20}})
}
