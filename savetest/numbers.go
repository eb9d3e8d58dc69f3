package savetest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/savetest/internal/constants"
)

// checkNumber sees that each constant that a release saved at a place loads as the
// same constant today. Where the lists agree that needs no save. Otherwise each
// constant is taken through the update, so a step that renumbers them is checked too.
func (s *suite) checkNumber(r *release, from place, old *constants.List) {
	if len(old.Members) == 0 || !from.shape.Base().IsInt() {
		return
	}
	saved := func(number int64) value.Value { return value.OfBits(from.shape, uint64(number)) }
	// misread returns the first constant that load turns into another, and what that is.
	misread := func(to place, load func(value.Value) value.Value) (constants.Member, string) {
		now := to.held(s.source)
		for _, m := range old.Members {
			got := load(saved(m.Number))
			if now == nil || got.IsZero() {
				continue
			}
			// A constant that is gone may become any other, by a step or by an enum's rules.
			want, exists := now.Successor(m, old)
			if exists && got.Int() != want.Number || !exists && got.Int() == m.Number && from.shape.Kind != shape.Enum {
				return m, cmp.Or(now.Name(got.Int()), "a number with no name")
			}
		}
		return constants.Member{}, ""
	}
	agrees := func(to place) bool {
		_, as := misread(to, func(v value.Value) value.Value {
			converted, _ := convert.Scalar(to.shape, v)
			return converted
		})
		return as == ""
	}
	if to, ok := s.root.at(from.pattern); ok && agrees(to) {
		return
	}
	first := old.Members[0].Number
	p := s.newProbe(r, from, saved(first), saved(cmp.Or(old.Members[len(old.Members)-1].Number-first, 1)+first))
	to, ok := p.choose(func(to place) bool { return to.held(s.source) != nil })
	if !ok || agrees(to) {
		return
	}
	m, as := misread(to, func(v value.Value) value.Value { return p.result(v, to) })
	if as == "" {
		return
	}
	change := review{release: r, place: to.pattern, what: fmt.Sprintf("a saved %s (%d) loads as %s", m.Name, m.Number, as),
		advice: "Put the constants back in their order, with new ones at the end, or paste the fix"}
	s.renumber(&change, from, to, old)
	s.review(change)
}

// renumber writes the fix that takes each old number to its constant. A named int
// becomes an enum, so that its numbers are free to change from then on.
func (s *suite) renumber(change *review, from, to place, old *constants.List) {
	now := to.held(s.source)
	var table, bits []string
	for _, m := range old.Members {
		want, exists := now.Successor(m, old)
		target := strconv.FormatInt(want.Number, 10)
		switch {
		case old.Name(m.Number) != m.Name:
			continue
		case old.Flags && m.Number&(m.Number-1) == 0 && m.Number != 0:
			bits = append(bits, fmt.Sprintf("(bitAnd(%%[1]s, %d) != 0 ? %s : 0)", m.Number, target))
		case !exists:
			target = "MEMBER" // which does not parse, so it cannot ship unread
			change.advice = "Put the constant back, or paste the fix and write what it becomes in place of MEMBER"
		case to.shape.Kind == shape.Enum:
			if name := value.OfBits(to.shape, uint64(want.Number)).Member(); name != "" {
				target = "'" + name + "'"
			}
		case now.Type != "":
			target = "'" + now.Name(want.Number) + "'"
		}
		table = append(table, fmt.Sprintf("'%d': %s", m.Number, target))
	}
	switch {
	case from.shape.Kind == shape.Enum:
		change.advice = "Its Enum must give each saved name the constant that it stood for"
	case old.Flags:
		change.formula = strings.Join(bits, " + ")
	default:
		change.formula = "rename(%[1]s, {" + strings.Join(table, ", ") + "})"
		if to.shape.Kind != shape.Enum && now.Type != "" {
			change.goType = s.enumOf(now)
		}
	}
}

// enumOf writes a list as an element of a schema's Types.
func (s *suite) enumOf(list *constants.List) string {
	qualifier := list.Package + "."
	if strings.HasPrefix(s.root.shape.GoType.String(), qualifier) {
		qualifier = ""
	}
	var members []string
	for _, m := range list.Members {
		if list.Name(m.Number) == m.Name {
			members = append(members, fmt.Sprintf("%q: %s%s", m.Name, qualifier, m.Name))
		}
	}
	return fmt.Sprintf("carryover.Enum(map[string]%s%s{%s})", qualifier, list.Type, strings.Join(members, ", "))
}

// checkArray sees that the element under each constant of a release is still under
// that constant after the update.
func (s *suite) checkArray(r *release, from place, old *constants.List) {
	agrees := func(to place) bool {
		now := to.index(s.source)
		return now == nil || !slices.ContainsFunc(old.Members, func(m constants.Member) bool {
			want, exists := now.Successor(m, old)
			return exists && want.Number != m.Number
		})
	}
	if to, ok := s.root.at(from.pattern); ok && agrees(to) || from.shape.Elem == nil {
		return
	}
	length := lengthOf(from.shape, old)
	blank, marked := s.twoElements(from)
	with := func(at int64) value.Value {
		parts := slices.Repeat([]value.Part{{Value: blank}}, length)
		if 0 <= at && at < int64(length) {
			parts[at].Value = marked
		}
		return value.Packed(from.shape.Stored, from.shape.Default()).WithParts(parts)
	}
	p := s.newProbe(r, from, with(-1), with(old.Members[0].Number))
	p.reaches = s.indexedAround(p.reaches, len(from.pattern))
	to, ok := p.choose(func(place) bool { return true })
	if !ok || agrees(to) {
		return
	}
	now, without := to.index(s.source), p.result(with(-1), to)
	for _, m := range old.Members {
		want, exists := now.Successor(m, old)
		got, name := p.result(with(m.Number), to), strconv.FormatInt(want.Number, 10)
		if !exists || m.Number >= int64(length) || got.Item(name) != without.Item(name) {
			continue
		}
		what := fmt.Sprintf("what was saved under %s is lost", m.Name)
		for index, item := range got.Items() {
			if item != without.Item(index.KeyText()) {
				what = fmt.Sprintf("what was saved under %s loads under %s", m.Name, cmp.Or(now.Name(index.Int()), index.KeyText()))
			}
		}
		s.review(review{release: r, place: to.pattern, what: what, example: fmt.Sprintf("%.200v becomes %.200v", with(m.Number), got),
			advice: "Put the constants back in their order, with new ones at the end, or paste the fix", formula: reorder(to.shape, old, now)})
		return
	}
}

// lengthOf is that of an array, or of a list that has an element for each constant.
func lengthOf(s *shape.Shape, list *constants.List) int {
	if s.Kind == shape.Array {
		return s.Len
	}
	highest := slices.MaxFunc(list.Members, func(a, b constants.Member) int { return cmp.Compare(a.Number, b.Number) })
	return int(min(max(highest.Number+1, 0), 1024))
}

// twoElements returns the default element of a list or an array, and another.
func (s *suite) twoElements(of place) (blank, marked value.Value) {
	g, elem := s.newGenerator(nil), of.shape.Elem
	blank = value.Packed(elem.Stored, elem.Default())
	marked = blank
	for tries := 0; tries < 100 && marked.Equal(blank); tries++ {
		g.budget = mostElements
		marked = g.draw(spot{pattern: of.pattern.Each()}, elem, blank)
	}
	return blank, marked
}

// indexedAround returns, for each of some places, an array around it that constants
// index. Of nested ones it takes that which is nearest to a depth.
func (s *suite) indexedAround(inner []place, depth int) (arrays []place) {
	for _, p := range inner {
		var best place
		for n := 1; n < len(p.pattern); n++ {
			outer, _ := s.root.at(p.pattern[:n])
			if outer.index(s.source) != nil && (best.shape == nil || n <= depth) {
				best = outer
			}
		}
		if best.shape != nil && !slices.ContainsFunc(arrays, func(other place) bool { return slices.Equal(other.pattern, best.pattern) }) {
			arrays = append(arrays, best)
		}
	}
	return arrays
}

// reorder returns the formula that puts each element under its constant. An earlier
// release may have had fewer, so each has the default to fall back on.
func reorder(s *shape.Shape, old, now *constants.List) string {
	blank := strings.ReplaceAll(value.Packed(s.Elem.Stored, s.Elem.Default()).String(), "%", "%%")
	if strings.Contains(blank, "null") { // which no formula can write
		return ""
	}
	elements := make([]string, lengthOf(s, now))
	for i := range elements {
		elements[i] = blank
		if old.Name(int64(i)) == "" && now.Name(int64(i)) == "" {
			elements[i] = fmt.Sprintf("%%[1]s[%d] ?? %s", i, blank)
		}
	}
	for _, m := range old.Members {
		if want, exists := now.Successor(m, old); exists && 0 <= want.Number && want.Number < int64(len(elements)) {
			elements[want.Number] = fmt.Sprintf("%%[1]s[%d] ?? %s", m.Number, blank)
		}
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

// checkDurations finds a plain number that becomes a time.Duration, or the other way
// round, with no step that converts it. Both are stored as numbers.
func (s *suite) checkDurations(r *release) {
	if len(r.types.Durations) == 0 && !slices.ContainsFunc(s.places, place.isDuration) {
		return
	}
	for _, from := range r.root.all() {
		if !from.isNumber() {
			continue
		}
		was := slices.ContainsFunc(r.types.Durations, func(p pattern) bool { return slices.Equal(paths.Pattern(p), from.pattern) })
		// A later route to a duration may have been left out of the record.
		if to, ok := s.root.at(from.pattern); ok && to.isDuration() == was || !was && from.isRepeat {
			continue
		}
		ninety, _ := convert.Scalar(from.shape, value.Int(90))
		zero, _ := convert.Scalar(from.shape, value.Int(0))
		p := s.newProbe(r, from, ninety, zero)
		to, ok := p.choose(func(to place) bool { return to.isNumber() && to.isDuration() != was })
		if !ok {
			continue
		}
		if x, _ := numberOf(p.result(ninety, to)); x != 90 {
			continue
		}
		change := review{release: r, place: to.pattern, what: "a saved 90 loads as a time.Duration of 90ns",
			advice: "If it counted seconds, paste the fix; for another unit, change the factor", formula: "round(%[1]s * 1000000000)"}
		if was {
			change.what, change.formula = "a saved time.Duration of 90ns loads as the number 90", "%[1]s / 1000000000"
			change.advice = "If it now counts seconds, paste the fix; for another unit, change the factor"
		}
		if was && to.shape.Kind.IsInt() {
			change.formula = "div(%[1]s, 1000000000)"
		}
		s.review(change)
	}
}
