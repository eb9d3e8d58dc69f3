package decl

import (
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/sorts"
)

func init() {
	history.TimelineOf = func(decls any) *history.Timeline { return &decls.(*Set).timeline }
}

// Oldest returns the lowest version whose saves still load. It is 1 unless the
// declarations say otherwise.
func (s *Set) Oldest() int { return s.timeline.Oldest }

// timeline checks "oldest" and each "repairs", and takes the digests of the steps.
func (b *builder) timeline(s *Set, oldest int) {
	t := &s.timeline
	t.Version, t.Oldest = s.version, 1
	at := s.source.value("oldest")
	if oldest != 0 || s.source.has("oldest") {
		t.Oldest = b.version(at, oldest)
	}
	if s.version != 0 && t.Oldest > s.version {
		b.fail(at, `"oldest" is %d, above the version, %d, so no save would load`, t.Oldest, s.version)
	}
	if len(b.problems) > 0 { // a formula or a path may be missing
		return
	}
	for i := range s.steps {
		step := &s.steps[i]
		t.Add(step.Version, canonical(step), step.Amended != "")
	}
	for i := range s.steps {
		step := &s.steps[i]
		switch {
		case step.Repairs == 0:
		case step.Repairs >= step.Version:
			b.fail(&step.Position, `a step of version %d can repair only an earlier version, and "repairs" is %d`, step.Version, step.Repairs)
		case step.Version > t.Oldest && !t.Amended(step.Repairs):
			b.fail(&step.Position, `step %d repairs version %d, but no step of that version is "amended"; correct that step, and say why there`,
				step.Version, step.Repairs)
		}
	}
}

// canonical writes what a step does, so that spelling makes no difference, or returns
// "" if it does nothing. Saves hold digests of this text, so it must never change:
// every player would be locked out. docs/format.md defines it.
func canonical(s *Step) string {
	set := make([]string, len(s.Set))
	for i := range set {
		a := &s.Set[i]
		set[i] = canonicalName(a.Name) + "=" + (*formula.Formula)(a.Formula).Canonical()
	}
	drop := make([]string, len(s.Drop))
	for i, name := range s.Drop {
		drop[i] = canonicalName(name)
	}
	text := group("rename", canonicalPairs(s.Rename, canonicalName)...)
	text += group("move", canonicalPairs(s.Move, canonicalPath)...)
	text += group("set", set...)
	if s.Func != nil {
		// Nothing shows that a function's code has changed but the reason for it.
		text += group("func", canonicalName(s.Func.Name)+"="+canonicalName(s.Amended))
	}
	if s.Keep != nil {
		text += group("keep", (*formula.Formula)(s.Keep).Canonical())
	}
	text += group("drop", drop...)
	if text == "" {
		return ""
	}
	text += group("in", canonicalPatterns(s.In)...)
	if s.Repairs != 0 {
		text += group("repairs", strconv.Itoa(s.Repairs))
	}
	return text[1:]
}

// group writes a space and one part of a step, unless that has no items.
func group(word string, items ...string) string {
	if len(items) == 0 {
		return ""
	}
	sorts.Strings(items)
	return " " + word + "(" + strings.Join(items, " ") + ")"
}

//go:noinline
func canonicalName(name string) string { return strconv.QuoteToASCII(name) }

//go:noinline
func canonicalPairs(renames []Rename, spell func(string) string) []string {
	pairs := make([]string, len(renames))
	for i := range renames {
		r := &renames[i]
		pairs[i] = spell(r.From) + "=" + spell(r.To)
	}
	return pairs
}

func canonicalPath(text string) string { return canonicalPatterns(text)[0] }

func canonicalPatterns(text string) []string {
	patterns, _ := paths.ParsePatterns(text) // which has been checked, unless it is empty
	texts := make([]string, len(patterns))
	for i, pattern := range patterns {
		segments := make([]string, len(pattern))
		for j, segment := range pattern {
			spelled := canonicalName(segment.Name)
			switch segment.Kind {
			case paths.Each:
				spelled = "[]"
			case paths.Deep:
				spelled = "**"
			case paths.Like:
				spelled = "like(" + canonicalPath(segment.Name) + ")"
			}
			segments[j] = spelled
		}
		texts[i] = strings.Join(segments, ".")
	}
	return texts
}
