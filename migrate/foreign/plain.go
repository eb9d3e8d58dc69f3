package foreign

import (
	"fmt"
	"strconv"

	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/limit"
)

// topList names a save that is nothing but one list, or one map by ids.
const topList = "items"

func (r *reader) plain(root *jsonfile.Node) error {
	isWhole := r.shapes.isWhole(topList, root)
	t := r.shapes.typeOf(topList)
	isList := root.Kind == jsonfile.Array && (isWhole || allScalars(root))
	isMap := hasIDs(root) && (isWhole && !t.IsList() || t.IsMap())
	if isList || isMap {
		return r.walk(topList, root)
	}
	return r.nest("", root)
}

func (r *reader) walk(path string, n *jsonfile.Node) error {
	switch t := r.shapes.typeOf(path); {
	case len(path) > limit.Name, isScalar(n), r.shapes.isWhole(path, n):
		return r.add(path, n) // which refuses a path that is too long
	case len(n.Items) == 0 && t.IsList():
		// Lua writes every empty table alike, and Go writes a nil one as null.
		return r.add(path, &jsonfile.Node{Kind: jsonfile.Array, Pos: n.Pos})
	case len(n.Items) == 0 && t.IsMap():
		return r.add(path, &jsonfile.Node{Kind: jsonfile.Object, Pos: n.Pos})
	case len(n.Items) == 0 && t != 0:
		r.lose(path, fmt.Sprintf("it is declared as %v, and is null or empty in the save", t))
		return nil
	case n.Kind == jsonfile.Null && r.shapes.hasChildren(path):
		r.lose(path, "it is null in the save, and its declared parts cannot be; declare it as an optional")
		return nil
	case n.Kind == jsonfile.Null:
		r.leaveOut(path, "null holds no value")
		return nil
	case n.Kind == jsonfile.Array && allScalars(n) && r.shapes.isList(path, len(n.Items) == 0):
		return r.add(path, n)
	case n.Kind == jsonfile.Object && r.shapes.isMap(path):
		return r.addMap(path, n)
	case len(n.Items) == 0:
		r.leaveOut(path, "it is empty")
		r.hollow = append(r.hollow, entry{path, n})
		return nil
	}
	return r.nest(path+".", n)
}

// nest gives each member or element of n a name of its own.
func (r *reader) nest(prefix string, n *jsonfile.Node) error {
	for i := range n.Items {
		segment := strconv.Itoa(i)
		if n.Kind == jsonfile.Object {
			segment = keySegment(n.Items[i].Key)
		}
		if err := r.walk(prefix+segment, &n.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

// addMap makes a map of an object's scalars. What a map cannot hold nests.
func (r *reader) addMap(path string, n *jsonfile.Node) error {
	scalars, rest := *n, *n
	scalars.Items, rest.Items = nil, nil
	for _, item := range n.Items {
		if isScalar(&item) {
			scalars.Items = append(scalars.Items, item)
		} else {
			rest.Items = append(rest.Items, item)
		}
	}
	if err := r.add(path, &scalars); err != nil {
		return err
	}
	return r.nest(path+".", &rest)
}

// keySegment quotes a key that could not be a name: a blank one, or one with
// space around it or a control character in it.
func keySegment(key string) string {
	if len(key) <= limit.Name && limit.CheckName(key) != nil {
		return strconv.QuoteToASCII(key)
	}
	return key
}

func allScalars(n *jsonfile.Node) bool {
	for i := range n.Items {
		if !isScalar(&n.Items[i]) {
			return false
		}
	}
	return true
}
