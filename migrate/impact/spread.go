package impact

import "math"

// bins is the most that a histogram has.
const bins = 40

// spread is a histogram whose bins double in width whenever the numbers outgrow them.
type spread struct {
	n           int
	least, most float64
	width       float64         // a power of two
	counts      map[float64]int // by floor(number / width)
	fractions   bool
}

func (s *spread) add(x float64) {
	if s.n++; s.n == 1 {
		_, exponent := math.Frexp(x)
		*s = spread{n: 1, least: x, most: x, width: math.Ldexp(1, max(exponent-40, -1000)), counts: map[float64]int{}}
	}
	s.least, s.most, s.fractions = min(s.least, x), max(s.most, x), s.fractions || x != math.Floor(x)
	s.widen(widthFor(s.width, s.least, s.most))
	s.counts[math.Floor(x/s.width)]++
}

// widthFor doubles width until the bins span least to most.
func widthFor(width, least, most float64) float64 {
	for !(math.Floor(most/width)-math.Floor(least/width) < bins) { //nolint:staticcheck // true of NaN too, which an overflow gives
		width *= 2
	}
	return width
}

func (s *spread) widen(width float64) {
	if width == s.width {
		return
	}
	counts := map[float64]int{}
	for bin, n := range s.counts {
		counts[math.Floor(max(bin*s.width, s.least)/width)] += n
	}
	s.width, s.counts = width, counts
}
