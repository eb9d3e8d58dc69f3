package bind

import (
	"errors"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/carryover-go/carryover/internal/errs"
	"github.com/carryover-go/carryover/internal/pack"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/internal/sorts"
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
	t, _ := newTable(name, defs)
	return t
}

func newTable[K ~string, D any](name string, defs map[K]*D) (Type, *table) {
	table := &table{
		name: name,
		find: func(id string) address { return addressTo(defs[K(id)]) },
		all: func(yield func(string, address) bool) {
			for id, def := range defs {
				if def != nil && !yield(string(id), addressTo(def)) {
					return
				}
			}
		},
	}
	t := Type{role: definitions, goType: reflect.TypeFor[*D](), compile: table.compile}
	switch {
	case !shape.IsTypeName(name):
		t.err = errs.Errorf("%q cannot name a table; use letters, digits, _ and dots", name)
	case defs == nil:
		t.err = errs.Errorf("the table %s is a nil map, which could never be filled; make it before the schema", name)
	case t.goType.Elem().Size() == 0:
		t.err = errs.Errorf("the table %s holds a %v, which has size zero, so Go cannot tell two of them apart", name, t.goType.Elem())
	}
	return t, table
}

func (t *table) compile(_ *compiler, n *node) {
	n.op, n.codec = opTable, t
	s := n.shape
	s.Kind, s.Table = shape.String, t.name
	s.KeepsIDs = t.placeholder != nil
	s.HasID = func(id string) bool { return id == "" || !t.find(id).isNil() }
	s.IDs = func() (ids []string) {
		for id := range t.all {
			ids = append(ids, id)
		}
		sorts.Strings(ids)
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
	node    *node // not the table itself, whose methods every game would then link
	index   *index
	checked []bool
}

func (t *table) use(e *encoder, n *node) *tableUse {
	for i := range e.tables {
		if e.tables[i].node == n {
			return &e.tables[i]
		}
	}
	x := t.index.Load()
	if x == nil {
		x = t.newIndex()
	}
	e.tables = append(e.tables, tableUse{n, x, make([]bool, len(x.ids))})
	return &e.tables[len(e.tables)-1]
}

func (t *table) encode(e *encoder, b []byte, n *node, a address, _ int) []byte {
	def := *as[address](a)
	if def.isNil() {
		return pack.AppendText(b, "")
	}
	use := t.use(e, n)
	i, listed := use.index.numbers[def]
	if listed && use.checked[i] {
		return pack.AppendText(b, use.index.ids[i])
	}
	if !listed && t.placeholderID != nil {
		if id, ok := t.placeholderID(def); ok {
			return pack.AppendText(b, id)
		}
	}
	if !listed || t.find(use.index.ids[i]) != def {
		use.index = t.newIndex()
		use.checked = make([]bool, len(use.index.ids))
		i, listed = use.index.numbers[def]
	}
	switch {
	case !listed:
		e.fail("it points to a %v that is not in the table %s; point to the table's own, not to a copy, or add it as in `defs[\"its id\"] = def`",
			n.typ.Elem(), t.name)
		return b
	case use.index.ids[i] == "":
		e.fail("its id in the table %s is empty, which stands for nil; give it another", t.name)
	}
	use.checked[i] = true
	return e.text(b, use.index.ids[i])
}

func (t *table) decode(d *decoder, _ *node, a address, data string) string {
	to := as[address](a)
	id, rest := pack.Text(data)
	*to = address{}
	if id == "" {
		return rest
	}
	*to = t.find(id)
	switch {
	case !to.isNil():
	case t.placeholder == nil:
		d.fail("the table %s has %w as %.40q", t.name, ErrUnknownID, id)
	default:
		var err error
		*to, err = t.placeholder(strings.Clone(id))
		if err != nil {
			d.fail("the placeholder for %.40q in the table %s: %w", id, t.name, err)
		}
	}
	return rest
}
