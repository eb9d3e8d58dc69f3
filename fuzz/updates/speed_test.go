//go:build unix

package updates_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// largeGame has 100 types: 80 structs of six fields and 20 lists of constants. Each
// release adds a field, and has a step.
func largeGame(version int) build {
	b := build{version: version}
	var code strings.Builder
	for i := range 20 {
		fmt.Fprintf(&code, "type Kind%d int\nconst (A%[1]d Kind%[1]d = iota; B%[1]d; C%[1]d; D%[1]d; E%[1]d)\n", i)
	}
	for i := range 80 {
		fmt.Fprintf(&code, "type T%d struct { Name string; Count int; Weight float64; Seen bool; Kind Kind%d\n", i, i%20)
		if i%4 < 3 {
			fmt.Fprintf(&code, "Inner %sT%d", []string{"[]", "*", "map[string]"}[i%4], i+1)
		}
		code.WriteString("}\n")
	}
	code.WriteString("type Game struct {\n")
	for i := range 20 {
		fmt.Fprintf(&code, "Part%d T%d\n", i, 4*i)
	}
	for v := 2; v <= version; v++ {
		fmt.Fprintf(&code, "Added%d int\n", v)
		b.steps = append(b.steps, fmt.Sprintf(`{Version: %d, In: "Part%d.Inner[]", Set: map[string]string{"Count": "$Count + 1"}},`, v, v%20))
	}
	b.code = code.String() + "}"
	return b
}

// BenchmarkAgainstVet compares savetest, on a game with 20 releases, with go vet of
// that game. Both have warm caches. The times are of the CPU, children included.
func BenchmarkAgainstVet(b *testing.B) {
	m, last := newModule(b), ""
	for version := 1; version <= 20; version++ {
		last = m.add(largeGame(version))
		m.must("release", job{Do: "release", Build: last, Dir: "releases"})
	}
	m.run()
	m.must("check", job{Do: "check", Build: last, Dir: "releases"})
	m.run()
	timeOf := func(args ...string) time.Duration {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = m.dir
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	timeOf("go", "test", "-c", "-o", "game.test", ".")
	timeOf("go", "vet", "./"+last)
	var check, vet time.Duration
	for b.Loop() {
		check += timeOf("./game.test")
		vet += timeOf("go", "vet", "./"+last)
	}
	b.ReportMetric(check.Seconds()/float64(b.N), "savetest-s")
	b.ReportMetric(vet.Seconds()/float64(b.N), "vet-s")
	b.ReportMetric(float64(check)/float64(vet), "ratio")
}
