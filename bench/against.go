package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/carryover-go/carryover/internal/pgtest"
	"github.com/carryover-go/carryover/internal/release"
)

// against compares the working tree with an earlier commit. It builds the program in
// bench/subject against each, and gives the two short turns at every job.
func (r *run) against() {
	build := func(commit string) string {
		return must(release.Build(commit, r.newDir(), "bench/subject", "bench/games"))
	}
	programs := [2]string{build(r.commit), build("")}
	jobs := strings.Split(strings.TrimSpace(string(must(exec.Command(programs[1]).Output()))), "\n")
	wanted := regexp.MustCompile(r.jobs)

	var server *pgtest.Server
	heading("Against "+r.commit, "Then", "Now", "Time", "*Its quartiles*", "CPU time")
	for _, job := range jobs {
		if !wanted.MatchString(job) {
			continue
		}
		args := [2][]string{}
		for i := range args {
			args[i] = []string{"-job", job, "-dir", r.newDir(), "-shrink", fmt.Sprint(r.shrink)}
			if strings.HasSuffix(job, "on PostgreSQL") {
				if server == nil {
					server = r.startPostgres()
					defer func() { check(server.Stop()) }()
				}
				args[i] = append(args[i], "-url", must(server.NewDatabase()))
			}
		}
		r.compare(job, startSubject(programs[0], args[0]), startSubject(programs[1], args[1]))
	}
}

// compare prints one row. Each ratio is the median over pairs of neighbouring turns,
// so that a slow spell of the machine falls on both sides of it.
func (r *run) compare(job string, then, now *subject) {
	defer then.stop()
	defer now.stop()
	const pairs = 31
	then.turn(2 * r.round) // to warm up
	now.turn(2 * r.round)
	var thenTimes, nowTimes []time.Duration
	var ratios, cpuRatios []float64
	for pair := range pairs {
		var a, b turn
		if pair%2 == 0 {
			a = then.turn(r.round / 2)
			b = now.turn(r.round / 2)
		} else {
			b = now.turn(r.round / 2)
			a = then.turn(r.round / 2)
		}
		thenTimes = append(thenTimes, a.elapsed)
		nowTimes = append(nowTimes, b.elapsed)
		ratios = append(ratios, float64(b.elapsed)/float64(a.elapsed))
		cpuRatios = append(cpuRatios, float64(b.cpu)/float64(a.cpu))
	}
	slices.Sort(ratios)
	slices.Sort(cpuRatios)
	times := durations([]time.Duration{median(thenTimes), median(nowTimes)})
	fmt.Println(line(job, times[0], times[1],
		fmt.Sprintf("%.2f×", ratios[pairs/2]),
		fmt.Sprintf("%.2f to %.2f", ratios[pairs/4], ratios[pairs*3/4]),
		fmt.Sprintf("%.2f×", cpuRatios[pairs/2])))
}

// subject is a running bench/subject.
type subject struct {
	cmd     *exec.Cmd
	orders  io.WriteCloser
	results io.Reader
}

// turn has the mean times of the job during one turn.
type turn struct{ elapsed, cpu time.Duration }

func startSubject(program string, args []string) *subject {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	s := &subject{cmd, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	return s
}

func (s *subject) turn(length time.Duration) (t turn) {
	must(fmt.Fprintln(s.orders, int64(length)))
	must(fmt.Fscan(s.results, &t.elapsed, &t.cpu))
	return t
}

func (s *subject) stop() {
	check(s.orders.Close())
	check(s.cmd.Wait())
}
