package main

import (
	"fmt"
	"strings"
	"time"
)

func line(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func heading(cells ...string) {
	fmt.Printf("\n%s\n|%s\n", line(cells...), strings.Repeat("---|", len(cells)))
}

func row(name string, times ...time.Duration) {
	cells := []string{name}
	for _, d := range times {
		switch {
		case d >= time.Second:
			cells = append(cells, fmt.Sprintf("%.2f s", d.Seconds()))
		case d >= time.Millisecond:
			cells = append(cells, fmt.Sprintf("%.2f ms", d.Seconds()*1e3))
		default:
			cells = append(cells, fmt.Sprintf("%.0f µs", d.Seconds()*1e6))
		}
	}
	fmt.Println(line(cells...))
}

func (r *run) target(measure, want, got string, met bool) {
	r.targets = append(r.targets, line(measure, want, got, map[bool]string{true: "met", false: "**missed**"}[met]))
}

// faster records how many times faster ours is than theirs.
func (r *run) faster(measure string, least float64, theirs, ours time.Duration) {
	ratio := float64(theirs) / float64(ours)
	r.target(measure, fmt.Sprintf("%g×", least), fmt.Sprintf("%.1f×", ratio), ratio >= least)
}

// scales records how many times longer the larger job took.
func (r *run) scales(measure string, most float64, large, small time.Duration) {
	ratio := float64(large) / float64(small)
	r.target(measure, fmt.Sprintf("at most %g×", most), fmt.Sprintf("%.1f×", ratio), ratio <= most)
}
