package decl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/internal/history"
	"github.com/carryover-go/carryover/internal/paths"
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
	at := s.source.value(whole("oldest"))
	if oldest != 0 || s.source.has("oldest") {
		t.Oldest = b.version(at, oldest)
	}
	if s.version != 0 && t.Oldest > s.version {
		b.fail(at, `"oldest" is %d, above the version, %d, so no save would load`, t.Oldest, s.version)
	}
	if len(b.problems) > 0 { // a formula or a path may be missing
		return
	}
	for _, step := range s.steps {
		t.Add(step.Version, step.canonical(), step.Amended != "")
	}
	for _, step := range s.steps {
		switch {
		case step.Repairs == 0:
		case step.Repairs >= step.Version:
			b.fail(step.Position, `a step of version %d can repair only an earlier version, and "repairs" is %d`, step.Version, step.Repairs)
		case step.Version > t.Oldest && !t.Amended(step.Repairs):
			b.fail(step.Position, `step %d repairs version %d, but no step of that version is "amended"; correct that step, and say why there`,
				step.Version, step.Repairs)
		}
	}
}

// canonical writes what a step does, so that spelling makes no difference, or returns
// "" if it does nothing. Saves hold digests of this text, so it must never change:
// every player would be locked out. docs/format.md defines it.
func (s Step) canonical() string {
	var parts []string
	add := func(word string, items []string) {
		if len(items) > 0 {
			slices.Sort(items)
			parts = append(parts, word+"("+strings.Join(items, " ")+")")
		}
	}
	quote := strconv.QuoteToASCII
	add("rename", each(s.Rename, func(r Rename) string { return quote(r.From) + "=" + quote(r.To) }))
	add("move", each(s.Move, func(r Rename) string { return canonicalPaths(r.From)[0] + "=" + canonicalPaths(r.To)[0] }))
	add("set", each(s.Set, func(a Assignment) string { return quote(a.Name) + "=" + (*formula.Formula)(a.Formula).Canonical() }))
	if s.Func != nil {
		// Nothing shows that a function's code has changed but the reason for it.
		add("func", []string{quote(s.Func.Name) + "=" + quote(s.Amended)})
	}
	if s.Keep != nil {
		add("keep", []string{(*formula.Formula)(s.Keep).Canonical()})
	}
	add("drop", each(s.Drop, quote))
	if parts == nil {
		return ""
	}
	add("in", canonicalPaths(s.In))
	if s.Repairs != 0 {
		add("repairs", []string{fmt.Sprint(s.Repairs)})
	}
	return strings.Join(parts, " ")
}

func canonicalPaths(text string) []string {
	patterns, _ := paths.ParsePatterns(text) // which has been checked, unless it is empty
	return each(patterns, func(pattern paths.Pattern) string {
		return strings.Join(each(pattern, func(segment paths.Segment) string {
			switch segment.Kind {
			case paths.Each:
				return "[]"
			case paths.Deep:
				return "**"
			case paths.Like:
				return "like(" + canonicalPaths(segment.Name)[0] + ")"
			}
			return strconv.QuoteToASCII(segment.Name)
		}), ".")
	})
}

func each[T any](items []T, spell func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, spell(item))
	}
	return texts
}
