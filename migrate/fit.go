package migrate

import (
	"cmp"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/change"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/paths"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/typedef"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate/internal/steps"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// fit gives each variable its declared shape, after the steps. It walks the saved
// and the declared variables together, both in name order.
func (m *migration) fit() (err error) {
	if m.steps != nil && m.steps.Objects.Len() > 0 {
		m.graph = m.steps.NewGraph()
	}
	hasMetLinks := m.steps != nil
	sorted := hook.Sorted(m.decls)
	next, count := 0, len(sorted)
	for saved := range m.snap.Variables() {
		if !hasMetLinks && value.Value(saved.Value).Objects() != nil {
			hasMetLinks = true
			m.startGraph()
		}
		declared := false
		for ; next < count && !declared && err == nil; next++ {
			name, t := sorted[next].Name, sorted[next].Type
			if declared = name == saved.Name; declared {
				if saved.Value.Type() != t || t == coerce.Other || saved.Undeclared || m.node(name) != nil || m.graph != nil {
					err = m.fitDeclared(&saved)
				}
			} else if name < saved.Name {
				err = m.fitDeclared(&snapshot.Variable{Name: name})
			} else {
				break
			}
		}
		if !declared && err == nil {
			err = m.fitUndeclared(&saved)
		}
		if err != nil {
			return err
		}
	}
	for ; next < count && err == nil; next++ {
		err = m.fitDeclared(&snapshot.Variable{Name: sorted[next].Name})
	}
	if err == nil && m.unknowns != nil {
		err = m.unknowns.finish()
	}
	if err == nil {
		err = m.finishGraph()
	}
	m.reportUnusedFailures()
	m.snap = m.snap.WithVariables(m.edits...)
	return cmp.Or(err, limit.CheckCount(m.snap.Len()))
}

func (m *migration) node(name string) *steps.Node {
	if len(m.touched) == 0 {
		return nil
	}
	return m.touched[name]
}

// shown is a variable's value after the steps, for a report.
func (m *migration) shown(saved *snapshot.Variable) coerce.Value {
	if n := m.node(saved.Name); n != nil {
		return coerce.Value(m.steps.Shown(n))
	}
	return saved.Value
}

//go:noinline
func (m *migration) set(name string, v coerce.Value, undeclared bool) {
	m.edits = append(m.edits, snapshot.Variable{Name: name, Value: v, Undeclared: undeclared})
}

func (m *migration) fitDeclared(saved *snapshot.Variable) error {
	declared, _ := m.decls.Lookup(saved.Name)
	d := &declared
	n := m.node(d.Name)
	m.hasOtherShapes = m.hasOtherShapes || saved.Undeclared || saved.Value.Shape() != d.Shape
	if v := m.withLinks(saved); !v.IsZero() {
		return m.convertLinked(d, v)
	}
	if n != nil && n.Failure() == "" && d.Type == coerce.Other {
		return m.convert(d, m.steps.Close(n))
	}
	c := Change{Name: d.Name, Old: m.shown(saved), New: d.Default}
	switch {
	case n.Failure() != "":
		c.Kind, c.Reason, c.Lossy = FellBack, n.Failure(), true
	case c.Old.IsZero() && kept.IsEmpty(value.Value(d.Default)):
		m.set(d.Name, d.Default, false)
		return nil
	case c.Old.IsZero():
		c.Kind, c.Reason = Added, "not in the save"
	case c.Old.Shape() == d.Shape && !m.reviews(d):
		if n != nil || saved.Undeclared {
			m.set(d.Name, c.Old, false)
		}
		return nil
	case n != nil && (n.Dirty || c.Old.Type() == coerce.Other):
		return m.convert(d, m.steps.Close(n))
	case d.Type == coerce.Other || c.Old.Type() == coerce.Other:
		return m.convert(d, value.Value(c.Old))
	default:
		// One of the twelve types fits another whole, or not at all.
		if v, err := typedef.To(d.Name, d.Type, c.Old); err != nil {
			c.Kind, c.Reason, c.Lossy = FellBack, typedef.Explain(err), true
		} else {
			c.Kind, c.New, c.Reason = Converted, v, "from "+c.Old.Type().String()+" to "+d.Type.String()
		}
	}
	m.report(&c)
	m.set(c.Name, c.New, false)
	return nil
}

// reviews reports whether a variable must be looked at although its shape is the same.
func (m *migration) reviews(d *decl.Variable) bool {
	return shape.Ref(d.Definition).Shape().Reviews&m.review != 0
}

func shapeOf(v decl.Variable) *shape.Shape { return shape.Ref(v.Definition).Shape() }

func (m *migration) converter(d *decl.Variable) *convert.Converter {
	converter := &convert.Converter{Path: paths.Of(d.Name), To: shape.Ref(d.Definition).Shape(), Default: value.Value(d.Default).Tree().Packed(), Itemize: m.itemize, Review: m.review, Keeper: m.keeper}
	if m.steps != nil {
		converter.Embedded = &m.steps.Embedded
	}
	return converter
}

func (m *migration) convert(d *decl.Variable, v value.Value) error {
	converter := m.converter(d)
	out, err := converter.Convert(v)
	if err != nil {
		return err
	}
	m.reportInner(converter.Changes)
	m.set(d.Name, coerce.Value(out), false)
	return nil
}

func (m *migration) reportInner(changes []*change.Change) {
	for _, row := range changes {
		m.reportPart(row)
	}
	m.inner = append(m.inner, changes...)
}

func (m *migration) fitUndeclared(saved *snapshot.Variable) error {
	n := m.node(saved.Name)
	m.hasOtherShapes = m.hasOtherShapes || !saved.Undeclared
	c := Change{Kind: Dropped, Name: saved.Name, Old: m.shown(saved), Reason: "not declared", Lossy: true}
	switch {
	case n.Failure() != "":
		// A failed formula leaves a value in its old units, which is not kept.
		c.Reason = n.Failure()
	case saved.Undeclared && m.graph != nil && c.Old.Type() != coerce.Other && !m.withLinks(saved).IsZero():
		own := decl.Variable{Name: saved.Name, Definition: decl.Definition(c.Old.Shape()), Default: c.Old.Shape().Zero()}
		err := m.convertLinked(&own, m.withLinks(saved))
		m.linked[len(m.linked)-1].undeclared = true
		return err
	case saved.Undeclared && n == nil:
		return limit.CheckName(saved.Name)
	case saved.Undeclared && c.Old.Type() == coerce.Other:
		c.Reason = "a script's variable cannot hold what the steps made of it"
	case saved.Undeclared:
		m.set(saved.Name, c.Old, true)
		return limit.CheckName(saved.Name)
	case m.unknowns != nil:
		m.unknowns.keep(saved.Name)
		return nil
	case value.Value(c.Old).Inner().IsZero(), kept.IsEmpty(value.Value(c.Old)), n != nil && !n.Computed && isHollow(m.steps, n):
		m.set(saved.Name, coerce.Value{}, false)
		return nil
	}
	m.report(&c)
	m.set(c.Name, c.New, false)
	return nil
}

// isHollow reports whether steps have moved or dropped everything in a record.
func isHollow(run *steps.Run, n *steps.Node) bool {
	v := run.Close(n)
	return v.Kind() == shape.Map && v.Len() == 0 || v.Kind() == shape.Input && run.Embedded.IsHollow(v.Shape(), v.Packed())
}

// reportUnusedFailures covers failed targets that neither hold a value nor
// are declared, which the walk in fit never meets.
func (m *migration) reportUnusedFailures() {
	for _, name := range sorts.Keys(m.touched) {
		_, saved := m.snap.Get(name)
		if _, declared := m.decls.Lookup(name); !declared && !saved && m.touched[name].Failure() != "" {
			m.report(&Change{Kind: Dropped, Name: name, Reason: m.touched[name].Failure(), Lossy: true})
		}
	}
}
