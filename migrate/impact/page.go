package impact

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"

	"github.com/carryover-go/carryover/migrate"
)

//go:embed page.html
var pageText string

// mostRows keeps the page small whatever the saves hold.
const mostRows = 200

type page struct {
	Title                                      string
	Saves, Changed, Lossy, Unread, RowsLeftOut int
	Sections                                   []section
}

type section struct {
	Title, Class string
	Cards        []card
}

// card is one finding on the page.
type card struct {
	Place, Verb, Reason string
	Saves               int
	Percent             float64
	Charts              []chart
	Cases               []instance
}

type chart struct {
	Label, Least, Most, From, To string
	Bars                         []bar
}

// bar is measured in percent of its chart.
type bar struct {
	X, Width, Y, Height float64
	Tip                 string
}

// WriteHTML writes one page that needs no other file. unread is how many saves or
// files could not be read, which the page must not hide.
func (t *Tally) WriteHTML(w io.Writer, title string, unread int) error {
	rows := t.Rows()
	p := page{title, t.saves, t.changed, t.lossy, unread, max(0, len(rows)-mostRows), []section{
		{"Lost: no step asked for this", "lost", nil},
		{"Taken away or capped by a step", "removed", nil},
		{"Other changes", "other", nil},
	}}
	for _, r := range rows[:min(len(rows), mostRows)] {
		c := card{Place: brief(r.Place), Verb: r.Verb(), Reason: brief(r.Example.Reason), Charts: charts(r.detail.before, r.detail.after)}
		where := map[int]int{rankLost: 0, rankSkipped: 0, rankRemoved: 1, rankOther: 2}[r.rank()]
		if r.rank() == rankRemoved && r.Example.Kind == migrate.Dropped {
			c.Verb = "lost an item"
		}
		p.add(where, c, r.Saves, r.detail.worst)
		for _, end := range []struct {
			pile
			name string
			sign float64
		}{{r.detail.top, "cap", 1}, {r.detail.bottom, "floor", -1}} {
			if end.isLimit(r.detail) {
				p.add(1, card{Place: c.Place, Verb: "hit a " + end.name + " of " + figure(end.sign*end.at), Reason: c.Reason}, end.saves, end.cases)
			}
		}
	}
	view, err := template.New("").Funcs(template.FuncMap{"figure": func(n int) string { return figure(float64(n)) }}).Parse(pageText)
	if err != nil {
		return err
	}
	return view.Execute(w, p)
}

func (p *page) add(where int, c card, saves int, cases []instance) {
	c.Saves, c.Percent, c.Cases = saves, 100*float64(saves)/float64(p.Saves), cases
	p.Sections[where].Cards = append(p.Sections[where].Cards, c)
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
