package decl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/typedef"
	"github.com/carryover-go/carryover/internal/value"
)

// MarshalJSON writes declarations that [Parse] reads back the same, but for the
// code of Go functions. Called directly, it lays them out as a person would.
func (s *Set) MarshalJSON() ([]byte, error) {
	var w typedef.Writer
	var vars, steps []string
	for _, v := range s.vars {
		m := shape.Member{Name: v.Name, Shape: v.Definition.shape(), Description: v.Description, Merge: v.Merge}
		vars = append(vars, w.Field(m, value.Value(v.Default)))
	}
	for _, step := range s.steps {
		steps = append(steps, step.Spec().json(&w))
	}
	var parts []string
	if s.game != "" {
		parts = append(parts, `"game": `+jsonfile.Quote(s.game))
	}
	if len(s.formerly) > 0 {
		parts = append(parts, `"formerly": [`+quoteAll(s.formerly, jsonfile.Quote)+"]")
	}
	parts = append(parts, fmt.Sprintf(`"version": %d`, s.version))
	if s.Oldest() > 1 {
		parts = append(parts, fmt.Sprintf(`"oldest": %d`, s.Oldest()))
	}
	if types := w.Types(); types != "" {
		parts = append(parts, `"types": `+types)
	}
	parts = append(parts, `"variables": [`+typedef.Lines(vars, "  ")+"]", `"migrations": [`+typedef.Lines(steps, "  ")+"]")
	return []byte("{" + typedef.Lines(parts, "") + "}\n"), nil
}

func quoteAll(texts []string, quote func(string) string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, ", ")
}

func quotePairs(pairs map[string]string, quote func(string) string) string {
	return quoteAll(slices.Sorted(maps.Keys(pairs)), func(key string) string { return quote(key) + ": " + quote(pairs[key]) })
}

// syntax is how JSON or Go writes a step's parts.
type syntax struct {
	key, text   func(string) string
	list, pairs string // formats
}

var (
	jsonSyntax = syntax{jsonfile.Quote, jsonfile.Quote, "[%s]", "{%s}"}
	goSyntax   = syntax{typedef.Identifier, strconv.Quote, "[]string{%s}", "map[string]string{%s}"}
)

// parts spells each field that is not empty, but for Func.
func (s StepSpec) parts(in syntax) (parts []string) {
	add := func(key string, given bool, text string) {
		if given {
			parts = append(parts, in.key(key)+": "+text)
		}
	}
	addText := func(key, text string) { add(key, text != "", in.text(text)) }
	addPairs := func(key string, pairs map[string]string) {
		add(key, len(pairs) > 0, fmt.Sprintf(in.pairs, quotePairs(pairs, in.text)))
	}
	add("version", true, strconv.Itoa(s.Version))
	add("repairs", s.Repairs != 0, strconv.Itoa(s.Repairs))
	addText("in", s.In)
	addPairs("rename", s.Rename)
	addPairs("move", s.Move)
	addPairs("set", s.Set)
	addText("keep", s.Keep)
	add("drop", len(s.Drop) > 0, fmt.Sprintf(in.list, quoteAll(s.Drop, in.text)))
	addText("amended", s.Amended)
	return parts
}

// String writes the step as JSON, on one line.
func (s StepSpec) String() string { return s.json(new(typedef.Writer)) }

func (s StepSpec) json(w *typedef.Writer) string {
	parts := s.parts(jsonSyntax)
	if f := s.Func; f != nil {
		text := fmt.Sprintf(`"func": {"name": %s, "takes": %s, "gives": %s`, jsonfile.Quote(f.Name),
			jsonfile.Quote(w.Spell(f.Takes.shape(), f.Name+" in")), jsonfile.Quote(w.Spell(f.Gives.shape(), f.Name+" out")))
		if len(f.From) > 0 {
			text += `, "from": {` + quotePairs(f.From, jsonfile.Quote) + "}"
		}
		parts = append(parts, text+"}")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// GoString writes the step as an element of a schema's Steps. It gives a Func
// by its name alone.
func (s StepSpec) GoString() string {
	parts := s.parts(goSyntax)
	if s.Func != nil {
		parts = append(parts, fmt.Sprintf("Func: carryover.Func(%q, …)", s.Func.Name))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
