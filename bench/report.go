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
	fmt.Println(line(append([]string{name}, durations(times)...)...))
}

func durations(times []time.Duration) (cells []string) {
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
	return cells
}

func kilobytes(n int) string {
	if n < 10_000 {
		return fmt.Sprintf("%.1f KB", float64(n)/1000)
	}
	return fmt.Sprint(n/1000, " KB")
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.1f×", float64(a)/float64(b)) }

// note adds a row to the table that ends the run.
func (r *run) note(measure, result string) { r.notes = append(r.notes, line(measure, result)) }

func (r *run) faster(measure string, theirs, ours time.Duration) {
	r.note(measure, ratio(theirs, ours)+" as fast")
}

func (r *run) scales(measure string, large, small time.Duration) {
	r.note(measure, ratio(large, small)+" as long")
}
