package typedef

import (
	"cmp"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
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
	if s.Kind >= shape.Record || s.Preset != "" && s.Preset != s.Stored.Default() || leadsTo(s, s, map[*shape.Shape]bool{}) {
		return w.name(s, hint)
	}
	return w.spellParts(s, hint)
}

//go:noinline
func (w *Writer) spellParts(s *shape.Shape, hint string) string {
	return s.Spell(func(part *shape.Shape) string { return w.Spell(part, hint) })
}

// leadsTo reports whether the container s holds goal with no record or union on the way.
// One that leads to itself, as `type Tree []Tree` does, needs a name.
func leadsTo(s, goal *shape.Shape, seen map[*shape.Shape]bool) bool {
	if s == nil || s.Kind >= shape.Record || seen[s] {
		return false
	}
	seen[s] = true
	return s.Key == goal || s.Elem == goal || leadsTo(s.Key, goal, seen) || leadsTo(s.Elem, goal, seen)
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
	startsWord := true
	for _, r := range text {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			startsWord = true
			continue
		}
		if startsWord {
			r = unicode.ToUpper(r)
		}
		name, startsWord = append(name, r), false
	}
	if len(name) == 0 || !unicode.IsUpper(name[0]) {
		return "X" + string(name[:min(len(name), 59)])
	}
	return string(name[:min(len(name), 60)])
}

// Field writes a variable or a field on one line.
func (w *Writer) Field(m *shape.Member, preset value.Value) string {
	var parts List
	parts.addText("name", m.Name)
	parts.addText("type", w.Spell(m.Shape, m.Name))
	preset = preset.Tree() // JSON declarations have no references.
	if !preset.IsZero() && preset.Packed() != m.Shape.Default() {
		parts.addDefault(preset)
	}
	if m.Description != "" {
		parts.addText("description", m.Description)
	}
	if m.Merge != "" {
		parts.addText("merge", m.Merge)
	}
	return parts.Braces()
}

// Types writes the object for "types", indented as a top-level key's value, or
// returns "" if nothing that was spelled needs one.
func (w *Writer) Types() string {
	var lines List
	for i := 0; i < len(w.queue); i++ {
		s := w.queue[i]
		lines.addMember(w.names[s], w.define(s))
	}
	if lines == nil {
		return ""
	}
	return "{" + lines.Lines("  ") + "}"
}

func (w *Writer) define(s *shape.Shape) string {
	var parts, members List
	switch s.Kind {
	case shape.Record:
		for i := range s.Members {
			m := &s.Members[i]
			var preset value.Value
			if m.Default != nil {
				preset = value.Packed(m.Shape, m.Default())
			}
			members.Add(w.Field(m, preset))
		}
		parts.addMember("fields", "["+members.Lines("    ")+"]")
	case shape.Union:
		for i := range s.Members {
			m := &s.Members[i]
			members.addText(m.Name, w.Spell(m.Shape, m.Name))
		}
		parts.addMember("union", members.Braces())
	case shape.Enum:
		byNumber := make([]*shape.Member, len(s.Members))
		for i := range byNumber {
			byNumber[i] = &s.Members[i]
		}
		sort.Slice(byNumber, func(i, j int) bool { return byNumber[i].Number < byNumber[j].Number })
		for _, m := range byNumber {
			members.addMember(m.Name, value.OfBits(s.Elem, uint64(m.Number)).ScalarText())
		}
		parts.addMember("enum", members.Braces())
		if s.Elem.Kind != shape.Int {
			parts.addText("base", s.Elem.Kind.String())
		}
	default:
		parts.addText("type", w.spellParts(s, w.names[s]))
	}
	if s.Preset != "" {
		parts.addDefault(value.Packed(s, s.Preset))
	}
	return parts.Braces()
}

// List is the items of an array or an object, each written already.
type List []string

// Add appends an item.
//
//go:noinline
func (l *List) Add(item string) { *l = append(*l, item) }

//go:noinline
func (l *List) addMember(key, json string) { l.Add(jsonfile.Quote(key) + ": " + json) }

//go:noinline
func (l *List) addText(key, text string) { l.addMember(key, jsonfile.Quote(text)) }

//go:noinline
func (l *List) addDefault(v value.Value) {
	l.addMember("default", string(v.AppendJSON(nil, value.Exact)))
}

// Braces puts the items on one line, in braces.
//
//go:noinline
func (l *List) Braces() string { return "{" + strings.Join(*l, ", ") + "}" }

// Lines puts each item on a line of its own, for brackets at that indent.
//
//go:noinline
func (l *List) Lines(indent string) string {
	if len(*l) == 0 {
		return ""
	}
	return "\n  " + indent + strings.Join(*l, ",\n  "+indent) + "\n" + indent
}
