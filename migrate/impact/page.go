package impact

import (
	"cmp"
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

const (
	// mostHarmlessCards is how many cards a section has, unless it is about harm.
	mostHarmlessCards = 200
	// mostCharts is how many cards of a section have charts.
	mostCharts = 50
	// mostAtFirst is how many saves the page lists before it has unpacked them all.
	mostAtFirst = 10
)

// view is what the template reads.
type view struct {
	Title  string
	Style  template.CSS
	Script template.JS

	Total, Losing, Unreadable, Changing, Untouched, Refused, NotReached int
	// Trimmed saves lack their values, and Unnamed ones are only counted.
	Trimmed, Unnamed int

	Sections []section
	// The rest is for the script. First has the most harmed saves, and Saves is what
	// packSaves returns for all of them.
	Causes []causeText
	First  []*save
	Saves  string
}

type section struct {
	Title, Class string
	Cards        []card
	LeftOut      int
}

// causeText is how a save's own list of changes names a cause.
type causeText struct {
	Class  string `json:"class"`
	Place  string `json:"place"`
	Verb   string `json:"verb"`
	Reason string `json:"reason"`
}

type card struct {
	causeText
	Index, Saves, Values int
	Percent              float64
	Limits               []string
	Charts               []chart
	Worst                example
}

// WriteHTML writes the page, which needs no other file and no network.
func (p *Page) WriteHTML(w io.Writer) error {
	p.rank()
	saves, err := packSaves(p.saves)
	if err != nil {
		return err
	}
	v := view{
		Title: p.Title, Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Losing: p.fates[losesSomething], Unreadable: p.fates[cannotLoad], Changing: p.fates[changesOnly], Untouched: p.fates[untouched],
		Refused: p.refused, NotReached: p.NotReached, Unnamed: max(0, p.harmless-mostHarmless),
		First: p.saves[:min(len(p.saves), mostAtFirst)], Saves: saves,
	}
	v.Total = v.Losing + v.Unreadable + v.Changing + v.Untouched
	for _, s := range p.saves {
		if s.Trimmed {
			v.Trimmed++
		}
	}
	v.addCauses(p.causes)

	funcs := template.FuncMap{"figure": func(n int) string { return figure(float64(n)) }}
	page, err := template.New("").Funcs(funcs).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, v)
}

// packSaves returns the saves as JSON, compressed with gzip, in base64. A browser reads
// the text of a page slowly, and this is about a fifth as long as the JSON.
func packSaves(saves []*save) (string, error) {
	var text strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	compressor := gzip.NewWriter(encoder)
	err := errors.Join(json.NewEncoder(compressor).Encode(saves), compressor.Close(), encoder.Close())
	return text.String(), err
}

// addCauses gives each cause a card under its heading, with the commonest first.
func (v *view) addCauses(causes []*cause) {
	sections := [headingCount]section{
		unreadable:     {Title: "Cannot load", Class: "unreadable"},
		failedCheck:    {Title: "Fails a check", Class: "refused"},
		lostByAccident: {Title: "Lost by accident: no step asks for this", Class: "lost"},
		takenAway:      {Title: "Taken away or lowered on purpose", Class: "taken"},
		skipped:        {Title: "A step could not run", Class: "skipped"},
		gained:         {Title: "Gained or raised", Class: "gained"},
		neutral:        {Title: "Other changes", Class: "other"},
	}
	for _, c := range causes {
		v.Causes = append(v.Causes, causeText{sections[c.heading].Class, c.place, c.verb, c.reason})
	}

	sorted := slices.SortedStableFunc(slices.Values(causes), func(a, b *cause) int {
		return cmp.Or(b.saves-a.saves, cmp.Compare(a.place, b.place))
	})
	for _, c := range sorted {
		s := &sections[c.heading]
		if !c.heading.isHarm() && len(s.Cards) == mostHarmlessCards {
			s.LeftOut++
			continue
		}
		made := card{
			causeText: v.Causes[c.index], Index: c.index, Saves: c.saves, Values: c.values,
			Percent: 100 * float64(c.saves) / float64(v.Total), Limits: c.numbers.limits(), Worst: c.worst,
		}
		if len(s.Cards) < mostCharts {
			made.Charts = charts(c.numbers.before, c.numbers.after)
		}
		s.Cards = append(s.Cards, made)
	}
	v.Sections = slices.DeleteFunc(sections[:], func(s section) bool { return len(s.Cards) == 0 })
}
