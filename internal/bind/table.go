package bind

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// ErrUnknownID means that a value holds an id which its table lacks. Package
// convert drops or replaces such ids, and reports them.
var ErrUnknownID = errors.New("no such id")

// table is a game's map of definitions. It is read afresh by each save and load.
type table struct {
	name string
	find func(id string) address // nil if there is none
	all  func(yield func(id string, def address) bool)
}

// Table has a *D saved as its key in defs. A nil one is saved as "".
func Table[K ~string, D any](name string, defs map[K]*D) Type {
	t := Type{role: definitions, goType: reflect.TypeFor[*D](), table: &table{
		name: name,
		find: func(id string) address { return addressTo(defs[K(id)]) },
		all: func(yield func(string, address) bool) {
			for id, def := range defs {
				if def != nil && !yield(string(id), addressTo(def)) {
					return
				}
			}
		},
	}}
	switch {
	case !shape.IsTypeName(name):
		t.err = fmt.Errorf("%q cannot name a table; use letters, digits, _ and dots", name)
	case defs == nil:
		t.err = fmt.Errorf("the table %s is a nil map, which could never be filled; make it before the schema", name)
	case t.goType.Elem().Size() == 0:
		t.err = fmt.Errorf("the table %s holds a %v, which has size zero, so Go cannot tell two of them apart", name, t.goType.Elem())
	}
	return t
}

func (t *table) declare(s *shape.Shape) {
	s.Kind, s.Table = shape.String, t.name
	s.HasID = func(id string) bool { return id == "" || !t.find(id).isNil() }
	s.IDs = func() (ids []string) {
		for id := range t.all {
			ids = append(ids, id)
		}
		slices.Sort(ids)
		return ids
	}
}

// index returns the id of each definition. One that is listed twice gets the lower.
func (t *table) index() map[address]string {
	ids := map[address]string{}
	for id, def := range t.all {
		if other, twice := ids[def]; !twice || other == "" || id != "" && id < other {
			ids[def] = id
		}
	}
	return ids
}

func (e *encoder) id(b []byte, n *node, def address) []byte {
	if def.isNil() {
		return pack.AppendText(b, "")
	}
	if e.ids[n.table] == nil {
		if e.ids == nil {
			e.ids = map[*table]map[address]string{}
		}
		e.ids[n.table] = n.table.index()
	}
	id, listed := e.ids[n.table][def]
	switch {
	case !listed:
		e.fail("it points to a %v that is not in the table %s; point to the table's own, not to a copy, or add it as in `defs[\"its id\"] = def`",
			n.typ.Elem(), n.table.name)
	case id == "":
		e.fail("its id in the table %s is empty, which stands for nil; give it another", n.table.name)
	}
	return e.text(b, id)
}

func (d *decoder) id(n *node, to *address, data string) string {
	id, rest := pack.Text(data)
	*to = address{}
	if id == "" {
		return rest
	}
	*to = n.table.find(id)
	if to.isNil() {
		d.fail("the table %s has %w as %.40q", n.table.name, ErrUnknownID, id)
	}
	return rest
}
