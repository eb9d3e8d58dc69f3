// Bench runs Carryover beside its peers and prints their times, as the tables
// of docs/performance.md. It needs a C compiler, for SQLite, and PostgreSQL's programs.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/carryover-go/carryover/internal/release"
)

// run is one run of the benchmarks.
type run struct {
	dir    string
	round  time.Duration // spent on one contender in one round
	shrink int           // divides every size, for a quick look
	chart  string
	commit string // to compare with
	jobs   string // a pattern for the jobs to run
	notes  []string
}

func main() {
	dir := flag.String("dir", "", "a `folder` on the disk to measure (default: the temporary folder)")
	only := flag.String("only", "structs,graph,update,postgres,servers,prefixes,save,load,handle,migrate,growth,history,export,world", "the `parts` to run")
	quick := flag.Bool("quick", false, "a hundredth of each size: shows that it runs, and measures nothing")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	chart := flag.String("chart", "", "draw the units' times in this SVG `file`")
	commit := flag.String("against", release.Last, "the `commit` that the part \"against\" compares with")
	jobs := flag.String("jobs", "", "a `regexp` that picks the jobs of that part, or the back ends of \"prefixes\"")
	flag.Parse()

	r := &run{dir: must(os.MkdirTemp(*dir, "bench")), round: 150 * time.Millisecond, shrink: 1, chart: *chart, commit: *commit, jobs: *jobs}
	defer os.RemoveAll(r.dir)
	if *quick {
		r.round, r.shrink = time.Millisecond, 100
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	parts := map[string]func(){"structs": r.structs, "graph": r.graph, "update": r.update, "postgres": r.postgres,
		"save": r.save, "load": r.load, "handle": r.handle, "migrate": r.migrate, "growth": r.growth,
		"servers": r.servers, "prefixes": r.prefixes, "history": r.history, "export": r.export, "world": r.world, "against": r.against}
	for name := range strings.SplitSeq(*only, ",") {
		if parts[name] == nil {
			log.Panicf("there is no part %q", name)
		}
		parts[name]()
	}
	heading("Measure", "Result")
	fmt.Println(strings.Join(r.notes, "\n"))
}

// check panics, so that the scratch folder is still removed.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func (r *run) newDir() string { return must(os.MkdirTemp(r.dir, "")) }

// contender is one way to do a job. It returns the time that counts.
type contender func() time.Duration

func timed(do func()) contender {
	return func() time.Duration {
		start := time.Now()
		do()
		return time.Since(start)
	}
}

// race gives the contenders turns, so that a slow spell of the machine falls on
// all of them. Each one's result is the median of its rounds' means; a mean
// takes in the garbage collections that it causes. A slow race has fewer rounds.
func (r *run) race(contenders ...contender) []time.Duration {
	const rounds, fewest, warmUp = 15, 5, 8
	means := make([][]time.Duration, len(contenders))
	for _, c := range contenders {
		for i, start := 0, time.Now(); i < warmUp && time.Since(start) < 10*r.round; i++ {
			c()
		}
	}
	for round, began := 0, time.Now(); round < fewest || round < rounds && time.Since(began) < 100*r.round; round++ {
		for i, c := range contenders {
			runtime.GC()
			var total, n time.Duration
			for start := time.Now(); n == 0 || time.Since(start) < r.round; n++ {
				total += c()
			}
			means[i] = append(means[i], total/n)
		}
	}
	results := make([]time.Duration, len(contenders))
	for i := range means {
		results[i] = median(means[i])
	}
	return results
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
