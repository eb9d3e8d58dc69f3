package bind

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
)

// ErrUnknownID means that a value holds an id which its table lacks. Package
// convert drops or replaces such ids, and reports them.
var ErrUnknownID = errors.New("no such id")

// table is a game's map of definitions. It is read afresh by each save and load.
type table struct {
	name  string
	find  func(id string) address // nil if there is none
	all   func(yield func(id string, def address) bool)
	index atomic.Pointer[index]

	// These are set in an open table.
	placeholder   func(id string) (address, error)
	placeholderID func(def address) (string, bool)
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
	s.KeepsIDs = t.placeholder != nil
	s.HasID = func(id string) bool { return id == "" || !t.find(id).isNil() }
	s.IDs = func() (ids []string) {
		for id := range t.all {
			ids = append(ids, id)
		}
		slices.Sort(ids)
		return ids
	}
}

// index leads from definitions back to their ids. It is kept between saves, since making
// it can take longer than the rest of one. The game may have changed the table since, so a
// save checks each entry the first time that it uses it.
type index struct {
	numbers map[address]int32
	ids     []string
}

// newIndex gives a definition that is listed twice the lower id.
func (t *table) newIndex() *index {
	x := &index{numbers: map[address]int32{}}
	for id, def := range t.all {
		i, twice := x.numbers[def]
		if !twice {
			x.numbers[def] = int32(len(x.ids))
			x.ids = append(x.ids, id)
		} else if x.ids[i] == "" || id != "" && id < x.ids[i] {
			x.ids[i] = id
		}
	}
	t.index.Store(x)
	return x
}

// tableUse is one save's use of a table.
type tableUse struct {
	table   *table
	index   *index
	checked []bool
}

func (e *encoder) use(t *table) *tableUse {
	for i := range e.tables {
		if e.tables[i].table == t {
			return &e.tables[i]
		}
	}
	x := t.index.Load()
	if x == nil {
		x = t.newIndex()
	}
	e.tables = append(e.tables, tableUse{t, x, make([]bool, len(x.ids))})
	return &e.tables[len(e.tables)-1]
}

func (e *encoder) id(b []byte, n *node, def address) []byte {
	if def.isNil() {
		return pack.AppendText(b, "")
	}
	use := e.use(n.table)
	i, listed := use.index.numbers[def]
	if listed && use.checked[i] {
		return pack.AppendText(b, use.index.ids[i])
	}
	if !listed && n.table.placeholderID != nil {
		if id, ok := n.table.placeholderID(def); ok {
			return pack.AppendText(b, id)
		}
	}
	if !listed || n.table.find(use.index.ids[i]) != def {
		use.index = n.table.newIndex()
		use.checked = make([]bool, len(use.index.ids))
		i, listed = use.index.numbers[def]
	}
	switch {
	case !listed:
		e.fail("it points to a %v that is not in the table %s; point to the table's own, not to a copy, or add it as in `defs[\"its id\"] = def`",
			n.typ.Elem(), n.table.name)
		return b
	case use.index.ids[i] == "":
		e.fail("its id in the table %s is empty, which stands for nil; give it another", n.table.name)
	}
	use.checked[i] = true
	return e.text(b, use.index.ids[i])
}

func (d *decoder) id(n *node, to *address, data string) string {
	id, rest := pack.Text(data)
	*to = address{}
	if id == "" {
		return rest
	}
	*to = n.table.find(id)
	switch {
	case !to.isNil():
	case n.table.placeholder == nil:
		d.fail("the table %s has %w as %.40q", n.table.name, ErrUnknownID, id)
	default:
		var err error
		*to, err = n.table.placeholder(strings.Clone(id))
		if err != nil {
			d.fail("the placeholder for %.40q in the table %s: %w", id, n.table.name, err)
		}
	}
	return rest
}
