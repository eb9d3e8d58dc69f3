package decl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/typedef"
	"github.com/carryover-go/carryover/internal/value"
)

// MarshalJSON writes declarations that [Parse] reads back the same, but for the
// code of Go functions. Called directly, it lays them out as a person would.
func (s *Set) MarshalJSON() ([]byte, error) {
	if s.write == nil {
		return nil, errors.New("a decl.Set must come from Parse, Load or New")
	}
	return s.write(s), nil
}

func write(s *Set) []byte {
	var w typedef.Writer
	var vars, steps, parts typedef.List
	for i := range s.vars {
		v := &s.vars[i]
		m := shape.Member{Name: v.Name, Shape: v.Definition.shape(), Description: v.Description, Merge: v.Merge}
		vars.Add(w.Field(&m, value.Value(v.Default)))
	}
	for i := range s.steps {
		spec := s.steps[i].Spec()
		steps.Add(stepJSON(&spec, &w))
	}
	if s.game != "" {
		parts.Add(`"game": ` + jsonfile.Quote(s.game))
	}
	if len(s.formerly) > 0 {
		parts.Add(`"formerly": ` + jsonSyntax.list(s.formerly))
	}
	parts.Add(`"version": ` + strconv.Itoa(s.version))
	if s.Oldest() > 1 {
		parts.Add(`"oldest": ` + strconv.Itoa(s.Oldest()))
	}
	if types := w.Types(); types != "" {
		parts.Add(`"types": ` + types)
	}
	parts.Add(`"variables": [` + vars.Lines("  ") + "]")
	parts.Add(`"migrations": [` + steps.Lines("  ") + "]")
	return []byte("{" + parts.Lines("") + "}\n")
}

// syntax is how JSON or Go writes a step's parts.
type syntax struct {
	key, text          func(string) string
	listStart, listEnd string
	mapType            string
}

var (
	jsonSyntax = syntax{jsonfile.Quote, jsonfile.Quote, "[", "]", ""}
	goSyntax   = syntax{typedef.Identifier, strconv.Quote, "[]string{", "}", "map[string]string"}
)

func (in *syntax) list(texts []string) string {
	var items typedef.List
	for _, text := range texts {
		items.Add(in.text(text))
	}
	return in.listStart + strings.Join(items, ", ") + in.listEnd
}

func (in *syntax) pairs(pairs map[string]string) string {
	var items typedef.List
	for _, key := range sorts.Keys(pairs) {
		items.Add(in.text(key) + ": " + in.text(pairs[key]))
	}
	return in.mapType + items.Braces()
}

// stepWriter spells the fields of a step.
type stepWriter struct {
	in    *syntax
	parts typedef.List
}

//go:noinline
func (w *stepWriter) add(key, spelled string) { w.parts.Add(w.in.key(key) + ": " + spelled) }

func (w *stepWriter) addText(key, text string) {
	if text != "" {
		w.add(key, w.in.text(text))
	}
}

func (w *stepWriter) addPairs(key string, pairs map[string]string) {
	if len(pairs) > 0 {
		w.add(key, w.in.pairs(pairs))
	}
}

// step spells each field that is not empty, but for Func.
func (in *syntax) step(s *StepSpec) typedef.List {
	w := stepWriter{in: in}
	w.add("version", strconv.Itoa(s.Version))
	if s.Repairs != 0 {
		w.add("repairs", strconv.Itoa(s.Repairs))
	}
	w.addText("in", s.In)
	w.addPairs("rename", s.Rename)
	w.addPairs("move", s.Move)
	w.addPairs("set", s.Set)
	w.addText("keep", s.Keep)
	if len(s.Drop) > 0 {
		w.add("drop", in.list(s.Drop))
	}
	w.addText("amended", s.Amended)
	return w.parts
}

// JSON writes the step as an element of a declarations file's migrations, on one line.
func (s StepSpec) JSON() string { return stepJSON(&s, new(typedef.Writer)) }

func stepJSON(s *StepSpec, w *typedef.Writer) string {
	parts := jsonSyntax.step(s)
	if f := s.Func; f != nil {
		function := stepWriter{in: &jsonSyntax}
		function.add("name", jsonfile.Quote(f.Name))
		function.addText("takes", w.Spell(f.Takes.shape(), f.Name+" in"))
		function.addText("gives", w.Spell(f.Gives.shape(), f.Name+" out"))
		function.addPairs("from", f.From)
		parts.Add(`"func": ` + function.parts.Braces())
	}
	return parts.Braces()
}

// Go writes the step as an element of a schema's Steps. It gives a Func
// by its name alone.
func (s StepSpec) Go() string {
	parts := goSyntax.step(&s)
	if s.Func != nil {
		parts.Add(fmt.Sprintf("Func: carryover.Func(%q, …)", s.Func.Name))
	}
	return parts.Braces()
}
