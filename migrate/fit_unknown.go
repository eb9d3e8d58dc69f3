package migrate

import (
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/decl"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/hook"
	"github.com/carryover-go/carryover/internal/kept"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/value"
	"github.com/carryover-go/carryover/migrate/internal/steps"
	"github.com/carryover-go/carryover/persist/snapshot"
)

// meetsUnknown reports whether values may enter or leave an Unknown. keeper is that of the declarations.
func meetsUnknown(keeper convert.Keeper, saved *snapshot.Snapshot) bool {
	return keeper != nil || steps.AlwaysRestores && steps.HasUnknown(saved)
}

// keeping is a migration that meets an Unknown. What the save keeps is first put back in
// its place, so steps and the converter treat it as any stored value. Whatever is then
// still not declared enters an Unknown again.
type keeping struct {
	m     migration
	heirs map[*shape.Shape]*shape.Shape
}

func (k *keeping) run() error {
	if steps.AlwaysRestores && k.m.keeper == nil {
		return k.UpdateKeeping()
	}
	return k.m.keeper.Do(k)
}

// UpdateKeeping is [migration.update] with Unknowns.
func (k *keeping) UpdateKeeping() error {
	m := &k.m
	m.restore = func(r *steps.Run) error {
		if m.keeper != nil {
			r.FormerShape, r.Embedded.Heir = steps.FormerShape, k.heir
		}
		return steps.Restore(r)
	}
	for _, signature := range hook.Sorted(m.decls) {
		d, _ := m.decls.Lookup(signature.Name)
		if m.keeper == nil || shapeOf(d).Via != shape.Unknown {
			continue
		}
		// One that holds a variant has no room for fields.
		if held, _ := m.snap.Get(d.Name); kept.Variant(kept.Bytes(value.Value(held))) == "" {
			m.unknowns = &ownUnknown{m: m, declared: d}
			break
		}
	}
	return m.update()
}

// heir returns the declared shape that a stored one has become, once the steps have run.
func (k *keeping) heir(stored *shape.Shape) *shape.Shape {
	if k.heirs == nil {
		k.heirs = k.m.steps.Heirs(func(name string) *shape.Shape {
			d, _ := k.m.decls.Lookup(name)
			return shapeOf(d)
		})
	}
	return k.heirs[stored]
}

// unknownVariables gathers the variables that are not declared.
type unknownVariables interface {
	keep(name string)
	// finish is called once every declared variable has been fitted.
	finish() error
}

// ownUnknown is the unknownVariables of declarations that have an Unknown among their variables.
type ownUnknown struct {
	m         *migration
	declared  decl.Variable
	variables []value.Variable
}

func (u *ownUnknown) keep(name string) {
	m := u.m
	v := m.withLinks(&snapshot.Variable{Name: name})
	if n := m.node(name); v.IsZero() && n != nil {
		v = m.steps.Close(n)
	} else if v.IsZero() {
		saved, _ := m.snap.Get(name)
		v = value.Value(saved)
	}
	u.variables = append(u.variables, value.Variable{Name: name, Value: v})
	m.set(name, coerce.Value{}, false)
}

// finish fills the Unknown, in place of the empty one that it has been given.
func (u *ownUnknown) finish() (err error) {
	m, name := u.m, u.declared.Name
	i := slices.IndexFunc(m.linked, func(v linkedVariable) bool { return v.converter.Path[0].Name == name })
	if i < 0 {
		i = len(m.linked)
		m.linked = append(m.linked, linkedVariable{converter: m.converter(&u.declared), data: kept.Empty})
	}
	own := &m.linked[i]
	own.converter.Graph = m.graph
	own.data, err = m.keeper.Variables(own.converter, own.data, u.variables)
	if err != nil || m.graph != nil { // A graph's variables are set once its objects are complete.
		return err
	}
	m.reportInner(own.converter.Changes)
	m.sortChanges()
	m.set(name, coerce.Value(value.Packed(own.converter.To, own.data)), false)
	return nil
}
