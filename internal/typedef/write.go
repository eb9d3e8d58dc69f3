package typedef

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
)

// Writer spells shapes, and gathers the named types that they need.
type Writer struct {
	names map[*shape.Shape]string
	taken map[string]bool
	queue []*shape.Shape
}

// Spell returns the text of a type. hint names a type that has no name.
func (w *Writer) Spell(s *shape.Shape, hint string) string {
	if name := w.names[s]; name != "" {
		return name
	}
	if s.Kind >= shape.Record || s.Preset != "" && s.Preset != s.Stored.Default() || holdsItself(s) {
		return w.name(s, hint)
	}
	return w.spellParts(s, hint)
}

func (w *Writer) spellParts(s *shape.Shape, hint string) string {
	return s.Spell(func(part *shape.Shape) string { return w.Spell(part, hint) })
}

// holdsItself reports whether a container leads back to itself with no record
// or union on the way, as `type Tree []Tree` does.
func holdsItself(s *shape.Shape) bool {
	seen := map[*shape.Shape]bool{}
	for queue := []*shape.Shape{s}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next.Kind < shape.Record && !seen[next] {
			if seen[next] = true; slices.Contains(next.Parts(), s) {
				return true
			}
			queue = append(queue, next.Parts()...)
		}
	}
	return false
}

func (w *Writer) name(s *shape.Shape, hint string) string {
	if w.names == nil {
		w.names, w.taken = map[*shape.Shape]string{}, map[string]bool{}
	}
	base := s.Name
	if !shape.IsTypeName(base) {
		plain, _, _ := strings.Cut(base, "[") // a generic type
		base = Identifier(cmp.Or(plain, hint))
	}
	name := base
	for n := 2; w.taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	w.names[s], w.taken[name], w.queue = name, true, append(w.queue, s)
	return name
}

// Identifier turns any text into an exported Go name: "best_times" is BestTimes.
func Identifier(text string) string {
	var name []rune
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		name = append(append(name, unicode.ToUpper(letters[0])), letters[1:]...)
	}
	if len(name) == 0 || !unicode.IsUpper(name[0]) {
		name = append([]rune{'X'}, name...)
	}
	return string(name[:min(len(name), 60)])
}

// Field writes a variable or a field on one line.
func (w *Writer) Field(m shape.Member, preset value.Value) string {
	line := fmt.Sprintf(`{"name": %s, "type": %s`, jsonfile.Quote(m.Name), jsonfile.Quote(w.Spell(m.Shape, m.Name)))
	preset = preset.Tree() // JSON declarations have no references.
	if !preset.IsZero() && preset.Packed() != m.Shape.Default() {
		line += `, "default": ` + string(preset.AppendJSON(nil, value.Exact))
	}
	if m.Description != "" {
		line += `, "description": ` + jsonfile.Quote(m.Description)
	}
	if m.Merge != "" {
		line += `, "merge": ` + jsonfile.Quote(m.Merge)
	}
	return line + "}"
}

// Types writes the object for "types", indented as a top-level key's value, or
// returns "" if nothing that was spelled needs one.
func (w *Writer) Types() string {
	var lines []string
	for i := 0; i < len(w.queue); i++ {
		s := w.queue[i]
		definition := w.define(s)
		if s.Preset != "" {
			definition += `, "default": ` + string(value.Packed(s, s.Preset).AppendJSON(nil, value.Exact))
		}
		lines = append(lines, jsonfile.Quote(w.names[s])+": {"+definition+"}")
	}
	if lines == nil {
		return ""
	}
	return "{" + Lines(lines, "  ") + "}"
}

// Lines puts each item on a line of its own, inside brackets at that indent.
func Lines(items []string, indent string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n  " + indent + strings.Join(items, ",\n  "+indent) + "\n" + indent
}

func (w *Writer) define(s *shape.Shape) string {
	var parts []string
	switch s.Kind {
	case shape.Record:
		for _, m := range s.Members {
			var preset value.Value
			if m.Default != nil {
				preset = value.Packed(m.Shape, m.Default())
			}
			parts = append(parts, w.Field(m, preset))
		}
		return `"fields": [` + Lines(parts, "    ") + "]"
	case shape.Union:
		for _, m := range s.Members {
			parts = append(parts, jsonfile.Quote(m.Name)+": "+jsonfile.Quote(w.Spell(m.Shape, m.Name)))
		}
		return `"union": {` + strings.Join(parts, ", ") + "}"
	case shape.Enum:
		members := slices.Clone(s.Members)
		sorts.Func(members, func(a, b shape.Member) int { return cmp.Compare(a.Number, b.Number) })
		for _, m := range members {
			parts = append(parts, jsonfile.Quote(m.Name)+": "+value.OfBits(s.Elem, uint64(m.Number)).ScalarText())
		}
		if s.Elem.Kind != shape.Int {
			return `"enum": {` + strings.Join(parts, ", ") + `}, "base": "` + s.Elem.Kind.String() + `"`
		}
		return `"enum": {` + strings.Join(parts, ", ") + "}"
	}
	return `"type": ` + jsonfile.Quote(w.spellParts(s, w.names[s]))
}
