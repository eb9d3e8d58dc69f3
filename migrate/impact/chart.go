package impact

import (
	"fmt"
	"math"
	"strconv"
)

type chart struct {
	Label, Least, Most, From, To string
	Bars                         []bar
}

// bar is measured in percent of its chart.
type bar struct {
	X, Width, Y, Height float64
	Tip                 string
}

// charts draws before and after on one axis.
func charts(before, after spread) (found []chart) {
	least, most, width := math.Inf(1), math.Inf(-1), 0.0
	for _, s := range []spread{before, after} {
		if s.n > 0 {
			least, most, width = min(least, s.least), max(most, s.most), max(width, s.width)
		}
	}
	if width == 0 {
		return nil
	} else if !before.fractions && !after.fractions {
		width = max(width, 1)
	}
	width = widthFor(width, least, most)
	first := math.Floor(least / width)
	n := math.Floor(most/width) - first + 1
	for i, s := range []spread{before, after} {
		if s.n == 0 {
			continue
		}
		s.widen(width)
		c := chart{[]string{"before", "after"}[i], figure(s.least), figure(s.most), figure(least), figure(most), nil}
		tallest := 0
		for _, count := range s.counts {
			tallest = max(tallest, count)
		}
		for i := range int(n) {
			bin := first + float64(i)
			if count := s.counts[bin]; count > 0 {
				height := math.Ceil(max(4, 100*float64(count)/float64(tallest)))
				c.Bars = append(c.Bars, bar{math.Round(1e4*float64(i)/n) / 100, math.Round(9e3/n) / 100, 100 - height, height,
					fmt.Sprintf("%s from %s", figure(float64(count)), figure(bin*width))})
			}
		}
		found = append(found, c)
	}
	return found
}

// figure writes 5000 as 5,000.
func figure(x float64) string {
	if x != math.Floor(x) || math.Abs(x) >= 1e15 {
		return strconv.FormatFloat(x, 'g', 6, 64)
	}
	digits := strconv.FormatFloat(math.Abs(x), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if x < 0 {
		digits = "-" + digits
	}
	return digits
}
