package carryover_test

import (
	"encoding/json"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/combine"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/foreign"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// A mod gives each scout a rival and a guild, and the game a favourite.
type (
	scout struct {
		HP int
		carryover.Unknown
	}
	modScout struct {
		HP    int
		Rival *modScout
		Guild *guild
	}
	guild struct {
		Dues   int
		Master *modScout
		Ally   *guild
	}
	patrol[U any] struct {
		Units []U
		Miles int
		carryover.Unknown
	}
	modPatrol[U any] struct {
		Units     []U
		Favourite *modScout
		Miles     int
	}
)

const keptOfPatrol = "converted Favourite, converted Units[].Guild, converted Units[].Rival"

func joinGuild(a, b, c *modScout) {
	g := &guild{Dues: 5, Master: b}
	g.Ally = g
	*a, *b, *c = modScout{1, b, g}, modScout{2, a, g}, modScout{HP: 3}
}

func newPatrol() *modPatrol[*modScout] {
	a, b, c := new(modScout), new(modScout), new(modScout)
	joinGuild(a, b, c)
	return &modPatrol[*modScout]{Units: []*modScout{a, b, c}, Favourite: c}
}

func wantGuild(t *testing.T, a, b *modScout) {
	t.Helper()
	wantSame(t, a.Rival, b, a.Guild.Master)
	wantSame(t, b.Rival, a)
	wantSame(t, a.Guild, b.Guild, a.Guild.Ally)
}

func TestKeptPointersKeepTheirIdentity(t *testing.T) {
	t.Run("to objects", func(t *testing.T) {
		on, off := release[modPatrol[*modScout]](1), release[patrol[*scout]](1)
		game := carry(t, on, off, newPatrol(), keptOfPatrol)
		game.Units[0], game.Units[2] = game.Units[2], game.Units[0]
		game.Units[1].HP = 20
		back := carry(t, off, on, game, "")
		wantGuild(t, back.Units[2], back.Units[1])
		wantSame(t, back.Favourite, back.Units[0])
		wantEqual(t, back.Units[2].Rival.HP, 20)
	})
	t.Run("to elements", func(t *testing.T) {
		on, off := release[modPatrol[modScout]](1), release[patrol[scout]](1)
		units := make([]modScout, 3)
		joinGuild(&units[0], &units[1], &units[2])
		game := carry(t, on, off, &modPatrol[modScout]{Units: units, Favourite: &units[2]}, keptOfPatrol)
		game.Units = append([]scout{{HP: 9}}, game.Units...)
		back := carry(t, off, on, game, "added Units[0].Guild, added Units[0].Rival")
		wantGuild(t, &back.Units[1], &back.Units[2])
		wantSame(t, back.Favourite, &back.Units[3])
	})
	t.Run("through steps, which change each object once", func(t *testing.T) {
		back := through[patrol[*scout], modPatrol[*modScout]](t, newPatrol(), nil,
			carryover.Step{Version: 2, In: "Units[].Guild", Set: map[string]string{"Dues": "$Dues * 10 + $Master.HP"}},
			carryover.Step{Version: 3, In: "Units[].Rival | Favourite", Set: map[string]string{"HP": "$HP + 100"}})
		wantGuild(t, back.Units[0], back.Units[1])
		wantEqual(t, []int{back.Units[0].Guild.Dues, back.Units[2].HP}, []int{52, 103})
	})
}

func TestAKeptPointerWhoseTargetChanges(t *testing.T) {
	on, off := release[modPatrol[*modScout]](1), release[patrol[*scout]](1)
	t.Run("it is removed", func(t *testing.T) {
		game := carry(t, on, off, newPatrol(), keptOfPatrol)
		game.Units = game.Units[:2]
		back := carry(t, off, on, game, "fell_back Favourite!")
		wantEqual(t, back.Favourite, nil)
		wantGuild(t, back.Units[0], back.Units[1])
	})
	t.Run("it is copied", func(t *testing.T) {
		game := carry(t, on, off, newPatrol(), keptOfPatrol)
		game.Units = append(game.Units, new(*game.Units[1]))
		back := carry(t, off, on, game, "converted Units[3]")
		wantGuild(t, back.Units[0], back.Units[1])
		wantEqual(t, back.Units[3], back.Units[1])
		wantSame(t, back.Units[3].Guild, back.Units[1].Guild)
	})
	t.Run("another save has one like it", func(t *testing.T) {
		other := newPatrol()
		other.Units[0].Guild.Dues = 6
		game := carry(t, on, off, newPatrol(), keptOfPatrol)
		game.Units = append(game.Units, carry(t, on, off, other, keptOfPatrol).Units[:2]...)
		back := carry(t, off, on, game, "")
		wantGuild(t, back.Units[0], back.Units[1])
		wantGuild(t, back.Units[3], back.Units[4])
		wantEqual(t, []int{back.Units[0].Guild.Dues, back.Units[3].Guild.Dues}, []int{5, 6})
	})
}

func TestAKeptPointerToAStructWithNoUnknownIsAReportedCopy(t *testing.T) {
	type base struct {
		Held *wand
		carryover.Unknown
	}
	type modded struct{ Held, Blessed *wand }
	w := &wand{1}
	game := carry(t, release[modded](1), release[base](1), &modded{w, w}, "converted Blessed, dropped Blessed!")
	game.Held.Charges = 2
	wantEqual(t, carry(t, release[base](1), release[modded](1), game, ""), &modded{&wand{2}, &wand{1}})
}

func TestAGameThatPointsToItselfKeepsValues(t *testing.T) {
	type base struct {
		Self *base
		carryover.Unknown
	}
	type modded struct {
		Self *modded
		Mana int
		carryover.Unknown
	}
	first := &modded{Mana: 4}
	first.Self = first
	game := carry(t, release[modded](1), release[base](1), first, "converted Mana")
	wantSame(t, game, game.Self)
	game = carry(t, release[base](1), release[base](2), game, "converted Mana")
	back, _, err := release[modded](2).Decode(must(release[base](2).Encode(game)))
	check(err)
	wantSame(t, back, back.Self)
	wantEqual(t, back.Mana, 4)
}

func TestCopiesForManyUnknownsAreBounded(t *testing.T) {
	type atlas struct{ Tiles []byte }
	shared := &atlas{make([]byte, 1<<20)}
	game := new(patrol[struct{ Atlas *atlas }])
	for range 40 {
		game.Units = append(game.Units, struct{ Atlas *atlas }{shared})
	}
	_, _, err := release[patrol[scout]](1).Decode(must(release[patrol[struct{ Atlas *atlas }]](1).Encode(game)))
	wantText(t, err, "].Atlas is not declared", "over the limit of 32 MiB")
}

func TestToolsWorkOnKeptValues(t *testing.T) {
	step := carryover.Step{Version: 2, In: "Units[].Guild", Set: map[string]string{"Dues": "$Dues * 10"}}
	on, off := release[modPatrol[*modScout]](2, step), release[patrol[*scout]](2, step)
	first := must(release[modPatrol[*modScout]](1).Encode(newPatrol()))
	wantReturn := func(t *testing.T, save snapshot.Snapshot) *modPatrol[*modScout] {
		t.Helper()
		back, _, err := on.Decode(save)
		check(err)
		wantGuild(t, back.Units[0], back.Units[1])
		wantEqual(t, back.Units[0].Guild.Dues, 50)
		return back
	}
	played := func(play func(*patrol[*scout])) snapshot.Snapshot {
		game, _, err := off.Decode(first)
		check(err)
		play(game)
		return must(off.Encode(game))
	}
	untouched := played(func(*patrol[*scout]) {})
	decls := must(decl.Parse(must(json.Marshal(must(off.Declarations())))))

	t.Run("JSON declarations keep what the game would", func(t *testing.T) {
		save, report, err := migrate.Reconcile(first, decls)
		check(err)
		wantEqual(t, report.Lossy(), false)
		wantEqual(t, migrate.Compare(untouched, save), nil)
		wantReturn(t, save)
		again, report, err := migrate.Reconcile(save, decls)
		check(err)
		wantEqual(t, again.Equal(save) && len(report.Changes) == 0, true)
	})
	t.Run("an export", func(t *testing.T) {
		save, _, err := foreign.Import(must(foreign.Export(untouched)), decls, nil)
		check(err)
		wantReturn(t, save)
	})
	t.Run("a diff", func(t *testing.T) {
		differences := migrate.Compare(untouched, played(func(g *patrol[*scout]) { g.Units[2].HP++ }))
		wantEqual(t, len(differences), 1)
		wantEqual(t, differences[0].Path, "Units[2].HP")
	})
	t.Run("a merge", func(t *testing.T) {
		ours, theirs := played(func(g *patrol[*scout]) { g.Miles = 8 }), played(func(g *patrol[*scout]) { g.Units[1].HP = 9 })
		merged, conflicts, err := combine.Snapshots(decls, ours, theirs, untouched)
		check(err)
		wantEqual(t, len(conflicts), 0)
		back := wantReturn(t, merged)
		wantEqual(t, []int{back.Miles, back.Units[0].Rival.HP}, []int{8, 9})
	})
}
