package foreign

import (
	"slices"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
	"github.com/carryover-go/carryover/migrate/internal/steps"
)

// asLines returns a lone object as a list of one.
func asLines(object *jsonfile.Node) *jsonfile.Node {
	return &jsonfile.Node{Kind: jsonfile.Array, Pos: object.Pos, Items: []jsonfile.Node{*object}, IsLines: true}
}

// settleLines decides, by the declarations, whether a save has one object on each line.
// The file alone cannot tell: one such line is an ordinary object, and two may be a
// save that a game appended to its last one.
func (d *declared) settleLines(root *jsonfile.Node) (*jsonfile.Node, error) {
	switch {
	case root.IsLines && !d.isWhole(topList, root) && !hasIndexes(d.decls.Len(), d.name):
		return nil, faultAt(&root.Items[1], "a second JSON object begins here; remove it, or if the file has one on each line, declare the list %q", topList)
	case isObject(root) && d.isOneLine(root):
		return asLines(root), nil
	}
	return root, nil
}

// isOneLine reports whether an object has a field of the top list's records, and
// no declared variable.
func (d *declared) isOneLine(object *jsonfile.Node) bool {
	name, _, _ := steps.Fate(d.steps, d.version, topList)
	v, _ := d.decls.Lookup(name)
	list := shape.Ref(v.Definition).Shape()
	if list == nil || list.Kind != shape.List || list.Elem.Kind != shape.Record {
		return false
	}
	isField := func(n jsonfile.Node) bool { return list.Elem.Find(n.Key) >= 0 }
	isVariable := func(n jsonfile.Node) bool { return d.follow(n.Key) != fate{} || d.hasChildren(n.Key) }
	return slices.ContainsFunc(object.Items, isField) && !slices.ContainsFunc(object.Items, isVariable)
}
