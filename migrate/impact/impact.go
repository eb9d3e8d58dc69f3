// Package impact sums up what an update does to many saves, as one page that tells
// a designer whether the update may ship and whom it hurts.
package impact

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/migrate"
	"github.com/carryover-go/carryover/migrate/bulk"
)

// These limits keep a page quick to open. None of them changes a figure, or leaves
// out a cause of loss or the name of a save that has one. docs/support.md states them.
const (
	// mostValues is how many values of one cause a save lists.
	mostValues = 200
	// mostDetail is about how many bytes the changes of all the saves may take.
	mostDetail = 4 << 20
	// mostHarmless is how many saves with no loss or failure are named.
	mostHarmless = 200_000
	// mostTrimmedCauses is how many causes a save still lists once its values are left out.
	mostTrimmedCauses = 3
)

// Page gathers what an update does to saves. The zero Page is empty and ready. It is
// not safe for concurrent use.
type Page struct {
	// Title is the page's heading.
	Title string
	// NotReached is how many saves or files the run did not look at, for the page to say.
	NotReached int

	fates   [fateCount]int
	refused int // how many saves fail a check
	causes  []*cause
	byKey   map[causeKey]*cause

	saves    []*save
	harmless int // how many saves have no loss or failure, named or not
	detail   int // the sum of the sizes of the saves that are not trimmed
}

// fate is what becomes of a save as a whole. Each save has exactly one.
type fate int

const (
	losesSomething fate = iota
	cannotLoad
	changesOnly
	untouched
	fateCount
)

// save is one save, as the page's script reads it.
type save struct {
	Name  string  `json:"n"`
	Fate  fate    `json:"f"`
	Parts []*part `json:"p,omitempty"`
	// Lost is how many values the save loses, or has lowered.
	Lost int `json:"l,omitempty"`
	// Trimmed means that the save's values, and perhaps some causes, are left out.
	Trimmed bool `json:"t,omitempty"`

	refused bool
	// loss ranks the saves. A value that is gone counts 1, and a lowered number counts
	// the share of it that is gone. harm, the sum of the amounts, breaks a tie.
	loss, harm float64
	size       int // about how many bytes Parts take on the page
}

// part is what one cause does to one save.
type part struct {
	Cause  int     `json:"c"` // an index of Page.causes
	Values int     `json:"v"`
	Harm   float64 `json:"h,omitempty"` // ranks the saves of one cause
	Rows   []row   `json:"r,omitempty"`
}

// row is one changed value: its place, what it was and becomes, and any message.
type row [4]string

// Add counts one save, under the name in its Slot. It fits [bulk.Options.Each].
func (p *Page) Add(r bulk.Result) {
	s := &save{Name: r.Slot, Fate: untouched}
	var changes []migrate.Change
	err := r.Err
	if err == nil {
		changes, err = r.Report.NetItemized()
	}
	if err != nil {
		s.Fate = cannotLoad
		p.addMessage(s, causeOfError(err), err)
		p.keep(s)
		return
	}

	// A refusal for a loss says nothing that the loss itself does not.
	if r.Refusal != nil && !errors.Is(r.Refusal, bulk.ErrLossy) {
		s.refused = true
		p.refused++
		p.addMessage(s, causeOfRefusal(r.Refusal), r.Refusal)
	}
	read := readByFormulas(r.Report)
	for _, c := range changes {
		p.addChange(s, causeOfChange(c, read), c)
	}
	p.keep(s)
}

// partOf counts one more value of a cause in the save that is being added.
func (p *Page) partOf(s *save, key causeKey) (*cause, *part) {
	c := p.byKey[key]
	if c == nil {
		c = &cause{causeKey: key, index: len(p.causes)}
		p.causes = append(p.causes, c)
		if p.byKey == nil {
			p.byKey = map[causeKey]*cause{}
		}
		p.byKey[key] = c
	}
	if c.lastSave != s {
		c.saves++
		c.lastSave, c.lastPart = s, &part{Cause: c.index}
		s.Parts = append(s.Parts, c.lastPart)
		s.size += len(`{"c":0,"v":0,"h":0,"r":[]},`)
	}
	c.values++
	c.lastPart.Values++
	return c, c.lastPart
}

func (s *save) addRow(to *part, r row) {
	to.Rows = append(to.Rows, r)
	s.size += len(`["","","",""],`) + len(r[0]) + len(r[1]) + len(r[2]) + len(r[3])
}

func (p *Page) addMessage(s *save, key causeKey, err error) {
	_, part := p.partOf(s, key)
	s.addRow(part, row{3: err.Error()})
}

func (p *Page) addChange(s *save, key causeKey, change migrate.Change) {
	c, part := p.partOf(s, key)
	c.numbers.add(s, change)
	amount, share := measure(change)
	part.Harm = min(part.Harm+amount, math.MaxFloat64)

	switch {
	case key.heading.isLoss():
		s.Fate = losesSomething
		s.Lost++
		s.loss += share
		s.harm += amount
	case key.heading != skipped && change.Kind != migrate.Converted && change.Kind != migrate.Renamed:
		// A new name or type for the same value is nothing that a player could see.
		s.Fate = min(s.Fate, changesOnly)
	}
	if len(part.Rows) < mostValues {
		r := row{change.Where(), valueText(change.Old), valueText(change.New)}
		if change.Reason != key.reason && plainReasons[change.Reason] == "" {
			r[3] = change.Reason
		}
		s.addRow(part, r)
	}
}

func valueText(v coerce.Value) string {
	const longest = 300
	if v.IsZero() {
		return "–"
	}
	text := v.String()
	letters := 0
	for i := range text {
		if letters == longest {
			return text[:i] + "…"
		}
		letters++
	}
	return text
}

// keep ends the adding of a save.
func (p *Page) keep(s *save) {
	p.fates[s.Fate]++
	slices.SortStableFunc(s.Parts, func(a, b *part) int {
		return cmp.Compare(p.causes[a.Cause].heading, p.causes[b.Cause].heading)
	})
	for _, part := range s.Parts {
		c := p.causes[part.Cause]
		if c.worst.Save == "" || part.Harm > c.worst.harm {
			c.worst = example{Save: s.Name, Row: part.Rows[0], harm: part.Harm}
		}
	}

	if !s.isHarmed() {
		p.harmless++
		if p.harmless > mostHarmless {
			return
		}
	}
	p.saves = append(p.saves, s)
	p.detail += s.size
	if p.detail > mostDetail {
		p.trim()
	}
}

func (s *save) isHarmed() bool { return s.Fate <= cannotLoad || s.refused }

// rank puts the saves in the page's order: those that lose most come first.
func (p *Page) rank() {
	harmless := func(s *save) int {
		if s.isHarmed() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(p.saves, func(a, b *save) int {
		return cmp.Or(harmless(a)-harmless(b), cmp.Compare(a.Fate, b.Fate), cmp.Compare(b.loss, a.loss), cmp.Compare(b.harm, a.harm))
	})
}

// trim leaves out the values of the least harmed saves. It frees a quarter of the
// room, so that it does not run again at the next save.
func (p *Page) trim() {
	p.rank()
	for _, s := range slices.Backward(p.saves) {
		if p.detail <= mostDetail*3/4 {
			return
		}
		if s.Trimmed || len(s.Parts) == 0 {
			continue
		}
		s.Trimmed = true
		p.detail -= s.size
		var kept []*part
		for _, whole := range s.Parts[:min(len(s.Parts), mostTrimmedCauses)] {
			if p.causes[whole.Cause].heading.isHarm() {
				kept = append(kept, &part{Cause: whole.Cause, Values: whole.Values, Harm: whole.Harm})
			}
		}
		s.Parts = kept
	}
}
