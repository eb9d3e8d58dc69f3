package migrate

import (
	"errors"
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
)

// trace is what the steps do to every save of one release, followed by names
// and types instead of values.
type trace struct {
	release  *decl.Set
	final    map[string]traced
	reads    map[read]coerce.Type // the names that each step found; the type is zero if unknown
	replaced []replacement
	// ran has each formula that found its inputs, with the error that their
	// types alone cause, or nil.
	ran map[target]error
}

// target is a formula, by its step and the name that it sets.
type target struct {
	step int
	name string
}

// traced is a name that holds something.
type traced struct {
	origin   string      // its name in the release, unless a formula created it
	typ      coerce.Type // zero if a formula hides it
	formula  target      // the last one that set it, if any did
	step     int         // the step that gave it this name, if one did
	position decl.Position
}

// read is a name that a step wants, for a rename or else for its formulas.
type read struct {
	step   int
	rename bool
	name   string
}

// replacement is a rename onto a name that holds a value.
type replacement struct {
	step int
	decl.Rename
}

func newTrace(release *decl.Set, steps []decl.Step) *trace {
	t := &trace{release: release, final: map[string]traced{}, reads: map[read]coerce.Type{}, ran: map[target]error{}}
	for _, v := range release.Variables() {
		t.final[v.Name] = traced{origin: v.Name, typ: v.Type}
	}
	for _, step := range steps {
		if step.Version <= release.Version() {
			continue
		}
		t.rename(step)
		t.set(step)
		for _, name := range step.Drop {
			delete(t.final, name)
		}
	}
	return t
}

func (t *trace) rename(step decl.Step) {
	moving := map[string]traced{}
	for _, r := range step.Rename {
		if v, ok := t.final[r.From]; ok {
			t.reads[read{step.Version, true, r.From}] = v.typ
			moving[r.From] = v
			delete(t.final, r.From)
		}
	}
	for _, r := range step.Rename {
		v, ok := moving[r.From]
		if !ok {
			continue
		}
		if _, held := t.final[r.To]; held {
			t.replaced = append(t.replaced, replacement{step.Version, r})
		}
		v.step, v.position = step.Version, r.Position
		t.final[r.To] = v
	}
}

func (t *trace) set(step decl.Step) {
	results := map[string]traced{}
	for _, a := range step.Set {
		required, optional := parsed(a).Inputs()
		runs := true
		for i, name := range slices.Concat(required, optional) {
			if v, ok := t.final[name]; ok {
				t.reads[read{step.Version, false, name}] = v.typ
			} else if i < len(required) {
				runs = false
			}
		}
		if !runs {
			continue
		}
		v, ok := t.final[a.Name]
		if !ok {
			v = traced{step: step.Version, position: a.Position}
		}
		v.formula = target{step.Version, a.Name}
		v.typ, t.ran[v.formula] = t.resultType(parsed(a))
		results[a.Name] = v
	}
	for name, v := range results {
		t.final[name] = v
	}
}

// resultType runs a formula on tame values of its inputs' types, and returns
// zero if that does not show what it gives. The error is one of types.
func (t *trace) resultType(f *formula.Formula) (coerce.Type, error) {
	known := true
	v, err := f.Eval(func(name string) (coerce.Value, bool) {
		input, ok := t.final[name]
		known = known && (!ok || input.typ != 0)
		return holding(input.typ, "1", "1", "1"), ok && known
	})
	if fault, ok := errors.AsType[*formula.Error](err); ok && known && fault.Mismatch {
		return 0, err
	}
	if !known || v.Type() != v.Type().Elem() && v.Len() == 0 {
		return 0, nil
	}
	return v.Type(), nil
}

// holding returns a value of type t, or a collection of one element, from the
// text given for its scalar type.
func holding(t coerce.Type, intText, floatText, text string) coerce.Value {
	var v any = map[coerce.Type]string{coerce.Int: intText, coerce.Float: floatText, coerce.Bool: "true", coerce.String: text}[t.Elem()]
	if t.IsList() {
		v = []any{v}
	} else if t.IsMap() {
		v = map[string]any{"key": v}
	}
	value, _ := coerce.To(t, v) // refused only for the zero Type
	return value
}

// hardest returns a value of type t that every lossy conversion from t refuses.
func hardest(t coerce.Type) coerce.Value { return holding(t, "9007199254740993", "3.5", "text") }
