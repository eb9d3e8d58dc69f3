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

func quotePairs(items []jsonfile.Node, quote func(string) string) string {
	pairs := make([]string, len(items))
	for i, item := range items {
		if pairs[i] = quote(item.Text); item.Key != "" {
			pairs[i] = quote(item.Key) + ": " + pairs[i]
		}
	}
	return strings.Join(pairs, ", ")
}

// String writes the step as JSON, on one line.
func (s StepSpec) String() string { return s.json(new(typedef.Writer)) }

func (s StepSpec) json(w *typedef.Writer) string {
	var parts []string
	for _, n := range s.node(jsonfile.Position{}).Items {
		text := n.Text
		switch n.Kind {
		case jsonfile.String:
			text = jsonfile.Quote(n.Text)
		case jsonfile.Object:
			text = "{" + quotePairs(n.Items, jsonfile.Quote) + "}"
		case jsonfile.Array:
			text = "[" + quotePairs(n.Items, jsonfile.Quote) + "]"
		}
		parts = append(parts, jsonfile.Quote(n.Key)+": "+text)
	}
	if f := s.Func; f != nil {
		text := fmt.Sprintf(`"func": {"name": %s, "takes": %s, "gives": %s`, jsonfile.Quote(f.Name),
			jsonfile.Quote(w.Spell(f.Takes.shape(), f.Name+" in")), jsonfile.Quote(w.Spell(f.Gives.shape(), f.Name+" out")))
		var from []jsonfile.Node
		for _, name := range slices.Sorted(maps.Keys(f.From)) {
			from = append(from, jsonfile.Node{Key: name, Text: f.From[name]})
		}
		if from != nil {
			text += `, "from": {` + quotePairs(from, jsonfile.Quote) + "}"
		}
		parts = append(parts, text+"}")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// GoString writes the step as an element of a schema's Steps. It gives a Func
// by its name alone.
func (s StepSpec) GoString() string {
	var parts []string
	for _, n := range s.node(jsonfile.Position{}).Items {
		text := n.Text
		switch n.Kind {
		case jsonfile.String:
			text = strconv.Quote(n.Text)
		case jsonfile.Object:
			text = "map[string]string{" + quotePairs(n.Items, strconv.Quote) + "}"
		case jsonfile.Array:
			text = "[]string{" + quotePairs(n.Items, strconv.Quote) + "}"
		}
		parts = append(parts, typedef.Identifier(n.Key)+": "+text)
	}
	if s.Func != nil {
		parts = append(parts, fmt.Sprintf("Func: carryover.Func(%q, …)", s.Func.Name))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
