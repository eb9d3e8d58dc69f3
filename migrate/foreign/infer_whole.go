package foreign

import (
	"slices"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/shape"
)

// wholePaths is the shapes of saves that have no declarations yet. It holds the
// paths whose values dotted names cannot keep, so that each is one variable.
type wholePaths map[string]bool

func (wholePaths) typeOf(string) coerce.Type { return 0 }

func (w wholePaths) isWhole(path string, _ *jsonfile.Node) bool { return w[path] }

func (wholePaths) hasChildren(string) bool { return false }

func (wholePaths) isMap(string) bool { return false }

func (wholePaths) isList(_ string, empty bool) bool { return !empty }

// findWhole looks at all the saves together, since a value may be a record in one
// and null in another.
func findWhole(roots []*jsonfile.Node) wholePaths {
	var objects []*jsonfile.Node
	whole := wholePaths{}
	for _, root := range roots {
		switch {
		case isInk(root):
		case isOneValue(root):
			whole[topList] = true
		default:
			objects = append(objects, root)
		}
	}
	whole.search("", objects)
	return whole
}

func (w wholePaths) search(prefix string, objects []*jsonfile.Node) {
	keys, values := gather(objects)
	for _, key := range keys {
		path := prefix + keySegment(key)
		nodes := values[key]
		full := slices.DeleteFunc(slices.Clone(nodes), func(n *jsonfile.Node) bool { return !hasContent(n) })
		switch {
		case len(full) == 0:
		case every(nodes, isScalar), every(nodes, isListOfScalars):
		case every(full, isObject) && !slices.ContainsFunc(nodes, isNull) && !hasMapKeys(full):
			w.search(path+".", full)
		default:
			w[path] = true
		}
	}
}

// wholeShape returns the shape of the values that the saves have at a whole path.
func wholeShape(nodes []*jsonfile.Node) (*shape.Shape, error) {
	s := inferShape(nodes)
	return s, resolve(s)
}

// isOneValue reports whether a save is nothing but one list, or one map by ids.
func isOneValue(root *jsonfile.Node) bool { return root.Kind == jsonfile.Array || hasIDs(root) }

func isObject(n *jsonfile.Node) bool { return n.Kind == jsonfile.Object }

func isNull(n *jsonfile.Node) bool { return n.Kind == jsonfile.Null }

// isListOfScalars includes null and {}, which are how Go and Lua write an empty list.
func isListOfScalars(n *jsonfile.Node) bool {
	return !hasContent(n) || n.Kind == jsonfile.Array && allScalars(n)
}

func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
