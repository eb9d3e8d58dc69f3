package foreign

import (
	"fmt"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/convert"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
	"github.com/carryover-go/carryover/internal/shape"
)

// shapes decides where JSON can be read in more than one way.
type shapes interface {
	// typeOf returns the type that a name should have, or zero if that is unknown.
	typeOf(name string) coerce.Type
	// isWhole reports whether the value at a path is one variable, with all that is in it.
	isWhole(path string, n *jsonfile.Node) bool
	// hasChildren reports whether there are dotted names under a path.
	hasChildren(path string) bool
	// isMap reports whether the object at a path is one variable.
	isMap(path string) bool
	// isList reports whether the array of scalars at a path is one variable.
	isList(path string, empty bool) bool
}

// entry is one variable of a save: a scalar, an array or object of scalars, or
// anything that the shapes take whole.
type entry struct {
	name string
	node *jsonfile.Node
}

// reader cuts one save into variables.
type reader struct {
	shapes    shapes
	entries   []entry
	byName    map[string]*jsonfile.Node
	notes     []Note
	hollow    []entry         // empty arrays and objects that gave no variable
	holdsInts map[string]bool // ink's lists, even empty ones
}

func newReader(s shapes) *reader {
	return &reader{shapes: s, byName: map[string]*jsonfile.Node{}, holdsInts: map[string]bool{}}
}

func (r *reader) read(root *jsonfile.Node, format Format) error {
	switch {
	case format == Ink, format == "" && isInk(root):
		return r.ink(root)
	case format == Yarn, format == "" && isYarn(root):
		return r.yarn(root)
	case format == JSON, format == "":
		return r.plain(root)
	}
	return fmt.Errorf("%q is not a format; use json, ink or yarn", format)
}

func (r *reader) add(name string, n *jsonfile.Node) error {
	if err := limit.CheckName(name); err != nil {
		return faultAt(n, "%v", err)
	}
	if err := limit.CheckCount(len(r.entries) + 1); err != nil {
		return faultAt(n, "the save is %v", err)
	}
	if first := r.byName[name]; first != nil && first.Equal(n) {
		r.leaveOut(name, repeated)
		return nil
	} else if first != nil {
		return faultAt(n, "this value and the one at line %d, column %d would both be named %q", first.Pos.Line, first.Pos.Column, name)
	}
	r.byName[name] = n
	r.entries = append(r.entries, entry{name, n})
	return nil
}

//go:noinline
func (r *reader) note(n Note) { r.notes = append(r.notes, n) }

func (r *reader) leaveOut(name, reason string) { r.note(Note{Name: name, Reason: reason}) }

// lose is leaveOut for what a declared variable was meant to have.
func (r *reader) lose(name, reason string) { r.note(Note{Name: name, Reason: reason, Lossy: true}) }

// value gives an entry the type that it has in JSON, so that the migrator
// converts it and reports that. JSON does not tell an int from a float, or what
// an empty list holds, so for those the declaration decides.
func (r *reader) value(e entry) coerce.Value {
	if r.shapes.isWhole(e.name, e.node) {
		return asAny(e.node)
	}
	raw := e.node.Any()
	natural, err := coerce.Of(raw)
	t := r.shapes.typeOf(e.name)
	direct, _ := coerce.To(t, raw)
	indirect, _ := coerce.To(t, natural)
	switch {
	case !direct.IsZero() && (isNumeric(t) && allNumbers(e.node) || !isScalar(e.node) && len(e.node.Items) == 0):
		return direct
	case err == nil && direct == indirect:
		return natural
	}
	// No type holds it, or the nearest float would hide digits that matter.
	// Text holds any scalar exactly.
	text, _ := coerce.To(shaped(e.node.Kind, coerce.String), raw)
	r.note(Note{Name: e.name, Value: text, Reason: "read as text, which alone holds it exactly"})
	return text
}

// asAny leaves it to the migrator to give n a shape.
func asAny(n *jsonfile.Node) coerce.Value {
	v, err := convert.Exact(n.Input(), shape.Any.Shape(), "")
	if err != nil {
		quoteOddNumbers(n)
		v, _ = convert.Exact(n.Input(), shape.Any.Shape(), "")
	}
	return coerce.Value(v)
}

// quoteOddNumbers turns the numbers that an any cannot hold, such as NaN, into
// text, which converts just as well.
func quoteOddNumbers(n *jsonfile.Node) {
	if n.Kind == jsonfile.Number && !fits(n, shape.Any) {
		n.Kind = jsonfile.String
	}
	for i := range n.Items {
		quoteOddNumbers(&n.Items[i])
	}
}

func fits(n *jsonfile.Node, kind shape.Kind) bool {
	_, err := convert.Exact(n.Input(), kind.Shape(), "")
	return err == nil
}

func isNumeric(t coerce.Type) bool { return t.Elem() == coerce.Int || t.Elem() == coerce.Float }

func isScalar(n *jsonfile.Node) bool {
	return n.Kind == jsonfile.Bool || n.Kind == jsonfile.Number || n.Kind == jsonfile.String
}

func allNumbers(n *jsonfile.Node) bool {
	for i := range n.Items {
		if n.Items[i].Kind != jsonfile.Number {
			return false
		}
	}
	return n.Kind == jsonfile.Number || !isScalar(n)
}

// shaped returns the list, map or scalar type of elem that suits a kind of node.
func shaped(kind jsonfile.Kind, elem coerce.Type) coerce.Type {
	switch kind {
	case jsonfile.Array:
		return elem.List()
	case jsonfile.Object:
		return elem.Map()
	}
	return elem
}
