package foreign

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover-go/carryover/coerce"
	"github.com/carryover-go/carryover/internal/jsonfile"
	"github.com/carryover-go/carryover/internal/sorts"
)

// firstInkWithBools is the inkSaveVersion before which a bool was 0 or 1.
const firstInkWithBools = 9

func isInk(root *jsonfile.Node) bool {
	return member(root, "inkSaveVersion") != nil && member(root, "variablesState") != nil
}

func (r *reader) ink(root *jsonfile.Node) error {
	state := member(root, "variablesState")
	if !isInk(root) || state.Kind != jsonfile.Object {
		return faultAt(root, `not an ink save: it needs "inkSaveVersion" and an object "variablesState"`)
	}
	version, ok := member(root, "inkSaveVersion").Int()
	if !ok {
		return faultAt(member(root, "inkSaveVersion"), `"inkSaveVersion" must be a whole number`)
	}
	for i := range state.Items {
		if err := r.inkVariable(&state.Items[i], version); err != nil {
			return err
		}
	}
	for _, item := range root.Items {
		if item.Key != "variablesState" && item.Key != "inkSaveVersion" {
			r.leaveOut(item.Key, "ink's own state, not a variable")
		}
	}
	return nil
}

func (r *reader) inkVariable(n *jsonfile.Node, version int) error {
	name, out := keySegment(n.Key), *n
	t := r.shapes.typeOf(name)
	var how string
	switch list, divert := member(n, "list"), member(n, "^->"); {
	case n.Kind == jsonfile.String && (n.Text == "\n" || strings.HasPrefix(n.Text, "^")):
		out.Text = strings.TrimPrefix(n.Text, "^")
	case n.Kind == jsonfile.Number && t == coerce.Bool && version < firstInkWithBools && (n.Text == "0" || n.Text == "1"):
		out.Kind, out.Text = jsonfile.Bool, strconv.FormatBool(n.Text == "1")
		how = "this version of ink saves a bool as 0 or 1"
	case n.Kind == jsonfile.Number, n.Kind == jsonfile.Bool:
	case list != nil && list.Kind == jsonfile.Object && allNumbers(list):
		out, r.holdsInts[name] = *list, true
		if t.IsList() {
			out, how = inkItems(list), "an ink list's items, without their numbers"
		}
	case divert != nil && divert.Kind == jsonfile.String:
		out, how = *divert, "an ink divert, as its path"
	default:
		r.leaveOut(name, "not an ink number, bool, text, list or divert")
		return nil
	}
	if how != "" {
		v, _ := coerce.Of(out.Any()) // a bool, text or a list of text
		r.note(Note{Name: name, Value: v, Reason: how})
	}
	return r.add(name, &out)
}

// inkItems returns a list's item names in ink's own order: by number, then name.
func inkItems(list *jsonfile.Node) jsonfile.Node {
	items := slices.Clone(list.Items)
	sorts.Func(items, func(a, b jsonfile.Node) int {
		x, _ := a.Int()
		y, _ := b.Int()
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.Key, b.Key))
	})
	for i := range items {
		items[i].Kind, items[i].Text = jsonfile.String, items[i].Key
	}
	return jsonfile.Node{Kind: jsonfile.Array, Pos: list.Pos, Items: items}
}
