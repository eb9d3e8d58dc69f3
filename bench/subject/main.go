//go:build unix

// Subject does one kind of save or load, over and over. The benchmarks build it
// against two commits and give the two programs turns, so it uses only calls that
// both have.
//
// With no arguments it lists its jobs. Otherwise it sets one up and then, for each
// number of nanoseconds that it reads, runs the job for that long and prints the mean
// elapsed time and the mean CPU time.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

var (
	jobName = flag.String("job", "", "the job to run")
	dir     = flag.String("dir", "", "an empty folder for its file")
	url     = flag.String("url", "", "an empty database, for a job on PostgreSQL")
	shrink  = flag.Int("shrink", 1, "divides every size")
	profile = flag.String("cpuprofile", "", "write a CPU profile of the job to this `file`")
)

func main() {
	flag.Parse()
	for _, j := range jobs() {
		switch *jobName {
		case "":
			fmt.Println(j.name)
		case j.name:
			serve(j.setUp())
		}
	}
}

func serve(do func()) {
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	for {
		var turn time.Duration
		if _, err := fmt.Scan(&turn); err != nil {
			return
		}
		start, cpuAtStart := time.Now(), cpuTime()
		var n time.Duration
		for n == 0 || time.Since(start) < turn {
			do()
			n++
		}
		elapsed, cpu := time.Since(start), cpuTime()-cpuAtStart
		runtime.GC() // so that no collection runs on into the other program's turn
		fmt.Println(int64(elapsed/n), int64(cpu/n))
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
