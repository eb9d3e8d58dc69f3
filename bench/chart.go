package main

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// chart draws one save's times as two panels of bars, to one scale, in SVG.
func chart(o outcome) []byte {
	const left, panel, longest, top, step = 130, 320, 240, 56, 26
	names, slowest := contenderNames(), max(slices.Max(o.save), slices.Max(o.load))
	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="14" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="10" y="22" font-weight="bold">2,000 units, each with a position and four items. Shorter is faster.</text>
`, left+2*panel, top+step*len(names)+6)
	for i, name := range names {
		fmt.Fprintf(&b, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", left-8, top+step*i+15, name)
	}
	for p, times := range [][]time.Duration{o.save, o.load} {
		x := left + p*panel
		fmt.Fprintf(&b, "<text x=\"%d\" y=\"%d\">%s</text>\n", x, top-8, []string{"Save, durably", "Load"}[p])
		for i, label := range durations(times) {
			y, width, colour := top+step*i, int(longest*times[i]/slowest), "#a9b1ba"
			if i == ours {
				colour = "#0b6bcb"
			}
			fmt.Fprintf(&b, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"20\" fill=\"%s\"/><text x=\"%d\" y=\"%d\">%s</text>\n",
				x, y, width, colour, x+width+6, y+15, label)
		}
	}
	return append(b.Bytes(), "</svg>\n"...)
}
