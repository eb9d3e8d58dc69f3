package migrate

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/formula"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// entry is a saved value and its marks, all of which follow a rename.
type entry struct {
	value      coerce.Value
	undeclared bool
	failure    string // why its formula failed; value is then the one from before
	wanted     string // why a formula that reads it did not run to the end
}

func (e entry) exists() bool { return !e.value.IsZero() || e.failure != "" }

func (m *migration) entry(name string) entry {
	if e, ok := m.touched[name]; ok {
		return e
	}
	v, ok := m.snap.Get(name)
	return entry{value: v, undeclared: ok && m.snap.Undeclared(name)}
}

func (m *migration) failure(name string) string {
	if len(m.touched) == 0 {
		return ""
	}
	return m.touched[name].failure
}

// runSteps leaves the steps' values in m.snap, and only failures in m.touched.
func (m *migration) runSteps(steps []decl.Step) {
	m.touched = map[string]entry{}
	for _, step := range steps {
		if step.Version > m.snap.Version() {
			label := "step " + strconv.Itoa(step.Version)
			m.rename(label, step.Rename)
			m.set(label, step.Set)
			m.drop(label, step.Drop)
		}
	}
	edits := make([]snapshot.Variable, 0, len(m.touched))
	for name, e := range m.touched {
		edits = append(edits, snapshot.Variable{Name: name, Value: e.value, Undeclared: e.undeclared})
		if e.failure == "" {
			delete(m.touched, name)
		}
	}
	m.snap = m.snap.WithVariables(edits...)
}

func (m *migration) rename(step string, renames []decl.Rename) {
	moving := make([]entry, len(renames))
	for i, r := range renames {
		moving[i], m.touched[r.From] = m.entry(r.From), entry{}
	}
	for i, r := range renames {
		e := moving[i]
		if !e.exists() {
			continue
		}
		if lost := m.entry(r.To); lost.exists() {
			m.report(Change{Kind: Dropped, Name: r.To, Old: lost.value, Lossy: true,
				Reason: step + " renames " + r.From + " onto it"})
		}
		m.touched[r.To] = e
		m.report(Change{Kind: Renamed, Name: r.To, From: r.From, Old: e.value, New: e.value,
			Reason: step + ": was " + r.From})
	}
}

func (m *migration) set(step string, assignments []decl.Assignment) {
	type outcome struct {
		value            coerce.Value
		missing, failure string
	}
	// Every formula runs, and marks its inputs, before any target changes.
	outcomes := make([]outcome, len(assignments))
	for i, a := range assignments {
		o := &outcomes[i]
		var err error
		o.value, err = m.evaluate(parsed(a))
		if missing, ok := errors.AsType[*formula.MissingError](err); ok {
			o.missing = missing.Name
			m.want(parsed(a), step+" could not compute "+a.Name+" from it without "+o.missing)
		} else if err != nil {
			o.failure = step + " failed for " + a.Name + ": " + err.Error()
			m.want(parsed(a), o.failure)
		}
	}
	for i, a := range assignments {
		switch e, o := m.entry(a.Name), outcomes[i]; {
		case o.missing != "":
			m.report(Change{Kind: Skipped, Name: a.Name, Old: e.value, New: e.value,
				Reason: step + " needs " + o.missing + ", which is not in the save"})
		case o.failure != "":
			e.failure = o.failure
			m.touched[a.Name] = e
		default:
			m.report(Change{Kind: Computed, Name: a.Name, Old: e.value, New: o.value, Reason: step + ": " + a.Formula.String()})
			e.value, e.failure = o.value, ""
			m.touched[a.Name] = e
		}
	}
}

func parsed(a decl.Assignment) *formula.Formula { return (*formula.Formula)(a.Formula) }

// evaluate fails if the formula reads a failed variable, even under ??.
func (m *migration) evaluate(f *formula.Formula) (coerce.Value, error) {
	var failure string
	v, err := f.Eval(func(name string) (coerce.Value, bool) {
		e := m.entry(name)
		if failure == "" {
			failure = e.failure
		}
		return e.value, !e.value.IsZero()
	})
	if failure != "" {
		return coerce.Value{}, errors.New(failure)
	}
	return v, err
}

// want marks the inputs of a formula that gave no result: dropping one now
// loses what the formula was to carry over.
func (m *migration) want(f *formula.Formula, why string) {
	for _, name := range slices.Concat(f.Inputs()) {
		if e := m.entry(name); e.exists() {
			e.wanted = why
			m.touched[name] = e
		}
	}
}

func (m *migration) drop(step string, names []string) {
	for _, name := range names {
		e := m.entry(name)
		if !e.exists() {
			continue
		}
		c := Change{Kind: Dropped, Name: name, Old: e.value, Reason: step + " drops it"}
		if e.wanted != "" {
			c.Reason, c.Lossy = c.Reason+", but "+e.wanted, true
		} else if e.failure != "" {
			c.Reason += "; " + e.failure
		}
		m.touched[name] = entry{}
		m.report(c)
	}
}

// reportUnusedFailures covers failed targets that neither hold a value nor
// are declared, which the walk in fit never meets.
func (m *migration) reportUnusedFailures() {
	for _, name := range slices.Sorted(maps.Keys(m.touched)) {
		if _, declared := m.decls.Lookup(name); !declared && m.touched[name].value.IsZero() {
			m.report(Change{Kind: Dropped, Name: name, Reason: m.touched[name].failure, Lossy: true})
		}
	}
}
