//go:build unix

package updates_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

var (
	editCount = flag.Int("edits", 24, "how many different edits the detector tries")
	editOnly  = flag.String("edits.only", "", "a regular expression; of those edits, try only the ones that it matches")
	editSeed  = flag.Uint64("edits.seed", 1, "another number makes other edits")
)

// batchSize bounds the builds in one test binary, and so the linker's memory.
const batchSize = 130

// trial is one edit, with what savetest and the oracle said of it.
type trial struct{ kind, did, failure, harm string }

// TestDetector measures savetest as a detector of harmful edits. Each game has shipped
// two versions, and gets one edit for its third. It fails if a harmful edit passes,
// and in a run of 500 or more if 5% of the harmless ones fail.
func TestDetector(t *testing.T) {
	m := newModule(t)
	var games []source
	shipped := map[string][]string{}
	for _, name := range []string{"dungeon", "farm", "empire"} {
		game := readSource(t, name)
		games = append(games, game)
		for _, release := range []source{game.first(), game} {
			built := m.add(release.marked().build())
			shipped[name] = append(shipped[name], built)
			m.must(name, job{Do: "release", Build: built, Dir: "releases/" + name})
		}
	}
	only := regexp.MustCompile(*editOnly)
	random, trials := rand.New(rand.NewPCG(*editSeed, 0)), map[string]*trial{}
	for len(trials) < *editCount {
		game := games[len(trials)%len(games)].marked()
		x := edit(&game, random)
		if x == nil || trials[x.did] != nil {
			continue
		}
		trials[x.did] = x
		if !only.MatchString(x.did) {
			continue
		}
		built := m.add(game.build())
		m.jobs = append(m.jobs,
			job{Do: "check", Build: built, Dir: "releases/" + game.name, then: func(failure string) { x.failure = failure }},
			job{Do: "judge", Build: built, Earlier: shipped[game.name], then: func(harm string) { x.harm = harm }})
		if len(m.jobs) >= 2*batchSize {
			m.run()
		}
	}
	m.run()
	maps.DeleteFunc(trials, func(did string, _ *trial) bool { return !only.MatchString(did) })
	report(t, trials)
}

// edit changes a game for its third version, and returns nil if it picked badly.
func edit(game *source, random *rand.Rand) *trial {
	e := editor{game, random, random.IntN(2) == 0}
	chosen := pick(e, edits...)
	did := chosen.make(e)
	if did == "" {
		return nil
	}
	x := &trial{kind: chosen.kind, did: game.name + ": " + did}
	game.version = 3
	// With a step of version 3, a schema of version 2 would not open at all.
	if random.IntN(8) == 0 && len(game.steps) == 1 && chosen.kind != "edit or delete a step" {
		game.version, x.kind, x.did = 2, "forget the version", x.did+", and forget the version"
	}
	return x
}

func report(t *testing.T, trials map[string]*trial) {
	type tally struct{ harmful, missed, harmless, falseAlarms int }
	tallies := map[string]*tally{"total": {}}
	for _, did := range slices.Sorted(maps.Keys(trials)) {
		x := trials[did]
		if tallies[x.kind] == nil {
			tallies[x.kind] = new(tally)
		}
		for _, n := range []*tally{tallies[x.kind], tallies["total"]} {
			if x.harm != "" {
				n.harmful++
			} else {
				n.harmless++
			}
			if x.harm != "" && x.failure == "" {
				n.missed++
			} else if x.harm == "" && x.failure != "" {
				n.falseAlarms++
			}
		}
		if x.harm != "" && x.failure == "" {
			t.Errorf("savetest passed a harmful edit, %s: %s", did, x.harm)
		} else if x.harm == "" && x.failure != "" {
			t.Logf("savetest failed a harmless edit, %s: %.300q", did, x.failure)
		}
	}
	table := fmt.Sprintf("%-22s %8s %7s %9s %7s", "edit", "harmful", "passed", "harmless", "failed")
	for _, kind := range slices.Sorted(maps.Keys(tallies)) {
		n := tallies[kind]
		table += fmt.Sprintf("\n%-22s %8d %7d %9d %7d", kind, n.harmful, n.missed, n.harmless, n.falseAlarms)
	}
	t.Log("\n" + table)
	// A short run has too few edits to measure a share of 5%.
	total, allowed := tallies["total"], 25
	if len(trials) >= 500 {
		allowed = 5
	}
	if total.harmful == 0 || 100*total.falseAlarms >= allowed*total.harmless {
		t.Errorf("of %d edits, %d are harmless, and savetest failed %d of those", len(trials), total.harmless, total.falseAlarms)
	}
}
