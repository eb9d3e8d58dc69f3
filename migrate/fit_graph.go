package migrate

import (
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// linkedVariable is a variable whose conversion waits for the objects that it shares.
type linkedVariable struct {
	converter  *convert.Converter
	data       string
	undeclared bool
}

// startGraph decides whether the variables with links must be converted, though no step has run.
// They all are or none is, since any of them may lead to an object that changes.
func (m *migration) startGraph() {
	var linked []snapshot.Variable
	isCurrent := true
	for saved := range m.snap.Variables() {
		if value.Value(saved.Value).Objects() != nil {
			d, _ := m.decls.Lookup(saved.Name)
			linked = append(linked, saved)
			isCurrent = isCurrent && (saved.Undeclared && d.Name == "" || d.Shape == saved.Value.Shape() && !m.reviews(&d))
		}
	}
	if isCurrent {
		return
	}
	m.graph = &convert.Graph{Objects: new(value.Objects)}
	for i, saved := range linked {
		linked[i].Value = coerce.Value(m.graph.Objects.Adopt(value.Value(saved.Value)))
	}
	m.snap = m.snap.WithVariables(linked...)
}

// withLinks returns a variable as the converter takes it, or the absent Value unless it has
// links that must be converted.
func (m *migration) withLinks(saved *snapshot.Variable) value.Value {
	if m.graph == nil {
		return value.Value{}
	}
	adopted, _ := m.snap.Get(saved.Name)
	v := value.Value(adopted)
	if n := m.node(saved.Name); n.Failure() != "" {
		return value.Value{}
	} else if n != nil {
		v = m.steps.Close(n)
	}
	if v.Objects() == nil && (v.Kind() != shape.Input || !pack.HasLink(v.Packed())) {
		return value.Value{}
	}
	return v
}

func (m *migration) convertLinked(d *decl.Variable, v value.Value) error {
	converter := m.converter(d)
	converter.Graph = m.graph
	b, err := converter.Append(nil, v)
	m.linked = append(m.linked, linkedVariable{converter: converter, data: string(b)})
	return err
}

// finishGraph gives the variables with links their values, and reports what happened to them.
func (m *migration) finishGraph() error {
	if m.graph == nil {
		return nil
	}
	roots := make([]value.Object, len(m.linked))
	for i, v := range m.linked {
		roots[i] = value.Object{Shape: v.converter.To, Data: v.data}
	}
	values, err := m.graph.Finish(roots)
	if err != nil {
		return err
	}
	for i, v := range m.linked {
		m.reportInner(v.converter.Changes)
		m.set(v.converter.Path[0].Name, coerce.Value(values[i]), v.undeclared)
	}
	m.sortChanges()
	return nil
}

// sortChanges puts the changes that follow those of the steps in name order.
func (m *migration) sortChanges() {
	ofSteps := 0
	if m.steps != nil {
		ofSteps = len(m.steps.Changes)
	}
	rest := m.changes[ofSteps:]
	sorts.ByIndex(rest, func(i, j int) int { return strings.Compare(rest[i].Name, rest[j].Name) })
}
