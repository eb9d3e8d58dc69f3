// Package driver runs jobs on the builds of games that one test binary holds.
package driver

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/carryover-go/carryover"
	"github.com/carryover-go/carryover/persist/snapshot"
	"github.com/carryover-go/carryover/savetest"
)

// Build is one state of a game's source.
type Build struct {
	check func(t testing.TB, dir string)
	save  func(seed int) (snapshot.Snapshot, error)
	load  func(snapshot.Snapshot) (any, error)
	store func(game any) (snapshot.Snapshot, error)
	facts Facts
}

// Facts are what only the author of a game knows.
type Facts struct {
	// Played is a game to save, or nil for the oracle to make some up.
	Played any
	// Constants has what each number means, by the name of its type or block.
	Constants map[string]map[int64]string
	// Variants are the values that an interface can hold.
	Variants []any
	// Dropped has the meanings that the author removed on purpose.
	Dropped []string
	Options []savetest.Option
}

var builds = map[string]Build{}

// Register adds a build.
func Register[T any](name string, schema carryover.Schema[T], facts Facts) {
	builds[name] = Build{
		facts: facts,
		check: func(t testing.TB, dir string) { savetest.Check(t, schema, dir, facts.Options...) },
		save: func(seed int) (snapshot.Snapshot, error) {
			if facts.Played != nil {
				return schema.Encode(facts.Played.(*T))
			}
			game := new(T)
			(&player{facts, seed, seed}).fill(reflect.ValueOf(game).Elem(), "", 0)
			return schema.Encode(game)
		},
		store: func(game any) (snapshot.Snapshot, error) { return schema.Encode(game.(*T)) },
		load: func(snap snapshot.Snapshot) (any, error) {
			game, _, err := schema.Decode(snap)
			return game, err
		},
	}
}

// Job is something to do with a build. Its result is "" if all is well.
type Job struct {
	Do, Build string
	// Dir is the folder of releases, for "check", "release" and "accept".
	Dir string
	// Earlier has the builds that were released, oldest first, for "load" and "judge".
	Earlier []string
}

type spy struct {
	testing.TB
	failures string
}

func (s *spy) Error(args ...any) { s.failures += fmt.Sprintln(args...) }
func (s *spy) Log(...any)        {}

// Run does the jobs in jobs.json, and writes results.json.
func Run(t *testing.T) {
	var jobs []Job
	data, err := os.ReadFile("jobs.json")
	if err == nil {
		err = json.Unmarshal(data, &jobs)
	}
	if err != nil {
		t.Fatal(err)
	}
	var results []string
	for _, job := range jobs {
		switch b := builds[job.Build]; job.Do {
		case "load":
			results = append(results, b.loadsAsPlayed(builds[job.Earlier[0]]))
		case "judge":
			results = append(results, b.harm(job.Earlier))
		default:
			flag.Set("savetest.release", fmt.Sprint(job.Do == "release"))
			flag.Set("savetest.accept", fmt.Sprint(job.Do == "accept"))
			s := &spy{TB: t}
			b.check(s, job.Dir)
			results = append(results, s.failures)
		}
	}
	data, _ = json.Marshal(results)
	if err := os.WriteFile("results.json", data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// loadsAsPlayed compares what b makes of an earlier build's played game with its own.
func (b Build) loadsAsPlayed(earlier Build) string {
	snap, err := earlier.save(0)
	if err != nil {
		return err.Error()
	}
	game, err := b.load(snap)
	if err != nil || !reflect.DeepEqual(game, b.facts.Played) {
		return fmt.Sprintf("got %+v (%v), want %+v", game, err, b.facts.Played)
	}
	return ""
}
